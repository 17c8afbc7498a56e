package pytestbench

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"ork/recipes/bench"
	"ork/recipes/plan"
	"ork/recipes/textfile"
	"ork/recipes/tree"
)

// Detect suggests a goal, with a setup that installs what the project says its tests need.
func (Recipe) Detect(files tree.Tree) []plan.Suggestion {
	found, _ := benchmarks(files, pinned()) // what can't be read is not suggested
	if len(found) == 0 {
		return nil
	}
	s := bench.Settings{Dir: "."}.Suggest(found, "pytest benchmark", 4*benchtime, nil)
	command := setup(files)
	line := plan.Text("setup", command)
	if strings.Contains(command, " -e ") {
		line = line.Note("keep -e: a copy would be the base's code")
	}
	s.Lines = append(s.Lines, line)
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

const testNames = `(test|tests|testing|bench|benchmarks?)`

var (
	forTests      = regexp.MustCompile(`^` + testNames + `$`)
	requirements  = regexp.MustCompile(`^(requirements[-_/]` + testNames + `|` + testNames + `[-_/]requirements|requirements)\.txt$`)
	versionsByGit = regexp.MustCompile(`setuptools[-_]scm|hatch-vcs`)
	// extraName matches a key of setup.cfg, or of a dictionary in setup.py.
	extraName = regexp.MustCompile(`(?m)(?:^|[{(,])[ \t]*["']?(\w+)["']?[ \t]*[:=]`)
)

func setup(files tree.Tree) string {
	pyproject, script, settings := textOf(files, "pyproject.toml"), textOf(files, "setup.py"), textOf(files, "setup.cfg")
	var p project
	_ = toml.Unmarshal([]byte(pyproject), &p) // pip will say what is wrong with it

	words := []string{install}
	if script != "" || p.Project.Name != "" || p.BuildSystem != nil {
		target := "."
		extras := slices.Concat(slices.Collect(maps.Keys(p.Project.Extras)), extrasIn(settings), extrasIn(script))
		if extras = wanted(extras); len(extras) > 0 {
			target = quote(".[" + strings.Join(extras, ",") + "]")
		}
		words = append(words, "-e", target)
	}
	for _, group := range wanted(slices.Collect(maps.Keys(p.Groups))) {
		for _, item := range p.Groups[group] {
			if requirement, ok := item.(string); ok && !strings.HasPrefix(requirement, "-") {
				words = append(words, quote(requirement))
			}
		}
	}
	for _, f := range files {
		if requirements.MatchString(f.Path) {
			words = append(words, "-r", f.Path)
		}
	}
	if versionsByGit.MatchString(pyproject + script + settings) {
		words = slices.Insert(words, 0, "export SETUPTOOLS_SCM_PRETEND_VERSION=0.0.0 &&") // a box has no .git
	}
	return strings.Join(words, " ")
}

// textOf is empty for a file that is missing or can't be read.
func textOf(files tree.Tree, path string) string {
	f, found := files.Find(path)
	if !found {
		return ""
	}
	data, _ := bench.Source(f)
	text, _ := textfile.Decode(path, data)
	return string(text)
}

// extrasIn guesses at the extras that setuptools is told of. It may list too many,
// since pip only warns of one that does not exist.
func extrasIn(text string) (names []string) {
	_, text, _ = strings.Cut(text, "extras_require")
	text, _, _ = strings.Cut(text, "\n[") // the next section
	for _, m := range extraName.FindAllStringSubmatch(text, -1) {
		names = append(names, m[1])
	}
	return names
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
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	if tests := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !forTests.MatchString(name) }); len(tests) > 0 {
		return tests
	}
	return slices.DeleteFunc(names, func(name string) bool { return name != "dev" })
}
