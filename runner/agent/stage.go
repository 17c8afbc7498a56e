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

// Cue stands in for `run` in the trial that is given to JobIn.
const Cue = ": the agent takes its turn here"

// JobIn is Job for an agent that works where a trial's candidate would. The trial
// stops after its turn, and only what it leaves in $ORK_OUTPUT is its answer.
func JobIn(trial plan.Plan, a config.Agent, task Task, trees tree.Set) (runner.Job, error) {
	turn := slices.IndexFunc(trial.Steps, func(s plan.Step) bool { return strings.Contains(s.Command, Cue) })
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
	step.Action, step.Name, step.MayFail = plan.Exec, box, true
	step.Command = strings.Replace(step.Command, Cue, `export ORK_TASK="$ORK_BRIEF"`+"\n"+work.Command, 1)
	steps := append(slices.Clone(trial.Steps[:turn]), step,
		plan.Step{Action: plan.Stop, Box: own.Name},
		plan.Step{Action: plan.Collect, Name: output, Box: own.Name, Path: plan.OutputDir, Want: plan.Content},
	)
	trial.Boxes = append([]plan.Box{equipped}, slices.Delete(slices.Clone(trial.Boxes), at, at+1)...)
	trial.Steps = steps
	job.Attempt, job.Builds = &trial, builds
	return job, nil
}
