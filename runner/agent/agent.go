// Package agent turns one attempt at a task into a job, and that job's result
// into an answer. It is the same for every kind of agent and every role.
package agent

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"

	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/tree"
	"ork/runner"
	"ork/runner/agent/harness"
)

// The names of an attempt's box and steps.
const (
	box     = "agent"
	changes = "changes"
	output  = "output"
)

// Where an agent finds things.
const (
	taskDir    = "/ork/task"
	harnessDir = "/ork/harness"
)

// The files that an agent may leave in $ORK_OUTPUT.
const (
	// AnswerFile holds its last word. Without it, that is the end of what it printed.
	AnswerFile     = "answer"
	TrajectoryFile = "trajectory.jsonl"
	// ScriptFile is for an agent that was asked for a shell script.
	ScriptFile = "solution.sh"
)

// Task is what an agent is asked, and where.
type Task struct {
	Text string
	// Builds prepare its workspace, parents first. With none, that is empty.
	Builds []plan.Build
	// Box gives the image, limits, equipment, and further mounts and variables.
	Box plan.Box
	// Reply asks for words alone. Otherwise, what it changes is its answer.
	Reply   bool
	USD     float64
	Harness *harness.Harness
}

// Job plans an attempt, and adds the trees that it names to trees. The caller
// gives it an id.
func Job(a config.Agent, task Task, trees tree.Set) runner.Job {
	b := task.Box
	b.Name, b.Env = box, map[string]string{"ORK_TASK": taskDir + "/task.md", "ORK_OUTPUT": plan.OutputDir}
	maps.Copy(b.Env, task.Box.Env)
	b.Mounts = append(slices.Clip(b.Mounts), plan.Mount{At: taskDir, Tree: trees.Add(tree.New(tree.Text("task.md", []byte(task.Text))))})
	if n := len(task.Builds); n > 0 {
		b.Build = task.Builds[n-1].Key()
	}
	if a.Model != "" && !slices.Contains(b.Models, a.Model) {
		b.Models = append(slices.Clip(b.Models), a.Model)
	}
	if b.USD = 0; len(b.Models) > 0 {
		b.USD = task.USD
	}
	command := cmp.Or(a.Command, program(a, task, &b, trees))
	steps := []plan.Step{
		// What an agent has done when it hits a limit has been paid for, so it is kept.
		{Action: plan.Exec, Name: box, Box: box, Command: command, MayFail: true},
		{Action: plan.Stop, Box: box},
		{Action: plan.Collect, Name: output, Box: box, Path: plan.OutputDir, Want: plan.Content},
	}
	if !task.Reply {
		steps = slices.Insert(steps, 2, plan.Step{Action: plan.Collect, Name: changes, Box: box, Path: plan.WorkDir, Want: plan.Changes})
	}
	return runner.Job{
		Version: runner.Version, Builds: task.Builds, USD: b.USD,
		Attempt: &plan.Plan{Trust: plan.Isolated, Boxes: []plan.Box{b}, Steps: steps},
		Needs:   runner.Needs{Image: b.Image, GPUs: b.GPUs, Data: b.Data, Network: b.Hosts, Providers: plan.Providers(b.Models...)},
	}
}

// Answer is what an attempt gave.
type Answer struct {
	Files      []plan.File // how it changed its workspace
	Said       string
	Script     string
	Trajectory []byte
	Usage      plan.Usage
	Seconds    float64
	// Trouble says how it ended, if not well. Files may still hold its work so far.
	Trouble string
	// Capped is set if that was its cap on dollars.
	Capped bool
	// Void is set if the trouble was not the agent's: a runner's, a provider's, or setup's.
	Void bool
}

// UnfinishedMark begins the last line of an agent that ended early but in good order.
const UnfinishedMark = "Unfinished ("

// Unfinished reports whether the agent was stuck, refused, or ran out of something.
func (a Answer) Unfinished() bool {
	return strings.HasPrefix(a.Said[strings.LastIndexByte(a.Said, '\n')+1:], UnfinishedMark)
}

// ShortTrajectory returns as many whole lines of it as a ledger should keep.
func (a Answer) ShortTrajectory() []byte {
	const most = 512 << 10
	if len(a.Trajectory) <= most {
		return a.Trajectory
	}
	return a.Trajectory[:bytes.LastIndexByte(a.Trajectory[:most], '\n')+1]
}

// Read interprets the result of a Job.
func Read(result runner.Result) Answer {
	ran, began := result.Attempt[box]
	changed := result.Attempt[changes]
	a := Answer{Files: changed.Files, Said: ran.Stdout, Usage: result.Usage, Seconds: result.Elapsed.Seconds(), Capped: ran.Limit == plan.SpendLimit}
	for _, f := range result.Attempt[output].Files {
		switch f.Path {
		case AnswerFile:
			a.Said = string(f.Content)
		case ScriptFile:
			a.Script = string(f.Content)
		case TrajectoryFile:
			a.Trajectory = f.Content
		}
	}
	switch a.Said = strings.TrimSpace(a.Said); {
	case result.Error != "":
		a.Void, a.Trouble = true, "the runner failed: "+result.Error
	case result.FailedBuild != nil:
		a.Void, a.Trouble = true, "setup "+result.FailedBuild.Result.Trouble()
	case !began:
		a.Void, a.Trouble = true, "the task's environment did not come up"
	case !ran.OK():
		a.Trouble = "the agent " + ran.Trouble()
	case !changed.OK():
		a.Trouble = "the agent's answer " + changed.Trouble()
	}
	return a
}
