package recipes_test

import (
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"ork/recipes"
	"ork/recipes/bench"
	"ork/recipes/cases"
	"ork/recipes/config"
	"ork/recipes/tree"
)

// source is ork's own config, Go files and test data.
func source(t *testing.T) tree.Tree {
	top := os.DirFS("..")
	var files []tree.File
	add := func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := fs.ReadFile(top, path)
		files = append(files, tree.Text(path, content))
		return err
	}
	for _, path := range []string{config.Path, "go.mod", "go.sum", "app", "checks", "recipes", "runner"} {
		if err := fs.WalkDir(top, path, add); err != nil {
			t.Fatal(err)
		}
	}
	return tree.New(files...)
}

// A benchmark or package that was moved would drop out of the goal with no word said.
func TestOrksOwnGoalMeasuresEachOfItsPackages(t *testing.T) {
	files := source(t)
	c, err := config.Load(files, recipes.All())
	if err != nil {
		t.Fatal(err)
	}
	goal := &c.Goals[0]
	set, err := recipes.Cases(files, goal)
	if err != nil {
		t.Fatal(err)
	}
	for _, pkg := range bench.SettingsOf(goal).Packages {
		folder := strings.TrimPrefix(pkg, "./")
		measures := func(c cases.Case) bool {
			return strings.HasPrefix(c.ID, strings.ReplaceAll(folder, "/", ".")+".Benchmark")
		}
		if !slices.ContainsFunc(set.Heldout, measures) {
			t.Errorf("%s has no benchmark", pkg)
		}
		if !goal.Watches(folder+"/any.go") || !slices.Contains(strings.Fields(goal.Setup), pkg) {
			t.Errorf("%s is missing from `watch` or `setup`", pkg)
		}
	}
	for _, pattern := range slices.Concat(goal.Watch, goal.Edit) {
		if len(files.Filter(config.Globs{pattern}.Match)) == 0 {
			t.Errorf("%s matches no file", pattern)
		}
	}
}
