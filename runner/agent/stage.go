package agent

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/tree"
	"ork/runner"
)

// JobIn is Job for an agent that works where a trial has plan.Cue for its `run`. The
// trial stops after its turn, and only what it leaves in $ORK_OUTPUT is its answer.
func JobIn(trial plan.Plan, a config.Agent, task Task, trees tree.Set) (runner.Job, error) {
	turn := slices.IndexFunc(trial.Steps, func(s plan.Step) bool { return strings.Contains(s.Command, plan.Cue) })
	if turn < 0 {
		return runner.Job{}, errors.New("this recipe's trials have no turn for an agent")
	}
	step := trial.Steps[turn]
	at := slices.IndexFunc(trial.Boxes, func(b plan.Box) bool { return b.Name == step.Box })
	own := trial.Boxes[at]
	own.Mounts, own.Limits.Time = slices.Concat(own.Mounts, task.Box.Mounts), task.Box.Limits.Time
	own.Limits.Memory = max(own.Limits.Memory, 1<<30) // for the agent itself
	env := map[string]string{}
	maps.Copy(env, own.Env)
	maps.Copy(env, task.Box.Env)
	own.Env = env
	builds := task.Builds
	task.Box, task.Builds = own, nil
	job := Job(a, task, trees)
	equipped, work := job.Attempt.Boxes[0], job.Attempt.Steps[0]

	equipped.Name, equipped.Env["ORK_BRIEF"] = own.Name, equipped.Env["ORK_TASK"]
	equipped.Mounts = uppermost(equipped.Mounts)
	step.Action, step.Name, step.MayFail, step.Time = plan.Exec, box, true, 0
	step.Command = strings.Replace(step.Command, plan.Cue, `export ORK_TASK="$ORK_BRIEF"`+"\n"+work.Command, 1)
	steps := append(slices.Clone(trial.Steps[:turn]), step,
		plan.Step{Action: plan.Stop, Box: own.Name},
		plan.Step{Action: plan.Collect, Name: output, Box: own.Name, Path: plan.OutputDir, Want: plan.Content},
	)
	trial.Boxes = append([]plan.Box{equipped}, slices.Delete(slices.Clone(trial.Boxes), at, at+1)...)
	trial.Steps = steps
	job.Attempt, job.Builds = &trial, builds
	return job, nil
}

// uppermost keeps the last mount at each place: the agent's harness replaces the candidate's.
func uppermost(mounts []plan.Mount) []plan.Mount {
	var kept []plan.Mount
	for _, m := range mounts {
		kept = append(slices.DeleteFunc(kept, func(under plan.Mount) bool { return under.At == m.At }), m)
	}
	return kept
}
