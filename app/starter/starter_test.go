package starter

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"ork/app/measure"
	"ork/app/review"
	"ork/recipes/config"
	"ork/recipes/schema"
	"ork/recipes/textfile"
	"ork/recipes/tree"
)

type files map[string]string

func (f files) tree() tree.Tree {
	var list []tree.File
	for path, text := range f {
		list = append(list, tree.Text(path, []byte(text)))
	}
	return tree.New(list...)
}

// written returns the goals of a draft's text, as the gate reads it once it is committed.
func written(t *testing.T, repo tree.Tree) (*Draft, []config.Goal) {
	t.Helper()
	d, err := Write(repo, "")
	if err != nil {
		t.Fatal(err)
	}
	rules, err := measure.LoadWholeRules(WithConfig(repo, []byte(d.Config)))
	if err != nil {
		t.Fatalf("%v\n%s", err, d.Config)
	}
	if err := fitsSchema(d.Config); err != nil {
		t.Errorf("an editor would mark it: %v\n%s", err, d.Config)
	}
	return d, rules.Config.Goals
}

func fitsSchema(text string) error {
	doc, err := jsonschema.UnmarshalJSON(bytes.NewReader(schema.JSON()))
	value, valueErr := jsonschema.UnmarshalJSON(bytes.NewReader(textfile.YAML(config.Path, []byte(text), 1<<20, &textfile.Mistakes{}).JSON()))
	compiler := jsonschema.NewCompiler()
	if err = errors.Join(err, valueErr, compiler.AddResource("schema.json", doc)); err != nil {
		return err
	}
	return compiler.MustCompile("schema.json").Validate(value)
}

func TestEachRecipeFindsItsOwnExample(t *testing.T) {
	undetected := []string{"suite", "train"} // only a person knows their parts, or their script
	examples, err := filepath.Glob("../../recipes/*/example")
	if err != nil || len(examples) == 0 {
		t.Fatal(examples, err)
	}
	for _, dir := range examples {
		repo := files{}
		err := fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				var text []byte
				text, err = os.ReadFile(filepath.Join(dir, path))
				repo[path] = string(text)
			}
			return err
		})
		own, loadErr := measure.LoadRules(repo.tree())
		if err = errors.Join(err, loadErr); err != nil {
			t.Fatal(dir, err)
		}
		recipe := own.Config.Goals[0].Recipe
		d, goals := written(t, repo.tree())
		found := slices.ContainsFunc(goals, func(g config.Goal) bool { return g.Recipe == recipe })
		if len(d.Dropped) > 0 || !found && !slices.Contains(undetected, recipe) {
			t.Errorf("%s:\n%s%+v", dir, d.Config, d.Dropped)
		}
	}
}

func TestWhereNoRecipeFindsAnythingTheUsualCommandIsGuarded(t *testing.T) {
	for want, repo := range map[string]files{
		"bash bench.sh": {"bench.sh": "sleep 1", "Makefile": "bench:"},
		"make bench":    {"Makefile": "\ufeffbench: all\r\ntest:\r\n"},
		"make test":     {"Makefile": "bench:=1\ntest:\n"},
		"go test":       {"go.mod": "module m", "a_test.go": "package a"},
		"cargo test":    {"Cargo.toml": "[package]"},
		"npm test":      {"package.json": `{"scripts": {"test": "node --test"}}`},
		"python3 -m":    {"tests/test_a.py": "def test_a(): pass"},
		"find .":        {"go.mod": "module m", "package.json": `{"scripts": {"test": "echo no test specified"}}`, config.Path: "broken: ["},
	} {
		d, goals := written(t, repo.tree())
		if len(goals) != 1 || !strings.HasPrefix(goals[0].Run, want) || len(goals[0].Edit) > 0 || len(goals[0].Metrics) != 1 {
			t.Errorf("want only a guard on %q:\n%s", want, d.Config)
		}
	}
}

func TestAGoalWithNoCasesDoesNotStandInForOneThatWorks(t *testing.T) {
	d, goals := written(t, files{"AGENTS.md": "Be brief.", "Makefile": "test:"}.tree())
	if len(goals) != 2 || goals[1].Run != "make test" || !strings.Contains(d.Config, "# Write cases in eval/instructions.yaml") {
		t.Error(d.Config)
	}
}

func TestPathsStayText(t *testing.T) {
	paths := []string{"a/x: y #'/SKILL.md", "b/x y/SKILL.md", "c/日本語/SKILL.md"}
	d, goals := written(t, files{paths[0]: "a", paths[1]: "b", paths[2]: "c"}.tree())
	for i, name := range []string{"x-y", "x-y-2", "goal"} {
		if len(goals) != 3 || goals[i].Name != name || !goals[i].Edit.Match(paths[i]) {
			t.Fatalf("want %s for %q:\n%s", name, paths[i], d.Config)
		}
	}
}

func TestASuggestionThatDoesNotLoadIsLeftOutWithItsCause(t *testing.T) {
	repo := files{"a/SKILL.md": "a", "b/SKILL.md": "b", "eval/a.yaml": "- {question: why}"}
	d, goals := written(t, repo.tree())
	if len(goals) != 1 || goals[0].Name != "b" || !strings.Contains(d.Text(), "Left out: a/SKILL.md") || !strings.Contains(d.Text(), "eval/a.yaml:1") {
		t.Error(d.Config, d.Text())
	}
	delete(repo, "b/SKILL.md")
	if _, err := Write(repo.tree(), "skills"); !review.Refused(err) || !strings.Contains(err.Error(), "eval/a.yaml:1") {
		t.Error(err)
	}
}

func TestASubmoduleIsForeseen(t *testing.T) {
	d, _ := written(t, tree.New(tree.Text("bench.sh", nil), tree.File{Path: "lib", Kind: tree.Submodule}))
	if !strings.Contains(d.Text(), `Needs: Give it a `+"`watch`") {
		t.Error(d.Text())
	}
}
