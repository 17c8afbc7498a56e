package gate_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"ork/checks/gate"
)

// world fills in a pair whose trials start out right, with a value of 1 for
// each claim.
type world func(r *rand.Rand, p *gate.Pair)

// lab runs attempts in a world.
type lab struct {
	tb     testing.TB
	rand   *rand.Rand
	world  world
	pairs  []gate.Pair
	values []float64
	trials int // run so far, in all attempts
}

func newLab(tb testing.TB, w world) *lab {
	return &lab{tb: tb, rand: rand.New(rand.NewPCG(1, 2)), world: w}
}

// run returns what the slots give. The next call overwrites it.
func (l *lab) run(slots []gate.Slot, claims int) []gate.Pair {
	l.pairs, l.values = l.pairs[:0], l.values[:0]
	for range 2 * claims * len(slots) {
		l.values = append(l.values, 1)
	}
	for i, s := range slots {
		if s.Seed == 0 {
			s.Seed = l.rand.Int64() | 1
		}
		v := l.values[2*claims*i:]
		l.pairs = append(l.pairs, gate.Pair{
			Slot: s,
			Base: gate.Trial{Score: 1, Values: v[:claims]},
			Head: gate.Trial{Score: 1, Values: v[claims : 2*claims]},
		})
		l.world(l.rand, &l.pairs[i])
	}
	l.trials += 2 * len(slots)
	return l.pairs
}

func (l *lab) add(g *gate.Gate, d gate.Design, slots []gate.Slot) {
	if err := g.Add(l.run(slots, len(d.Claims))); err != nil {
		l.tb.Fatal(err)
	}
}

// finish runs what the gate asks for until it asks for nothing.
func (l *lab) finish(g *gate.Gate, d gate.Design) *gate.Gate {
	for slots := g.Next(256); len(slots) > 0; slots = g.Next(256) {
		l.add(g, d, slots)
	}
	return g
}

func (l *lab) attempt(d gate.Design) *gate.Gate {
	d.Shuffle = l.rand.Uint64()
	return l.finish(gate.New(d), d)
}

func judge(tb testing.TB, d gate.Design, w world) gate.Verdict {
	return newLab(tb, w).attempt(d).Verdict()
}

func expect(tb testing.TB, v gate.Verdict, state gate.State, reason gate.Reason) {
	tb.Helper()
	if v.State != state || v.Reason != reason {
		tb.Fatalf("got %s (%s), want %s (%s): %+v", v.State, v.Reason, state, reason, v)
	}
}

func unchecked(cases int, claims ...gate.Claim) gate.Design {
	return gate.Design{Cases: cases, Claims: claims, Correctness: gate.Unchecked}
}

func checked(cases int, claims ...gate.Claim) gate.Design {
	return gate.Design{Cases: cases, Claims: claims, Correctness: gate.Checked}
}

func wall(aim gate.Aim, margin float64) gate.Claim {
	return gate.Claim{Metric: "wall", Aim: aim, Kind: gate.Noisy, Margin: margin, Bar: 20}
}

func size(aim gate.Aim, margin float64) gate.Claim {
	return gate.Claim{Metric: "size", Aim: aim, Kind: gate.Exact, Margin: margin, Bar: 20}
}

func score(kind gate.Kind, aim gate.Aim, margin float64) gate.Claim {
	return gate.Claim{Metric: "score", Aim: aim, Kind: kind, Higher: true, Absolute: true, Margin: margin, Bar: 20}
}

// set gives the first claim its values.
func set(p *gate.Pair, base, head float64) { p.Base.Values[0], p.Head.Values[0] = base, head }

func crash(t *gate.Trial) { *t = gate.Trial{Gap: gate.Crashed} }

func constant(base, head float64) world {
	return func(_ *rand.Rand, p *gate.Pair) { set(p, base, head) }
}

// then applies worlds in turn.
func then(worlds ...world) world {
	return func(r *rand.Rand, p *gate.Pair) {
		for _, w := range worlds {
			w(r, p)
		}
	}
}

// onCase applies a world to one case only.
func onCase(index int, w world) world {
	return func(r *rand.Rand, p *gate.Pair) {
		if p.Case == index {
			w(r, p)
		}
	}
}

// atTimes does something to each side's trial with that side's probability.
func atTimes(base, head float64, do func(*gate.Trial)) world {
	return func(r *rand.Rand, p *gate.Pair) {
		if r.Float64() < base {
			do(&p.Base)
		}
		if r.Float64() < head {
			do(&p.Head)
		}
	}
}

func coin(r *rand.Rand, p float64) float64 {
	if r.Float64() < p {
		return 1
	}
	return 0
}

// tasks are pass-or-fail cases of mixed difficulty, on which the head's mean
// score is higher by effect.
func tasks(effect float64) world {
	return func(r *rand.Rand, p *gate.Pair) {
		base := [...]float64{.05, .3, .5, .7, .95}[p.Case%5]
		head := base + 2*effect*(1-base)
		if effect < 0 {
			head = base * (1 + 2*effect)
		}
		set(p, coin(r, base), coin(r, head))
	}
}

// odds are pass-or-fail cases that are all alike.
func odds(base, head float64) world {
	return func(r *rand.Rand, p *gate.Pair) { set(p, coin(r, base), coin(r, head)) }
}

// quiet are times with 2% of noise, the head's shorter by lnGain.
func quiet(lnGain float64) world {
	return func(r *rand.Rand, p *gate.Pair) {
		set(p, math.Exp(.02*r.NormFloat64()), math.Exp(.02*r.NormFloat64()-lnGain))
	}
}

// busy are times with drift, heavy tails, spikes and a warm second trial.
func busy(lnGain float64) world {
	noise := func(r *rand.Rand) float64 {
		a, b, c := r.NormFloat64(), r.NormFloat64(), r.NormFloat64()
		return .02*r.NormFloat64()/math.Sqrt((a*a+b*b+c*c)/3) + coin(r, .05)*.3*r.ExpFloat64()
	}
	return func(r *rand.Rand, p *gate.Pair) {
		// Only the drift within a pair can matter to a ratio.
		base, head := noise(r), noise(r)+.01*r.NormFloat64()-.01
		if r.IntN(2) == 0 {
			base, head = head, base
		}
		set(p, math.Exp(base), math.Exp(head-lnGain))
	}
}

// slower multiplies the head's first value.
func slower(factor float64) world {
	return func(_ *rand.Rand, p *gate.Pair) { p.Head.Values[0] *= factor }
}

func near(got *float64, want float64) bool { return got != nil && math.Abs(*got-want) < 5e-5 }
