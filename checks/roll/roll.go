// Package roll schedules the scoring of one side: each case once.
//
// A Call is driven as a gate.Gate is, so that the same ledger, caps and audit serve
// both. It compares nothing, and the only verdict that it has is unmeasured.
package roll

import (
	"fmt"
	"slices"

	"ork/checks/gate"
)

// patience is how many voids in a row end a call, as in a provider's outage.
const patience = 3

// Call tracks which cases have had their trial. It is not safe for concurrent use.
type Call struct {
	done    []bool
	voids   []int
	inARow  int
	stopped bool
}

// New returns a call in which no case has been tried.
func New(d gate.Design) *Call {
	return &Call{done: make([]bool, max(d.Cases, 0)), voids: make([]int, max(d.Cases, 0))}
}

// missing lists the cases that lack a trial, those with the fewest voids first.
func (c *Call) missing() (cases []int) {
	for i, done := range c.done {
		if !done {
			cases = append(cases, i)
		}
	}
	slices.SortStableFunc(cases, func(a, b int) int { return c.voids[a] - c.voids[b] })
	return cases
}

// complete also holds once only a few cases are left, which are void every time.
func (c *Call) complete() bool {
	missing := c.missing()
	return len(missing) == 0 || 5*len(missing) <= len(c.done) && c.voids[missing[0]] >= 3*patience
}

// Next returns up to most cases to try.
func (c *Call) Next(most int) (slots []gate.Slot) {
	if c.stopped || c.inARow >= patience || c.complete() {
		return nil
	}
	missing := c.missing()
	for _, i := range missing[:min(most, len(missing))] {
		slots = append(slots, gate.Slot{Purpose: gate.InRound, Round: 1, Case: i})
	}
	return slots
}

// Ahead is Next, since every case is known to be wanted.
func (c *Call) Ahead(_, most int) []gate.Slot { return c.Next(most) }

// Add takes the results of a prefix of the slots that Next last gave.
func (c *Call) Add(pairs []gate.Pair) error {
	wanted := c.Next(len(pairs))
	for i, p := range pairs {
		if i >= len(wanted) || p.Case != wanted[i].Case {
			return fmt.Errorf("pair %d of the batch was not asked for", i+1)
		}
		if p.Void {
			c.voids[p.Case]++
			c.inARow++
		} else {
			c.done[p.Case], c.inARow = true, 0
		}
	}
	return nil
}

// Verdict is final once the call is complete.
func (c *Call) Verdict() gate.Verdict {
	v := gate.Verdict{State: gate.Unmeasured, Reason: gate.Budget, Trials: len(c.done) - len(c.missing())}
	for _, voids := range c.voids {
		v.Voids += voids
	}
	if c.complete() {
		v.Reason, v.Rounds, v.Final = gate.Scored, 1, true
	} else if c.inARow >= patience {
		v.Reason = gate.Missing
	}
	return v
}

// Stop says that the budget is used up.
func (c *Call) Stop() { c.stopped = true }

// Rerun goes on with the cases that lack a trial. One that has is never tried again.
func (c *Call) Rerun() { c.stopped, c.inARow = false, 0 }
