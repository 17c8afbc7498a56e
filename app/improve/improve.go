// Package improve runs iterations: a search for a candidate, a branch and a
// pull request for it, and then a merge or a close, as the review decides.
//
// An iteration's whole state is its record in the ledger, so Step can carry on
// from wherever an earlier process stopped.
package improve

import (
	"context"
	"errors"
	"fmt"

	"ork/app/errand"
	"ork/app/forge"
	"ork/app/git"
	"ork/app/ledger"
	"ork/app/measure"
	"ork/app/review"
	"ork/checks/gate"
	"ork/checks/report"
	"ork/recipes/config"
	"ork/runner/agent/harness"
)

// Improver improves one repository. It is not safe for concurrent use.
type Improver struct {
	Repo     *git.Repo
	Forge    forge.Forge
	Ledger   *ledger.Ledger
	Pool     measure.Pool
	Measurer *measure.Measurer
	Reviewer *review.Reviewer
	By       git.Identity
	Desk     *errand.Desk
	// Harness is the proposer's, unless the repository has its own and Insists is not set.
	Harness *harness.Harness
	Insists bool
	// Local is set in a person's clone. There every goal is treated as if it
	// said `merge: rollup`, and the person merges ork/GOAL/best with git.
	Local bool

	searches map[string]*search // by goal
}

// Reasons that Begin starts no iteration.
var (
	ErrExhausted = errors.New("the proposer has nothing new to offer")
	ErrPaused    = errors.New("the goal is paused")
)

// Progress is how far an iteration has come.
type Progress struct {
	Iteration ledger.Iteration
	// Activity is a line about a search that is under way.
	Activity string
	// Status is set once the candidate has been reviewed.
	Status *review.Status

	stalled string         // why the search can't go on
	others  []measure.Wait // of further nodes
}

// Begin opens a goal's next iteration, or returns the one that is open. A
// request that was served before, if it is not empty, begins nothing.
func (im *Improver) Begin(ctx context.Context, goalName, request string) (ledger.Iteration, error) {
	view, err := im.Ledger.Read(ctx)
	if err != nil {
		return ledger.Iteration{}, err
	}
	it, err := view.Latest(goalName)
	if err != nil || request != "" && it.Request == request {
		return it, err
	}
	if err := im.paused(ctx, goalName); err != nil {
		return it, err
	}
	if it.Open() {
		return it, im.resume(ctx, it)
	}
	it = ledger.Iteration{Goal: goalName, Number: it.Number + 1, Stage: ledger.Searching, Request: request, Started: im.Measurer.Now()}
	if it.Into, it.Base, err = im.incumbent(ctx, goalName); err != nil {
		return it, err
	}
	if err := im.checkWorthwhile(ctx, it); err != nil {
		delete(im.searches, goalName)
		return it, err
	}
	// A branch can outlive the ledger that knew it, as after a fetch.
	for {
		if tip, err := im.Forge.Tip(ctx, it.Branch()); err != nil {
			return it, err
		} else if tip == "" {
			break
		}
		it.Number++
	}
	err = im.Ledger.Append(ctx, func(tx *ledger.Tx) error {
		latest, err := tx.Latest(goalName)
		if latest.Number >= it.Number {
			it = latest // another writer has begun it
		} else {
			tx.PutIteration(it)
		}
		return err
	})
	return it, err
}

// resume brings an open iteration's base up to date, since what it waits for
// may have been mended on the default branch.
func (im *Improver) resume(ctx context.Context, it ledger.Iteration) error {
	if im.Local && !staged(it) {
		return review.Refuse(fmt.Errorf("%s is the App's, and is still open for %s; merge or close its pull request, and fetch", it.Name(), it.Into))
	}
	_, _, err := im.incumbent(ctx, it.Goal)
	return err
}

// checkWorthwhile refuses an iteration that could not end in a merge, before
// anything is spent on it.
func (im *Improver) checkWorthwhile(ctx context.Context, it ledger.Iteration) error {
	s, err := im.search(ctx, it)
	if err != nil {
		return err
	}
	if g, ungraded, err := s.rules.Ungraded(s.goal); err != nil {
		return err
	} else if ungraded {
		return fmt.Errorf("%w (%s): %s. %s", ErrPaused, g.Reason, g.Headline(), g.NextStep(report.Venue{}))
	}
	needed, err := im.Measurer.CasesNeeded(ctx, s.gateExperiment())
	if err != nil {
		return err
	}
	if needed > 0 {
		return fmt.Errorf("%w (%s): no candidate could reach the bar with fewer than %d held-out cases; add cases or, if they are the whole specification, say `generalize: false` on the metric",
			ErrPaused, gate.TooFewCases, needed)
	}
	if set, _ := s.rules.Cases(s.goal); searches(s.goal.Proposer) && len(set.Train) == 0 {
		return fmt.Errorf("%w: a search scores its nodes on train cases, and the goal has none; add some under `cases.train`", ErrPaused)
	}
	if s.goal.Proposer.Tune == nil {
		return nil
	}
	if settings, err := s.untried(); err != nil || len(settings) > 0 {
		return err
	}
	return fmt.Errorf("%w: every value under `tune` in %s has been tried", ErrExhausted, config.Path)
}

// Step takes a goal's open iteration as far as it can go without waiting. If
// Wait is done and the iteration is still open, it waits for a person.
func (im *Improver) Step(ctx context.Context, goal string) (Progress, measure.Wait, error) {
	const mostStale = 5
	for stale := 0; ; {
		view, err := im.Ledger.Read(ctx)
		if err != nil {
			return Progress{}, measure.Wait{}, err
		}
		p := Progress{}
		if p.Iteration, err = view.Latest(goal); err != nil || !p.Iteration.Open() {
			return p, measure.Wait{}, err
		}
		step, searching := im.stepPull, p.Iteration.Stage == ledger.Searching
		if searching {
			step = im.stepSearch
		}
		wait, err := step(ctx, &p)
		if errors.Is(err, forge.ErrStale) {
			if stale++; stale == mostStale {
				return p, im.soon(), nil
			}
		} else if err != nil || !searching || p.Iteration.Stage != ledger.Proposed {
			return p, wait, err
		}
	}
}

// update replaces an iteration's record, unless another writer has moved it to
// another stage.
func (im *Improver) update(ctx context.Context, it *ledger.Iteration, change func(*ledger.Iteration), also func(*ledger.Tx) error) error {
	next := *it
	change(&next)
	err := im.Ledger.Append(ctx, func(tx *ledger.Tx) error {
		now, _, err := tx.Iteration(it.Goal, it.Number)
		if err != nil {
			return err
		}
		if now.Stage != it.Stage {
			return forge.ErrStale
		}
		tx.PutIteration(next)
		if also != nil {
			return also(tx)
		}
		return nil
	})
	if err == nil {
		*it = next
	}
	return err
}
