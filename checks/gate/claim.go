package gate

import (
	"math"
	"slices"
)

// barrenRounds is how long a claim waits for the base's first number.
const barrenRounds = 7

// observation is a pair as one claim sees it. NaN is a missing value.
type observation struct {
	index      int // of the case
	base, head float64
	lost       bool // void too often; both values are missing
	aside      bool // not both right, so the values may earn nothing
	baseWrong  bool

	baseSubs, headSubs map[string]float64
}

// pace is what a claim's budget depends on.
type pace struct {
	roundSeconds float64 // zero if unknown
	budgets      int
	patient      bool // it is not given up for showing no sign
}

// progress is how far a claim has got.
type progress struct {
	pace
	rounds int // complete ones
	at     int // pairs read of the next
}

// test judges a claim over all the cases. Its counts are of pairs.
type test interface {
	// observe reads a pair, which p already counts, and may decide.
	observe(o observation, p progress) decision
	// soonest is the fewest pairs after which it can fail, and be decided at all.
	soonest(p progress) (toFail, toDecide int)
	// left is the most pairs that it can still read.
	left(p progress) int
	// describe fills in the figures.
	describe(r *MetricResult)
}

// claim is a Claim with its evidence.
type claim struct {
	Claim
	index   int // into a trial's values
	cases   int
	checked bool // correctness answers for trials that go wrong
	test    test
	each    *each    // the test, if it can ask for single cases
	look    *look    // nil if no single case can hide
	overall decision // the test's first; only a re-run undoes it
	patient bool
	weights *weights
	parts   []partRecord

	rounds, at int
	pairs      int
	gaps       int  // pairs with a value missing
	fertile    bool // the base has given a number
}

func newClaim(c Claim, index int, d Design) *claim {
	cl := &claim{Claim: c, index: index, cases: d.Cases, checked: d.Correctness != Unchecked && !c.bounded()}
	if cl.weights = weightsOf(c, d); cl.weights != nil {
		cl.parts = newPartRecords(c, d.Parts)
	}
	cl.test = newTest(c, d.Cases, cl.weights)
	cl.each, _ = cl.test.(*each)
	if d.Cases > 1 && (c.Kind == Noisy || c.Kind == NoisyScore && c.Aim == Guard) {
		cl.look = newLook(c, d.Cases)
	}
	return cl
}

func newTest(c Claim, cases int, w *weights) test {
	switch {
	case c.Each && c.Kind == Exact:
		return newEachExact(c, cases)
	case c.Each:
		return newEach(c, cases)
	case c.Kind == Exact, c.Kind == FixedScore && c.Aim == Guard:
		e := newExact(c, cases)
		e.weights = w
		return e
	case c.Kind == Noisy:
		return newNoisy(c, cases)
	}
	s := newSequential(c, cases, newScores(c, w))
	s.weights = w
	return s
}

func (c *claim) subs(t *Trial) map[string]float64 {
	if !c.Each || t.Gap != "" || t.Subs == nil {
		return nil
	}
	return t.Subs[c.index]
}

func (c *claim) value(t *Trial) float64 {
	if t.Gap != "" {
		return math.NaN()
	}
	v := t.Values[c.index]
	if math.Abs(v) > maxValue || c.bounded() && (v < 0 || v > 1) {
		return math.NaN()
	}
	return v
}

// see also reports whether both sides did like work, without which a case
// cannot be called worse.
func (c *claim) see(p *Pair) (o observation, alike bool) {
	if p.Void {
		return observation{index: p.Case, base: math.NaN(), head: math.NaN(), lost: true}, false
	}
	o = observation{index: p.Case, base: c.value(&p.Base), head: c.value(&p.Head), baseSubs: c.subs(&p.Base), headSubs: c.subs(&p.Head)}
	if !c.checked {
		return o, true
	}
	base, head := p.Base.right(), p.Head.right()
	o.aside, o.baseWrong = !base || !head || p.Base.Output != p.Head.Output, !base
	return o, base == head
}

