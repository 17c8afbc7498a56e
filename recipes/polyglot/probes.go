package polyglot

import (
	"slices"

	"ork/recipes/cases"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/probe"
	"ork/recipes/tree"
)

// Probes rewrite an exercise's stub. Nothing else of an agent's reaches the tests.
func (Recipe) Probes(_ *config.Goal, _ tree.Tree, some []cases.Case) ([]plan.Play, error) {
	files := some[0].Files
	s := specOf(files)
	tests, err := probe.Text(files.Sub(stubDir + "/files").Filter(func(path string) bool { return slices.Contains(s.Tests, path) }))
	return probe.Plays(probe.Task{Source: s.Language + "\n" + tests, Top: `"$PWD"`, Outputs: s.Solution, OnlyOutputs: true}), err
}
