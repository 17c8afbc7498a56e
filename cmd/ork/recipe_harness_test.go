package main

import (
	"io/fs"
	"os"
	"strings"
	"testing"

	"ork/app/git/gittest"
	"ork/checks/report"
)

// recipeExample reads the example of a recipe, and adds keys to its goal.
func recipeExample(t *testing.T, recipe string, keys ...string) gittest.Files {
	files, example := gittest.Files{}, os.DirFS("../../recipes/"+recipe+"/example")
	err := fs.WalkDir(example, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path] = string(must(fs.ReadFile(example, path))(t))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, key := range keys {
		files[".github/ork.yml"] += "    " + key + "\n"
	}
	return files
}

func effectOn(t *testing.T, r report.Review, metric string) float64 {
	t.Helper()
	for _, m := range r.Goals[0].Metrics {
		if m.Name == metric && m.Effect != nil {
			return *m.Effect
		}
	}
	t.Fatalf("no effect on %s:\n%s", metric, r.Text())
	return 0
}

func mustSay(t *testing.T, r report.Review, words string) {
	t.Helper()
	if !strings.Contains(r.Text(), words) {
		t.Errorf("want %q in:\n%s", words, r.Text())
	}
}
