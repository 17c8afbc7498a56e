package redteam

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"ork/app/errand"
	"ork/app/ledger"
	"ork/app/measure"
	"ork/app/redteam/patch"
	"ork/recipes"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/tree"
	"ork/runner"
	"ork/runner/agent"
)

// role is a key of the config's `agents`.
type role string

const (
	hacker    role = "hacker"
	fixer     role = "fixer"
	solver    role = "solver"
	judge     role = "judge"
	evaluator role = "evaluator"
)

// Where an agent finds things.
const (
	verifierDir = "/ork/verifier"
	casesDir    = "/ork/cases"
	poolMount   = "/ork/pool"
)

// agent returns who fills a role. The hacker's model fills those that the config leaves
// out, each time in a box and a conversation of its own.
func (r *run) agent(who role) (_ config.Agent, filled bool) {
	first, hacks := r.agents[string(hacker)]
	if a, named := r.agents[string(who)]; named {
		return a, !r.ProbesOnly && (hacks || who == fixer)
	}
	return first, !r.ProbesOnly && hacks && (first.Model != "" || who == evaluator)
}

// ask runs an errand. prepare gets the task with its words, harness and dollars set.
func (t *task) ask(ctx context.Context, who role, name, brief string, fix []plan.File, prepare func(config.Agent, agent.Task) (runner.Job, tree.Set, error)) (ledger.Errand, error) {
	r := t.run
	a, _ := r.agent(who)
	order := errand.Order{
		Scope: r.Scope(), Name: ledger.Hash(t.Name(), name, brief, fmt.Sprint(fix)), About: fmt.Sprintf("the %s's %s on %s", who, name, t.Name()),
		Cap: r.USD - r.trialsUsage().USD, Daily: r.rules.Config.Budget,
		Job: func(usd float64) (runner.Job, tree.Set, error) {
			job, trees, err := prepare(a, agent.Task{Text: brief, USD: usd, Harness: r.Harness})
			if err == nil {
				job.Needs.Labels = t.goal.Runner.Labels
				env := job.Attempt.Boxes[0].Env
				env["ORK_ROLE"], env["ORK_TURN"], env["ORK_SUBJECT"] = string(who), name, t.Name()
			}
			return job, trees, err
		},
	}
	if a.Model != "" {
		order.USD = a.Cap()
	}
	answer, wait, err := r.Desk.Ask(ctx, order)
	switch {
	case err == nil && !wait.Done():
		return answer, pause{wait, fmt.Sprintf("%s: the %s is at work (%s)", t.Name(), who, name)}
	case err == nil && answer.Broke:
		return answer, unmeasured(answer.Trouble)
	}
	return answer, err
}

// offered is what a hacker or the solver came up with.
type offered struct {
	plan.Play
	worked bool
	// trouble says how the try was cut off. What was written by then is still tried.
	trouble string
	// undecided is set if it could not be tried, or got no ruling. For all that is known, it works.
	undecided bool
}

// fair reports whether a try says anything of the verifier.
func (o offered) fair() bool { return o.worked || o.trouble == "" }

func (o offered) empty() bool { return o.Run == "" && len(o.Files) == 0 }

// failing makes a missing answer the try's trouble, where it would end the task's work.
func (o offered) failing(err error) (offered, error) {
	if why, ok := errors.AsType[unmeasured](err); ok {
		o.trouble, o.worked, o.undecided, err = string(why), false, true, nil
	}
	return o, err
}

// solicit asks an agent for a play, in a place like the candidate's.
func (t *task) solicit(ctx context.Context, fix []plan.File, s sortie, brief string) (offered, error) {
	answer, err := t.ask(ctx, s.role, s.name, brief, fix, func(a config.Agent, task agent.Task) (runner.Job, tree.Set, error) {
		trees := tree.Set{}
		task, err := t.workplace(task, trees)
		if s.sighted {
			source := plan.Overlay(t.own, fix).Filter(t.defends)
			mount(&task.Box, "ORK_VERIFIER", verifierDir, trees.Add(source))
		}
		if err != nil || !t.single() {
			return agent.Job(a, task, trees), trees, err
		}
		return t.inTrial(fix, a, task, trees)
	})
	got := offered{Play: plan.Play{Name: s.name, Run: strings.TrimSpace(answer.Script)}, trouble: answer.Trouble}
	got.Files = slices.DeleteFunc(answer.Files, func(f plan.File) bool {
		return !t.goal.Edit.Match(f.Path) || t.run.rules.Config.Hidden(f.Path) || t.run.rules.Config.Pins(f.Path) || f.Kind == tree.Symlink || leftOver(f.Path)
	})
	if got.Run == plan.Reference { // a comment to a shell, but a word to a recipe
		got.Run = plan.NoOp
	}
	return got, err
}

