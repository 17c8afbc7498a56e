package compound

import (
	"math"
	"slices"

	"github.com/aclements/go-moremath/stats"

	"ork/checks/gate"
)

// Estimate is a figure with its interval. An end that nothing bounds is nil.
type Estimate struct {
	Value float64  `json:"value"`
	Low   *float64 `json:"low"`
	High  *float64 `json:"high"`
}

func (e Estimate) over(cost float64) *Estimate {
	return &Estimate{e.Value / cost, new(*e.Low / cost), new(*e.High / cost)}
}

// contrast is two harnesses on the same cases.
type contrast struct{ head, base Outcome }

func swapped(all []contrast) (turned []contrast) {
	for _, c := range all {
		turned = append(turned, contrast{c.base, c.head})
	}
	return turned
}

// gains returns by how much the heads of each replicate's contrasts score more.
func (r Run) gains(replicates [][]contrast) (gains []float64) {
	for _, own := range replicates {
		var each []float64
		for _, c := range own {
			each = append(each, Mean(r.Benchmarks, c.head.Test)-Mean(r.Benchmarks, c.base.Test))
		}
		gains = append(gains, mean(each))
	}
	return gains
}

// gain estimates what such heads would gain in general. Its interval allows for other
// cases like these, and for the luck of other searches.
func (r Run) gain(replicates [][]contrast) Estimate {
	gains, luck := r.gains(replicates), 0.0
	if n := float64(len(gains)); n > 1 {
		luck = stats.InvCDF(stats.TDist{V: n - 1})(0.95) * stats.StdDev(gains) / math.Sqrt(n)
	}
	e := r.onCases([][]contrast{slices.Concat(replicates...)})
	e.Low, e.High = new(max(-1, e.Value-math.Hypot(e.Value-*e.Low, luck))), new(min(1, e.Value+math.Hypot(*e.High-e.Value, luck)))
	return e
}

// onCases estimates a gain by one bet for each case of each round. The contrasts of a
// round are averaged, since they may share trials.
func (r Run) onCases(rounds [][]contrast) Estimate {
	var turned [][]contrast
	for _, round := range rounds {
		turned = append(turned, swapped(round))
	}
	value := tidy(mean(r.gains(rounds)))
	return Estimate{value, new(min(value, r.floor(rounds))), new(max(value, 0-r.floor(turned)))}
}

// floor is the greatest gain that those bets rule out as too low.
func (r Run) floor(rounds [][]contrast) float64 {
	var heaviest float64
	for _, b := range r.Benchmarks {
		heaviest = max(heaviest, b.Weight/float64(b.Cases))
	}
	type bet struct{ gain, scale float64 }
	var bets []bet
	counts := map[bet]float64{}
	for _, round := range rounds {
		for i, b := range r.Benchmarks {
			for _, w := range caseGains(round, i, b.Cases) {
				like := bet{w.X, b.Weight / float64(b.Cases) / heaviest}
				if _, seen := counts[like]; !seen {
					bets = append(bets, like)
				}
				counts[like] += w.Count
			}
		}
	}
	wagers := make([]gate.Wager, len(bets))
	return edge(-1, 1, func(m float64) bool {
		for i, b := range bets {
			wagers[i] = gate.Wager{X: b.scale * (b.gain - m) / (1 + m), Count: counts[b]}
		}
		return gate.Evidence(wagers) >= gate.Bar(1, 0)
	})
}

// caseGains returns the gain on each case of a benchmark. Where only means are known,
// it takes the cases that would give the least evidence: those on which the sides
// disagree as often as their means allow.
func caseGains(all []contrast, benchmark, cases int) []gate.Wager {
	share := 1 / float64(len(all))
	if all[0].head.Test[benchmark].Cases == nil {
		var head, base float64
		for _, c := range all {
			head, base = head+share*c.head.Test[benchmark].Mean, base+share*c.base.Test[benchmark].Mean
		}
		n, wins, losses := float64(cases), min(head, 1-base), min(base, 1-head)
		return []gate.Wager{{X: 1, Count: n * wins}, {X: -1, Count: n * losses}, {X: 0, Count: n * (1 - wins - losses)}}
	}
	gains := make([]gate.Wager, cases)
	for i := range gains {
		gains[i].Count = 1
		for _, c := range all {
			gains[i].X += share * atLeast(c.head.Test[benchmark].Cases[i], c.base.Test[benchmark].Cases[i])
		}
	}
	return gains
}

// atLeast is the gain on a case. A score that one side lacks counts against the head.
func atLeast(head, base float64) float64 {
	switch noHead, noBase := math.IsNaN(head), math.IsNaN(base); {
	case noHead && noBase:
		return 0
	case noHead:
		return -base
	case noBase:
		return head - 1
	}
	return head - base
}

// edge returns the point up to which thresholds are beaten, or low if none is.
func edge(low, high float64, beaten func(float64) bool) float64 {
	for range 40 {
		if mid := (low + high) / 2; beaten(mid) {
			low = mid
		} else {
			high = mid
		}
	}
	return tidy(low)
}
