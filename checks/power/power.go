// Package power says, before any trial, what the gate will take and what it can
// see. It runs the real gate on made-up pairs, from fixed seeds, so the same
// question always gets the same answer.
package power

import (
	"math"
	"slices"

	"ork/checks/gate"
)

// Chance is how often an effect must get its verdict to count as seen.
const Chance = 0.8

// Setup is an attempt that has not been made.
type Setup struct {
	Design gate.Design
	// Cap is the most trials that it may take, or 0 for no bound but the gate's own.
	Cap int
	// PairSeconds is 0 if unknown. The gate lets cheap rounds run longer.
	PairSeconds float64
	Noise       Noise
}

// Outlook is what an attempt is likely to take, and what it can show.
type Outlook struct {
	// Typical is the trials for a head that changes nothing, as most do. Fewest is
	// those for one that wins every pair, if fewer, and Most where rounds must end.
	Fewest, Typical, Most int
	// Capped is set if Cap, and not the gate, sets Most.
	Capped bool
	// Possible is set if a head that wins every pair passes.
	Possible bool
	// Unchanged is how often a head that changes nothing passes.
	Unchanged float64
	// Smallest is the least gain that the lead claim passes, or for a guard the
	// least loss that it fails, with Chance. It is nil if there is none.
	Smallest *float64
	// Largest is the largest such effect that is worth trying, and AtLargest how often it is seen.
	Largest, AtLargest float64
}

// Lead returns the claim that an outlook speaks of: the improve claim, or else
// the guard on the score, which is the dearest, or else the first.
func Lead(d gate.Design) (_ gate.Claim, has bool) {
	if i := lead(d); i >= 0 {
		return d.Claims[i], true
	}
	return gate.Claim{}, false
}

func lead(d gate.Design) int {
	for _, leads := range []func(gate.Claim) bool{
		func(c gate.Claim) bool { return c.Aim == gate.Improve },
		func(c gate.Claim) bool { return c.Kind == gate.NoisyScore },
	} {
		if i := slices.IndexFunc(d.Claims, leads); i >= 0 {
			return i
		}
	}
	return min(0, len(d.Claims)-1)
}

// Foresee returns the outlook of an attempt. That of an invalid design is zero.
func Foresee(s Setup) Outlook {
	if s.Design.Validate() != nil {
		return Outlook{}
	}
	w := newWorld(s)
	perfect, unchanged := w.attempt(0, flawless), w.sample(0)
	o := Outlook{
		Fewest: min(perfect.trials, unchanged.median()), Typical: unchanged.median(), Most: w.most(),
		Possible: perfect.state == gate.Passed, Unchanged: unchanged.share(gate.Passed),
	}
	if o.Capped = s.Cap > 0 && w.limit < o.Most; o.Capped {
		o.Most = w.limit
	}
	o.Most = max(o.Most, o.Typical)
	if claim, has := Lead(s.Design); has && o.Possible && compared(claim) {
		o.Smallest = &claim.Margin
	} else if has && o.Possible {
		o.Largest = w.widest(claim)
		if o.AtLargest = w.seen(claim, o.Largest); o.AtLargest >= Chance && o.Largest > claim.Margin {
			o.Smallest = new(w.smallest(claim))
		}
	}
	return o
}

// smallest bisects how far past the margin an effect must be. It does so by
// ratio, since that distance may be a thousandth or a half.
func (w *world) smallest(claim gate.Claim) float64 {
	const finest, steps = 0.001, 7
	low, high := finest, w.widest(claim)-claim.Margin
	for range steps {
		if mid := math.Sqrt(low * high); w.seen(claim, claim.Margin+mid) >= Chance {
			high = mid
		} else {
			low = mid
		}
	}
	return claim.Margin + high
}

// seen is how often an effect of some size gets the verdict that it deserves.
func (w *world) seen(claim gate.Claim, size float64) float64 {
	return w.sample(signed(claim, size)).share(sought(claim))
}

// compared reports whether the gate settles a claim by comparing, with no bets.
func compared(c gate.Claim) bool {
	return c.Kind == gate.Exact || c.Kind == gate.FixedScore && c.Aim == gate.Guard
}

// signed turns a size into the effect that a claim looks out for.
func signed(c gate.Claim, size float64) float64 {
	if c.Aim == gate.Guard {
		return -size
	}
	return size
}

// sought is the verdict that such an effect deserves.
func sought(c gate.Claim) gate.State {
	if c.Aim == gate.Guard {
		return gate.Failed
	}
	return gate.Passed
}
