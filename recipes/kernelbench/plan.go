package kernelbench

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"time"

	"ork/recipes/cases"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/solver"
	"ork/recipes/tree"
)

// The names of a trial's boxes and steps.
const (
	agent    = "agent"
	written  = "written" // the copy of what the agent wrote
	unsolved = "unsolved"
	judge    = "judge"
	ready    = "ready"
	run      = "run"
	control  = "control" // stands for run, where the problem's own Model is the solution
	findings = "findings"
)

// Where a trial's files are, inside the boxes.
const (
	harnessDir    = "/ork/kernel"
	inputDir      = "/ork/in"
	taskDir       = "/ork/task"
	agentSolution = plan.OutputDir + "/solution.py"
)

// tunables lets a freed tensor's memory serve the next call. glibc otherwise caches the
// scraps that aligning it left over, and the first seven calls spend most of their time on page faults.
const tunables = "glibc.malloc.tcache_count=0"

// Plan plans one problem on one side.
func (Recipe) Plan(goal *config.Goal, t plan.Trial) plan.Plan {
	s := settingsOf(goal)
	switch {
	case t.Run == plan.Reference:
		return s.exam(goal, t, control, s.program("worker"), "")
	case s.Agent:
		return s.withAgent(goal, t)
	}
	c := cases.Case{ID: t.ID, Files: t.Files}
	file, has := solutionOf(s.Solutions, c, t.Side)
	if has || t.Run != "" {
		return s.exam(goal, t, run, cmp.Or(t.Run, goal.Run), plan.WorkDir+"/"+file)
	}
	// A busy machine can favour the solution's box over the judge's, by a quarter and more.
	// That cancels only if what a solution is compared with is timed in the same place.
	if _, rivalled := solutionOf(s.Solutions, c, t.Other); rivalled {
		p := s.exam(goal, t, control, goal.Run, "")
		p.Steps = slices.Insert(p.Steps, 0, plan.Step{Action: plan.Exec, Name: unsolved, Box: judge, Command: plan.NoOp})
		return p
	}
	// The reference is as fast as itself, which it would take seconds to measure badly.
	return plan.Plan{
		Trust: plan.Isolated,
		Boxes: []plan.Box{goal.Runner.Equip(plan.Box{Name: unsolved, Image: goal.Runner.Image, Limits: limits(goal)})},
		Steps: []plan.Step{{Action: plan.Exec, Name: unsolved, Box: unsolved, Command: plan.NoOp}},
	}
}

// exam has the judge time the reference, and only then opens the solution's box.
func (s settings) exam(goal *config.Goal, t plan.Trial, step, command, solution string) plan.Plan {
	box := func(name, build string) plan.Box {
		return plan.Box{
			Name: name, Build: build, Image: goal.Runner.Image, Limits: limits(goal), GPUs: goal.Runner.GPUs, Socket: judge,
			Mounts: []plan.Mount{{At: harnessDir, Tree: t.Kit.Tree(harness())}, {At: inputDir, Tree: t.Input}},
			Env: map[string]string{
				"ORK_KERNEL": harnessDir, "ORK_INPUT": inputDir + "/" + input, "ORK_SOCKET": plan.SocketPath, "ORK_OUTPUT": plan.OutputDir,
				"OMP_NUM_THREADS": strconv.Itoa(goal.Runner.CPUs), "GLIBC_TUNABLES": tunables,
			},
		}
	}
	judging, running := box(judge, t.Verifier), goal.Runner.Equip(box(run, t.Build))
	if solution != "" {
		running.Env["ORK_SOLUTION"] = solution
	}
	judging.Env["ORK_SETTINGS"] = s.forJudge(goal, t)
	// The judge holds the reference's worker too, each call's inputs as a file, and two answers.
	l := &judging.Limits
	l.Time, l.Disk = 3*l.Time+time.Minute, l.Disk+l.Memory
	l.Memory, l.Processes = max(2*l.Memory, 2<<30), max(l.Processes, 512)
	return plan.Plan{
		Trust: plan.Isolated,
		Boxes: []plan.Box{judging, running},
		Steps: []plan.Step{
			{Action: plan.Start, Name: judge, Box: judge, Command: s.program("judge"), WritePipe: ready},
			{Action: plan.Exec, Name: ready, Box: judge, Command: `read -r line; printf %s "$line"; test "$line" = ready`, ReadPipe: ready},
			{Action: plan.Exec, Name: step, Box: run, Command: command, MayFail: true},
			{Action: plan.Stop, Box: run},
			{Action: plan.Wait, Of: judge},
			{Action: plan.Stop, Box: judge},
			{Action: plan.Collect, Name: findings, Box: judge, Path: plan.OutputDir, Want: plan.Content},
		},
	}
}

