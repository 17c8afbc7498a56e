package power

import (
	"math"
	"math/rand/v2"
	"slices"

	"ork/checks/gate"
)

// flawless stands for the effect of a head that wins every pair on every claim.
const flawless = math.MaxFloat64

// world makes up the pairs of a Setup.
type world struct {
	Setup
	lead  int
	limit int     // of trials
	mean  float64 // the base's score
	// fold is how many real pairs a simulated one stands for. Where the gate bets
	// only on whole rounds, one case with a round's noise does as well as many.
	fold int
}

// mostApart is how many cases are simulated where each is judged on its own. More
// are taken to cost as these do.
const mostApart = 64

func newWorld(s Setup) *world {
	w := &world{Setup: s, lead: lead(s.Design), limit: math.MaxInt, mean: s.Noise.MeanScore(), fold: 1}
	if s.Cap > 0 {
		w.limit = s.Cap / 2 * 2
	}
	if len(s.Design.Claims) == 0 || slices.ContainsFunc(s.Design.Claims, betsOnPairs) {
		return w
	}
	w.fold, w.Design.Cases, w.Design.Parts = s.Design.Cases, 1, nil
	if slices.ContainsFunc(s.Design.Claims, betsOnCases) {
		w.fold = (s.Design.Cases + mostApart - 1) / mostApart
		w.Design.Cases = (s.Design.Cases + w.fold - 1) / w.fold
	}
	return w
}

func betsOnCases(c gate.Claim) bool { return c.Each && c.Kind == gate.Noisy }

func betsOnPairs(c gate.Claim) bool { return c.Kind != gate.Noisy && !compared(c) }

// widest is the size of the largest effect that is worth trying on a claim.
func (w *world) widest(c gate.Claim) float64 {
	switch rises := c.Higher == (c.Aim == gate.Improve); {
	case c.Absolute && rises:
		return 1 - w.mean
	case c.Absolute:
		return w.mean
	case rises:
		return c.Margin + 1
	default:
		return 0.99
	}
}

type attempt struct {
	state  gate.State
	trials int
}

// attempt runs the gate to its verdict on a head with some effect on the lead claim.
func (w *world) attempt(seed uint64, effect float64) attempt {
	r, design := rand.New(rand.NewPCG(seed, 0x6f726b)), w.Design
	design.Shuffle = r.Uint64()
	g, trials := gate.New(design), 0
	for {
		left := (w.limit - trials) / 2 / w.fold
		slots := g.Next(min(max(left, 1), 4096))
		if len(slots) > 0 && left == 0 {
			g.Stop()
			trials = w.limit
		} else if len(slots) > 0 {
			w.add(g, r, slots, effect)
			trials += 2 * len(slots) * w.fold
			continue
		}
		state, _ := g.Outcome()
		return attempt{state, trials}
	}
}

// most is the trials in all the rounds that the gate could ask for. It takes one
// pair to tell it their pace.
func (w *world) most() int {
	g := gate.New(w.Design)
	w.add(g, rand.New(rand.NewPCG(0, 0)), g.Next(1), 0)
	const all = math.MaxInt32
	return 2 * w.fold * (1 + len(g.Ahead(all, all)))
}

func (w *world) add(g *gate.Gate, r *rand.Rand, slots []gate.Slot, effect float64) {
	n := len(w.Design.Claims)
	pairs, values := make([]gate.Pair, len(slots)), make([]float64, 2*n*len(slots))
	for i, slot := range slots {
		slot.Seed = max(slot.Seed, 1)
		base, head := values[2*n*i:][:n], values[2*n*i+n:][:n]
		for j, claim := range w.Design.Claims {
			// A claim on each case is tried on what it is for: an effect on one alone. A further
			// improve claim is there to confirm the first, so it has the same effect.
			if effect == flawless || (j == w.lead || claim.Aim == gate.Improve) && (!claim.Each || slot.Case == 0) {
				base[j], head[j] = w.values(r, claim, slot.Case, effect)
			} else {
				base[j], head[j] = w.values(r, claim, slot.Case, 0)
			}
		}
		pairs[i] = gate.Pair{Slot: slot, Base: gate.Trial{Values: base, Score: 1}, Head: gate.Trial{Values: head, Score: 1}, Seconds: w.PairSeconds * float64(w.fold)}
	}
	if err := g.Add(pairs); err != nil {
		panic("the gate refused the pairs that it asked for: " + err.Error())
	}
}

// values draws what base and head give for one claim.
func (w *world) values(r *rand.Rand, c gate.Claim, index int, effect float64) (base, head float64) {
	switch {
	case c.Absolute && effect == flawless:
		return 0, 1
	case c.Absolute && compared(c):
		return 0.5, 0.5 + effect
	case c.Absolute:
		return w.scores(r, c, index, effect)
	case effect == flawless && c.Higher:
		return 1, 1e9
	case effect == flawless:
		return 1, 1e-9
	}
	if head = 1 - effect; c.Higher {
		head = 1 + effect
	}
	if betsOnCases(c) {
		head *= math.Exp(w.Noise.ratio(r, c.Metric, 1))
	} else if c.Kind == gate.Noisy {
		head *= math.Exp(w.Noise.ratio(r, c.Metric, w.fold))
	}
	return 1, head
}

// scores gives the head its effect by making some of its trials perfect, or worthless.
func (w *world) scores(r *rand.Rand, c gate.Claim, index int, effect float64) (base, head float64) {
	base = w.Noise.score(r, index, w.Design.Cases)
	if head = base; c.Kind == gate.NoisyScore {
		head = w.Noise.score(r, index, w.Design.Cases)
	}
	switch luck := r.Float64(); {
	case luck*(1-w.mean) < effect:
		head = 1
	case luck*w.mean < -effect:
		head = 0
	}
	return base, head
}

type sample []attempt

// sample makes 200 attempts, or fewer where they are long, so that no answer is slow.
func (w *world) sample(effect float64) sample {
	const most, least, patience = 200, 10, 120_000
	var s sample
	for work := 0; len(s) < most && (len(s) < least || work < patience); {
		a := w.attempt(uint64(len(s)), effect)
		s, work = append(s, a), work+a.trials/w.fold
	}
	return s
}

func (s sample) share(state gate.State) float64 {
	n := 0
	for _, a := range s {
		if a.state == state {
			n++
		}
	}
	return float64(n) / float64(len(s))
}

func (s sample) median() int {
	return slices.SortedFunc(slices.Values(s), func(a, b attempt) int { return a.trials - b.trials })[len(s)/2].trials
}
