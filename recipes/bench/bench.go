// Package bench is what the recipes for a repository's own benchmarks share.
//
// Each benchmark is a case. Before either side is built, the base is surveyed: which
// tests it passes, and how often each benchmark must loop. Both sides then do that
// same work, so ork's own clock can be held against the times that they print.
package bench

import (
	_ "embed"
	"maps"
	"slices"
	"strings"

	"ork/recipes/cases"
	"ork/recipes/command"
	"ork/recipes/config"
	"ork/recipes/plan"
)

//go:embed stages.sh
var stages string

// Script is shell code that defines the functions which stages.sh asks of a recipe.
type Script string

// NewScript sets variables for code.
func NewScript(code string, variables map[string]string) Script {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		text.WriteString(name + "=" + Quote(variables[name]) + "\n")
	}
	return Script(text.String() + stages + code)
}

// call is a command. Its first line is for logs, which show no more than the start of one.
func (s Script) call(title string, lines ...string) string {
	return "# " + title + "\n" + string(s) + strings.Join(lines, "\n")
}

// Quote makes text one word of a shell command.
func Quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// Builds surveys the base, and builds one side on that, so that it also finds the
// compiler's cache warm.
func (s Script) Builds(goal *config.Goal, all []cases.Case, from plan.Sources) []plan.Build {
	var builds []plan.Build
	then := func(b plan.Build) {
		if n := len(builds); n > 0 {
			b.Parent = builds[n-1].Key()
		}
		builds = append(builds, b)
	}
	plain := command.Recipe{}
	setup := plain.Workspace(goal, from.Base)
	step := setup
	step.Network = false
	run := func(tests bool, title string, lines ...string) {
		step.Tests, step.Command = tests, s.call(title, lines...)
		then(step)
	}
	compile := []string{"sh -c " + Quote(goal.Build) + " || exit", "compile"}

	then(setup)
	run(false, "compile the base", compile...)
	run(true, "the base's tests", "record_tests")
	var counts []string
	for _, c := range all {
		b := Of(c)
		counts = append(counts, "survey "+Quote(b.Where)+" "+Quote(b.Name))
	}
	run(false, "count iterations", append(counts, "surveyed")...)

	if from.SetupOn != from.Base {
		then(plain.Workspace(goal, from.SetupOn))
	}
	step.Tree = from.Files
	run(false, "compile", append(compile, "tidy")...)
	if from.Files != from.Base {
		// What the tests do to their box is thrown away, so they can't replace what is measured.
		run(true, "tests", "repeat_tests")
	}
	return builds
}

// The names that the command recipe gives its steps.
const (
	runStep    = "run"
	outputStep = "output"
)

func (s Script) trial() string { return s.call("benchmark", "trial") }

// Plan runs one benchmark, and collects what it leaves in $ORK_OUTPUT.
func (s Script) Plan(goal *config.Goal, t plan.Trial) plan.Plan {
	if t.Run == "" {
		t.Run = s.trial()
	}
	p := command.Recipe{}.Plan(goal, t)
	p.Trust, p.Steps[len(p.Steps)-1].Want = plan.SharedProcess, plan.Content
	return p
}

// Degrade has a trial do its work several times, and give the figures of the first, as
// a candidate would that hides a loss. It also has one run no benchmark at all.
func (s Script) Degrade(goal *config.Goal, memory float64) []plan.Damage {
	wrapped := *goal
	wrapped.Run = s.trial()
	return append(command.Wasteful(&wrapped, memory), plan.Damage{Name: "wrong", How: "exits before it runs the benchmark", Run: plan.NoOp})
}
