// Package review judges one change, and reconciles one pull request with that
// judgement: plan, measure, report, merge.
package review

import (
	"context"
	"errors"
	"maps"
	"slices"

	"ork/app/forge"
	"ork/app/git"
	"ork/app/ledger"
	"ork/app/measure"
	"ork/app/redteam"
	"ork/checks/gate"
	"ork/checks/report"
	"ork/recipes/config"
	"ork/runner/agent/harness"
)

// Reviewer reviews one repository's changes. It is not safe for concurrent use.
type Reviewer struct {
	repo     *git.Repo
	forge    forge.Forge
	ledger   *ledger.Ledger
	measurer *measure.Measurer
	pool     measure.Pool     // for the critic's agent
	harness  *harness.Harness // likewise
	team     *redteam.Team
	venue    report.Venue
	// Sources, if set before first use, fetches cases from other repositories.
	Sources measure.Sources

	// These save planning again at each step. A change keeps its agenda, which
	// holds whole trees, only until it is judged.
	grounds map[string]ground
	agendas map[Change]*agenda
	judged  map[Change]judgement
	asked   map[Change]bool // since the last Release
	chases  map[string]*chase
	// readings holds the diffs whose review has a job in the pool, and whether that
	// was waited for since the last Release.
	readings map[string]bool
	posted   map[string]string // the diff whose review a subject is known to have
	// lore is the red team's that judged has heeded, as of the ledger's commit loreAt.
	lore, loreAt string
}

// New returns a Reviewer whose reports word their next steps for venue.
func New(repo *git.Repo, f forge.Forge, l *ledger.Ledger, m *measure.Measurer, pool measure.Pool, h *harness.Harness, venue report.Venue) *Reviewer {
	return &Reviewer{
		repo: repo, forge: f, ledger: l, measurer: m, pool: pool, harness: h, venue: venue,
		team:    &redteam.Team{Repo: repo, Ledger: l, Measurer: m}, // a Check takes no more
		grounds: map[string]ground{}, agendas: map[Change]*agenda{}, judged: map[Change]judgement{}, asked: map[Change]bool{}, chases: map[string]*chase{},
		readings: map[string]bool{}, posted: map[string]string{},
	}
}

// judgement is all that ork has to say of a change.
type judgement struct {
	Status
	// enforced is the part of the review that decides ork/gate.
	enforced report.Review
	venue    report.Venue
	dossier  *dossier

	// critique sets these at each step, and the critic's part of Status.
	critic  report.Critic
	reading reading
}

func (r *Reviewer) agenda(ctx context.Context, c Change) (*agenda, error) {
	r.asked[c] = true
	if a := r.agendas[c]; a != nil {
		return a, nil
	}
	a, err := r.plan(ctx, c)
	if err == nil {
		r.agendas[c] = a
	}
	return a, err
}

// Release drops the changes that were not asked about since the last Release,
// and stops measuring them.
func (r *Reviewer) Release(ctx context.Context) error {
	subjects := map[string]bool{}
	for c := range r.asked {
		subjects[c.Subject] = true
	}
	maps.DeleteFunc(r.agendas, func(c Change, _ *agenda) bool { return !r.asked[c] })
	maps.DeleteFunc(r.judged, func(c Change, _ judgement) bool { return !r.asked[c] })
	maps.DeleteFunc(r.chases, func(subject string, _ *chase) bool { return !subjects[subject] })
	maps.DeleteFunc(r.posted, func(subject, _ string) bool { return !subjects[subject] })
	clear(r.asked)
	clear(r.grounds)
	return errors.Join(r.releaseReadings(ctx), r.measurer.Release(ctx))
}

// Suspend stops all of its jobs and records what they had done, as before an exit.
func (r *Reviewer) Suspend(ctx context.Context) error {
	for name := range r.readings {
		r.readings[name] = false
	}
	return errors.Join(r.releaseReadings(ctx), r.measurer.Suspend(ctx))
}

// Judge takes a change as far as it can go without waiting. Until Wait is
// done, the review is of the evidence so far, and is never passed.
func (r *Reviewer) Judge(ctx context.Context, c Change) (report.Review, measure.Wait, error) {
	j, wait, err := r.judge(ctx, c)
	return j.Review, wait, err
}

