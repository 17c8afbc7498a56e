package config_test

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"ork/recipes/config"
	"ork/recipes/tree"
)

var errUnreadable = errors.New("unreadable")

type unreadable struct{}

func (unreadable) Copy(io.Writer, string) error { return errUnreadable }

func repo(text string) tree.Tree {
	link := tree.Text("link", []byte("eval"))
	link.Kind = tree.Symlink
	files := []tree.File{
		tree.Text(config.Path, []byte(text)), link,
		tree.Text("src/a.go", []byte("size = 8\nstep = 1\nstep = 2\n")),
		{Path: "src/large.go", Kind: tree.Regular, Size: 2 << 20, Source: unreadable{}},
	}
	for _, path := range []string{"go.mod", "src/a_test.go", "eval/check.sh", "eval/train/a/input", "eval/heldout/b/input", "eval/reserve/c/input", "data/cases.csv"} {
		files = append(files, tree.Text(path, nil))
	}
	return tree.New(files...)
}

func tune(file, match, values string) string {
	return fmt.Sprintf("proposer: {tune: {k: {file: %s, match: '%s', values: [%s]}}}", file, match, values)
}

func TestLoad(t *testing.T) {
	for _, text := range []string{
		read(t, "testdata/full.yml"),
		goal("edit: [src, not/yet/there.go]", "watch: [go.mod, go.sum]", "cases: data/cases.csv", tune("src/a.go", `size = (\d+)`, "8, 64")),
		goal("edit: '**/*.go'", "verifier: '**/*.sh'"),
	} {
		if _, err := config.Load(repo(text), recipes()); err != nil {
			t.Errorf("%s\n%v", text, err)
		}
	}
}

func TestLoadChecksPaths(t *testing.T) {
	for _, c := range []struct{ first, second, says string }{
		{"verifier:", "- evals/**", `matches no file; did you mean "eval/**"?`},
		{"verifier:", "- '*.sh'", "eval/check.sh is further down"},
		{"verifier:", "- link/check.sh", "link is a link or a submodule"},
		{"verifier:", "- eval/*.py", "commit the files"},
		{"cases:", "  heldout: eval/Heldout", `did you mean "eval/heldout"?`},
		{"", "cases: data/cases.tsv", `did you mean "data/cases.csv"?`},
		{"", "watch: scr/**", "`watch` matches no file; did you mean \"src/**\"?"},
		{"verifier: '**/*_test.go'", "edit: src", `covers src/a_test.go, which is in the verifier of the goal "g"`},
		{"verifier: eval", "edit: eval/new/*.py", "covers eval/new, which is in the verifier"},
		{"cases: eval/train", "edit: eval/train/z/input", "which is in the cases"},
		{"", "edit: '**'", "which is the config"},
		{"", "edit: data\n  other: {run: x, cases: data/cases.csv}", `in the cases of the goal "other"`},
		{"edit: src", tune("src/b.c", "(x)", "1"), "not a file in this commit"},
		{"edit: link", tune("link", "(x)", "1"), "a link or a submodule"},
		{"edit: go.mod", tune("src/a.go", "(x)", "1"), "outside `edit`"},
		{"edit: src", tune("src/large.go", "(x)", "1"), "over the limit of 1 MiB"},
		{"edit: src", tune("src/a.go", `^step = (\d)`, "1"), "matches nothing"},
		{"edit: src", tune("src/a.go", `step = (\d)`, "1"), "on lines 2 and 3"},
		{"edit: src", tune("src/a.go", `size(x)?`, "1"), "without using its group"},
		{"edit: src", tune("src/a.go", `size = (\d+)`, "1, 1.5"), `once set to "1.5"`},
	} {
		_, err := config.Load(repo(goal(c.first, c.second)), recipes())
		wantMistake(t, err, 6, c.says)
	}
}

func TestLoadWithNoConfig(t *testing.T) {
	_, err := config.Load(nil, recipes())
	wantMistake(t, err, 0, "base branch")
	if !errors.Is(err, config.ErrMissing) {
		t.Errorf("%v is not ErrMissing", err)
	}
	_, example, _ := strings.Cut(err.Error(), "\n")
	parse(t, example)

	for _, path := range []string{".github/ork.yaml", "ork.yml", ".ork.yml", ".github/workflows/ork.yml", ".github/Ork.yml"} {
		_, err := config.Load(tree.New(tree.Text(path, nil)), recipes())
		wantMistake(t, err, 0, "though "+path+" is")
	}
}

func TestLoadLooksBeforeReading(t *testing.T) {
	load := func(kind tree.Kind, size int64) error {
		_, err := config.Load(tree.Tree{{Path: config.Path, Kind: kind, Size: size, Source: unreadable{}}}, recipes())
		return err
	}
	wantMistake(t, load(tree.Regular, 256<<10+1), 0, "over the limit of 256 KiB")
	wantMistake(t, load(tree.Symlink, 9), 0, "a link")
	var mistake *config.Error
	if err := load(tree.Regular, 256<<10); !errors.Is(err, errUnreadable) || errors.As(err, &mistake) {
		t.Errorf("a failure to read gave %v", err)
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(read(f, "testdata/full.yml"))
	f.Add(goal("edit: src", tune("src/a.go", `size = (\d+)`, "1, 2")))
	f.Add(goal("verifier: ['{a,b}/**/[x-z]*', evals/x]", "watch: &w [a]", "edit: *w"))
	f.Add(goal("verify: x", "metrics: {n: {better: higher, improve: 5%, deterministic: true}}"))
	f.Fuzz(func(t *testing.T, text string) {
		c, err := config.Load(repo(text), recipes())
		var mistake *config.Error
		if err != nil {
			if !errors.As(err, &mistake) || mistake.Problem == "" || mistake.Fix == "" {
				t.Fatalf("not a mistake with a fix: %v", err)
			}
			return
		}
		if len(c.Goals) == 0 {
			t.Fatal("accepted with no goals")
		}
		for _, g := range c.Goals {
			if g.Recipe == "command" && g.Run == "" || g.Runner.Timeout <= 0 || g.Runner.Memory <= 0 || g.Edit.Match(config.Path) {
				t.Fatalf("accepted %+v", g)
			}
		}
	})
}
