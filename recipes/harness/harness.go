// Package harness is the recipe for an agent on tasks of your own. A case's input is the
// task, and its answer is checked against `expected`, or by the goal's `verify`.
package harness

import (
	"maps"
	"strings"

	"ork/recipes/cases"
	"ork/recipes/command"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/solver"
	"ork/recipes/tree"
)

// Recipe is the harness recipe.
type Recipe struct{ command.Recipe }

// Describe words the recipe and its keys.
func (Recipe) Describe() (about string, with map[string]string) {
	with = solver.Describe(map[string]string{"model": "The model of the agent under test, as PROVIDER/NAME."})
	return "Measures an agent's harness on tasks of your own.", with
}

// Fill reads `with`, and completes the goal.
func (Recipe) Fill(form config.Form) {
	if !form.Has("run") {
		form.Require("model", "PROVIDER/NAME")
	}
	settings := solver.FillAgent(form, form.With(solver.Keys()...))
	config.WriteWith(form.Goal, settings)
	if !form.Has("cases") {
		form.Refuse("cases", "the `harness` recipe needs tasks", "name a table or a folder of them as `cases`")
	}
	if form.Has("compare") {
		form.Refuse("compare", "two runs of an agent seldom give the same output, so the `harness` recipe takes no `compare`", "remove it")
	}
	form.Goal.Compare = config.CompareNone
	if !form.Has("verify") {
		solver.RefuseOtherMetrics(form)
	}
}

// Plan has the agent work in $ORK_OUTPUT/files, which is where `verify` finds its work.
func (r Recipe) Plan(goal *config.Goal, t plan.Trial) plan.Plan {
	p := r.Recipe.Plan(goal, t)
	p.Boxes[0].Build = "" // unless the agent needs its side
	p.Boxes[0] = solver.Equip(goal, t, p.Boxes[0])
	turn, lay := solver.Turn{Task: `"$ORK_INPUT"`, Dir: `"$ORK_OUTPUT/files"`, Time: goal.Runner.Timeout}, `mkdir "$ORK_OUTPUT/files"`
	if !t.InputIsFile {
		turn.Task, lay = `"$ORK_INPUT/task.md"`, lay+` && cp -R "$ORK_INPUT/." "$ORK_OUTPUT/files" && chmod -R u+w "$ORK_OUTPUT/files"`
	}
	p.Steps[0].Command, p.Steps[0].MayFail = lay+" || exit\n"+solver.Command(goal, t, turn), true
	return p
}

// Read grades what the agent has left, also if it hit a limit.
func (r Recipe) Read(goal *config.Goal, c cases.Case, outcome plan.Outcome) (plan.Reading, error) {
	_, expected := c.Files.Find("expected")
	_, plain := c.Files.Find("input")
	if _, described := c.Files.Find("input/task.md"); !plain && !described {
		return plan.Reading{Fault: plan.VerifyFault, Detail: "the case's `input` is a folder with no task.md"}, nil
	} else if !expected && goal.Verify == "" {
		return plan.Reading{Fault: plan.VerifyFault, Detail: "the case has no `expected`, and the goal no `verify`"}, nil
	}
	ran, reached := outcome[command.RunStep]
	turn := solver.Read(goal, ran)
	if turn.Fault != plan.NoFault {
		return turn, nil
	} else if reached {
		said, answer := strings.TrimSpace(ran.Stdout), plan.NewTextSum()
		_, _ = answer.Write([]byte(strings.TrimSpace(said[strings.LastIndexByte(said, '\n')+1:]))) // it can't fail
		ran.Exit, ran.Limit, ran.Sum = 0, "", answer.String()
		outcome = maps.Clone(outcome)
		outcome[command.RunStep] = ran
	}
	reading, err := r.Recipe.Read(goal, c, outcome)
	reading.Trace = turn.Trace
	return reading, err
}

// Explain tells a proposer how its work is run.
func (Recipe) Explain(*config.Goal) string {
	return "An agent is given each case's input as its task. Its work, or the last line of its final reply, is then checked."
}

// Degrade makes agents that are idle or wasteful.
func (Recipe) Degrade(goal *config.Goal, files tree.Tree, memory float64) []plan.Damage {
	return solver.Degrade(goal, files, memory)
}
