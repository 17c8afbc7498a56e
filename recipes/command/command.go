// Package command is the default recipe: the goal's own shell commands set up,
// build, run and verify, the last two in separate sandboxes.
package command

import (
	"cmp"
	"strconv"

	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/tree"
)

// Recipe is the command recipe.
type Recipe struct{}

// RunStep names the candidate's turn, which is a trial's first step, in its first box.
const RunStep = run

// The names of a trial's boxes and steps.
const (
	run    = "run"
	verify = "verify"
	output = "output"
)

// Where a trial's files are, inside the boxes.
const (
	inputDir   = "/ork/in"
	inputPath  = inputDir + "/input"
	caseDir    = "/ork/case"
	stdoutPath = "/ork/stdout"
)

// Workspace runs setup, which alone has the network.
func (Recipe) Workspace(goal *config.Goal, files tree.Digest) plan.Build {
	return plan.Build{Tree: files, Command: goal.Setup, Image: goal.Runner.Image, Limits: buildLimits(goal), Network: goal.Setup != ""}
}

// Builds runs setup, if there is one, and then build.
func (r Recipe) Builds(goal *config.Goal, setupOn, files tree.Digest) []plan.Build {
	build := plan.Build{Tree: files, Command: goal.Build, Image: goal.Runner.Image, Limits: buildLimits(goal)}
	if goal.Setup == "" {
		return []plan.Build{build}
	}
	setup := r.Workspace(goal, setupOn)
	build.Parent = setup.Key()
	return []plan.Build{setup, build}
}

// Verifier lays the hidden files over the base's built tree.
func (Recipe) Verifier(goal *config.Goal, base plan.Build, files tree.Digest) (plan.Build, bool) {
	return plan.Build{Parent: base.Key(), Tree: files, Image: base.Image, Limits: base.Limits}, goal.Verify != ""
}

// Plan runs the candidate and, once all its processes are dead, the verifier.
func (Recipe) Plan(goal *config.Goal, t plan.Trial) plan.Plan {
	seed := strconv.FormatInt(t.Seed, 10)
	p := plan.Plan{
		Trust: plan.Isolated,
		Boxes: []plan.Box{goal.Runner.Equip(plan.Box{
			Models: goal.Runner.Models, USD: goal.Runner.TrialUSD(),
			Name: run, Build: t.Build, Image: goal.Runner.Image, Limits: runLimits(goal),
			Mounts: []plan.Mount{{At: inputDir, Tree: t.Input}},
			Env:    map[string]string{"ORK_INPUT": inputPath, "ORK_OUTPUT": plan.OutputDir, "ORK_SEED": seed},
		})},
		Steps: []plan.Step{
			{Action: plan.Exec, Name: run, Box: run, Command: cmp.Or(t.Run, goal.Run)},
			{Action: plan.Stop, Box: run},
		},
	}
	if t.InputIsFile {
		p.Steps[0].Stdin = inputPath
	}
	if goal.Verify == "" {
		if goal.Compare == config.CompareBase {
			p.Steps = append(p.Steps, plan.Step{Action: plan.Collect, Name: output, Box: run, Path: plan.OutputDir, Want: plan.Sum})
		}
		return p
	}
	p.Boxes = append(p.Boxes, goal.Runner.Equip(plan.Box{
		Name: verify, Build: t.Verifier, Image: goal.Runner.Image, Limits: verifyLimits(goal),
		Mounts: []plan.Mount{{At: caseDir, Tree: t.Case}},
		Env:    map[string]string{"ORK_CASE": caseDir, "ORK_OUTPUT": plan.OutputDir, "ORK_STDOUT": stdoutPath, "ORK_SEED": seed},
	}))
	p.Steps = append(p.Steps,
		plan.Step{Action: plan.Copy, Name: output, Box: run, Path: plan.OutputDir, To: verify, ToPath: plan.OutputDir},
		plan.Step{Action: plan.Copy, Of: run, To: verify, ToPath: stdoutPath},
		plan.Step{Action: plan.Exec, Name: verify, Box: verify, Command: goal.Verify},
	)
	return p
}

func runLimits(goal *config.Goal) plan.Limits {
	r := goal.Runner
	return plan.Limits{Time: r.Timeout, CPUs: r.CPUs, Memory: r.Memory, Processes: r.Processes, Disk: r.Disk, Output: r.Output}
}

// verifyLimits leaves the verifier room beside what the candidate wrote, also
// where the candidate's own limits are tight.
func verifyLimits(goal *config.Goal) plan.Limits {
	l := runLimits(goal)
	l.Memory, l.Processes, l.Disk = max(l.Memory, 2<<30), max(l.Processes, 512), l.Disk+l.Output+1<<30
	return l
}

// buildLimits suits a compiler, which needs more than most programs it builds.
func buildLimits(goal *config.Goal) plan.Limits {
	l := runLimits(goal)
	l.Time, l.Memory, l.Processes = goal.Runner.BuildTimeout, max(l.Memory, 8<<30), max(l.Processes, 4096)
	l.Disk, l.Output = max(l.Disk, 8<<30), max(l.Output, 64<<20)
	return l
}
