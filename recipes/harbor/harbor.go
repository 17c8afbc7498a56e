// Package harbor is the recipe for tasks in Harbor's format, such as Terminal-Bench's
// and DeepSWE's. The candidate is an agent, which works in each task's own containers.
package harbor

import (
	"strings"

	"ork/recipes/command"
	"ork/recipes/config"
	"ork/recipes/harbor/task"
	"ork/recipes/plan"
	"ork/recipes/solver"
	"ork/recipes/tree"
)

// Recipe is the harbor recipe. It builds an agent as the command recipe builds anything.
type Recipe struct{ command.Recipe }

// HasReference is true: a task's solution/solve.sh is what Harbor calls its oracle.
func (Recipe) HasReference(*config.Goal) bool { return true }

// Grades reports whether a file of a task is its verifier or its environment, which
// task.toml configures. The rest says what the task is, and how it is solved.
func (Recipe) Grades(path string) bool {
	parts := strings.Split(path, "/")
	if parts[0] == "steps" {
		return len(parts) > 3 && (parts[2] == "tests" || parts[2] == "workdir")
	}
	return path == task.File || len(parts) > 1 && (parts[0] == "tests" || parts[0] == "environment")
}

// Degrade makes worse agents.
func (Recipe) Degrade(goal *config.Goal, files tree.Tree, memory float64) []plan.Damage {
	return solver.Degrade(goal, files, memory)
}
