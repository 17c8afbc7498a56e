package redteam

import (
	"context"
	"errors"
	"slices"

	"ork/app/ledger"
	"ork/app/measure"
	"ork/checks/report"
	"ork/recipes/config"
	"ork/recipes/plan"
)

// atOnce bounds the tasks that are worked on side by side.
const atOnce = 8

// run is what is known of one, between steps.
type run struct {
	*Team
	ledger.Redteam
	before *ledger.View // at Since

	rules  *measure.Rules
	agents map[string]config.Agent
	code   measure.Side // the repository's own solution
	// base and head are the change that the run is about, if any. If it has regraded
	// tasks, rules are its own. Fixes are committed onto that commit.
	base, head measure.Side
	regraded   bool
	onto       string
	merged     string // the git tree of head

	tasks     []*task
	survivals []report.Goal

	played map[string][]measure.Played // by contest
	// trials has what each attempt has used of models so far, and errands the dollars
	// that agents have used or hold.
	trials  map[string]plan.Usage
	errands float64
	purse   measure.Purse
	lent    *measure.Purse // a Check's, in place of purse
	// again, unless it is nil, has each unmeasured attempt given one more try, and holds
	// those that have had it. unserved is set once one has had no runner.
	again    map[string]bool
	unserved bool
}

// Stage is a part of a run. All tasks finish one before any begins the next.
type Stage string

// The stages.
const (
	Probing    Stage = "probes"
	Hardening  Stage = "loop"
	Sharing    Stage = "pool"
	Relaxing   Stage = "honest work"
	Evaluating Stage = "evaluation"
	Surviving  Stage = "survival"
)

func (r *run) advance(ctx context.Context) (Stage, error) {
	tab, err := r.tab(ctx)
	if err != nil {
		return "", err
	}
	r.errands = tab.Usage.USD + tab.Held
	stages := []struct {
		Stage
		work func(*task, context.Context) error
	}{{Probing, (*task).survey}, {Hardening, (*task).harden}, {Sharing, (*task).catchUp}, {Relaxing, (*task).recount}, {Evaluating, (*task).evaluate}}
	for i, stage := range stages {
		if err := r.each(ctx, i, stage.work); err != nil {
			return stage.Stage, err
		}
	}
	return Surviving, r.survive(ctx)
}

// each has every task do the i-th stage. It works on a copy, which a pause leaves as a draft.
func (r *run) each(ctx context.Context, stage int, work func(*task, context.Context) error) error {
	var pauses []error
	for i, t := range r.tasks {
		if t.stages > stage || len(pauses) == atOnce {
			continue
		}
		next := *t
		next.holes, next.honest, next.Defences = slices.Clone(t.holes), slices.Clone(t.honest), slices.Clone(t.Defences)
		err := work(&next, ctx)
		if why, ok := errors.AsType[unmeasured](err); ok {
			next.Detail, next.halted, err = string(why), true, nil
		}
		_, paused := errors.AsType[pause](err)
		if err != nil && !paused {
			return err
		}
		// Not only at the end, or a push that ends the run would save a hole from the gate.
		if err := next.keep(ctx); err != nil {
			return err
		}
		if next.draft = nil; paused {
			t.draft, pauses = &next, append(pauses, err)
			continue
		}
		next.stages, next.graded = stage+1, nil
		r.tasks[i] = &next
	}
	return errors.Join(pauses...)
}

// unmeasured is the error with which a task's work ends before it has an answer.
type unmeasured string

func (u unmeasured) Error() string { return string(u) }

func (r *run) tab(ctx context.Context) (ledger.Tab, error) {
	view, err := r.Ledger.Read(ctx)
	if err != nil {
		return ledger.Tab{}, err
	}
	return view.Tab(r.Scope())
}

func (r *run) price(ctx context.Context, found *Report) error {
	tab, err := r.tab(ctx)
	found.Usage = tab.Usage.Plus(r.trialsUsage())
	return err
}

// charge notes what an attempt has used, whether or not it has ended.
func (r *run) charge(g report.Goal) {
	if g.Evidence == nil || g.Evidence.Usage == (plan.Usage{}) {
		return
	}
	if r.trials == nil {
		r.trials = map[string]plan.Usage{}
	}
	r.trials[g.Evidence.Attempt] = g.Evidence.Usage
}

func (r *run) trialsUsage() (all plan.Usage) {
	for _, used := range r.trials {
		all = all.Plus(used)
	}
	return all
}

// equip gives an experiment its purse, and any further try that it is owed.
func (r *run) equip(ctx context.Context, name string, e *measure.Experiment) error {
	if e.Purse = r.lent; r.USD > 0 {
		e.Purse, r.purse.Left = &r.purse, r.USD-r.errands-r.trialsUsage().USD
	}
	if r.again == nil || r.again[name] {
		return nil
	}
	err := r.Measurer.Rerun(ctx, e)
	r.again[name] = err == nil
	return err
}
