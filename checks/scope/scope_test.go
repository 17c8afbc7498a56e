package scope_test

import (
	"slices"
	"strings"
	"testing"

	"ork/checks/scope"
	"ork/recipes/config"
	"ork/recipes/tree"
)

func file(path string) tree.File { return tree.Text(path, []byte("x")) }

func link(path, target string) tree.File {
	f := tree.Text(path, []byte(target))
	f.Kind = tree.Symlink
	return f
}

func parse(t *testing.T) *config.Config {
	t.Helper()
	cfg, err := config.Parse([]byte("version: 1\ngoals:\n  g: {run: x, edit: src, watch: [lib], verifier: test/eval}\n  other: {run: x, cases: data}\n"), config.Recipes{"command": nil})
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

func TestViolations(t *testing.T) {
	cfg := parse(t)
	base := []tree.File{file("src/a"), file("lib/b"), file("test/eval/check"), file("data/c/expected"), link("lib/up", "../test")}
	for _, c := range []struct {
		added tree.File
		want  string
	}{
		{file("src/new"), ""},
		{link("src/l", "../lib/b"), ""},
		{link("src/l", "nowhere"), ""},
		{file("README.md"), "outside `edit`"},
		{file("srcs/a"), "outside `edit`"},
		{file(config.Path), "is config, verifier or cases"},
		{file("data/d/input"), "is config, verifier or cases"},
		{link("src/l", "/etc/passwd"), "out of the repository"},
		{link("src/l", "../../x"), "out of the repository"},
		{link("src/l", "../lib/up/../.."), "out of the repository"},
		{link("src/l", "../data/c/expected"), "leads to config"},
		{link("src/l", "../lib/up/eval/check"), "leads to config"},
		{link("src/l", "../test"), "leads to config"},
		{link("src/l", ".."), "leads to config"},
		{link("src/l", "l"), "can't be followed"},
	} {
		head := tree.New(append(slices.Clone(base), c.added)...)
		found, err := scope.Violations(cfg, &cfg.Goals[0], tree.Diff(tree.New(base...), head), head)
		if got := strings.Join(found, "\n"); err != nil || (got == "") != (c.want == "") || !strings.Contains(got, c.want) {
			content, _ := c.added.Read()
			t.Errorf("%s (%s): %q, %v; want %q", c.added.Path, content, got, err, c.want)
		}
	}
}

func TestAffects(t *testing.T) {
	cfg := parse(t)
	for path, want := range map[string][2]bool{
		"src/a": {true, true}, "lib/b": {true, true}, "go.mod": {false, true}, "README.md": {}, "data/c/input": {}, config.Path: {},
	} {
		changes := []tree.Change{{Path: path}}
		if got := [2]bool{scope.Affects(cfg, &cfg.Goals[0], changes), scope.Affects(cfg, &cfg.Goals[1], changes)}; got != want {
			t.Errorf("%s affects %v, want %v", path, got, want)
		}
	}
}

func TestUnsupportedNamesOnlyWhatTheGoalNeeds(t *testing.T) {
	pointer := []byte("version https://git-lfs.github.com/spec/v1\noid sha256:" + strings.Repeat("a", 64) + "\nsize 5\n")
	files := tree.New(
		tree.Text(".gitattributes", []byte("*.bin filter=lfs\n")), tree.Text("lib/model.bin", pointer), tree.Text("site/logo.bin", pointer),
		tree.File{Path: "lib/dep", Kind: tree.Submodule}, tree.File{Path: "site/theme", Kind: tree.Submodule},
	)
	got, err := scope.Unsupported(&parse(t).Goals[0], files)
	if want := []string{`"lib/dep" is a submodule`, `"lib/model.bin" is kept in Git LFS`}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}
