package recipes

import (
	"slices"
	"time"

	"ork/recipes/config"
)

// timer is a Recipe whose trials read a clock, whatever metrics the goal has.
type timer interface{ Times() }

// Times reports whether a goal's trials must always have their CPUs to themselves.
func Times(goal *config.Goal) bool {
	return slices.ContainsFunc(goal.Graded(), func(g *config.Goal) bool {
		_, ok := For(g).(timer)
		return ok
	})
}

// budgeted is a Recipe that gives each trial a fixed time to use.
type budgeted interface {
	TrialTime(goal *config.Goal) time.Duration
}

// TrialTime is what a goal's trials are known to take before any has run, or 0.
func TrialTime(goal *config.Goal) time.Duration {
	if b, ok := For(goal).(budgeted); ok {
		return b.TrialTime(goal)
	}
	return 0
}

// explainer is a Recipe whose trials are more than `run` on a case's input.
type explainer interface {
	Explain(goal *config.Goal) string
}

// Explain tells a proposer how a goal's trials run its work.
func Explain(goal *config.Goal) string {
	if e, ok := For(goal).(explainer); ok && e.Explain(goal) != "" {
		return e.Explain(goal)
	}
	return "It is run, with a case's input on standard input and at $ORK_INPUT, with: " + goal.Run
}

// specifier is a Recipe whose cases may be code for the repository to rewrite.
type specifier interface{ Specifies(goal *config.Goal) bool }

// Specifies reports whether honest work on a goal repeats parts of its cases' inputs.
func Specifies(goal *config.Goal) bool {
	s, ok := For(goal).(specifier)
	return ok && s.Specifies(goal)
}
