// Package harbor is the recipe for tasks in Harbor's format, such as Terminal-Bench's
// and DeepSWE's. The candidate is an agent, which works in each task's own containers.
package harbor

import (
	"ork/recipes/command"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/solver"
	"ork/recipes/tree"
)

// Recipe is the harbor recipe. It builds an agent as the command recipe builds anything.
type Recipe struct{ command.Recipe }

// HasReference is true: a task's solution/solve.sh is what Harbor calls its oracle.
func (Recipe) HasReference(*config.Goal) bool { return true }

// Degrade makes worse agents.
func (Recipe) Degrade(goal *config.Goal, files tree.Tree, memory float64) []plan.Damage {
	return solver.Degrade(goal, files, memory)
}
