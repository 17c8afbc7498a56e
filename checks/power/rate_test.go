package power_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"ork/checks/power"
)

func TestRate(t *testing.T) {
	for _, c := range []struct {
		k, n      int
		low, high float64
	}{
		{0, 0, 0, 1},
		{1, 1, 1.0 / 40, 1},                       // 2p = 1/20
		{2, 2, math.Sqrt(1.0 / 60), 1},            // 3p² = 1/20
		{0, 10, 0, 1 - math.Pow(1.0/220, 1.0/10)}, // 11(1−p)¹⁰ = 1/20
	} {
		if low, high := power.Rate(c.k, c.n); math.Abs(low-c.low)+math.Abs(high-c.high) > 1e-9 {
			t.Errorf("%d of %d gives [%v, %v]", c.k, c.n, low, high)
		}
	}
}

func TestLookingAfterEveryTryDoesNotHelp(t *testing.T) {
	const rate, people, tries = 0.05, 2000, 200
	var ruledOut [tries + 1]int // the fewest events that do so, by tries
	for n := range ruledOut {
		for low := 0.0; low <= rate && ruledOut[n] <= n; low, _ = power.Rate(min(ruledOut[n], n), n) {
			ruledOut[n]++
		}
	}
	r, misled := rand.New(rand.NewPCG(1, 2)), 0
	for range people {
		for k, n := 0, 1; n <= tries; n++ {
			if r.Float64() < rate {
				k++
			}
			if k >= ruledOut[n] {
				misled++
				break
			}
		}
	}
	if misled == 0 || misled > people/20 {
		t.Errorf("%d of %d were misled", misled, people)
	}
	t.Logf("%d of %d were misled", misled, people)
}
