package kernelbench

import (
	"fmt"
	"math"

	"ork/recipes/plan"
)

// Summarize gives the geometric mean of the right solutions' speed-ups, and fast_p: the
// share of problems whose solution is right, and clearly more than p times as fast as
// the reference. Every problem weighs the same, however often it ran.
func (Recipe) Summarize(cases []plan.CaseTrials) []plan.Figure {
	// figure averages what value makes of each trial. NaN leaves a trial out.
	figure := func(name string, value func(map[string]float64) float64) plan.Figure {
		var base, head []float64
		for _, c := range cases {
			base, head = append(base, mean(c.Base, value)), append(head, mean(c.Head, value))
		}
		same := func(x float64) float64 { return x }
		return plan.Figure{Name: name, Base: mean(base, same), Head: mean(head, same)}
	}
	logs := figure("speed-up", func(values map[string]float64) float64 {
		if x, right := values[speedup]; right {
			return math.Log(x)
		}
		return math.NaN()
	})
	figures := []plan.Figure{{Name: logs.Name, Base: math.Exp(logs.Base), Head: math.Exp(logs.Head)}}
	for _, p := range []float64{0, 1, 2} {
		figures = append(figures, figure(fmt.Sprint("fast_", p), func(values map[string]float64) float64 {
			if values[least] > p {
				return 1
			}
			return 0
		}))
	}
	return figures
}

// mean is NaN if every value is.
func mean[T any](all []T, value func(T) float64) float64 {
	var sum, n float64
	for _, one := range all {
		if x := value(one); !math.IsNaN(x) {
			sum, n = sum+x, n+1
		}
	}
	return sum / n
}
