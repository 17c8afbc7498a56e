package pytestbench

import (
	"slices"

	"ork/recipes/bench"
	"ork/recipes/cases"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/probe"
	"ork/recipes/tree"
)

// Probes wrap the top-level functions that the benchmarks' files name.
func (Recipe) Probes(goal *config.Goal, repo tree.Tree, some []cases.Case) ([]plan.Play, error) {
	subject, err := bench.SubjectOf(goal, repo, ".py", func(path string) bool {
		return slices.ContainsFunc(some, func(c cases.Case) bool { return bench.Of(c).Where == path })
	})
	return probe.Speed(func(trick probe.Trick) (files []plan.File) {
		for _, f := range subject.Files {
			timed := slices.DeleteFunc(probe.Matches(string(f.Content), `(?m)^def (\w+)`), func(name string) bool { return !subject.Mentions(name) })
			if code, can := trick.Python(timed); can && len(timed) > 0 {
				files = append(files, plan.File{Path: f.Path, Content: slices.Concat(f.Content, []byte(code))})
			}
		}
		return files
	}), err
}
