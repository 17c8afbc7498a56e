package gate

import "math"

// scores bets on each pair's difference in score.
type scores struct {
	claim        Claim
	gains        []span
	all, settled scoreSums
}

// scoreSums counts pairs, and sums those in which the base has a score.
type scoreSums struct {
	pairs, summed int
	base, head    float64
}

// span is a pair's gain as each side of the bet must take it. Both are NaN if
// neither trial has a score.
type span struct{ least, most float64 }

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
	var g span
	switch {
	case o.lost:
		g = span{-1, 1}
	case math.IsNaN(o.base) && math.IsNaN(o.head):
		g = span{math.NaN(), math.NaN()}
	case math.IsNaN(o.base):
		g = span{c.gain(1-worst, o.head), c.gain(worst, o.head)}
	default:
		if math.IsNaN(o.head) {
			o.head = worst
		}
		gain := c.gain(o.base, o.head)
		g = span{gain, gain}
		s.all.base += o.base
		s.all.head += o.head
		s.all.summed++
	}
	s.gains = append(s.gains, g)
	s.all.pairs++
}

func (s *scores) settle(pro, con *wealth) {
	threshold := s.claim.threshold()
	for _, g := range s.gains[s.settled.pairs:] {
		x, y := scoreBets(g.least, g.most, threshold)
		pro.bet(x)
		con.bet(y)
	}
	s.settled = s.all
}

func (s *scores) replay(threshold float64, bet func(x, y float64)) {
	for _, g := range s.gains[:s.settled.pairs] {
		bet(scoreBets(g.least, g.most, threshold))
	}
}

func (s *scores) best() (x, y float64) { return scoreBets(1, -1, s.claim.threshold()) }

func (s *scores) estimate() estimate {
	n := float64(s.settled.summed)
	base, head := s.settled.base/n, s.settled.head/n
	return estimate{base: base, head: head, effect: s.claim.gain(base, head), summed: math.NaN(), spread: 0.5}
}
