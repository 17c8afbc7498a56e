package solver

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/tree"
)

// The names of a handover's boxes and steps.
const (
	agent  = "agent"
	verify = "verify"
	lay    = "lay "  // and the box
	hand   = "hand " // and the file
)

// In both boxes, the task is worked on in a copy of $ORK_INPUT/files.
const (
	inputDir = "/ork/in"
	workDir  = plan.HomeDir + "/task"
	workWord = `"$HOME/task"`
	layOut   = `mkdir ` + workWord + ` && cp -R "$ORK_INPUT/files/." ` + workWord + ` && chmod -R u+w ` + workWord
)

// Handover is a trial in which the agent edits files in one box, and only those that
// make up its solution pass to another, which tests them.
type Handover struct {
	// Input has the agent's instructions as task.md, and what it starts from under files.
	Input tree.Tree
	// Solution names the files that pass, and Rest is those that they join.
	Solution []string
	Rest     tree.Tree
	// Test runs among these, and exits 0 for a right solution.
	Test    string
	Timeout time.Duration
}

// Plan plans the trial. Its first box is the agent's and its second the tests', for the
// recipe to add builds and mounts to.
func (h Handover) Plan(goal *config.Goal, t plan.Trial) plan.Plan {
	box := func(name string, input tree.Tree) plan.Box {
		r := goal.Runner
		return plan.Box{
			Name: name, Image: r.Image, Limits: plan.Limits{Time: r.Timeout, CPUs: r.CPUs, Memory: r.Memory, Processes: r.Processes, Disk: r.Disk, Output: r.Output},
			Mounts: []plan.Mount{{At: inputDir, Tree: t.Kit.Tree(input)}}, Env: map[string]string{"ORK_INPUT": inputDir},
		}
	}
	judge := box(verify, h.Rest.Filter(func(path string) bool { return !slices.Contains(h.Solution, path) }).In("files"))
	l := &judge.Limits // the goal's are for its agent, and a compiler needs room whatever they are
	l.Time, l.Memory, l.Processes, l.Disk, l.Output = h.Timeout, max(l.Memory, 2<<30), max(l.Processes, 512), max(l.Disk, 1<<30), max(l.Output, 16<<20)

	turn := Turn{Task: `"$ORK_INPUT/task.md"`, Dir: workWord, Time: goal.Runner.Timeout}
	steps := []plan.Step{
		{Action: plan.Exec, Name: lay + agent, Box: agent, Command: layOut},
		{Action: plan.Exec, Name: agent, Box: agent, Command: Command(goal, t, turn), MayFail: true},
		{Action: plan.Stop, Box: agent},
		{Action: plan.Exec, Name: lay + verify, Box: verify, Command: layOut},
	}
	for _, file := range h.Solution {
		steps = append(steps, plan.Step{Action: plan.Copy, Name: hand + file, Box: agent, Path: workDir + "/" + file, To: verify, ToPath: workDir + "/" + file})
	}
	steps = append(steps, plan.Step{Action: plan.Exec, Name: verify, Box: verify, Command: "cd " + workWord + " || exit\n" + h.Test})
	// The agent is apart from the tests, but the code that it wrote runs inside them.
	return plan.Plan{Trust: plan.SharedProcess, Boxes: []plan.Box{Equip(goal, t, box(agent, h.Input)), judge}, Steps: steps}
}

// exitBroken is how a Handover's Test exits if it could not have passed any solution.
const exitBroken = 90

// ReadHandover scores 1 if the tests passed, and 0 if the solution failed them, ran too
// long, or was gone.
func ReadHandover(goal *config.Goal, outcome plan.Outcome) (plan.Reading, error) {
	for _, box := range []string{agent, verify} {
		if laid := outcome[lay+box]; !laid.OK() {
			return plan.Reading{Fault: plan.VerifyFault, Detail: "copying the task's files " + laid.Trouble()}, nil
		}
	}
	turn, reached := outcome[agent]
	if !reached {
		return plan.Reading{}, errors.New("the runner's result has no agent step")
	}
	reading := Read(goal, turn)
	if reading.Fault != plan.NoFault {
		return reading, nil
	}
	reading.Values[score] = 0
	for _, name := range slices.Sorted(maps.Keys(outcome)) {
		if file, handed := strings.CutPrefix(name, hand); handed && !outcome[name].OK() {
			reading.Why = file + " " + outcome[name].Trouble()
			return reading, nil
		}
	}
	switch tested, reached := outcome[verify]; {
	case !reached:
		return plan.Reading{}, errors.New("the runner's result has no verify step")
	case tested.OK():
		reading.Values[score] = 1
	case tested.Exit == exitBroken && tested.Limit == "":
		return plan.Reading{Fault: plan.VerifyFault, Detail: "the tests could not start, and " + tested.Trouble()}, nil
	default:
		reading.Why = "the tests " + tested.Trouble()
	}
	return reading, nil
}
