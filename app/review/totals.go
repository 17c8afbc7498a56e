package review

import (
	"context"
	"slices"

	"ork/app/ledger"
	"ork/app/measure"
	"ork/checks/gate"
	"ork/checks/report"
	"ork/recipes/config"
)

// totals holds a proposal's guards against the start of its campaign. Without
// it, ten wins that each use 9% more memory would all pass a guard of 10%.
type totals struct {
	head, base *measure.Experiment // each against the start
}

// planTotals sets q.totals, where the campaign's start differs from the base.
func (r *Reviewer) planTotals(ctx context.Context, q *question) error {
	e := q.experiment
	if q.totals != nil || e == nil || e.Aim != gate.Improve || e.Purpose != ledger.ForGate || !slices.ContainsFunc(q.goal.Metrics, config.Metric.Drifts) {
		return nil
	}
	metric, _ := q.goal.Improves()
	view, err := r.ledger.Read(ctx)
	if err != nil {
		return err
	}
	campaign, err := view.Campaign(q.goal.Name, metric.Name)
	if err != nil || campaign.Start == "" {
		return err
	}
	start := measure.Side{}
	if start.Commit, err = r.repo.Resolve(ctx, campaign.Start); err != nil {
		return err
	} else if start.Commit == "" {
		return r.restartTotals(ctx, q, "its start is no longer in the repository")
	}
	if start.Files, err = r.repo.Files(ctx, start.Commit); err != nil {
		return err
	}
	against := func(side measure.Side) *measure.Experiment {
		return &measure.Experiment{Rules: e.Rules, Goal: e.Goal, Base: start, Head: side, Aim: gate.Guard, Purpose: ledger.ForTotals, Subject: e.Subject, Background: e.Background, Purse: e.Purse}
	}
	if e.Rules.Watched(q.goal, start.Files) != e.Rules.Watched(q.goal, e.Base.Files) {
		q.totals = &totals{head: against(e.Head), base: against(e.Base)}
	}
	return nil
}

// stepTotals returns nil where there are no totals to hold the proposal to.
func (r *Reviewer) stepTotals(ctx context.Context, q *question) (*report.Goal, measure.Wait, error) {
	if err := r.planTotals(ctx, q); err != nil || q.totals == nil {
		return nil, measure.Wait{}, err
	}
	head, wait, err := r.measurer.Step(ctx, q.totals.head)
	if err != nil || !wait.Done() || head.State == gate.Passed || head.Chancy {
		return &head, wait, err
	}
	if head.Reason == gate.BaseBroken || head.Reason == gate.VerifierError {
		return nil, wait, r.restartTotals(ctx, q, "its start no longer works under the present config and cases")
	}
	// Each of ork's wins kept within the totals. So if the base itself is past
	// them, people chose that.
	base, wait, err := r.measurer.Step(ctx, q.totals.base)
	if err != nil || base.Reason != gate.Regression && base.Reason != gate.WrongOutput {
		head.Running = !wait.Done()
		return &head, wait, err
	}
	return nil, wait, r.restartTotals(ctx, q, "other changes had already taken the base past its guards")
}

// restartTotals makes the base the start of the campaign's totals.
func (r *Reviewer) restartTotals(ctx context.Context, q *question, why string) error {
	metric, _ := q.goal.Improves()
	err := r.ledger.Append(ctx, func(tx *ledger.Tx) error {
		campaign, err := tx.Campaign(q.goal.Name, metric.Name)
		campaign.Start = q.experiment.Base.Commit
		tx.PutCampaign(q.goal.Name, metric.Name, campaign)
		tx.Describe(q.goal.Name + ": start totals again, since " + why)
		return err
	})
	if err == nil {
		q.totals, q.notes = nil, []string{"The campaign's totals start again from this base, since " + why + "."}
	}
	return err
}
