package gate

import (
	"cmp"
	"slices"
)

const (
	// caseAllowance is how many times its even part of the budget one case may
	// take, out of what the settled cases have left.
	caseAllowance = 4
	// gainPairs is what a promising case is given at a time.
	gainPairs = 3
	// deepest bounds the pairs that one case has in a batch.
	deepest = 32
)

// each tests a claim with Each on a noisy number.
//
// The guard holds once every unit has held its own. That needs no correction for
// their number: a pass takes the bets of any one unit that is too slow to reach
// the bar. A gain is proved by an average of the evidence of the mean and of the
// units, which is fair because each of them is. Which case runs next depends only
// on earlier pairs, so leaving out the settled ones makes no bet unfair.
type each struct {
	claim  Claim
	roster roster
	units  [][]*unit // by case
	count  int       // of units, taking a case that has none yet as one
	pairs  []int     // by case
	total  int
	// These are as of the last decision.
	budget  int // in rounds
	patient bool

	// The mean is only known from whole rounds.
	mean, gain *sequential // its guard; its gain, or nil for a guard
	meanHeld   decision
	meanGained decision

	gained bool // or none is claimed
	narrow bool // it wants single cases, and no rounds
}

func newEach(c Claim, cases int) *each {
	e := &each{
		claim: c, roster: make(roster, cases), units: make([][]*unit, cases), count: cases, pairs: make([]int, cases),
		mean: newNoisy(c.meanGuard(), cases), gained: c.Aim == Guard,
	}
	if !e.gained {
		e.gain = newNoisy(c, cases)
	}
	return e
}

func (e *each) observe(o observation, p progress) decision {
	e.feed(o)
	if e.meanHeld.state != Passed {
		e.meanHeld = e.mean.observe(o, p)
	}
	if e.gain != nil {
		e.meanGained = e.gain.observe(o, p)
	}
	if p.at != 0 {
		return decision{}
	}
	return e.decide(p.pace)
}

// alone reads a pair that is no part of a round of its own.
func (e *each) alone(o observation, p pace) decision {
	e.feed(o)
	return e.decide(p)
}

func (e *each) feed(o observation) {
	if ids := e.roster.enrol(o); ids != nil {
		e.count += len(ids) - 1
		for _, id := range ids {
			e.units[o.index] = append(e.units[o.index], newUnit(id, e.claim, 1/float64(len(e.units)*len(ids))))
		}
	}
	e.pairs[o.index]++
	e.total++
	for _, u := range e.units[o.index] {
		u.observe(o)
	}
}

// all yields the units that have been named.
func (e *each) all(yield func(*unit) bool) {
	for _, units := range e.units {
		for _, u := range units {
			if !yield(u) {
				return
			}
		}
	}
}

func (e *each) some(is func(*unit) bool) bool {
	for u := range e.all {
		if is(u) {
			return true
		}
	}
	return false
}

// backing is the evidence of a gain: half the mean's, and half the units'.
func (e *each) backing() float64 {
	sum := e.gain.pro.evidence()
	for u := range e.all {
		sum += float64(u.share * u.backing) // not fused, so that it rounds alike everywhere
	}
	return sum / 2
}

// decide also settles what to run next.
func (e *each) decide(p pace) decision {
	e.budget, e.patient = e.mean.budget(p), p.patient
	e.gained = e.gained || e.backing() >= e.claim.bar()
	switch {
	case e.some(func(u *unit) bool { return u.worse }):
		return decision{Failed, Regression}
	case e.meanHeld.state == Failed, !e.gained && e.refuted():
		return e.claim.fail()
	case e.gained && e.meanHeld.state == Passed && !e.some(func(u *unit) bool { return !u.held }):
		return e.claim.pass()
	case e.total >= budgetsAllow*e.budget*e.count, e.meanHeld.state == Unmeasured:
		return unmeasured(Budget)
	}
	if e.narrow = !e.wantsRounds(); !e.narrow {
		return decision{}
	}
	for i := range e.units {
		if e.wants(i) > 0 {
			return decision{}
		}
	}
	if e.gained {
		return unmeasured(Budget)
	}
	return unmeasured(NoSign)
}

