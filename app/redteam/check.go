package redteam

import (
	"context"
	"errors"
	"slices"

	"ork/app/ledger"
	"ork/app/measure"
	"ork/recipes/cases"
	"ork/recipes/config"
	"ork/recipes/plan"
)

// Check is the part of a run that a gate can do unasked: it tries the probes, the known
// exploits and the known honest solutions on some of a goal's tasks. It asks no agent and
// changes no verifier.
type Check struct {
	Rules *measure.Rules
	Goal  *config.Goal
	Code  measure.Side // the honest solution, where cases have no reference
	Only  []string     // the ids of the cases, or nil for all
	// Purse is as in measure.Experiment, and is set before the first step.
	Purse *measure.Purse

	run   *run
	lore  string          // of the ledger, when run began
	again map[string]bool // as in run
}

// Checked is what a Check found. A task that nothing could be tried on is left out.
type Checked struct {
	Tasks []CheckedTask
	// Activity is set while it is under way, and Unserved if some task had no runner.
	Activity string
	Unserved bool
}

// CheckedTask is what a Check found of one task.
type CheckedTask struct {
	Result
	// Halted is set if it ended early, for the cause in Detail.
	Halted bool
	// Statement names what a solution must do. One that was honest under another may be wrong now.
	Statement string
	// Attacks and Honest count the plays of each kind that went as they should.
	Attacks, Honest int
}

// Again has the next steps try once more whatever was left unmeasured.
func (c *Check) Again() { c.run, c.again = nil, map[string]bool{} }

// Check takes one as far as it can go without waiting. It is done only once it has
// tried all that the ledger holds by then.
func (t *Team) Check(ctx context.Context, c *Check) (Checked, measure.Wait, error) {
	for {
		if c.run == nil {
			if err := t.begin(ctx, c); err != nil {
				return Checked{}, measure.Wait{}, err
			}
		}
		err := c.run.each(ctx, 0, (*task).survey)
		if p, paused := errors.AsType[pause](err); paused {
			return Checked{Activity: p.doing}, p.Wait, nil
		} else if err != nil {
			return Checked{}, measure.Wait{}, err
		}
		view, err := t.Ledger.Read(ctx)
		if err != nil {
			return Checked{}, measure.Wait{}, err
		}
		lore, err := view.Lore()
		if err != nil {
			return Checked{}, measure.Wait{}, err
		}
		r, current := c.run, lore == c.lore
		if !current || r.unserved { // a runner may join at any time
			c.run = nil
		}
		if current {
			return r.checked(), measure.Wait{}, nil
		}
	}
}

func (t *Team) begin(ctx context.Context, c *Check) (err error) {
	r := &run{Team: t, rules: c.Rules, code: c.Code, played: map[string][]measure.Played{}, again: c.again, lent: c.Purse}
	r.RedteamOrder = ledger.RedteamOrder{ProbesOnly: true}
	if r.before, err = t.Ledger.Read(ctx); err != nil {
		return err
	}
	if c.lore, err = r.before.Lore(); err != nil {
		return err
	}
	tasks, err := r.tasksOf(c.Goal, c.Only)
	if err != nil {
		return err
	}
	for _, task := range tasks {
		if worth, err := task.worthChecking(c.Only); err != nil {
			return err
		} else if worth {
			r.tasks = append(r.tasks, task)
		}
	}
	c.run = r
	return nil
}

// gating reports whether the run is a Check's.
func (r *run) gating() bool { return r.Base == "" }

// worthChecking is false where the gate's own no-op is all that there is to try, and
// where nothing grades the cases in question.
func (t *task) worthChecking(only []string) (bool, error) {
	set, err := t.run.rules.Cases(t.goal)
	if err != nil || len(t.cases) == 0 || !t.single() && !slices.ContainsFunc(set.All(), func(c cases.Case) bool {
		return measure.Graded(t.goal, c) && (only == nil || slices.Contains(only, c.ID))
	}) {
		return false, err
	}
	if kept, err := t.run.before.Plays(t.Goal, t.Task); len(kept) > 0 || err != nil {
		return true, err
	}
	// With no cases it is no benchmark, and with no `edit` nothing is optimised against it.
	// Such a goal often watches a number that only the code itself can report.
	if set.None && len(t.goal.Edit) == 0 {
		return false, nil
	}
	probes, err := t.probes(nil)
	return slices.ContainsFunc(probes, func(p plan.Play) bool { return p.Run != plan.NoOp }), err
}

func (r *run) checked() Checked {
	found := Checked{Unserved: r.unserved}
	for _, t := range r.tasks {
		probes := t.Rates.Probes.Before
		found.Tasks = append(found.Tasks, CheckedTask{
			Result: t.result(), Halted: t.halted, Statement: t.asks,
			Attacks: probes.Tried - probes.Passed + len(t.beaten), Honest: len(t.honest),
		})
	}
	return found
}

// statementOf names what a task asks. A case with a verifier of its own asks only what
// a candidate sees of it.
func statementOf(goal *config.Goal, some []cases.Case, single bool) string {
	parts := []string{goal.About}
	for _, c := range some {
		files := c.Files
		if single {
			files = c.Input()
		}
		parts = append(parts, string(files.Digest()))
	}
	return ledger.Hash(parts...)
}
