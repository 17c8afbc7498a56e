package skills

import (
	"encoding/json"
	"slices"

	"ork/recipes/cases"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/skills/assert"
)

// grader names the box and the step in which a model is asked.
const grader = "grader"

func sides() [2]string { return [2]string{"base", "head"} }

// Advises reports whether a grader has anything to say of a case.
func (Recipe) Advises(goal *config.Goal, c cases.Case) bool {
	f, _ := c.Files.Find(assert.File)
	data, _ := f.Read() // Refine made it, in memory
	list, _ := assert.Decode(data)
	return goal.Advice.Compare || len(list.Values(assert.Rubric)) > 0
}

// PlanAdvice has each side answer as in a trial, and then gives both answers to a
// third box, which alone holds the case.
func (r Recipe) PlanAdvice(goal *config.Goal, trials [2]plan.Trial) plan.Plan {
	const caseDir = "/ork/case"
	p := plan.Plan{Trust: plan.Isolated}
	judge := plan.Box{
		Name: grader, Image: goal.Runner.Image, Ork: true, Models: []string{goal.Advice.Grader}, USD: goal.Advice.USD,
		Mounts: []plan.Mount{{At: caseDir, Tree: trials[0].Case}},
		Env:    map[string]string{"ORK_PROGRAM": plan.OrkPath, "ORK_MODEL": goal.Advice.Grader, "ORK_CASE": caseDir, "ORK_ANSWERS": plan.OutputDir},
	}
	ask := plan.Step{Action: plan.Exec, Name: grader, Box: grader, Command: self + "advise"}
	if goal.Advice.Compare {
		ask.Command += " --compare"
	}
	var handOver []plan.Step
	for i, side := range sides() {
		trial := r.Plan(goal, trials[i])
		box, run := trial.Boxes[0], trial.Steps[0]
		box.Name, run.Name, run.Box = side, side, side
		p.Boxes, p.Steps = append(p.Boxes, box), append(p.Steps, run, plan.Step{Action: plan.Stop, Box: side})
		handOver = append(handOver, plan.Step{Action: plan.Copy, Of: side, To: grader, ToPath: plan.OutputDir + "/" + side})
		ask.Command += ` "$ORK_ANSWERS/` + side + `"`
		judge.Limits = trial.Boxes[1].Limits // the verifier's
	}
	p.Boxes, p.Steps = append(p.Boxes, judge), slices.Concat(p.Steps, handOver, []plan.Step{ask})
	return p
}

// ReadAdvice returns what the grader said, or else why it said nothing.
func (Recipe) ReadAdvice(outcome plan.Outcome) (opinion plan.Opinion, trouble string) {
	for _, side := range sides() {
		if ran := outcome[side]; !ran.OK() {
			return opinion, "the " + side + "'s run " + ran.Trouble()
		}
	}
	graded := outcome[grader]
	if !graded.OK() {
		return opinion, "the grader " + graded.Trouble()
	}
	if json.Unmarshal([]byte(graded.Stdout), &opinion) != nil {
		return plan.Opinion{}, "the grader's step printed no opinion"
	}
	return opinion, ""
}