// forJudge has the seed of the parameters. Those of the inputs never leave the judge.
func (s settings) forJudge(goal *config.Goal, t plan.Trial) string {
	device := "cpu"
	if goal.Runner.GPUs > 0 {
		device = "cuda"
	}
	text, _ := json.Marshal(map[string]any{
		"device": device, "threads": goal.Runner.CPUs, "seed": t.Seed, "calls": s.Calls, "tolerance": s.Tolerance,
		"widen": s.Widen, "memory": s.Memory, "flops": s.GFLOP * 1e9, "sizes": s.Sizes[t.ID],
	})
	return string(text)
}

// withAgent has the agent write a solution, which alone leaves its box.
func (s settings) withAgent(goal *config.Goal, t plan.Trial) plan.Plan {
	p := s.exam(goal, t, run, s.program("worker"), agentSolution)
	p.Boxes[1].Hosts = nil // they are for the agent, and would be a way around its time
	task := tree.New(tree.Text("task.md", []byte(s.task(goal))))
	p.Boxes = append(p.Boxes, solver.Equip(goal, t, plan.Box{
		Name: agent, Image: goal.Runner.Image, Limits: limits(goal),
		Mounts: []plan.Mount{{At: inputDir, Tree: t.Input}, {At: taskDir, Tree: t.Kit.Tree(task)}},
		Env:    map[string]string{"ORK_INPUT": inputDir + "/" + input, "ORK_SOLUTION": agentSolution, "ORK_TASK": taskDir + "/task.md"},
	}))
	turn := solver.Turn{Task: `"$ORK_TASK"`, Dir: `"$ORK_OUTPUT"`, Time: goal.Runner.Timeout}
	p.Steps = slices.Insert(p.Steps, 0,
		plan.Step{Action: plan.Exec, Name: agent, Box: agent, Command: solver.Command(goal, t, turn), MayFail: true},
		plan.Step{Action: plan.Stop, Box: agent},
		plan.Step{Action: plan.Copy, Name: written, Box: agent, Path: agentSolution, To: run, ToPath: agentSolution},
	)
	return p
}

func (s settings) task(goal *config.Goal) string {
	aim := "It counts if it is right."
	if s.P > 0 {
		aim = fmt.Sprintf("It counts if it is right, and clearly more than %g times as fast as Model.", s.P)
	}
	return "The file $ORK_INPUT is a KernelBench problem. Write its solution as solution.py in the current folder; no other file is kept. " +
		aim + "\n\n" + s.rules(goal) + "\n"
}

// rules tells whoever writes a solution what it is held to.
func (s settings) rules(goal *config.Goal) string {
	where := fmt.Sprintf("the CPU (cores: %d)", goal.Runner.CPUs)
	if goal.Runner.GPUs > 0 {
		where = "a CUDA GPU"
	}
	text := fmt.Sprintf("A solution defines ModelNew, with the arguments of the problem's Model, and makes its parameters in the same order. "+
		"It runs on %s. Every call is timed on fresh inputs, which it must not change, and must return plain tensors within %g of Model's, relative to their size.", where, s.Tolerance)
	if s.Widen {
		text += " Inputs may be negative, and larger than get_inputs makes them."
	}
	if s.Memory > 0 || s.GFLOP > 0 || len(s.Sizes) > 0 {
		text += " Sizes may differ from those that the problem writes, so take them from the tensors."
	}
	return text
}

func limits(goal *config.Goal) plan.Limits {
	r := goal.Runner
	return plan.Limits{Time: r.Timeout, CPUs: r.CPUs, Memory: r.Memory, Processes: r.Processes, Disk: r.Disk, Output: r.Output}
}
