package pytestbench

import (
	"bytes"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"ork/recipes/bench"
	"ork/recipes/plan"
	"ork/recipes/tree"
)

// Detect suggests a goal, with a setup that installs what the project says its tests need.
func (Recipe) Detect(files tree.Tree) []plan.Suggestion {
	found, _ := benchmarks(files, pinned()) // what can't be read is not suggested
	if len(found) == 0 {
		return nil
	}
	s := bench.Settings{Dir: "."}.Suggest(found, "pytest benchmark", 4*benchtime, nil)
	s.Lines = append(s.Lines, plan.Text("setup", setup(files)).Note("keep -e: a copy would be the base's code"))
	return []plan.Suggestion{s}
}

// project is what pyproject.toml says of dependencies.
type project struct {
	Project struct {
		Name   string
		Extras map[string][]string `toml:"optional-dependencies"`
	}
	BuildSystem map[string]any   `toml:"build-system"`
	Groups      map[string][]any `toml:"dependency-groups"` // each a requirement, or a table that names a group
}

var (
	forTests     = regexp.MustCompile(`^(test|tests|testing|bench|benchmarks?)$`)
	requirements = regexp.MustCompile(`^(requirements[-_/](test|tests|testing|bench|benchmarks?)|(test|tests|bench|benchmarks?)[-_/]requirements|requirements)\.txt$`)
)

func setup(files tree.Tree) string {
	words := []string{install}
	f, _ := files.Find("pyproject.toml")
	text, _ := bench.Source(f)
	var p project
	_ = toml.Unmarshal(bytes.TrimPrefix(text, []byte("\uFEFF")), &p) // pip will say what is wrong with it
	if _, script := files.Find("setup.py"); script || p.Project.Name != "" || p.BuildSystem != nil {
		target := "."
		if extras := wanted(slices.Sorted(maps.Keys(p.Project.Extras))); len(extras) > 0 {
			target = quote(".[" + strings.Join(extras, ",") + "]")
		}
		words = append(words, "-e", target)
	}
	for _, group := range wanted(slices.Sorted(maps.Keys(p.Groups))) {
		for _, item := range p.Groups[group] {
			if requirement, ok := item.(string); ok && !strings.HasPrefix(requirement, "-") {
				words = append(words, quote(requirement))
			}
		}
	}
	for _, f := range files {
		if path.Ext(f.Path) == ".txt" && requirements.MatchString(f.Path) {
			words = append(words, "-r", f.Path)
		}
	}
	if bytes.Contains(text, []byte("setuptools_scm")) || bytes.Contains(text, []byte("setuptools-scm")) || bytes.Contains(text, []byte("hatch-vcs")) {
		words = slices.Insert(words, 0, "export SETUPTOOLS_SCM_PRETEND_VERSION=0.0.0 &&") // a box has no .git
	}
	return strings.Join(words, " ")
}

// quote prefers double quotes, since YAML would double single ones.
func quote(word string) string {
	if strings.ContainsAny(word, "\"$`\\") {
		return bench.Quote(word)
	}
	return `"` + word + `"`
}

// wanted picks the sets of dependencies that are for tests, or else the one for development.
func wanted(names []string) []string {
	if tests := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !forTests.MatchString(name) }); len(tests) > 0 {
		return tests
	}
	return slices.DeleteFunc(names, func(name string) bool { return name != "dev" })
}
