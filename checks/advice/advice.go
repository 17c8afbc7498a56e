// Package advice schedules the gathering of a model's opinions: each case once.
//
// A Round is driven as a gate.Gate is, so that the same ledger, caps and audit serve
// both. It is not shown the opinions, and the only verdict that it has is unmeasured.
package advice

import (
	"fmt"

	"ork/checks/gate"
)

// mostBarren is how many cases in a row may bring no opinion. Answers cost money, and
// by then the grader is likely to be down.
const mostBarren = 3

// Round tracks which cases have been asked about. It is not safe for concurrent use.
type Round struct {
	asked, answered []bool
	trials, voids   int
	barren          int // the latest cases that brought no opinion
	stopped         bool
}

// New returns a round in which nothing has been asked.
func New(d gate.Design) *Round {
	return &Round{asked: make([]bool, max(d.Cases, 0)), answered: make([]bool, max(d.Cases, 0))}
}

// Next returns up to most cases to ask about.
func (r *Round) Next(most int) []gate.Slot {
	var slots []gate.Slot
	for i, asked := range r.asked {
		if !asked && !r.stopped && r.barren < mostBarren && len(slots) < most {
			slots = append(slots, gate.Slot{Purpose: gate.InRound, Round: 1, Case: i})
		}
	}
	return slots
}

// Ahead is Next, since every case is known to be wanted.
func (r *Round) Ahead(_, most int) []gate.Slot { return r.Next(most) }

// Add takes the results of a prefix of the slots that Next last gave.
func (r *Round) Add(pairs []gate.Pair) error {
	wanted := r.Next(len(pairs))
	for i, p := range pairs {
		if i >= len(wanted) || p.Case != wanted[i].Case {
			return fmt.Errorf("pair %d of the batch was not asked for", i+1)
		}
		r.asked[p.Case], r.answered[p.Case] = true, !p.Void && p.Head.Gap == ""
		if r.barren++; r.answered[p.Case] {
			r.barren = 0
		}
		if p.Void {
			r.voids++
		} else {
			r.trials += 2
		}
	}
	return nil
}

// Verdict is final once every case has an opinion.
func (r *Round) Verdict() gate.Verdict {
	v := gate.Verdict{State: gate.Unmeasured, Reason: gate.Advice, Trials: r.trials, Voids: r.voids, Rounds: 1, Final: true}
	for _, answered := range r.answered {
		v.Final = v.Final && answered
	}
	return v
}

// Stop says that the budget is used up.
func (r *Round) Stop() { r.stopped = true }

// Rerun goes on with the cases that have no opinion. One that has is never asked again.
func (r *Round) Rerun() {
	r.stopped, r.barren = false, 0
	copy(r.asked, r.answered)
}
