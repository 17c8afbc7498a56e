package gate

import "math"

// scores bets on each pair's difference in score.
type scores struct {
	claim      Claim
	gains      []span
	base, head float64 // sums over the pairs in which the base has a score
	summed     int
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

func (s *scores) observe(o observation, _ bool) (x, y float64, ok bool) {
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
		s.base += o.base
		s.head += o.head
		s.summed++
	}
	s.gains = append(s.gains, g)
	x, y = scoreBets(g.least, g.most, c.threshold())
	return x, y, true
}

func (s *scores) replay(threshold float64, bet func(x, y float64)) {
	for _, g := range s.gains {
		bet(scoreBets(g.least, g.most, threshold))
	}
}

func (s *scores) best() (x, y float64) { return scoreBets(1, -1, s.claim.threshold()) }

func (s *scores) estimate() estimate {
	base, head := s.base/float64(s.summed), s.head/float64(s.summed)
	return estimate{base: base, head: head, effect: s.claim.gain(base, head), summed: math.NaN(), spread: 0.5}
}
