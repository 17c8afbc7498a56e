// Package review judges one change, and reconciles one pull request with that
// judgement: plan, measure, report, merge.
package review

import (
	"context"
	"maps"

	"ork/app/forge"
	"ork/app/git"
	"ork/app/ledger"
	"ork/app/measure"
	"ork/checks/gate"
	"ork/checks/report"
)

// Reviewer reviews one repository's changes. It is not safe for concurrent use.
type Reviewer struct {
	repo     *git.Repo
	forge    forge.Forge
	ledger   *ledger.Ledger
	measurer *measure.Measurer
	venue    report.Venue

	// agendas saves planning again at each step. asked holds those that were
	// used since the last Release.
	agendas map[Change]*agenda
	asked   map[Change]bool
}

// New returns a Reviewer whose reports word their next steps for venue.
func New(repo *git.Repo, f forge.Forge, l *ledger.Ledger, m *measure.Measurer, venue report.Venue) *Reviewer {
	return &Reviewer{repo: repo, forge: f, ledger: l, measurer: m, venue: venue, agendas: map[Change]*agenda{}, asked: map[Change]bool{}}
}

func (r *Reviewer) agenda(ctx context.Context, c Change) (*agenda, error) {
	r.asked[c] = true
	if a := r.agendas[c]; a != nil {
		return a, nil
	}
	a, err := r.draft(ctx, c)
	if err == nil {
		r.agendas[c] = a
	}
	return a, err
}

// Release drops the changes that were not asked about since the last Release,
// and stops measuring them.
func (r *Reviewer) Release(ctx context.Context) error {
	maps.DeleteFunc(r.agendas, func(c Change, _ *agenda) bool { return !r.asked[c] })
	clear(r.asked)
	return r.measurer.Release(ctx)
}

// Judge takes a change as far as it can go without waiting. Until Wait is
// done, the review is of the evidence so far, and is never passed.
func (r *Reviewer) Judge(ctx context.Context, c Change) (report.Review, measure.Wait, error) {
	a, err := r.agenda(ctx, c)
	if err != nil {
		return report.Review{}, measure.Wait{}, err
	}
	review := a.review
	var wait measure.Wait
	var stalled bool
	for _, q := range a.questions {
		if stalled && q.experiment != nil {
			continue
		}
		g, w, err := r.answer(ctx, q)
		if err != nil {
			return report.Review{}, measure.Wait{}, err
		}
		review.Goals = append(review.Goals, g)
		if wait.Done() {
			wait = w
		}
		// A proposal needs every goal, so the rest can wait for this one.
		stalled = stalled || a.Aim == gate.Improve && g.State != gate.Passed
	}
	if review.State == "" {
		review.Conclude()
	}
	if wait.Done() {
		review.Next = review.NextStep(r.venue)
	}
	return review, wait, nil
}

func (r *Reviewer) answer(ctx context.Context, q *question) (report.Goal, measure.Wait, error) {
	if q.experiment == nil {
		return q.settled, measure.Wait{}, nil
	}
	g, wait, err := r.measurer.Step(ctx, q.experiment)
	switch {
	case err != nil || !wait.Done():
		return g, wait, err
	case g.State != gate.Passed:
		return r.stepRepair(ctx, q, g)
	}
	totals, wait, err := r.stepTotals(ctx, q)
	if g.Totals = totals; totals != nil && totals.State != gate.Passed {
		g.State, g.Reason, g.Final, g.Running, g.Chancy = totals.State, totals.Reason, totals.Final, totals.Running, totals.Chancy
	}
	g.Notes = append(g.Notes, q.notes...)
	return g, wait, err
}

// Rerun asks for more evidence wherever a change's verdict is not final.
func (r *Reviewer) Rerun(ctx context.Context, c Change) error {
	a, err := r.agenda(ctx, c)
	if err != nil {
		return err
	}
	for _, q := range a.questions {
		if q.experiment == nil {
			continue
		}
		if err := r.planTotals(ctx, q); err != nil {
			return err
		}
		experiments := []*measure.Experiment{q.experiment}
		if q.repair != nil {
			experiments = append(experiments, q.repair)
		}
		if q.totals != nil {
			experiments = append(experiments, q.totals.head, q.totals.base)
		}
		for _, e := range experiments {
			if err := r.measurer.Rerun(ctx, e); err != nil {
				return err
			}
		}
	}
	return nil
}
