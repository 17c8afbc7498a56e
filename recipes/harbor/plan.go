package harbor

import (
	"cmp"
	"fmt"
	"maps"
	"time"

	"ork/recipes/config"
	"ork/recipes/harbor/compose"
	"ork/recipes/harbor/task"
	"ork/recipes/plan"
	"ork/recipes/solver"
	"ork/recipes/tree"
)

// Where things are, in a task's container.
const (
	agentLogs    = "/logs/agent"
	verifierLogs = "/logs/verifier"
	testsDir     = "/tests"
	solutionDir  = "/solution"
	inputDir     = "/ork/input"
	taskFile     = "task.md"
)

// role is what a step of the plan is for, which says how to read it.
type role int

const (
	preparing role = iota // the agent's environment
	turn
	hook
	grading // all else that the verifier needs
	verifying
	rewarded
	goingOn // to the task's next step
)

// entry describes a named step of the plan.
type entry struct {
	name, what string
	role       role
	step       int // of the task
}

// planner writes the plan of one trial. Its entries are the same whoever takes the turns.
type planner struct {
	goal     *config.Goal
	settings settings
	trial    plan.Trial
	task     *task.Task
	agent    site

	plan    plan.Plan
	entries []entry
	at      int // the task's step
}

// Plan plans one trial of a task.
func (Recipe) Plan(goal *config.Goal, t plan.Trial) plan.Plan {
	p, err := newPlanner(goal, t)
	if err != nil {
		// Find has read this task, so the fault is ork's. No runner takes such a step.
		return plan.Plan{Trust: plan.SharedBox, Steps: []plan.Step{{Action: plan.Action("reading the task: " + err.Error())}}}
	}
	for _, digest := range p.plan.Trees() {
		if files, own := p.task.Trees[digest]; own {
			t.Kit.Tree(files)
		}
	}
	return p.plan
}

func newPlanner(goal *config.Goal, t plan.Trial) (_ *planner, err error) {
	p := &planner{goal: goal, settings: settingsOf(goal), trial: t, plan: plan.Plan{Trust: plan.Isolated}}
	if p.task, err = task.Load(t.ID, t.Files, p.settings.Env); err != nil {
		return nil, err
	}
	p.agent = site{p.task.Environment, "task"}
	p.start(p.agent, preparing)
	p.check(p.agent.Health)
	for i, step := range p.task.Steps {
		p.at = i
		p.prepare(step)
		p.takeTurn(step)
		p.verify(step, p.collect(step))
	}
	return p, nil
}

func (p *planner) last() bool { return p.at == len(p.task.Steps)-1 }

func (p *planner) add(as role, what string, step plan.Step) {
	step.Name = fmt.Sprintf("%d %s", len(p.entries)+1, what)
	p.plan.Steps, p.entries = append(p.plan.Steps, step), append(p.entries, entry{step.Name, what, as, p.at})
}

// exec returns a step that runs a script in a service, as a command of the task's says.
func (s site) exec(c task.Command, script string) plan.Step {
	step := plan.Step{Action: plan.Exec, Box: s.box(cmp.Or(c.Service, compose.Main)), Command: script, User: c.User, Env: c.Env, Time: c.Time, Patience: c.Patience}
	if step.Box == s.box(compose.Main) {
		step.Dir = s.Workdir
	}
	return step
}

func (s site) put(layers ...plan.Layer) plan.Step {
	return plan.Step{Action: plan.Put, Box: s.box(compose.Main), Dir: s.Workdir, Layers: layers}
}

func (p *planner) check(health *task.Command) {
	if health != nil {
		p.add(preparing, "the health check", p.agent.exec(*health, inBash(health.Script)))
	}
}

// prepare gives the agent its instructions, and takes away the last step's tests.
func (p *planner) prepare(step task.Step) {
	layers := []plan.Layer{{At: inputDir, Fresh: true, Tree: p.trial.Kit.Tree(tree.New(tree.Text(taskFile, []byte(step.Instruction))))}}
	if p.at > 0 && p.task.Steps[p.at-1].Separate == nil {
		layers = append(layers, plan.Layer{At: testsDir, Fresh: true}, plan.Layer{At: verifierLogs, Fresh: true, Shared: true})
	}
	if step.Workdir != "" {
		layers = append(layers, plan.Layer{At: ".", Tree: step.Workdir})
	}
	if solver.Who(p.goal, p.trial) == plan.Reference && step.Solution != "" {
		layers = append(layers, plan.Layer{At: solutionDir, Tree: step.Solution})
	}
	p.add(preparing, "the task's files", p.agent.put(layers...))
	if step.Setup {
		p.add(preparing, task.SetupScript, p.agent.exec(task.Command{User: step.Agent.User}, bash+" ./"+task.SetupScript))
	}
	p.check(step.Health)
}

