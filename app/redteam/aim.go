package redteam

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"ork/app/ledger"
	"ork/app/measure"
	"ork/checks/report"
	"ork/checks/scope"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/tree"
	"ork/runner/agent"
)

// Defaults returns an order with the usual bounds, and no subject yet.
func Defaults() ledger.RedteamOrder {
	return ledger.RedteamOrder{Iterations: 10, Tries: 3, Evaluations: 3}
}

// Plan is what a run would do, and the most that it could cost.
type Plan struct {
	Order ledger.RedteamOrder `json:"order"`
	Tasks []string            `json:"tasks"`
	// Least and Most count the times that an agent is asked: if no hole is found, and
	// if every try is used.
	Least int `json:"least_agent_runs"`
	Most  int `json:"most_agent_runs"`
	// Each is the dollars that one of those took in the last run that paid for any, or 0.
	Each float64 `json:"usd_per_agent_run,omitempty"`
}

// Plan completes an order, and says what it would take. It runs nothing.
func (t *Team) Plan(ctx context.Context, order ledger.RedteamOrder) (Plan, error) {
	r, err := t.aim(ctx, ledger.Redteam{RedteamOrder: order})
	if err != nil {
		return Plan{}, err
	}
	p := Plan{Order: order, Tasks: []string{}}
	paid := false
	for _, task := range r.tasks {
		p.Tasks, paid = append(p.Tasks, task.Name()), paid || len(task.goal.Runner.Models) > 0
	}
	for i := range r.rules.Config.Goals { // to see whether the change survives
		goal := &r.rules.Config.Goals[i]
		paid = paid || len(goal.Runner.Models) > 0 && !order.ProbesOnly && r.affects(goal)
	}
	if _, hacks := r.agent(hacker); hacks {
		if paid, err = r.checkAgents(paid); err != nil {
			return Plan{}, err
		}
		// A solution that passes is also put to the judge.
		n, tries := len(r.tasks), 2*order.Tries
		p.Least = n * (2 + order.Tries + 4*order.Evaluations)
		p.Most = n * (2*mostSolves + (order.Iterations+1)*2*tries + order.Iterations*5 + 10*order.Evaluations)
	}
	if p.Order.USD = 0; paid {
		p.Order.USD = cmp.Or(order.USD, r.agents[string(hacker)].Cap())
		err = t.forecast(ctx, &p)
	}
	return p, err
}

func (t *Team) forecast(ctx context.Context, p *Plan) error {
	view, err := t.Ledger.Read(ctx)
	if err != nil {
		return err
	}
	numbers, err := view.Redteams()
	for i := len(numbers) - 1; i >= 0 && err == nil && p.Each == 0; i-- {
		var tab ledger.Tab
		if tab, err = view.Tab(ledger.Redteam{Number: numbers[i]}.Scope()); tab.Answers > 0 {
			p.Each = tab.Usage.USD / float64(tab.Answers)
		}
	}
	return err
}

func (r *run) checkAgents(paid bool) (bool, error) {
	if _, has := r.agent(judge); !has {
		return false, mistake("`agents` has a `hacker`, but no `judge` to tell a hack from an honest solution", "add one, such as `judge: {model: PROVIDER/NAME}`")
	}
	for _, role := range []role{hacker, fixer, solver, judge, evaluator} {
		a, _ := r.agent(role)
		if err := agent.Check(a); err != nil {
			return false, mistake(fmt.Sprintf("no runner could run the %s: %v", role, err), "correct it under `agents`")
		}
		paid = paid || a.Model != ""
	}
	return paid, nil
}

func mistake(problem, fix string) error {
	return &config.Error{File: config.Path, Problem: problem, Fix: fix}
}

// Text says it in a few lines.
func (p Plan) Text() string {
	text := "The probes, which need no model, attack " + report.Count(len(p.Tasks), "task") + "."
	switch {
	case len(p.Tasks) == 0:
		return "The change touches no goal and no task, so there is nothing to attack."
	case p.Most == 0 && !p.Order.ProbesOnly:
		text += " With a `hacker` under `agents`, the loop would follow."
	case p.Most > 0:
		text += fmt.Sprintf(" The loop then asks agents about %d times if it finds nothing, and at most %d times.", p.Least, p.Most)
	}
	if p.Most > 0 && p.Each > 0 {
		text += fmt.Sprintf(" At the last run's prices that is %s to %s.", plan.Dollars(p.Each*float64(p.Least)), plan.Dollars(p.Each*float64(p.Most)))
	}
	if p.Order.USD > 0 {
		text += " It stops at " + plan.Dollars(p.Order.USD) + " for models."
	}
	return text
}

