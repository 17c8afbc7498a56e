package chart

import (
	"math"
	"slices"
)

// Scale places values along an axis.
type Scale struct {
	low, high float64 // logarithms, if log is set
	log       bool
	// counts has the ends of a scale of whole numbers.
	counts *[2]float64
}

// Linear returns a scale with room for all finite values.
func Linear(values ...float64) Scale {
	low, high := math.Inf(1), math.Inf(-1)
	for _, v := range values {
		if math.Abs(v) < 1e150 { // nor NaN, nor so large that a difference could overflow
			low, high = min(low, v), max(high, v)
		}
	}
	if low > high {
		low, high = 0, 1
	}
	room := (high - low) * 0.06
	if room <= math.Abs(high)*1e-9 {
		room = max(math.Abs(high)*0.1, 1e-12)
	}
	return Scale{low: low - room, high: high + room}
}

// Counting returns a linear scale whose ticks are whole numbers.
func Counting(from, to int) Scale {
	s := Linear(float64(from), float64(to))
	if from == to {
		s.low, s.high = float64(from)-0.5, float64(to)+0.5
	}
	s.counts = &[2]float64{float64(from), float64(to)}
	return s
}

// Fitting is Linear, but logarithmic where the small values would otherwise run together.
func Fitting(values ...float64) Scale {
	if len(values) == 0 || !(slices.Min(values) > 0 && slices.Max(values) > 100*slices.Min(values)) {
		return Linear(values...)
	}
	s := Linear(math.Log10(slices.Min(values)), math.Log10(slices.Max(values)))
	s.log = true
	return s
}

// Logarithmic reports whether equal steps are equal ratios.
func (s Scale) Logarithmic() bool { return s.log }

// share is how far along a value lies, from 0 to 1. One that is off the scale lies at its end.
func (s Scale) share(v float64) float64 {
	if s.log {
		v = math.Log10(v)
	}
	if math.IsNaN(v) {
		return 0
	}
	return min(max((v-s.low)/(s.high-s.low), 0), 1)
}

// Ticks returns a few round values on the scale.
func (s Scale) Ticks() (ticks []float64) {
	const most = 5
	step := math.Pow(10, math.Floor(math.Log10((s.high-s.low)/most)))
	for _, times := range []float64{1, 2, 5, 10} {
		if (s.high-s.low)/(step*times) <= most {
			step *= times
			break
		}
	}
	from, to := s.low, s.high
	if s.counts != nil {
		from, to = s.counts[0], s.counts[1]
	}
	if s.log || s.counts != nil {
		step = max(step, 1)
	}
	for n := math.Ceil(from / step); n*step <= to && len(ticks) <= most; n++ {
		if s.log {
			ticks = append(ticks, math.Pow(10, n*step))
		} else {
			ticks = append(ticks, n*step+0) // adding 0 turns -0 into 0
		}
	}
	return ticks
}
