package solver

import (
	"slices"

	"ork/recipes/command"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/tree"
)

// Read returns what ork measured of an agent's turns, for the recipe to add the score to.
//
// An agent that hits a limit has had its turn, and is graded. One that exits non-zero
// is at fault instead: its harness is broken, or its program is missing. Were that a
// score of 0, two sides that cannot start would tie. A provider's outage never gets
// here, as the runner voids the pair.
func Read(goal *config.Goal, turns ...plan.StepResult) plan.Reading {
	var all plan.StepResult
	for _, turn := range turns {
		if turn.Limit == "" && !turn.OK() {
			return plan.Reading{Fault: plan.RunFault, Detail: "the agent " + turn.Trouble()}
		}
		all.Wall, all.CPU, all.Memory = all.Wall+turn.Wall, all.CPU+turn.CPU, max(all.Memory, turn.Memory)
		all.Usage, all.Stdout, all.Stderr = all.Usage.Plus(turn.Usage), turn.Stdout, turn.Stderr
	}
	return plan.Reading{Values: command.Measured(goal, all), Said: all.Stdout, Trace: all.Stderr}
}

// Degrade makes an agent that does nothing, and agents that waste whatever else the
// goal measures. A goal with no agent has nothing to make worse.
func Degrade(goal *config.Goal, _ tree.Tree, memory float64) []plan.Damage {
	if goal.Run == plan.Reference {
		return nil
	}
	idle := plan.Damage{Name: "idle", How: "does none of its tasks", Run: plan.NoOp}
	return slices.Insert(command.Wasteful(goal, memory), 0, idle)
}
