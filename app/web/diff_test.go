package web

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"ork/app/git"
	"ork/recipes/config"
)

func sideOf(files map[string]string) side {
	return func(path string) ([]byte, error) {
		content, has := files[path]
		if !has {
			return nil, fs.ErrNotExist
		} else if len(content) > largestFile {
			return nil, git.ErrTooLarge
		}
		return []byte(content), nil
	}
}

func TestADiffOfAnyFile(t *testing.T) {
	const none = "none"
	for _, c := range []struct{ base, head, want string }{
		{"a\nb\n", "a\nc\n", ": 1 a|2-b|2+c|"},
		{"a\r\n", "a\r\nb", ": 1 a|2+b|"},
		{none, "--- x\n@@ -1 +1 @@\n", "new: 1+--- x|2+@@ -1 +1 @@|"},
		{"a\n", none, "deleted: 1-a|"},
		{"a\n", "a\n", "no line differs: "},
		{"a\n", "a\x00", "not text: "},
		{"a\n", strings.Repeat("a", largestFile+1), "too large to show: "},
		{"", "a" + strings.Repeat("é", longestLine), ": 1+a" + strings.Repeat("é", longestLine/2-1) + " [...]|"},
	} {
		files := func(content string) side {
			return sideOf(map[string]string{map[bool]string{false: "f"}[content == none]: content})
		}
		p, err := patchOf(files(c.base), files(c.head), "f")
		got := p.Note + ": "
		for _, l := range slices.Concat(p.Hunks...) {
			got += fmt.Sprint(l.Number, map[[2]bool]string{{}: " ", {true, false}: "+", {false, true}: "-"}[[2]bool{l.Added, l.Removed}], l.Text, "|")
		}
		if got != c.want || err != nil {
			t.Errorf("from %.20q to %.20q: %.60q, %v; want %.60q", c.base, c.head, got, err, c.want)
		}
	}
}

func TestALongDiffSaysWhatItLeavesOut(t *testing.T) {
	long := strings.Repeat("line\n", mostLines-1)
	patches, rest, err := diffOf(sideOf(nil), sideOf(map[string]string{"a": long, "b": long, "c": long}), []string{"a", "b", "c"})
	if err != nil || len(patches) != 2 || rest != 1 || patches[1].Note != "cut short" || len(patches[1].Hunks[0]) != 1 {
		t.Errorf("%d patches and %d more: %v", len(patches), rest, err)
	}
}

func TestOnlyFilesThatNoConfigHidesAreForEveryone(t *testing.T) {
	cases := func(path string) string { return "version: 1\ngoals:\n  g: {run: cat, cases: " + path + "}\n" }
	for _, c := range []struct {
		base, head string
		want       []string
	}{
		{cases("old"), cases("new"), []string{"src/a"}},
		{"", cases("new"), []string{"old/x/input", "src/a"}},
		{cases("old"), "goals: [", nil},
		{"", "", nil},
	} {
		with := func(text string) side {
			return sideOf(map[string]string{map[bool]string{false: config.Path}[text == ""]: text})
		}
		grades, err := grading(with(c.base), with(c.head))
		if got := slices.DeleteFunc([]string{config.Path, "new/x/input", "old/x/input", "src/a"}, grades); !slices.Equal(got, c.want) || err != nil {
			t.Errorf("from %q to %q: %q, %v", c.base, c.head, got, err)
		}
	}
}