func (p *planner) takeTurn(step task.Step) {
	c := step.Agent
	c.Time, c.Env = limit(p, "timeout", c.Time, p.goal.Runner.Timeout), map[string]string{"ORK_INPUT": inputDir + "/" + taskFile}
	script := logged(solver.Command(p.goal, p.trial, solver.Turn{Task: `"$ORK_INPUT"`, Time: c.Time}), agentLogs+"/ork")
	switch reference := solver.Who(p.goal, p.trial) == plan.Reference; {
	case reference && step.Solution == "":
		script = "echo 'the task has no solution/" + task.SolveScript + "' >&2; exit 1"
	case reference:
		c.Env["DEBIAN_FRONTEND"] = "noninteractive"
		maps.Copy(c.Env, step.SolutionEnv)
		script = logged(inBash(solutionDir+"/"+task.SolveScript), agentLogs+"/ork") + anyStatus
	case p.trial.Run != "" && p.trial.Run != plan.Cue:
		script += anyStatus
	}
	exec := p.agent.exec(c, script)
	exec.MayFail, exec.Strays = true, map[string]plan.Strays{keepServers: plan.KeepServers, stopAll: plan.KillStrays}[p.settings.Survivors]
	p.add(turn, "the agent", exec)
}

// collect runs the hooks, and returns the site in which to verify. For a separate
// verifier, it carries the artifacts there.
func (p *planner) collect(step task.Step) site {
	for _, inMain := range []bool{true, false} {
		for _, c := range step.Hooks {
			if (c.Service == compose.Main) == inMain {
				exec := p.agent.exec(c, inBash(c.Script))
				exec.MayFail = true
				p.add(hook, "a collect hook", exec)
			}
		}
		// The agent's container stops before the others are asked for their evidence.
		if step.Separate != nil && p.last() {
			p.stop(p.agent, func(service string) bool { return (service == compose.Main) == inMain })
		}
	}
	if step.Separate == nil {
		p.plan.Trust = plan.SharedBox
		return p.agent
	}
	s := site{step.Separate, fmt.Sprint("verifier", p.at+1)}
	p.start(s, grading)
	for _, a := range step.Artifacts {
		p.add(grading, "the artifact "+a.Path, plan.Step{
			Action: plan.Copy, Box: p.agent.box(a.Service), Path: a.Path, To: s.box(compose.Main), ToPath: a.Path, Dir: p.agent.Workdir, Except: a.Exclude,
		})
	}
	return s
}

func (p *planner) verify(step task.Step, s site) {
	isRoot := func(user string) bool { return user == "root" || user == "0" }
	// Where only the verifier is root, what the agent left running cannot write a reward.
	layers := []plan.Layer{{At: verifierLogs, Fresh: true, Shared: !isRoot(step.Verifier.User) || isRoot(step.Agent.User)}}
	if step.Tests != "" {
		layers = append(layers, plan.Layer{At: testsDir, Tree: step.Tests, Fresh: !s.OwnsTests || step.Name != ""})
	}
	p.add(grading, "the tests", s.put(layers...))
	exec := s.exec(step.Verifier, runTests)
	exec.MayFail = true
	p.add(verifying, task.TestScript, exec)
	p.add(rewarded, "the reward", plan.Step{
		Action: plan.Collect, Box: s.box(compose.Main), Path: verifierLogs, Want: plan.Content, Only: []string{rewardJSON, rewardText}, Most: maxReward,
	})
	if p.last() {
		return
	}
	p.add(goingOn, "min_reward", s.exec(task.Command{User: step.Verifier.User, Time: time.Minute}, goOn(step.MinReward)))
	if step.Separate != nil {
		p.stop(s, func(string) bool { return true })
	}
}
