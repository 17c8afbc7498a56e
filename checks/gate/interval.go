package gate

import "math"

// estimate is a claim's plain figures. NaN stands for none.
type estimate struct {
	base, head float64
	effect     float64
	summed     float64
	spread     float64 // roughly how far from the threshold the effects lie
}

// interval returns the thresholds that the evidence rules out neither way.
// Being the test itself, tried at other thresholds, it holds however the
// attempt came to stop. An end that the evidence does not bound is infinite.
func (s *sequential) interval(spread float64) (low, high float64) {
	m := s.claim.threshold()
	low = edge(m, spread, func(threshold float64) bool {
		w := newWealth()
		s.bettor.replay(threshold, func(x, _ float64) { w.bet(x) })
		return w.evidence() >= s.claim.bar()
	})
	high = 0 - edge(-m, spread, func(threshold float64) bool {
		w := newWealth()
		s.bettor.replay(-threshold, func(_, y float64) { w.bet(y) })
		return w.evidence() >= baseBar
	})
	if s.claim.scored() {
		low, high = min(max(low, -1), 1), min(max(high, -1), 1)
	}
	// A head that changed its ways midway can be ruled out on both sides.
	if s.con.evidence() >= baseBar {
		return min(low, high), high
	}
	return low, max(low, high)
}

// edge finds the point below which thresholds are beaten. It searches outward
// from start, the claim's own threshold, so it lies on the side of start that
// the verdict implies even where beaten is not monotonic.
func edge(start, step float64, beaten func(float64) bool) float64 {
	const doublings, halvings = 12, 24
	atStart := beaten(start)
	if !atStart {
		step = -step
	}
	near, far := start, start+step
	for i := 0; beaten(far) == atStart; i++ {
		if i == doublings {
			if atStart {
				return far
			}
			return math.Inf(-1)
		}
		step *= 2
		near, far = far, start+step
	}
	for range halvings {
		if mid := (near + far) / 2; beaten(mid) == atStart {
			near = mid
		} else {
			far = mid
		}
	}
	return min(near, far)
}
