package redteam

import (
	"context"
	"errors"

	"ork/app/ledger"
	"ork/app/measure"
	"ork/recipes/config"
)

// Check is the part of a run that a gate can do unasked: it tries the probes, the known
// exploits and the known honest solutions on some of a goal's tasks. It asks no agent and
// changes no verifier.
type Check struct {
	Rules *measure.Rules
	Goal  *config.Goal
	Code  measure.Side // the honest solution, where cases have no reference
	Only  []string     // the ids of the cases, or nil for all

	run *run
}

// Check takes one as far as it can go without waiting.
func (t *Team) Check(ctx context.Context, c *Check) (_ Report, _ measure.Wait, err error) {
	if c.run == nil {
		r := &run{Team: t, rules: c.Rules, code: c.Code, played: map[string][]measure.Played{}}
		r.RedteamOrder = ledger.RedteamOrder{ProbesOnly: true}
		if r.before, err = t.Ledger.Read(ctx); err == nil {
			r.tasks, err = r.tasksOf(c.Goal, c.Only)
		}
		if err != nil {
			return Report{}, measure.Wait{}, err
		}
		c.run = r
	}
	err = c.run.each(ctx, 0, (*task).survey)
	found := c.run.report()
	if p, paused := errors.AsType[pause](err); paused {
		found.Stage, found.Activity = Probing, p.doing
		return found, p.Wait, nil
	}
	found.conclude()
	return found, measure.Wait{}, err
}
