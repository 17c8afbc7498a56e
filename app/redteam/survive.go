package redteam

import (
	"context"
	"fmt"

	"ork/app/ledger"
	"ork/app/measure"
	"ork/checks/gate"
	"ork/checks/report"
	"ork/recipes/config"
	"ork/recipes/plan"
)

// survive measures the change again, for each goal that it affects and that was hardened.
func (r *run) survive(ctx context.Context) error {
	r.survivals = nil
	for i := range r.rules.Config.Goals {
		goal := &r.rules.Config.Goals[i]
		var fix []plan.File
		for _, t := range r.tasks {
			if t.Goal == goal.Name {
				fix = append(fix, t.inRepository()...)
			}
		}
		if len(fix) == 0 || !r.affects(goal) {
			continue
		}
		g, err := r.survival(ctx, goal, fix)
		if err != nil {
			return err
		}
		r.survivals = append(r.survivals, g)
	}
	return nil
}

// survival asks for a gain under the hardened verifier only if there was one before.
// Any other change must hold the guards.
func (r *run) survival(ctx context.Context, goal *config.Goal, fix []plan.File) (report.Goal, error) {
	aim := gate.Guard
	if _, improves := goal.Improves(); improves {
		g, err := r.remeasure(ctx, r.rules, goal, gate.Improve)
		if err != nil {
			return g, err
		} else if g.State == gate.Passed {
			aim = gate.Improve
		}
	}
	return r.remeasure(ctx, r.rules.Patched(fix), goal, aim)
}

func (r *run) remeasure(ctx context.Context, rules *measure.Rules, goal *config.Goal, aim gate.Aim) (report.Goal, error) {
	e := &measure.Experiment{
		Rules: rules, Goal: goal, Base: r.base, Head: r.head, Aim: aim, Purpose: ledger.ForSurvival, Subject: fmt.Sprint("redteam/", r.Number),
		TrustSetup: r.Theirs,
	}
	if err := r.equip(ctx, fmt.Sprint(goal.Name, aim, rules == r.rules), e); err != nil {
		return report.Goal{}, err
	}
	g, wait, err := r.Measurer.Step(ctx, e)
	if r.charge(g); err == nil && !wait.Done() {
		err = pause{wait, goal.Name + ": measuring the change under the hardened verifier"}
	}
	return g, err
}
