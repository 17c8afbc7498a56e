// Package compound says what generations of improvers have shown: whether the harnesses
// that they chose solve better, and whether those that were promoted improve better.
// Scores from ork's own runs and from a plain table are judged alike.
package compound

import (
	"math"
)

// Run is the test scores of one experiment.
type Run struct {
	Benchmarks []Benchmark
	// Replicates all have the same generations and controls.
	Replicates []Replicate
	// Bar is the evidence that a better improver takes.
	Bar float64
}

// Benchmark is one part of the test cases.
type Benchmark struct {
	Name   string  `json:"name"`
	Weight float64 `json:"weight"`
	Cases  int     `json:"cases"`
}

// Replicate is one pass through all generations.
type Replicate struct {
	Baseline Outcome
	Lineage  []Outcome // by generation
	// Control has the generations that were also run with the baseline as their improver.
	Control map[int]Outcome
}

// Outcome is the harness that a search chose, or the baseline.
type Outcome struct {
	Test  []Score  // by benchmark
	Train *float64 // nil if unknown
	Steps int
	USD   float64 // 0 if unknown
}

// Score is one harness's on one benchmark.
type Score struct {
	Mean float64
	// Cases is nil if only the mean is known. A case that gave no score is NaN.
	Cases []float64
}

// ScoreOf averages the cases that have a score.
func ScoreOf(cases []float64) Score {
	var sum, n float64
	for _, score := range cases {
		if !math.IsNaN(score) {
			sum, n = sum+score, n+1
		}
	}
	return Score{Mean: sum / max(n, 1), Cases: cases}
}

// Mean weighs the scores on some benchmarks into one.
func Mean(benchmarks []Benchmark, scores []Score) float64 {
	var sum, weight float64
	for i, b := range benchmarks {
		sum, weight = sum+b.Weight*scores[i].Mean, weight+b.Weight
	}
	return sum / weight
}

func mean(values []float64) (m float64) {
	for _, v := range values {
		m += v / float64(len(values))
	}
	return m
}

// tidy drops what rounding has added, which a bet on a sign would take for a win.
func tidy(x float64) float64 { return math.Round(x*1e9)/1e9 + 0 }
