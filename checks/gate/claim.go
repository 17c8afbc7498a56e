package gate

import "math"

// barrenRounds is how long a claim waits for the base's first number.
const barrenRounds = 7

// observation is a pair as one claim sees it. NaN is a missing value.
type observation struct {
	index      int // of the case
	base, head float64
	lost       bool // void too often; both values are missing
	aside      bool // not both right, so the values may earn nothing
}

// pace is what a claim's budget depends on.
type pace struct {
	roundSeconds float64 // zero if unknown
	budgets      int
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
	look    *look    // nil if no single case can hide
	overall decision // the test's first; only a re-run undoes it

	rounds, at int
	pairs      int
	gaps       int  // pairs with a value missing
	fertile    bool // the base has given a number
}

func newClaim(c Claim, index int, d Design) *claim {
	cl := &claim{Claim: c, index: index, cases: d.Cases, checked: d.Correctness != Unchecked && !c.bounded()}
	switch {
	case c.Kind == Exact, c.Kind == FixedScore && c.Aim == Guard:
		cl.test = newExact(c, d.Cases)
		return cl
	case c.Kind == Noisy:
		cl.test = newSequential(c, d.Cases, &measures{claim: c})
	default:
		cl.test = newSequential(c, d.Cases, &scores{claim: c})
	}
	if d.Cases > 1 && (c.Kind == Noisy || c.Aim == Guard) {
		cl.look = newLook(c, d.Cases)
	}
	return cl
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
	o = observation{index: p.Case, base: c.value(&p.Base), head: c.value(&p.Head)}
	if !c.checked {
		return o, true
	}
	base, head := p.Base.right(), p.Head.right()
	o.aside = !base || !head || p.Base.Output != p.Head.Output
	return o, base == head
}

func (c *claim) observe(p *Pair, pc pace) {
	o, alike := c.see(p)
	c.pairs++
	if math.IsNaN(o.base) || math.IsNaN(o.head) {
		c.gaps++
	}
	c.fertile = c.fertile || !math.IsNaN(o.base)
	if c.at++; c.at == c.cases {
		c.rounds, c.at = c.rounds+1, 0
	}
	if c.look != nil && alike {
		c.look.count(o)
	}
	c.overall = c.test.observe(o, c.progress(pc))
	switch {
	case c.overall.state == Passed && c.look != nil:
		c.look.begin()
	case c.open() && !c.fertile && c.at == 0 && c.rounds >= barrenRounds*pc.budgets:
		c.overall = unmeasured(Missing)
	}
}

func (c *claim) progress(p pace) progress { return progress{p, c.rounds, c.at} }

// looking reports whether the claim rests on its single cases.
func (c *claim) looking() bool { return c.look != nil && c.overall.state == Passed }

func (c *claim) focus(p *Pair) {
	if c.looking() {
		c.look.focus(c.see(p))
	}
}

func (c *claim) focusSlots() []Slot {
	if !c.looking() {
		return nil
	}
	return c.look.slots()
}

// open reports whether the claim reads rounds.
func (c *claim) open() bool { return c.overall.state == "" }

// busy reports whether the claim wants pairs of any kind.
func (c *claim) busy() bool { return c.open() || c.looking() && c.look.busy() }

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
	case c.open(), c.looking() && c.look.suspects > 0:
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
		r.Worse = sorted(c.look.worse)
	}
	return r
}

// number returns nil for what JSON cannot hold.
func number(v float64) *float64 {
	if math.IsNaN(v) || math.IsInf(v, 0) {
		return nil
	}
	return &v
}
