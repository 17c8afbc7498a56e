package kernelbench

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"ork/recipes/cases"
	"ork/recipes/config"
	"ork/recipes/textfile"
	"ork/recipes/tree"
)

// The files of a case.
const (
	input = "input" // the problem
	// alias holds the name that KernelBench's own scripts give its solution.
	alias = "alias"
)

const maxProblem = 256 << 10

var (
	// definitions are what a problem must have, each by what a message calls it.
	definitions = map[string]*regexp.Regexp{
		"Model":           regexp.MustCompile(`(?m)^(class Model\b|Model *=)`),
		"get_inputs":      regexp.MustCompile(`(?m)^def get_inputs\b`),
		"get_init_inputs": regexp.MustCompile(`(?m)^def get_init_inputs\b`),
	}
	numbered = regexp.MustCompile(`(?:^|/)level(\d+)/(\d+)_[^/]*$`)
)

// Find makes a case of each Python file at a path, or of those that `problems` names.
func (Recipe) Find(goal *config.Goal, repo tree.Tree, at string, found *cases.Found) error {
	s, where := settingsOf(goal), config.Globs{at}
	if at == "" {
		where = s.Problems
	}
	var ids []string
	for _, f := range repo.Filter(func(p string) bool { return isPython(p) && where.Match(p) }) {
		if why, err := check(f); err != nil {
			return err
		} else if why != "" {
			found.Refuse(f.Path, 0, "this is no KernelBench problem: "+why, "correct it, or keep it apart from the problems")
			continue
		}
		if ids = append(ids, idOf(f.Path)); !found.Add(f.Path, 0, caseOf(f), "") {
			return nil
		}
	}
	for _, id := range slices.Sorted(maps.Keys(s.Sizes)) {
		if at == "" && !slices.Contains(ids, id) { // a split has only some of the problems
			fix := "name a problem by its file, less .py"
			if near, ok := textfile.Nearest(id, ids); ok {
				fix = "did you mean " + near + "?"
			}
			found.Refuse(config.Path, goal.Line, "`sizes` names "+textfile.Quote(id)+", which is none of the problems", fix)
		}
	}
	return nil
}

func isPython(file string) bool {
	return strings.HasSuffix(file, ".py") && path.Base(file) != "__init__.py"
}

func idOf(file string) string { return strings.TrimSuffix(path.Base(file), ".py") }

func caseOf(problem tree.File) cases.Case {
	c, number := cases.Case{ID: idOf(problem.Path)}, numbered.FindStringSubmatch(problem.Path)
	if number != nil {
		c.Files = append(c.Files, tree.Text(alias, fmt.Appendf(nil, "level_%s_problem_%s_sample_0_kernel.py", number[1], number[2])))
	}
	problem.Path = input
	c.Files = append(c.Files, problem)
	return c
}

// check says why a file is no problem, if it is not.
func check(f tree.File) (why string, err error) {
	switch {
	case !f.IsFile():
		return "it is a link or a submodule", nil
	case f.Size > maxProblem:
		return fmt.Sprintf("it is %s, over the limit of %s", textfile.Size(f.Size), textfile.Size(maxProblem)), nil
	}
	source, err := f.Read()
	if err != nil {
		return "", err
	}
	text, mistake := textfile.Decode(f.Path, source)
	if mistake != nil {
		return mistake.Problem, nil //nolint:nilerr // it is the answer, and no failure of ours
	}
	for _, name := range slices.Sorted(maps.Keys(definitions)) {
		if !definitions[name].Match(text) {
			return "it does not define `" + name + "`", nil
		}
	}
	return "", nil
}

// solutionOf returns where a side keeps its solution to a case, or else where it would.
func solutionOf(folder string, c cases.Case, side tree.Tree) (file string, has bool) {
	names := []string{c.ID + ".py"}
	if f, ok := c.Files.Find(alias); ok {
		name, _ := f.Read() // it is in memory
		names = append(names, string(name))
	}
	for _, name := range names {
		if _, has := side.Find(folder + "/" + name); has {
			return folder + "/" + name, true
		}
	}
	return folder + "/" + names[0], false
}
