// Package suite is the recipe for several benchmarks under one score, which is the
// weighted mean of their mean scores. Each part keeps its own recipe. The suite
// builds each side once, and hands each trial to the part whose case it is.
package suite

import (
	"slices"

	"ork/recipes/cases"
	"ork/recipes/command"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/tree"
)

// Trials is what a suite needs of a part's recipe.
type Trials interface {
	Plan(goal *config.Goal, trial plan.Trial) plan.Plan
	Read(goal *config.Goal, c cases.Case, outcome plan.Outcome) (plan.Reading, error)
}

// Recipe is the suite recipe.
type Recipe struct {
	command.Recipe
	// Parts has, by name, the recipes that a part may have.
	Parts map[string]Trials
}

// Plan is that of the case's part.
func (r Recipe) Plan(goal *config.Goal, t plan.Trial) plan.Plan {
	var part *config.Goal
	if part, t.ID = PartOf(goal, t.ID); t.Run == plan.Reference && !r.hasReference(part) {
		t.Run = "" // the repository's own code is the honest solution
	}
	return r.Parts[part.Recipe].Plan(part, t)
}

// Read is that of the case's part.
func (r Recipe) Read(goal *config.Goal, c cases.Case, outcome plan.Outcome) (plan.Reading, error) {
	var part *config.Goal
	part, c.ID = PartOf(goal, c.ID)
	return r.Parts[part.Recipe].Read(part, c, outcome)
}

// HasReference reports whether any part's cases bring their own solutions.
func (r Recipe) HasReference(goal *config.Goal) bool {
	return slices.ContainsFunc(goal.Graded(), r.hasReference)
}

func (r Recipe) hasReference(part *config.Goal) bool {
	recipe, ok := r.Parts[part.Recipe].(interface{ HasReference(*config.Goal) bool })
	return ok && recipe.HasReference(part)
}

// Degrade makes the one control that suits every part.
func (Recipe) Degrade(*config.Goal, tree.Tree, float64) []plan.Damage {
	return []plan.Damage{{Name: "idle", How: "does none of its tasks", Run: plan.NoOp}}
}