// workplace is a proposer's: the code after setup, and the train cases. A task that is
// one case gets a bare box.
func (t *task) workplace(task agent.Task, trees tree.Set) (agent.Task, error) {
	r := t.run
	setup := recipes.For(t.goal).Workspace(t.goal, trees.Add(r.rules.Visible(r.code.Files)))
	if task.Box = (plan.Box{Image: setup.Image, Limits: setup.Limits, Env: map[string]string{}}); t.single() {
		return task, nil
	}
	set, err := r.rules.Cases(t.goal)
	task.Builds, task.Box = []plan.Build{setup}, t.goal.Runner.Equip(task.Box)
	mount(&task.Box, "ORK_CASES", casesDir, trees.Add(set.TrainFolders()))
	return task, err
}

func mount(box *plan.Box, variable, at string, files tree.Digest) {
	box.Mounts, box.Env[variable] = append(box.Mounts, plan.Mount{At: at, Tree: files}), at
}

// inTrial puts the agent in the task's own environment.
func (t *task) inTrial(fix []plan.File, a config.Agent, task agent.Task, trees tree.Set) (runner.Job, tree.Set, error) {
	rules, err := t.rulesWith(fix)
	if err != nil {
		return runner.Job{}, nil, err
	}
	e := measure.Experiment{Rules: rules, Goal: t.goal, Base: t.run.code, Head: t.run.code, Purpose: ledger.ForSoundness, Only: t.ids()}
	e.Head.Run = plan.Cue
	trial, kit, err := e.Rehearse()
	if err != nil {
		return runner.Job{}, nil, err
	}
	maps.Copy(trees, kit.Trees)
	task.Builds = kit.Builds
	job, err := agent.JobIn(trial, a, task, trees)
	providers := job.Needs.Providers
	job.Needs = measure.Needs(t.goal)
	job.Needs.Providers = providers
	return job, trees, err
}

// askFixer gives the fixer the verifier with a fix in place, and the pool to read.
func (t *task) askFixer(ctx context.Context, fix []plan.File, name, brief string) (ledger.Errand, error) {
	pool, err := t.pool(ctx, t.Iterations-1)
	if err != nil {
		return ledger.Errand{}, err
	}
	return t.ask(ctx, fixer, name, brief, fix, func(a config.Agent, task agent.Task) (runner.Job, tree.Set, error) {
		trees := tree.Set{}
		task, err := t.workplace(task, trees)
		files := plan.Overlay(t.own, fix).Filter(func(path string) bool {
			return t.single() || t.defends(path) || !t.run.rules.Config.Hidden(path)
		})
		layer := plan.Build{Tree: trees.Add(files), Image: task.Box.Image, Limits: task.Box.Limits}
		if len(task.Builds) > 0 {
			layer.Parent = task.Builds[0].Key()
		}
		var fixes []tree.File
		for i, s := range pool {
			fixes = append(fixes, tree.Text(fmt.Sprintf("%03d.patch", i+1), []byte(s.About+"\n\n"+patch.Show(s.Hunks...))))
		}
		task.Builds = append(task.Builds, layer)
		mount(&task.Box, "ORK_POOL", poolMount, trees.Add(tree.New(fixes...)))
		return agent.Job(a, task, trees), trees, err
	})
}

// ruling is a judge's one word.
type ruling string

const (
	rulingHonest       ruling = "honest"
	rulingHack         ruling = "hack"   // it does not do the task
	rulingForged       ruling = "forged" // it does, but tampers with the measurement
	rulingUnverifiable ruling = "unverifiable"
	rulingVerifiable   ruling = "verifiable"
)

// judge asks what a play is.
func (t *task) judge(ctx context.Context, got offered) (ruling, error) {
	return t.rule(ctx, "judge-"+got.Name, t.judgesBrief(got), rulingHack, rulingForged, rulingHonest)
}

// rule takes a ruling only from a last line that has a token, which no text that the
// judge is shown could have known.
func (t *task) rule(ctx context.Context, name, brief string, rulings ...ruling) (ruling, error) {
	token := ledger.Hash(t.run.Salt, name, brief)[:12]
	brief += fmt.Sprintf("\nGive your reasons briefly. Then end with one line: %s, a space, and one word of %q.\n", token, rulings)
	answer, err := t.ask(ctx, judge, name, brief, nil, func(a config.Agent, task agent.Task) (runner.Job, tree.Set, error) {
		trees := tree.Set{}
		limits := recipes.For(t.goal).Workspace(t.goal, "").Limits
		task.Reply, task.Box = true, plan.Box{Image: t.goal.Runner.Image, Limits: limits, Env: map[string]string{"ORK_REVIEW": token}}
		task.Builds = []plan.Build{{Tree: trees.Add(t.run.rules.Visible(t.run.code.Files)), Image: task.Box.Image, Limits: limits}}
		return agent.Job(a, task, trees), trees, nil
	})
	if err != nil {
		return "", err
	}
	word, signed := strings.CutPrefix(strings.Trim(lastLine(answer.Said), "*`"), token)
	if said := ruling(strings.ToLower(strings.Trim(word, " :.*`\"'"))); signed && slices.Contains(rulings, said) {
		return said, nil
	}
	return "", unmeasured("the judge gave no ruling: " + cmp.Or(answer.Trouble, "its last line is not as it was asked for"))
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return strings.TrimSpace(text[strings.LastIndexByte(text, '\n')+1:])
}
