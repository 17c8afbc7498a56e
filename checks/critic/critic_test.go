package critic_test

import (
	"slices"
	"strings"
	"testing"

	"ork/checks/critic"
	"ork/recipes/tree"
)

func TestHolds(t *testing.T) {
	regular, script, link := &tree.File{Kind: tree.Regular}, &tree.File{Kind: tree.Executable}, &tree.File{Kind: tree.Symlink}
	change := func(from, to *tree.File, lines int) []critic.File {
		return []critic.File{{Change: tree.Change{Path: "f", Old: from, New: to}, Lines: lines}}
	}
	for name, c := range map[string]struct {
		files []critic.File
		want  string
	}{
		"the most lines":   {change(regular, regular, 1000), ""},
		"the most files":   {slices.Repeat(change(regular, nil, 1), 50), ""},
		"a new script":     {change(nil, script, 1), ""},
		"too many lines":   {change(regular, regular, 1001), "too large to review: 1001 lines"},
		"too many files":   {slices.Repeat(change(nil, regular, 1), 51), "51 files"},
		"one endless line": {change(regular, &tree.File{Kind: tree.Regular, Size: 1 << 20}, 1), "1048576 new bytes"},
		"a changed mode":   {change(regular, script, 0), `"f" changes mode from 100644 to 100755`},
		"a new link":       {change(nil, link, 1), "symbolic link"},
		"a replaced link":  {change(link, regular, 1), "symbolic link"},
		"a submodule":      {change(nil, &tree.File{Kind: tree.Submodule}, 1), "submodule"},
		"a binary file":    {[]critic.File{{Change: tree.Change{New: regular}, Binary: true}}, "binary"},
	} {
		if got := strings.Join(critic.Holds(c.files), "\n"); (got == "") != (c.want == "") || !strings.Contains(got, c.want) {
			t.Errorf("%s: %q, want %q", name, got, c.want)
		}
	}
}
