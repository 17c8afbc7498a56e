// Package recipes is the table of ways to measure a goal.
package recipes

import (
	"ork/recipes/cases"
	"ork/recipes/command"
	"ork/recipes/config"
	"ork/recipes/criterion"
	"ork/recipes/ds1000"
	"ork/recipes/gobench"
	"ork/recipes/harbor"
	"ork/recipes/harness"
	"ork/recipes/kernelbench"
	"ork/recipes/plan"
	"ork/recipes/polyglot"
	"ork/recipes/pytestbench"
	"ork/recipes/skills"
	"ork/recipes/train"
	"ork/recipes/tree"
)

// Recipe turns a goal into plans, and their outcomes into numbers. It runs
// nothing itself.
type Recipe interface {
	// Workspace is where a proposer works: files, with the goal's setup done.
	Workspace(goal *config.Goal, files tree.Digest) plan.Build
	// Builds prepares one side, parents first. Setup runs on setupOn, which
	// need not be the side's own files.
	Builds(goal *config.Goal, setupOn, files tree.Digest) []plan.Build
	// Verifier prepares the verifier, if the goal has one, from the base's last
	// build and the base's files with nothing hidden.
	Verifier(goal *config.Goal, base plan.Build, files tree.Digest) (plan.Build, bool)
	// Plan plans one trial.
	Plan(goal *config.Goal, trial plan.Trial) plan.Plan
	// Read interprets what that plan gave.
	Read(goal *config.Goal, c cases.Case, outcome plan.Outcome) (plan.Reading, error)
}

// Adviser is a Recipe whose answers a model may comment on, apart from any verdict.
type Adviser interface {
	Advises(goal *config.Goal, c cases.Case) bool
	// PlanAdvice plans the base's answer to one case, the head's, and the opinion on both.
	PlanAdvice(goal *config.Goal, trials [2]plan.Trial) plan.Plan
	ReadAdvice(outcome plan.Outcome) (opinion plan.Opinion, trouble string)
}

// referenced is a Recipe whose cases come with a solution, for which plan.Reference asks.
type referenced interface{ HasReference(goal *config.Goal) bool }

// HasReference reports whether a goal's cases bring their own solutions. Otherwise the
// repository's code is the honest one.
func HasReference(goal *config.Goal) bool {
	r, ok := For(goal).(referenced)
	return ok && r.HasReference(goal)
}

// filler is a Recipe that reads its `with`, and fills in the goal's other keys.
type filler interface{ Fill(config.Form) }

func table() map[string]Recipe {
	return withSuite(map[string]Recipe{
		"command":      command.Recipe{},
		"criterion":    criterion.Recipe{},
		"ds1000":       ds1000.Recipe{},
		"go-bench":     gobench.Recipe{},
		"harbor":       harbor.Recipe{},
		"harness":      harness.Recipe{},
		"kernelbench":  kernelbench.Recipe{},
		"polyglot":     polyglot.Recipe{},
		"pytest-bench": pytestbench.Recipe{},
		"skills":       skills.Recipe{},
		"train":        train.Recipe{},
	})
}

// All is what reading a config needs to know of the recipes.
func All() config.Recipes {
	all := config.Recipes{}
	for name, recipe := range table() {
		all[name] = nil
		if f, ok := recipe.(filler); ok {
			all[name] = f.Fill
		}
	}
	return all
}

// For returns the recipe of a goal from a config that was loaded with All.
func For(goal *config.Goal) Recipe { return table()[goal.Recipe] }

// Cases reads a goal's cases, as its recipe understands them.
func Cases(repo tree.Tree, goal *config.Goal) (cases.Set, error) {
	if finder, ok := For(goal).(cases.Finder); ok {
		return cases.Find(repo, goal, finder)
	}
	refiner, _ := For(goal).(cases.Refiner)
	return cases.Load(repo, goal, refiner)
}