// count notes a pair that the test is about to read.
func (c *claim) count(p *Pair) observation {
	o, alike := c.see(p)
	c.pairs++
	if math.IsNaN(o.base) || math.IsNaN(o.head) {
		c.gaps++
	}
	c.fertile = c.fertile || !math.IsNaN(o.base)
	// Units answer for every pair but those that are set aside.
	if c.look != nil && alike && (c.each == nil || o.aside) {
		c.look.count(o)
	}
	return o
}

func (c *claim) observe(p *Pair, pc pace) {
	o := c.count(p)
	if c.at++; c.at == c.cases {
		c.rounds, c.at = c.rounds+1, 0
	}
	if c.weights != nil {
		c.parts[c.weights.part[o.index]].observe(o, pc)
	}
	c.conclude(c.test.observe(o, c.progress(pc)))
	if c.open() && !c.fertile && c.at == 0 && c.rounds >= barrenRounds*pc.budgets {
		c.overall = unmeasured(Missing)
	}
}

// alone reads a pair for a claim that is narrowed.
func (c *claim) alone(p *Pair, pc pace) { c.conclude(c.each.alone(c.count(p), c.progress(pc).pace)) }

func (c *claim) conclude(d decision) {
	switch c.overall = d; {
	case d.state != Passed:
	case slices.ContainsFunc(c.parts, func(r partRecord) bool { return !r.fertile }):
		c.overall = unmeasured(Missing) // the other parts can't speak for it
	case c.look != nil:
		c.look.begin()
	}
}

func (c *claim) progress(p pace) progress {
	p.patient = c.patient
	return progress{p, c.rounds, c.at}
}

// looking reports whether the claim rests on its single cases.
func (c *claim) looking() bool { return c.look != nil && c.overall.state == Passed }

func (c *claim) focus(p *Pair, pc pace) {
	if c.looking() {
		c.look.focus(c.see(p))
	} else if c.narrowed() {
		c.alone(p, pc)
	}
}

func (c *claim) focusSlots() []Slot {
	if !c.looking() {
		return nil
	}
	return c.look.slots()
}

// open reports whether the claim reads rounds.
func (c *claim) open() bool { return c.undecided() && !c.narrowed() }

func (c *claim) undecided() bool { return c.overall.state == "" }

// narrowed reports whether the claim waits only for the cases that are unsettled.
func (c *claim) narrowed() bool { return c.each != nil && c.each.narrow && c.undecided() }

// busy reports whether the claim wants pairs of any kind.
func (c *claim) busy() bool { return c.undecided() || c.looking() && c.look.busy() }

func (c *claim) failed() bool {
	return c.overall.state == Failed || c.look != nil && len(c.look.worse) > 0
}

// spent reports whether the claim is unmeasured and must stay so.
func (c *claim) spent() bool {
	return c.overall.reason == TooFewCases || c.overall.reason == NotDeterministic
}

func (c *claim) reopen() {
	if c.overall.state == Unmeasured && !c.spent() {
		c.overall = decision{}
	}
	if c.each != nil {
		c.each.narrow = false
	}
	if c.look != nil {
		c.look.extend()
	}
}

// standing is the claim's verdict if no more pairs come.
func (c *claim) standing() decision {
	d := c.overall
	switch {
	case c.looking() && c.failed():
		return decision{Failed, Regression}
	case c.undecided(), c.looking() && c.look.suspects > 0:
		d = unmeasured(Budget)
	}
	if d.state == Unmeasured && d.reason != NotDeterministic && 5*c.gaps > c.pairs {
		d.reason = Missing
	}
	return d
}

func (c *claim) result() MetricResult {
	d := c.standing()
	r := MetricResult{State: d.state, Reason: d.reason, Pairs: c.pairs}
	c.test.describe(&r)
	if c.look != nil {
		r.Worse = append(r.Worse, c.look.worse...)
	}
	r.Worse = slices.Compact(sorted(r.Worse))
	return r
}

// number returns nil for what JSON cannot hold.
func number(v float64) *float64 {
	if math.IsNaN(v) || math.IsInf(v, 0) {
		return nil
	}
	return &v
}
