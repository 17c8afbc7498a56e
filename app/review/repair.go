package review

import (
	"context"

	"ork/app/ledger"
	"ork/app/measure"
	"ork/checks/gate"
	"ork/checks/report"
)

// planRepair prepares to check a person's head alone, under its own rules, in
// case the base turns out not to work. Otherwise a required check would block
// the very change that mends the base.
func (a *agenda) planRepair(q *question) {
	if a.Aim != gate.Guard || a.newRules == nil {
		return
	}
	if goal, err := a.newRules.Config.Goal(q.goal.Name); err == nil {
		q.repair = &measure.Experiment{
			Rules: a.newRules, Goal: goal, Base: a.head, Head: a.head, Aim: gate.Guard, Purpose: ledger.ForRepair, Subject: a.Subject,
		}
	}
}

// stepRepair takes over from g, if that found the base broken.
func (r *Reviewer) stepRepair(ctx context.Context, q *question, g report.Goal) (report.Goal, measure.Wait, error) {
	if q.repair == nil || g.Chancy || g.Reason != gate.BaseBroken && g.Reason != gate.VerifierError {
		return g, measure.Wait{}, nil
	}
	alone, wait, err := r.measurer.Step(ctx, q.repair)
	if err != nil || wait.Done() && alone.State != gate.Passed {
		return g, wait, err // the head does not mend it
	}
	alone.Notes = append(alone.Notes, "The base does not work, so nothing was compared. The head was checked alone, under its own verifier and cases.")
	return alone, wait, nil
}
