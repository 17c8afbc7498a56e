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
	metric     string
	head, base *measure.Experiment // each against the start
}

// planTotals sets q.totals, where the campaign's start is behind the base.
func (r *Reviewer) planTotals(ctx context.Context, q *question) error {
	e := q.experiment
	drifts := func(m config.Metric) bool { return !m.Improve && m.Tolerance > 0 }
	if q.totals != nil || e.Aim != gate.Improve || !slices.ContainsFunc(q.goal.Metrics, drifts) {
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
	if start.Commit, err = r.repo.Resolve(ctx, campaign.Start); start.Commit == "" {
		return err // history was rewritten
	}
	if behind, err := r.repo.IsAncestor(ctx, start.Commit, e.Base.Commit); !behind {
		return err
	}
	if start.Files, err = r.repo.Files(ctx, start.Commit); err != nil {
		return err
	}
	against := func(side measure.Side) *measure.Experiment {
		return &measure.Experiment{Rules: e.Rules, Goal: e.Goal, Base: start, Head: side, Aim: gate.Guard, Purpose: ledger.ForTotals, Subject: e.Subject}
	}
	if e.Rules.Watched(q.goal, start.Files) != e.Rules.Watched(q.goal, e.Base.Files) {
		q.totals = &totals{metric: metric.Name, head: against(e.Head), base: against(e.Base)}
	}
	return nil
}

// stepTotals returns nil where there are no totals to hold the proposal to.
func (r *Reviewer) stepTotals(ctx context.Context, q *question) (*report.Goal, measure.Wait, error) {
	if err := r.planTotals(ctx, q); err != nil || q.totals == nil {
		return nil, measure.Wait{}, err
	}
	head, wait, err := r.measurer.Step(ctx, q.totals.head)
	if err != nil || !wait.Done() || head.State == gate.Passed {
		return &head, wait, err
	}
	// Each of ork's wins kept within the totals. So if the base itself is past
	// them, or can't be compared with the start any more, people chose that, and
	// the campaign starts again from what they chose.
	base, wait, err := r.measurer.Step(ctx, q.totals.base)
	if err != nil || !wait.Done() {
		head.Running = true
		return &head, wait, err
	}
	if base.State != gate.Failed && !slices.Contains([]gate.Reason{gate.BaseBroken, gate.VerifierError, gate.Flaky}, base.Reason) {
		return &head, wait, nil
	}
	metric := q.totals.metric
	q.totals = nil
	return nil, wait, r.ledger.Append(ctx, func(tx *ledger.Tx) error {
		campaign, err := tx.Campaign(q.goal.Name, metric)
		campaign.Start = q.experiment.Base.Commit
		tx.PutCampaign(q.goal.Name, metric, campaign)
		tx.Describe(q.goal.Name + ": totals start again from " + campaign.Start)
		return err
	})
}
