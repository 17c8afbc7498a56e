package gate

import "math"

// A budget is a number of rounds.
const (
	measureBudget = 20  // rounds, for a Noisy metric
	scoreBudget   = 200 // pairs, for a score
	cheapSeconds  = 10  // a budget is at least the rounds that fit in this time,
	cheapRounds   = 200 // up to this many
	budgetsAllow  = 4   // a claim is given up after this many budgets
	// An improve claim is given up once the log of the evidence, for it and
	// against, is below the budgets spent less this.
	grace = 1.5
)

// bettor turns observations into bets: x backs the claim and y opposes it.
// Each is at least -1, and pays nothing on average to the side that is wrong.
type bettor interface {
	observe(o observation)
	// settle pays out on what was observed since it was last called.
	settle(pro, con *wealth)
	// replay gives the settled bets as they would be for another threshold.
	replay(threshold float64, bet func(x, y float64))
	// best is the most that a bet can pay.
	best() (x, y float64)
	estimate() estimate
}

// sequential tests a claim by betting on it until one side is rich enough.
type sequential struct {
	claim    Claim
	cases    int
	bettor   bettor
	pro, con wealth
	weights  *weights
}

func newSequential(c Claim, cases int, b bettor) *sequential {
	return &sequential{claim: c, cases: cases, bettor: b, pro: newWealth(), con: newWealth()}
}

func newNoisy(c Claim, cases int) *sequential { return newSequential(c, cases, &measures{claim: c}) }

// once reports whether the cases are a sample, each to be taken once.
func (s *sequential) once() bool { return s.claim.Kind == FixedScore }

func (s *sequential) pairsPerBet() int {
	if s.claim.Kind == Noisy {
		return s.cases
	}
	return 1
}

func (s *sequential) budget(p pace) int {
	rounds := measureBudget
	if s.claim.scored() {
		cases := s.weights.worth(s.cases)
		rounds = (scoreBudget + cases - 1) / cases
	}
	if p.roundSeconds > 0 {
		rounds = max(rounds, int(min(cheapSeconds/p.roundSeconds+1e-6, cheapRounds)))
	}
	return rounds * p.budgets
}

func (s *sequential) observe(o observation, p progress) decision {
	endsRound := p.at == 0
	s.bettor.observe(o)
	// Cases differ, so only a whole round of a fixed set, or of parts, is a fair bet.
	if !endsRound && (!s.once() || s.weights != nil) {
		return decision{}
	}
	s.bettor.settle(&s.pro, &s.con)
	pro, con := s.pro.evidence(), s.con.evidence()
	switch {
	case con >= baseBar:
		return s.claim.fail()
	case pro >= s.claim.bar():
		return s.claim.pass()
	case !endsRound:
		return decision{}
	case s.once():
		return unmeasured(TooFewCases)
	case p.rounds >= budgetsAllow*s.budget(p.pace):
		return unmeasured(Budget)
	case s.claim.Aim == Improve && !p.patient && max(pro, con) < promise(p.rounds, s.budget(p.pace)):
		return unmeasured(NoSign)
	}
	return decision{}
}

// promise is the evidence that earns an improve claim another round.
func promise(rounds, budget int) float64 {
	return math.Exp(float64(rounds)/float64(budget) - grace)
}

func (s *sequential) left(p progress) int {
	if s.once() {
		return s.cases - p.at
	}
	return max(budgetsAllow*s.budget(p.pace)-p.rounds, 1)*s.cases - p.at
}

func (s *sequential) soonest(p progress) (toFail, toDecide int) {
	x, y := s.bettor.best()
	if s.once() && s.weights == nil {
		toFail = s.con.reach(baseBar, growth(y, 1), s.left(p))
		return toFail, s.pro.reach(s.claim.bar(), growth(x, 1), toFail)
	}
	bets := s.cases / s.pairsPerBet() // in a round
	fail := s.con.reach(baseBar, growth(y, bets), (s.left(p)+p.at)/s.cases)
	decide := s.pro.reach(s.claim.bar(), growth(x, bets), fail)
	if s.claim.Aim == Improve && !p.patient && decide > 1 {
		decide = s.soonestNoSign(p, growth(-1, bets), growth(min(x, y), bets), decide)
	}
	return fail*s.cases - p.at, decide*s.cases - p.at
}

// soonestNoSign is the fewest rounds, up to most, after which the claim could
// be given up. The richer side sinks no faster than by losing every round.
// And one side wins what the other loses, so their geometric mean, which the
// richer is above, sinks no faster than by a round lost and a round won.
func (s *sequential) soonestNoSign(p progress, lost, won [5]float64, most int) int {
	pro, con, mean := s.pro, s.con, wealth{}
	var split [5]float64
	for i := range split {
		mean.fraction[i] = math.Sqrt(math.Ldexp(pro.fraction[i]*con.fraction[i], pro.power[i]+con.power[i]))
		split[i] = math.Sqrt(lost[i] * won[i])
	}
	for rounds := 1; rounds < most; rounds++ {
		pro.grow(lost)
		con.grow(lost)
		mean.grow(split)
		if max(pro.evidence(), con.evidence(), mean.evidence()) < promise(p.rounds+rounds, s.budget(p.pace)) {
			return rounds
		}
	}
	return most
}

func (s *sequential) describe(r *MetricResult) {
	r.For, r.Against = s.pro.ln(), s.con.ln()
	if r.State == Unmeasured && s.pro.evidence() < s.claim.bar() {
		r.More, r.MoreIfReal = s.more()
	}
	e := s.bettor.estimate()
	if math.IsNaN(e.effect) {
		return
	}
	low, high := s.interval(e.spread)
	effect := min(max(e.effect, low), high)
	r.Base, r.Head = number(e.base), number(e.head)
	r.Effect, r.Low, r.High = number(effect), number(low), number(high)
	m := s.claim.threshold()
	if (e.summed < low || e.summed > high) && (e.summed >= m) != (effect >= m) {
		r.Summed = number(e.summed)
	}
}

// more estimates the trials still needed. Evidence that has stalled has mostly
// been unlucky, so the likely figure takes the bets to be a standard error
// better than they were; the other takes them as they were.
func (s *sequential) more() (likely, ifReal int) {
	var xs []float64
	var sum, squares float64
	s.bettor.replay(s.claim.threshold(), func(x, _ float64) {
		xs = append(xs, x)
		sum += x
		squares += x * x
	})
	if len(xs) == 0 {
		return 0, 0
	}
	n := float64(len(xs))
	standardError := math.Sqrt(max(squares/n-sum*sum/n/n, 0) / n)
	trials := 2 * s.pairsPerBet()
	return trials * s.pro.more(s.claim.bar(), xs, standardError), trials * s.pro.more(s.claim.bar(), xs, 0)
}