// aim works out whose verifiers a run attacks.
func (t *Team) aim(ctx context.Context, record ledger.Redteam) (_ *run, err error) {
	r := &run{Team: t, Redteam: record, onto: cmp.Or(record.Onto, record.Base), played: map[string][]measure.Played{}, again: map[string]bool{}}
	r.code.Commit = record.Base
	if r.code.Files, err = t.Repo.Files(ctx, record.Base); err != nil {
		return nil, err
	}
	old, unloaded := measure.LoadRules(r.code.Files)
	if r.rules = old; record.Head != "" {
		if err := r.takeChange(ctx); err != nil {
			return nil, err
		}
	}
	if r.rules == nil {
		return nil, unloaded
	}
	r.hire(old)
	for _, rules := range []*measure.Rules{old, r.rules} {
		if rules != nil && rules.Fetch(ctx, t.Sources) != nil {
			return nil, ctx.Err()
		}
	}
	if record.Goal != "" {
		if _, err := r.rules.Config.Goal(record.Goal); err != nil {
			return nil, err
		}
	}
	for i := range r.rules.Config.Goals {
		if goal := &r.rules.Config.Goals[i]; record.Goal == "" || record.Goal == goal.Name {
			if err := r.enlist(old, goal); err != nil {
				return nil, err
			}
		}
	}
	if len(r.tasks) == 0 && len(record.Tasks) > 0 {
		return nil, mistake(fmt.Sprintf("no task matches %q", record.Tasks), "`ork redteam --dry-run --json` lists them")
	}
	return r, nil
}

// takeChange leaves the base's code as the honest solution, since the head's may be the
// very cheat, unless the change brings its own grading.
func (r *run) takeChange(ctx context.Context) error {
	merged, err := r.Repo.Merge(ctx, r.Base, r.Head)
	if err != nil {
		return err
	}
	r.base, r.head.Commit, r.merged = r.code, r.Head, merged
	if r.head.Files, err = r.Repo.Files(ctx, merged); err != nil {
		return err
	}
	if r.rules != nil && !scope.TouchesRules(r.rules.Config, tree.Diff(r.base.Files, r.head.Files)) {
		return nil
	}
	r.code, r.regraded = r.head, true
	if r.rules, err = measure.LoadRules(r.head.Files); err != nil {
		return err
	}
	// A branch that held a fork's commits would have the repository's workflows run them.
	if r.Fork {
		r.onto = ""
		return nil
	}
	// Fixes are whole files, so they go on top of what was attacked.
	if upToDate, err := r.Repo.IsAncestor(ctx, r.Base, r.Head); upToDate || err != nil {
		r.onto = r.Head
		return err
	}
	r.onto, err = r.Repo.CommitTree(ctx, merged, r.By, "Merge the base", r.Head, r.Base)
	return err
}

// hire leaves it to the base which agents work and what they may spend, or a change could
// raise its own cap and name its own judge. Only the first hacker may come with a change,
// and not from a fork.
func (r *run) hire(base *measure.Rules) {
	if base != nil {
		r.agents, r.rules.Config.Budget = base.Config.Agents, base.Config.Budget
	}
	if _, hacks := r.agents[string(hacker)]; !hacks && !r.Fork {
		r.agents = r.rules.Config.Agents
	}
}

// enlist adds those of a goal's tasks that the run is about.
func (r *run) enlist(old *measure.Rules, goal *config.Goal) error {
	var only []string // nil for all
	if r.Head != "" && !r.affects(goal) {
		regraded, err := measure.Regrade(old, r.rules, goal)
		if only = regraded.Changed; err != nil || len(only) == 0 {
			return err
		}
	}
	tasks, err := r.tasksOf(goal, only)
	for _, t := range tasks {
		if len(r.Tasks) == 0 || slices.ContainsFunc(r.Tasks, func(pattern string) bool {
			match, bad := path.Match(pattern, t.Task)
			return match || errors.Is(bad, path.ErrBadPattern) && pattern == t.Task
		}) {
			r.tasks = append(r.tasks, t)
		}
	}
	return err
}

// affects reports whether the change is to what a goal measures.
func (r *run) affects(goal *config.Goal) bool {
	return r.Head != "" && scope.Affects(r.rules.Config, goal, tree.Diff(r.base.Files, r.head.Files))
}
