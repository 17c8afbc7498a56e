package gate

import "math"

// scores bets on each pair's difference in score. A bet is scaled by its case's
// weight, so that a round's bets add up to the weighted mean's lead.
type scores struct {
	claim        Claim
	weights      *weights
	gains        []span
	paid         int         // how many of the gains are settled
	all, settled []scoreSums // by part
}

func newScores(c Claim, w *weights) *scores {
	parts := 1
	if w != nil {
		parts = len(w.parts)
	}
	return &scores{claim: c, weights: w, all: make([]scoreSums, parts), settled: make([]scoreSums, parts)}
}

// scoreSums sums the pairs in which the base has a score.
type scoreSums struct{ pairs, base, head float64 }

// span is a pair's gain as each side of the bet must take it. Both are NaN if
// neither trial has a score.
type span struct{ least, most, weight float64 }

func (g span) bets(threshold float64) (x, y float64) {
	x, y = scoreBets(g.least, g.most, threshold)
	return x * g.weight, y * g.weight
}

// scoreBets scales a gain so that the worst one loses exactly the stake.
func scoreBets(least, most, threshold float64) (x, y float64) {
	const widest = 1 - 1e-9
	if math.IsNaN(least) {
		return 0, 0
	}
	m := min(max(threshold, -widest), widest)
	return (least - m) / (1 + m), (m - most) / (1 - m)
}

// worstScore is what a head with no score is given.
func (c Claim) worstScore() float64 {
	if c.Higher {
		return 0
	}
	return 1
}

func (s *scores) observe(o observation) {
	c, worst := s.claim, s.claim.worstScore()
	part, weight := s.weights.of(o.index)
	var g span
	switch {
	case o.lost:
		g = span{-1, 1, weight}
	case math.IsNaN(o.base) && math.IsNaN(o.head):
		g = span{math.NaN(), math.NaN(), weight}
	case math.IsNaN(o.base):
		g = span{c.gain(1-worst, o.head), c.gain(worst, o.head), weight}
	default:
		if math.IsNaN(o.head) {
			o.head = worst
		}
		gain, sums := c.gain(o.base, o.head), &s.all[part]
		g = span{gain, gain, weight}
		sums.base += o.base
		sums.head += o.head
		sums.pairs++
	}
	s.gains = append(s.gains, g)
}

func (s *scores) settle(pro, con *wealth) {
	threshold := s.claim.threshold()
	for _, g := range s.gains[s.paid:] {
		x, y := g.bets(threshold)
		pro.bet(x)
		con.bet(y)
	}
	s.paid = len(s.gains)
	copy(s.settled, s.all)
}

func (s *scores) replay(threshold float64, bet func(x, y float64)) {
	for _, g := range s.gains[:s.paid] {
		bet(g.bets(threshold))
	}
}

func (s *scores) best() (x, y float64) { return scoreBets(1, -1, s.claim.threshold()) }

func (s *scores) estimate() estimate {
	var base, head, total float64
	for i, sums := range s.settled {
		weight := 1.0
		if s.weights != nil {
			weight = s.weights.parts[i].Weight
		}
		base, head, total = base+weight*sums.base/sums.pairs, head+weight*sums.head/sums.pairs, total+weight
	}
	base, head = base/total, head/total
	return estimate{base: base, head: head, effect: s.claim.gain(base, head), summed: math.NaN(), spread: 0.5}
}
