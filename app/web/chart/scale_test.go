package chart

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestTicksAreRound(t *testing.T) {
	for _, c := range []struct {
		scale Scale
		want  []float64
	}{
		{Linear(0, 1), []float64{0, 0.5, 1}},
		{Linear(-30, 45, math.Inf(1), math.NaN()), []float64{-20, 0, 20, 40}},
		{Counting(1, 2), []float64{1, 2}},
		{Counting(7, 7), []float64{7}},
		{Fitting(1, 5000), []float64{1, 10, 100, 1000}},
		{Fitting(0, 5000), []float64{0, 2000, 4000}},
	} {
		if got := c.scale.Ticks(); !slices.Equal(got, c.want) {
			t.Errorf("%+v has the ticks %v, want %v", c.scale, got, c.want)
		}
	}
}

func TestAnyNumbersFitOnAScaleInOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		values, size := make([]float64, 1+random.IntN(4)), math.Pow(10, float64(random.IntN(60)-30))
		for i := range values {
			values[i] = size * []float64{0, 1, 1, random.NormFloat64(), math.Exp(9 * random.Float64())}[random.IntN(5)]
		}
		slices.Sort(values)
		s := Fitting(values...)
		var shares []float64
		for _, v := range values {
			shares = append(shares, s.share(v))
		}
		if ticks := s.Ticks(); !slices.IsSorted(shares) || shares[0] <= 0 || shares[len(shares)-1] >= 1 || len(ticks) < 1 || len(ticks) > 6 {
			t.Fatalf("%v lie at %v, with the ticks %v", values, shares, ticks)
		}
	}
}
