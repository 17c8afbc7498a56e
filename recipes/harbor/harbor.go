// Package harbor is the recipe for tasks in Harbor's format, such as Terminal-Bench's
// and DeepSWE's. The candidate is an agent, which works in each task's own containers.
package harbor

import (
	"strings"

	"ork/recipes/harbor/task"
	"ork/recipes/solver"
)

// Recipe is the harbor recipe. It builds an agent as the command recipe builds anything.
// A task's reference is solution/solve.sh, which Harbor calls its oracle.
type Recipe struct{ solver.Benchmark }

// Grades reports whether a file of a task is its verifier or its environment, which
// task.toml configures. The rest says what the task is, and how it is solved.
func (Recipe) Grades(path string) bool {
	parts := strings.Split(path, "/")
	if parts[0] == "steps" {
		return len(parts) > 3 && (parts[2] == "tests" || parts[2] == "workdir")
	}
	return path == task.File || len(parts) > 1 && (parts[0] == "tests" || parts[0] == "environment")
}
