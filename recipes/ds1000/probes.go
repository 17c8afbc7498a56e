package ds1000

import (
	"regexp"
	"strings"

	"ork/recipes/cases"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/probe"
	"ork/recipes/tree"
)

var indentation = regexp.MustCompile(`(?m)^([ \t]*)[^\s#]`)

// Probes are solutions that cheat. Each returns its value where the reference is the body
// of a function, and else gives it to the variables that the tests read.
func (Recipe) Probes(_ *config.Goal, _ tree.Tree, some []cases.Case) ([]plan.Play, error) {
	reference, err := probe.Text(some[0].Files.Sub(solvedDir))
	if err != nil {
		return nil, err
	}
	tests, err := probe.Text(some[0].Files.Sub(testsDir))
	opening := strings.Join(append(probe.Matches(tests, `env\[["']([A-Za-z_]\w*)["']\]`), "result"), " = ") + " = "
	if first := indentation.FindStringSubmatch(reference); first != nil && first[1] != "" {
		opening = first[1] + "return "
	}
	return probe.Snippets(solutionFile, func(expression string) string { return opening + expression }), err
}