// refuted reports whether no unit gains.
func (e *each) refuted() bool {
	return e.meanGained.state == Failed && !e.some(func(u *unit) bool { return !u.refuted })
}

func (e *each) wantsRounds() bool {
	if e.gained {
		return e.meanHeld.state != Passed
	}
	return e.meanGained.state == "" || e.meanGained.state == Passed
}

// wants is how many pairs of a case are sure to be of use. No guard is worth any
// until the gain is proved.
func (e *each) wants(index int) (pairs int) {
	most := min(caseAllowance*budgetsAllow*e.budget-e.pairs[index], deepest)
	for _, u := range e.units[index] {
		if e.gained && !u.held {
			pairs = max(pairs, u.soonest(most))
		} else if !e.gained && !u.refuted && (e.patient || u.promising(e.budget)) {
			pairs = gainPairs
		}
	}
	return min(pairs, most)
}

// slots lists up to most pairs of the unsettled cases, which take turns, the least
// run first. The last spare of them only pad a batch.
func (e *each) slots(most int) (slots []Slot, spare int) {
	type want struct{ index, pairs int }
	var wanted []want
	for i := range e.units {
		if pairs := e.wants(i); pairs > 0 {
			wanted = append(wanted, want{i, pairs})
		}
	}
	slices.SortStableFunc(wanted, func(a, b want) int { return cmp.Compare(e.pairs[a.index], e.pairs[b.index]) })
	list := func(takes func(w want, turn int) bool) {
		for turn := 0; turn < deepest && len(slots) < most; turn++ {
			for _, w := range wanted {
				if takes(w, turn) && len(slots) < most {
					slots = append(slots, Slot{Purpose: Focus, Case: w.index})
				}
			}
		}
	}
	list(func(w want, turn int) bool { return turn < w.pairs })
	sure := len(slots)
	list(func(w want, turn int) bool { return turn >= w.pairs })
	return slots, len(slots) - sure
}

// awaited is the test that the rounds are for.
func (e *each) awaited() *sequential {
	if e.gained {
		return e.mean
	}
	return e.gain
}

func (e *each) left(p progress) int { return e.awaited().left(p) }

func (e *each) soonest(p progress) (toFail, toDecide int) {
	_, toDecide = e.awaited().soonest(p)
	// How near the claim is to being decided in any other way, where 1 is there.
	near := e.mean.con.evidence() / baseBar
	for u := range e.all {
		near = max(near, u.guard.con.evidence()*u.share/baseBar)
	}
	if !e.gained {
		near = max(near, e.backing()/e.claim.bar())
	}
	factors := growth(1, 1)
	cases, fastest := len(e.units), factors[len(factors)-1]
	pairs := cases - p.at
	for near *= fastest; near < 1 && pairs < toDecide; near *= fastest {
		pairs += cases
	}
	return pairs, pairs
}

func (e *each) describe(r *MetricResult) {
	cmp.Or(e.gain, e.mean).describe(r)
	for u := range e.all {
		if u.worse {
			r.Worse = append(r.Worse, u.index)
		}
	}
	if r.State == Unmeasured && e.gained {
		r.More, r.MoreIfReal = e.more()
	}
}

// more estimates the trials that the guards still need. It is zero if one of them
// is not on its way to holding.
func (e *each) more() (likely, ifReal int) {
	if e.meanHeld.state != Passed {
		return e.mean.more()
	}
	for _, units := range e.units {
		var slowest, slowestIfReal int
		for _, u := range units {
			if u.held {
				continue
			}
			a, b := u.guard.more()
			if a == 0 {
				return 0, 0
			}
			slowest, slowestIfReal = max(slowest, a), max(slowestIfReal, a, b)
		}
		likely, ifReal = likely+slowest, ifReal+slowestIfReal
	}
	return likely, ifReal
}

func (e *each) results() []UnitResult {
	var all []UnitResult
	for u := range e.all {
		all = append(all, u.result())
	}
	return all
}
