// Package calibrate tries a goal's gate on controls whose truth is known: copies of
// the base, which it should not promote, and degraded copies, which it should fail.
//
// Each control is an ordinary attempt that joins no campaign. Ask writes a request
// down, Step does what is missing of it, and End closes it once it has been reported.
package calibrate

import (
	"context"
	"fmt"

	"ork/app/git"
	"ork/app/ledger"
	"ork/app/measure"
	"ork/app/review"
	"ork/checks/gate"
)

// Calibrator calibrates one repository's goals. It is not safe for concurrent use.
type Calibrator struct {
	repo     *git.Repo
	ledger   *ledger.Ledger
	measurer *measure.Measurer
	reviewer *review.Reviewer

	// walks saves going through the finished controls again at each step.
	walks map[string]*walk // by goal
}

// New returns a Calibrator.
func New(repo *git.Repo, l *ledger.Ledger, m *measure.Measurer, r *review.Reviewer) *Calibrator {
	return &Calibrator{repo: repo, ledger: l, measurer: m, reviewer: r, walks: map[string]*walk{}}
}

// Ask records an order that Plan has completed. If the same one is still open, as
// after an interruption, that goes on.
func (c *Calibrator) Ask(ctx context.Context, order ledger.Order) error {
	return c.ledger.Append(ctx, func(tx *ledger.Tx) error {
		last, err := tx.Calibration(order.Goal)
		if err != nil || last.Open() && last.Order == order {
			return err
		}
		tx.PutCalibration(ledger.Calibration{Order: order, Asked: c.measurer.Now(), Since: tx.Commit()})
		tx.Describe(order.Goal + ": ask for a calibration")
		return nil
	})
}

// Step takes a goal's open calibration as far as it can go without waiting. Until
// Wait is done, the report is of the controls so far, and has no state.
func (c *Calibrator) Step(ctx context.Context, goal string) (Report, measure.Wait, error) {
	w, err := c.walkOf(ctx, goal)
	if w != nil && review.Refused(err) { // which no later step would mend
		return Report{State: gate.Unmeasured, Reason: gate.BaseBroken, Goal: goal, Base: w.request.Base, Detail: err.Error(), request: w.request}, measure.Wait{}, nil
	} else if err != nil {
		return Report{}, measure.Wait{}, err
	}
	for ctl := w.next(); ctl != nil; ctl = w.next() {
		got, wait, err := c.try(ctx, w, ctl)
		if err != nil {
			return Report{}, wait, err
		}
		if !wait.Done() {
			r := w.report()
			got.Name = ctl.Subject
			r.Activity = got.Progress()
			return r, wait, nil
		}
		if err := c.take(ctx, w, got); err != nil {
			return Report{}, wait, err
		}
	}
	r, err := c.conclude(ctx, w)
	return r, measure.Wait{}, err
}

func (c *Calibrator) walkOf(ctx context.Context, goal string) (*walk, error) {
	view, err := c.ledger.Read(ctx)
	if err != nil {
		return nil, err
	}
	request, err := view.Calibration(goal)
	if err != nil {
		return nil, err
	} else if !request.Open() {
		return nil, fmt.Errorf("the goal %q has no calibration under way", goal)
	}
	if w := c.walks[goal]; w != nil && w.request == request {
		return w, nil
	}
	w := &walk{request: request}
	if w.subject, err = c.subjectOf(ctx, request.Order); err != nil {
		return w, err
	}
	if w.before, err = view.At(ctx, request.Since); err != nil {
		return nil, err
	}
	c.walks[goal] = w
	return w, nil
}

// End closes the calibration that a final report is of, and keeps the noise that it
// saw for later estimates.
func (c *Calibrator) End(ctx context.Context, r Report) error {
	delete(c.walks, r.Goal)
	return c.ledger.Append(ctx, func(tx *ledger.Tx) error {
		open, err := tx.Calibration(r.Goal)
		if err != nil || open != r.request { // another has been asked for since
			return err
		}
		open.State, open.Reason = r.State, r.Reason
		tx.PutCalibration(open)
		if r.noise.Of != "" {
			tx.PutNoise(r.Goal, r.noise)
		}
		tx.Describe(fmt.Sprintf("%s: calibration %s (%s)", r.Goal, r.State, r.Reason))
		return nil
	})
}
