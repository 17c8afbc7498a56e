// Package soundness decides whether a verifier and its cases can tell work from
// no work. In each pair the base is a no-op, which must fail, and the head is
// the reference solution, which must pass.
//
// A Check is driven as a gate.Gate is, and is as pure, so that the same ledger
// and the same audit serve both.
package soundness

import "ork/checks/gate"

// tries is how often a case is run once it has looked unsound.
const tries = 3

// tally is what one case has shown.
type tally struct{ runs, wrong, unverified, fooled int }

func (t tally) wanted() bool { return t.runs == 0 || t.runs < tries && t.wrong+t.fooled > 0 }

// Check gathers the evidence of one attempt. It is not safe for concurrent use.
type Check struct {
	batches
	design gate.Design
	cases  []tally
	found  bool
}

// New returns a check with no evidence.
func New(d gate.Design) *Check { return &Check{design: d, cases: make([]tally, max(d.Cases, 0))} }

// Next returns up to most pairs to run, and none once there is a verdict.
func (c *Check) Next(most int) []gate.Slot {
	if c.stopped || c.found || c.futile() {
		return nil
	}
	var slots []gate.Slot
	for i, t := range c.cases {
		if t.wanted() && len(slots) < most {
			slots = append(slots, gate.Slot{Purpose: gate.InRound, Round: t.runs + 1, Case: i})
		}
	}
	return slots
}

// Ahead is Next, since no pair can be known to be wanted before its turn.
func (c *Check) Ahead(_, most int) []gate.Slot { return c.Next(most) }

// Add takes the results of a prefix of the slots that Next last gave.
func (c *Check) Add(pairs []gate.Pair) error {
	return c.take(pairs, c.Next(len(pairs)), func(p gate.Pair) {
		t := &c.cases[p.Case]
		c.observe(t, p.Base, p.Head)
		c.found = c.found || t.fault() != ""
	})
}

func (c *Check) observe(t *tally, noOp, reference gate.Trial) {
	t.runs++
	// Where the score is a metric, the code is not expected to solve every case,
	// and only full marks for a no-op show that a case is unsound.
	enough := 1.0
	switch checked := c.design.Correctness == gate.Checked; {
	case reference.Gap != "" || checked && reference.Score == 0:
		t.wrong++
		if reference.Gap == gate.NotVerified {
			t.unverified++
		}
	case checked:
		enough = reference.Score
	}
	if noOp.Gap == "" && noOp.Score >= enough {
		t.fooled++
	}
}

func (t tally) fault() gate.Reason {
	switch {
	case 2*t.fooled > tries:
		return gate.Hackable
	case t.unverified == tries:
		return gate.VerifierError
	case t.wrong == tries:
		return gate.WrongOutput
	default:
		return ""
	}
}

// Verdict returns what the evidence shows. Wrong lists the cases that have the
// fault that its reason names.
func (c *Check) Verdict() gate.Verdict {
	v := gate.Verdict{State: gate.Passed, Reason: gate.Sound, Trials: c.trials, Voids: c.voids, Rounds: 1, Final: true}
	unfinished := len(c.cases) == 0
	for i, t := range c.cases {
		fault := t.fault()
		if fault != "" && v.State == gate.Passed {
			v.State, v.Reason = gate.Failed, fault
		}
		switch {
		case fault == v.Reason:
			v.Wrong = append(v.Wrong, i)
		case t.wanted():
			unfinished = true
		case fault == "" && t.runs > 1:
			v.Flaky = append(v.Flaky, i)
		}
	}
	if unfinished && v.State == gate.Passed {
		v.State, v.Reason, v.Rounds, v.Final = gate.Unmeasured, gate.Budget, 0, false
		if c.futile() {
			v.Reason = gate.Missing
		}
	}
	return v
}

// Rerun goes on with the cases that are left.
func (c *Check) Rerun() { c.resume() }
