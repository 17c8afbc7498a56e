// Package gate decides whether a change is better, worse or not yet known to
// be either, from pairs of trials of the base and the head.
//
// A Gate is a state machine. Ask it for slots with Next or Ahead, run them,
// hand the pairs to Add, and repeat until it asks for nothing. It reads no
// clock and draws no random number, so the same calls on the same Design give
// the same Verdict, which is how a ledger is audited.
//
// Noisy claims are tested by betting: the evidence is the wealth of a gambler
// who backs the claim at fair odds, so it may be looked at, and added to, any
// number of times. docs/gate.md has the method and its limits.
package gate

import "fmt"

// Gate gathers the evidence of one attempt. It is not safe for concurrent use.
type Gate struct {
	design  Design
	invalid error
	order   []int // the cases, as each round takes them
	claims  []*claim
	right   *correctness

	backlog   []entry // pairs that wait behind a void, that void first
	scheduled int     // pairs of rounds that have been added
	read      int     // those of them that have left the backlog
	floor     int     // rounds that correctness wants, whatever the claims need

	seconds float64 // spent on the timed pairs
	timed   int
	trials  int
	voids   int
	budgets int // one, and one more for each re-run
	stopped bool
}

// New returns a gate with no evidence. If the design is not valid, the gate
// asks for nothing and its verdict is unmeasured.
func New(d Design) *Gate {
	g := &Gate{design: d, invalid: d.Validate(), budgets: 1}
	if g.inert() {
		return g
	}
	g.order = shuffled(d.Cases, d.Shuffle)
	g.right = newCorrectness(d)
	g.floor = correctnessRounds(d.Cases)
	for i, c := range d.Claims {
		g.claims = append(g.claims, newClaim(c, i, d))
	}
	return g
}

// inert reports whether the design alone settles the verdict.
func (g *Gate) inert() bool { return g.design.Identical || g.invalid != nil }

// Add takes the results of a prefix of the slots that Next or Ahead last gave,
// each with its Seed filled in. If it returns an error, nothing has changed.
func (g *Gate) Add(pairs []Pair) error {
	if len(pairs) == 0 {
		return nil
	}
	if err := g.check(pairs); err != nil {
		return err
	}
	for i := range pairs {
		if p := &pairs[i]; p.Void {
			g.voids++
		} else {
			// Not held back behind a void: no wrong output may go unseen.
			g.trials += 2
			g.right.observe(p)
		}
	}
	g.enqueue(pairs)
	return nil
}

func (g *Gate) check(pairs []Pair) error {
	if g.invalid != nil {
		return g.invalid
	}
	asked := g.offer(len(pairs))
	for i := range pairs {
		p := &pairs[i]
		want, ok := asked.at(i)
		if !ok {
			return fmt.Errorf("the batch has %d pairs, but the gate asked for at most %d", len(pairs), i)
		}
		if p.Seed == 0 {
			return fmt.Errorf("pair %d of the batch has no seed: give each slot whose seed is zero a fresh one", i+1)
		}
		if want.Seed == 0 {
			want.Seed = p.Seed
		}
		if p.Slot != want {
			return fmt.Errorf("pair %d of the batch is %+v, but the gate asked for %+v", i+1, p.Slot, want)
		}
		if n := len(g.claims); !p.Void && (!p.Base.fits(n) || !p.Head.fits(n)) {
			return fmt.Errorf("pair %d of the batch has a trial with neither a gap nor one value for each of the %d claims", i+1, n)
		}
	}
	return nil
}

func (t *Trial) fits(claims int) bool {
	return t.Gap != "" || len(t.Values) == claims && (t.Subs == nil || len(t.Subs) == claims)
}

// take reads the next pair in scheduled order. A void one is lost for good.
func (g *Gate) take(p *Pair) {
	switch p.Purpose {
	case InRound:
		g.takeInRound(p)
	case Focus:
		for _, c := range g.claims {
			c.focus(p, g.pace())
		}
	case Repeat:
		if p.Void {
			g.right.lose(p.Case)
		}
	}
	g.persevere()
}

// persevere gives a claim that confirms a gain its whole budget, once that gain is
// proved. The gain is then the sign that the claim lacked.
func (g *Gate) persevere() {
	proved := false
	for _, c := range g.claims {
		if proved && !c.patient && c.overall.reason == NoSign && c.Kind == Noisy && g.failed() == nil {
			c.patient = true
			c.reopen()
		}
		proved = proved || c.overall.reason == Improved
	}
}

func (g *Gate) takeInRound(p *Pair) {
	at := g.read % g.design.Cases
	g.read++
	if !p.Void && p.Seconds > 0 {
		g.seconds += p.Seconds
		g.timed++
	}
	if g.failed() != nil {
		return
	}
	for _, c := range g.claims {
		// A claim that a re-run reopened in the middle of a round waits for the next.
		if c.open() && c.at == at {
			c.observe(p, g.pace())
		} else if c.narrowed() {
			c.alone(p, g.pace())
		}
	}
}

func (g *Gate) pace() pace {
	p := pace{budgets: g.budgets}
	if g.timed > 0 {
		p.roundSeconds = g.seconds / float64(g.timed) * float64(g.design.Cases)
	}
	return p
}

func (g *Gate) rounds() int { return g.read / g.design.Cases }

// failed returns the first claim that has failed, or nil.
func (g *Gate) failed() *claim {
	for _, c := range g.claims {
		if c.failed() {
			return c
		}
	}
	return nil
}

// Stop says that the attempt's own budget is used up. Whatever is undecided is
// unmeasured.
func (g *Gate) Stop() { g.stopped = true }

// Rerun undoes Stop, adds the original budget and goes on with the same
// evidence. It does nothing to a final verdict.
func (g *Gate) Rerun() {
	if g.status().final {
		return
	}
	g.stopped = false
	g.budgets++
	g.right.extend()
	if g.right.blind() != "" || g.right.incomplete() {
		g.floor = max(g.floor, g.rounds()+correctnessRounds(g.design.Cases))
	}
	for _, c := range g.claims {
		c.reopen()
	}
}
