package gate

import "slices"

// correctnessRounds is how many rounds it takes to judge correctness alone.
func correctnessRounds(cases int) int {
	const most, pairs = 3, 60
	return min(most, (pairs+cases-1)/cases)
}

// gap also counts a score that is not one as the verifier's failure.
func (t *Trial) gap() Gap {
	if t.Gap == "" && !(t.Score >= 0 && t.Score <= 1) {
		return NotVerified
	}
	return t.Gap
}

// right reports whether a trial did its job, at least in part.
func (t *Trial) right() bool { return t.gap() == "" && (t.Score > 0 || t.Output != "") }

// correctness watches whether the base works and whether the head is as right.
type correctness struct {
	checked bool
	dockets []*docket // one for each fault, if checked
	cases   []coverage

	seen       int // cases with a pair
	worked     int // cases on which the base has worked
	broken     int // trials in which it has not, the verifier's failures aside
	unverified int
}

type coverage struct{ seen, worked bool }

func newCorrectness(d Design) *correctness {
	// With no claim to stand in for it, correctness is all there is to judge.
	c := &correctness{checked: d.Correctness != Unchecked || len(d.Claims) == 0, cases: make([]coverage, d.Cases)}
	if c.checked {
		for f := range faults {
			c.dockets = append(c.dockets, newDocket(f, d.Cases))
		}
	}
	return c
}

func (c *correctness) observe(p *Pair) {
	gap, worked := p.Base.Gap, p.Base.Gap == ""
	if c.checked {
		gap, worked = p.Base.gap(), p.Base.right()
	}
	cov := &c.cases[p.Case]
	if !cov.seen {
		cov.seen = true
		c.seen++
	}
	switch {
	case gap == NotVerified:
		c.unverified++
	case !worked:
		c.broken++
	case !cov.worked:
		cov.worked = true
		c.worked++
	}
	for _, d := range c.dockets {
		d.observe(p)
	}
}

// lose charges a repeat that was void too often to the case's budget.
func (c *correctness) lose(index int) {
	for _, d := range c.dockets {
		if in := d.cases[index].inquiry; in != nil {
			in.repeats++
		}
	}
}

func (c *correctness) extend() {
	for _, d := range c.dockets {
		d.budget += repeatBudget
	}
}

// incomparable counts the cases on which the base disagrees with itself.
func (c *correctness) incomparable() int {
	if !c.checked {
		return 0
	}
	return c.dockets[otherOutput].flaky
}

// blind says why there is so far nothing to hold the head to, if there is not.
func (c *correctness) blind() Reason {
	switch {
	case c.worked > c.incomparable():
		return ""
	case c.worked > 0:
		return Flaky
	case c.seen == 0:
		return Missing
	case c.unverified >= c.broken:
		return VerifierError
	default:
		return BaseBroken
	}
}

// hopeless reports whether no further pair could end the blindness.
func (c *correctness) hopeless() bool { return c.incomparable() == len(c.cases) }

// incomplete reports whether a case that must be seen has not been.
func (c *correctness) incomplete() bool { return c.checked && c.seen < len(c.cases) }

func (c *correctness) convicted() bool {
	return slices.ContainsFunc(c.dockets, func(d *docket) bool { return d.convicted })
}

// doubts reports whether any inquiry is uncleared, and whether any wants repeats.
func (c *correctness) doubts() (doubted, busy bool) {
	for _, d := range c.dockets {
		for _, in := range d.inquiries {
			if !d.cleared(in) {
				doubted = true
				if in.repeats < d.budget {
					return true, true
				}
			}
		}
	}
	return doubted, false
}

// unprobed reports whether there is a fault to repeat and none has been yet.
func (c *correctness) unprobed() bool {
	_, busy := c.doubts()
	return busy && c.probed() == 0
}

// probed counts the inquiries that have had their repeats on the first seed.
func (c *correctness) probed() int {
	n := 0
	for _, d := range c.dockets {
		for _, in := range d.inquiries {
			if in.repeats >= probes {
				n++
			}
		}
	}
	return n
}

// repeats returns the slots of the open inquiries. One fault that persists
// ends the attempt, so it takes few cases at first, and more as they come to
// nothing. New faults go first, being the likelier to persist.
func (c *correctness) repeats() []Slot {
	const firstCases = 4
	var slots []Slot
	taken := map[int]bool{}
	width := firstCases + c.probed()
	for _, fresh := range []bool{true, false} {
		for _, d := range c.dockets {
			for _, in := range d.inquiries {
				if len(taken) == width {
					return slots
				}
				if fresh == (in.repeats < probes) && !taken[in.index] && in.repeats < d.budget && !d.cleared(in) {
					taken[in.index] = true
					slots = append(slots, d.slots(in)...)
				}
			}
		}
		if len(slots) > 0 {
			break
		}
	}
	return slots
}

// report lists the cases that the head alone gets wrong, and the flaky ones.
func (c *correctness) report() (wrong, flaky []int) {
	for _, d := range c.dockets {
		for i := range d.cases {
			r := &d.cases[i]
			if r.flaky {
				flaky = append(flaky, i)
			}
			if in := r.inquiry; in != nil && (in.proved || !r.flaky && !d.cleared(in)) {
				wrong = append(wrong, i)
			}
		}
	}
	return slices.Compact(sorted(wrong)), slices.Compact(sorted(flaky))
}
