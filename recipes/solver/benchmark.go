package solver

import (
	"ork/recipes/command"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/tree"
)

// Benchmark is embedded by a recipe whose tasks each bring their own solution and tests.
type Benchmark struct{ command.Recipe }

// HasReference is true, as each task has its solution.
func (Benchmark) HasReference(*config.Goal) bool { return true }

// Degrade makes agents that are idle or wasteful.
func (Benchmark) Degrade(goal *config.Goal, files tree.Tree, memory float64) []plan.Damage {
	return Degrade(goal, files, memory)
}
