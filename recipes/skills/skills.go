// Package skills is the recipe for prompts, skill files and agent instructions. A
// model, or the goal's own agent, answers each case, and the case's assertions
// score the answer. It is the command recipe with ork itself for `run` and `verify`.
package skills

import (
	"strings"

	"ork/recipes/cases"
	"ork/recipes/command"
	"ork/recipes/config"
	"ork/recipes/plan"
)

// Name is the recipe's name in a config.
const Name = "skills"

// Recipe is the skills recipe.
type Recipe struct{ command.Recipe }

// self calls ork in a box. Its path is in a variable, which a run with no sandbox redirects.
const self = `"$ORK_PROGRAM" skills `

// Plan is the command recipe's, with ork in both boxes.
func (r Recipe) Plan(goal *config.Goal, t plan.Trial) plan.Plan {
	p := r.Recipe.Plan(goal, t)
	for i := range p.Boxes {
		box := &p.Boxes[i]
		box.Ork, box.Env["ORK_PROGRAM"] = true, plan.OrkPath
		if len(box.Models) > 0 {
			box.Env["ORK_MODEL"] = box.Models[0]
		}
	}
	return p
}

// Read adds the failed assertions, which the verifier prints above its score.
func (r Recipe) Read(goal *config.Goal, c cases.Case, outcome plan.Outcome) (plan.Reading, error) {
	reading, err := r.Recipe.Read(goal, c, outcome)
	if printed := strings.TrimSpace(command.Verified(outcome)); err == nil && reading.Fault == plan.NoFault {
		reading.Why = printed[:max(0, strings.LastIndexByte(printed, '\n'))]
	}
	return reading, err
}
