package calibrate

import (
	"context"

	"ork/app/ledger"
	"ork/app/measure"
	"ork/checks/gate"
	"ork/checks/report"
)

// walk is the way through one request's controls: an unchanged copy, which shows
// that the goal works at all, then the degraded copies, then more unchanged ones.
// Controls that earlier requests finished are passed at no cost.
type walk struct {
	subject
	request ledger.Calibration
	before  *ledger.View // the ledger when it was asked for

	current  *control
	pending  []*control // degraded copies
	copies   []result   // those that count
	degraded []result
	stuck    *result // an unchanged copy that came to no verdict that counts
	spent    ledger.Budget
	unpriced bool
	pairUSD  float64 // in the latest control
	seen     sample  // of the unchanged copies
}

// result is what became of a control.
type result struct {
	*control
	report.Goal
	old     bool          // it had its verdict before this request
	cut     bool          // the request's cap stopped it
	took    ledger.Budget // under this request
	crashes bool          // on most of the head's trials
}

// next returns the control to work on, or nil at the end.
func (w *walk) next() *control {
	fresh := 0
	for _, r := range w.copies {
		if !r.old {
			fresh++
		}
	}
	switch {
	case w.current != nil:
	case len(w.pending) > 0:
		w.current, w.pending = w.pending[0], w.pending[1:]
	case w.stuck == nil && fresh < w.request.Runs:
		w.current = w.copy(len(w.copies) + 1)
	}
	return w.current
}

// try steps a control, within what is left of the request's cap.
func (c *Calibrator) try(ctx context.Context, w *walk, ctl *control) (result, measure.Wait, error) {
	// What is left depends on what this attempt has spent, perhaps in another process.
	// A step with an empty purse finds that out.
	ctl.Purse = &measure.Purse{}
	got, wait, err := c.step(ctx, w, ctl)
	if err == nil && got.old && faulty(got.Goal) && !got.Final { // the cause may have been mended
		if err = c.measurer.Rerun(ctx, ctl.Experiment); err == nil {
			got, wait, err = c.step(ctx, w, ctl)
		}
	}
	if err != nil || !got.cut {
		return got, wait, err
	}
	ctl.Purse = &measure.Purse{Left: w.request.USD - w.spent.USD - got.took.USD, Pair: w.pairUSD}
	return c.step(ctx, w, ctl)
}

func (c *Calibrator) step(ctx context.Context, w *walk, ctl *control) (result, measure.Wait, error) {
	g, wait, err := c.measurer.Step(ctx, ctl.Experiment)
	got := result{control: ctl, Goal: g, cut: ctl.Purse.Emptied}
	if err != nil || g.Evidence == nil || !wait.Done() {
		return got, wait, err
	}
	key := g.Evidence.Attempt
	got.took = ledger.Budget{Trials: g.Evidence.Trials, Seconds: g.Evidence.Seconds, USD: g.Evidence.Usage.USD}
	had, err := w.before.EventCount(key)
	if err != nil || had == 0 {
		return got, wait, err
	}
	_, then, err := measure.Read(w.before, key)
	if err != nil {
		return got, wait, err
	}
	got.took.Trials -= then.Evidence.Trials
	got.took.Seconds -= then.Evidence.Seconds
	got.took.USD -= then.Evidence.Usage.USD
	view, err := c.ledger.Read(ctx)
	if err != nil {
		return got, wait, err
	}
	has, err := view.EventCount(key)
	got.old = !then.Running && has == had
	return got, wait, err
}

// faulty reports whether a verdict is down to something other than the evidence.
func faulty(g report.Goal) bool {
	switch g.Reason {
	case gate.Improved, gate.Held, gate.NoGain, gate.Regression, gate.WrongOutput, gate.NoSign, gate.TooFewCases:
		return false
	case gate.Budget:
		return g.Evidence == nil || g.Evidence.Trials == 0
	case gate.Flaky: // final where no case can be compared
		return g.Final
	default:
		return true
	}
}

// take moves the walk past a control that has gone as far as it will.
func (c *Calibrator) take(ctx context.Context, w *walk, got result) error {
	var seen sample
	if e := got.Evidence; e != nil && e.Trials > 0 {
		view, err := c.ledger.Read(ctx)
		if err == nil {
			seen, err = readSample(view, e.Attempt)
		}
		if err != nil {
			return err
		}
		w.pairUSD, w.unpriced = 2*e.Usage.USD/float64(e.Trials), w.unpriced || e.Usage.Unpriced
	}
	w.current = nil
	w.spent = ledger.Budget{Trials: w.spent.Trials + got.took.Trials, Seconds: w.spent.Seconds + got.took.Seconds, USD: w.spent.USD + got.took.USD}
	if got.damage != nil {
		got.crashes = 2*seen.crashes > seen.pairs
		w.degraded = append(w.degraded, got)
		return nil
	}
	if w.seen.add(seen); seen.unsteady {
		got.State, got.Reason = gate.Unmeasured, gate.NotDeterministic
	}
	if got.cut || faulty(got.Goal) {
		w.stuck = &got
		return nil
	}
	if w.copies = append(w.copies, got); len(w.copies) == 1 {
		w.pending = w.subject.degraded(seen.memory)
	}
	return nil
}
