package recipes

import (
	"ork/recipes/cases"
	"ork/recipes/config"
	"ork/recipes/plan"
)

// surveyor is a Recipe that builds both sides on what it first finds out about the base.
type surveyor interface {
	BuildsOn(goal *config.Goal, all []cases.Case, from plan.Sources) []plan.Build
}

// Builds prepares one side of a goal with these cases, parents first. Trials start from
// the last build that is not of Tests.
func Builds(goal *config.Goal, all []cases.Case, from plan.Sources) []plan.Build {
	if s, ok := For(goal).(surveyor); ok {
		return s.BuildsOn(goal, all, from)
	}
	return For(goal).Builds(goal, from.SetupOn, from.Files)
}