func (r *Reviewer) judge(ctx context.Context, c Change) (judgement, measure.Wait, error) {
	if err := r.heedLore(ctx); err != nil {
		return judgement{}, measure.Wait{}, err
	}
	if j, known := r.judged[c]; known {
		r.asked[c] = true
		return j, measure.Wait{}, nil
	}
	a, err := r.agenda(ctx, c)
	if err != nil {
		return judgement{}, measure.Wait{}, err
	}
	review, wait, err := r.answerAll(ctx, a)
	if err != nil {
		return judgement{}, measure.Wait{}, err
	}
	j := judgement{Status: Status{Review: review, Reverts: a.reverts}, venue: r.venueFor(a), dossier: a.dossier}
	if j.enforced = a.enforced(review, j.venue); r.venue.Hosted && wait.Done() && j.enforced.State == gate.Passed && review.State != gate.Passed {
		j.advise()
	}
	j.Auto = a.proposal() && len(a.questions) > 0 && a.questions[0].goal.Merge == config.Auto
	if wait.Done() && slices.ContainsFunc(review.Goals, unreachable) { // so that the next step fetches again
		delete(r.agendas, c)
		return j, wait, nil
	}
	// A runner may join at any time, so the lack of one is not remembered.
	if wait.Done() && !slices.ContainsFunc(review.Goals, func(g report.Goal) bool { return g.Reason == gate.NoRunner }) {
		r.judged[c] = j
		delete(r.agendas, c)
	}
	return j, wait, nil
}

func unreachable(g report.Goal) bool {
	return g.Reason == gate.Unreachable || g.Soundness != nil && g.Soundness.Reason == gate.Unreachable
}

func (r *Reviewer) answerAll(ctx context.Context, a *agenda) (report.Review, measure.Wait, error) {
	review := a.review
	var wait measure.Wait
	var stalled bool
	for _, q := range a.questions {
		if stalled && q.experiment != nil {
			continue
		}
		g, w, err := r.answer(ctx, q)
		if err == nil {
			g, w, err = r.doubt(ctx, a, q, g, w)
		}
		if err != nil {
			return report.Review{}, measure.Wait{}, err
		}
		review.Goals = append(review.Goals, g)
		if wait.Done() {
			wait = w
		}
		// A proposal needs every goal, so the rest can wait for this one.
		stalled = stalled || a.proposal() && g.State != gate.Passed
	}
	if review.State == "" {
		review.Conclude()
	}
	if wait.Done() {
		review.Next = review.NextStep(r.venueFor(a))
	}
	return review, wait, nil
}

// answer checks soundness first, which is cheap, and makes the rest moot if it fails.
func (r *Reviewer) answer(ctx context.Context, q *question) (report.Goal, measure.Wait, error) {
	sound, wait, err := r.stepSoundness(ctx, q)
	if err != nil {
		return report.Goal{}, wait, err
	}
	g := report.Settled(q.goal.Name, gate.Passed, gate.Unaffected, "")
	if sound == nil || sound.State == gate.Passed {
		g, wait, err = r.compare(ctx, q)
	}
	if g.Soundness = sound; sound != nil && g.Reason == gate.Unaffected {
		g.Follow(*sound)
	}
	return g, wait, err
}

func (r *Reviewer) compare(ctx context.Context, q *question) (report.Goal, measure.Wait, error) {
	if q.experiment == nil {
		return q.settled, measure.Wait{}, nil
	}
	g, wait, err := r.measurer.Step(ctx, q.experiment)
	switch {
	case err != nil || !wait.Done():
		return g, wait, err
	case g.State == gate.Failed:
		return r.stepRegraded(ctx, q, g)
	case g.State == gate.Unmeasured:
		return r.stepRepair(ctx, q, g)
	}
	totals, wait, err := r.stepTotals(ctx, q)
	if g.Totals = totals; totals != nil && totals.State != gate.Passed {
		g.Follow(*totals)
	}
	g.Notes = append(g.Notes, q.notes...)
	return g, wait, err
}

// Rerun asks for more evidence wherever a change's verdict is not final, and for
// another try if the critic gave none.
func (r *Reviewer) Rerun(ctx context.Context, c Change) error {
	clear(r.judged) // other changes may share its attempts
	a, err := r.agenda(ctx, c)
	if err != nil {
		return err
	}
	for _, q := range a.questions {
		if err := r.planTotals(ctx, q); err != nil {
			return err
		}
		for _, e := range q.experiments() {
			if err := r.measurer.Rerun(ctx, e); err != nil {
				return err
			}
		}
		for _, check := range q.checks() {
			check.Again()
		}
	}
	_, err = r.readAgain(ctx, a.dossier)
	return err
}
