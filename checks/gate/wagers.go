package gate

import "math"

// Wager is some bets that each pay X, which is at least -1, for each unit staked.
// Count need not be whole.
type Wager struct{ X, Count float64 }

// Evidence is what the gate's gamblers would hold after some wagers, for a claim that
// is not about pairs of trials.
func Evidence(wagers []Wager) float64 {
	var logs [5]float64
	for i, stake := range stakes() {
		for _, w := range wagers {
			logs[i] += w.Count * math.Log1p(stake*w.X)
		}
	}
	return math.Exp(lnMean(logs))
}
