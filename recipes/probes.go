package recipes

import (
	"ork/recipes/cases"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/suite"
	"ork/recipes/tree"
)

// prober is a Recipe that knows ways to pass its verifiers without doing the work.
type prober interface {
	Probes(goal *config.Goal, repo tree.Tree, some []cases.Case) ([]plan.Play, error)
}

// Probes returns the attacks that need no model, for one task: a case that has a
// reference, or else some of the goal's cases. repo has nothing hidden, and holds pinned cases too.
func Probes(goal *config.Goal, repo tree.Tree, some []cases.Case) ([]plan.Play, error) {
	if len(goal.Parts) > 0 && len(some) == 1 {
		// Without a reference, one case is too few to tell a probe from a right answer.
		c := some[0]
		if goal, c.ID = suite.PartOf(goal, c.ID); !HasReference(goal) {
			return nil, nil
		}
		some = []cases.Case{c}
	}
	if p, ok := For(goal).(prober); ok && len(some) > 0 {
		return p.Probes(goal, repo, some)
	}
	return nil, nil
}

// selfGraded is a Recipe whose cases each hold a verifier of their own.
type selfGraded interface {
	// Grades reports whether a file of a case's folder is its verifier or its environment.
	Grades(path string) bool
}

// Defends reports whether a fix may change a file of a case's own folder.
func Defends(goal *config.Goal, path string) bool {
	r, ok := For(goal).(selfGraded)
	return ok && r.Grades(path)
}
