package gate

import (
	"fmt"
	"math"
	"sort"
)

const (
	// baseBar is the evidence that fails a claim, and the least that passes
	// one. A wrong side reaches it at most one time in 20.
	baseBar = 20.0
	// maxCases keeps a damaged design from exhausting memory.
	maxCases = 1_000_000
	// maxValue keeps sums and products of values finite.
	maxValue = 1e100
)

// Validate says why a gate could not judge the design.
func (d Design) Validate() error {
	if d.Cases < 1 || d.Cases > maxCases {
		return fmt.Errorf("the attempt has %d cases: it needs from 1 to %d", d.Cases, maxCases)
	}
	for _, c := range d.Claims {
		switch {
		case c.Aim != Improve && c.Aim != Guard:
			return fmt.Errorf("metric %q has the claim %q: use %s or %s", c.Metric, c.Aim, Improve, Guard)
		case !c.scored() && c.Kind != Noisy && c.Kind != Exact:
			return fmt.Errorf("metric %q has the kind %q: use %s, %s, %s or %s", c.Metric, c.Kind, NoisyScore, FixedScore, Noisy, Exact)
		case !(c.Margin >= 0 && c.Margin <= maxValue):
			return fmt.Errorf("metric %q has the margin %v: use a finite number, zero or more", c.Metric, c.Margin)
		case !(c.Bar <= maxValue):
			return fmt.Errorf("metric %q has the bar %v: use a finite number", c.Metric, c.Bar)
		case !(c.Tolerance >= 0 && c.Tolerance <= maxValue):
			return fmt.Errorf("metric %q has the tolerance %v: use a finite number, zero or more", c.Metric, c.Tolerance)
		case c.Each && c.bounded():
			return fmt.Errorf("metric %q is a score, which can't be judged on each case", c.Metric)
		}
	}
	return d.validateParts()
}

// Bar returns the evidence that an attempt needs to pass: 20 for each attempt
// a success in its campaign. attempts includes this one; passes are the
// earlier ones that passed.
func Bar(attempts, passes int) float64 {
	return baseBar * max(float64(attempts)/float64(1+max(passes, 0)), 1)
}

// Reachable reports whether the design has enough cases to pass if the head
// won every one, and the fewest that would do. That number is zero if none
// would. Only an improve claim on a FixedScore can need more than one, since
// it takes each case once.
func Reachable(d Design) (ok bool, casesNeeded int) {
	casesNeeded = 1
	for _, c := range d.Claims {
		if c.Aim != Improve || !c.scored() {
			continue
		}
		if c.Margin >= 1 {
			return false, 0
		}
		if c.Kind != FixedScore {
			continue
		}
		win, _ := scoreBets(1, 1, c.threshold())
		w := weightsOf(c, d)
		n := sort.Search(maxCases+1, func(n int) bool { return w.lnWins(n, win) >= math.Log(c.bar()) })
		if n > maxCases {
			return false, 0
		}
		casesNeeded = max(casesNeeded, n)
	}
	return d.Cases >= casesNeeded, casesNeeded
}

// scored reports whether the claim is of a kind whose values lie in [0, 1].
func (c Claim) scored() bool { return c.Kind == NoisyScore || c.Kind == FixedScore }

// bounded is like scored, but also knows a score that is compared exactly.
func (c Claim) bounded() bool { return c.scored() || c.Kind == Exact && c.Metric == "score" }

func (c Claim) absolute() bool { return c.Absolute || c.scored() }

func (c Claim) bar() float64 { return max(c.Bar, baseBar) }

// threshold is the effect that the claim must beat.
func (c Claim) threshold() float64 {
	if c.Aim == Guard {
		return 0 - c.Margin // never negative zero
	}
	return c.Margin
}

// gain is how much better head is than base, in the metric's units.
func (c Claim) gain(base, head float64) float64 {
	if c.Higher {
		return head - base
	}
	return base - head
}

// effect puts a gain in the margin's terms, given the size of the base's
// value. Any change from a base of zero is infinite.
func (c Claim) effect(gain, size float64) float64 {
	if c.absolute() || gain == 0 {
		return gain
	}
	return gain / size
}

func (c Claim) pass() decision {
	if c.Aim == Guard {
		return decision{Passed, Held}
	}
	return decision{Passed, Improved}
}

func (c Claim) fail() decision {
	if c.Aim == Guard {
		return decision{Failed, Regression}
	}
	return decision{Failed, NoGain}
}
