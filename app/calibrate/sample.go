package calibrate

import (
	"maps"
	"math"
	"slices"

	"ork/app/ledger"
	"ork/checks/gate"
	"ork/checks/power"
)

// How much of a sample is kept. More would make the ledger long, and no estimate better.
const (
	mostCases  = 200
	mostScores = 16 // for each case
	mostRatios = 400
)

// sample is what the raw trials of some attempts show, apart from any verdict.
type sample struct {
	scores map[int][]float64    // of both sides, by case
	ratios map[string][]float64 // as in power.Noise
	memory float64              // the most that the base used
	// unsteady is set if the sides differed on a score that is said to be deterministic.
	unsteady       bool
	pairs, crashes int // of the head
}

func readSample(view *ledger.View, key string) (sample, error) {
	s := sample{scores: map[int][]float64{}, ratios: map[string][]float64{}}
	attempt, _, err := view.Attempt(key)
	if err != nil {
		return s, err
	}
	err = view.Events(key, 0, func(event ledger.Event) error {
		for _, p := range event.Pairs {
			// Pairs outside the rounds were picked for being odd.
			if p.Base != nil && p.Head != nil && p.Purpose == gate.InRound {
				s.observe(p, attempt.Design.Claims)
			}
		}
		return nil
	})
	return s, err
}

func (s *sample) observe(p ledger.Pair, claims []gate.Claim) {
	if s.pairs++; p.Head.Gap == gate.Crashed {
		s.crashes++
	}
	s.memory = max(s.memory, p.Base.Values["memory"])
	for _, claim := range claims {
		base, head := p.Base.Values[claim.Metric], p.Head.Values[claim.Metric]
		switch {
		case claim.Metric == score: // a missing one counts as 0, as it does for a head
			s.scores[p.Case] = append(s.scores[p.Case], base, head)
			s.unsteady = s.unsteady || claim.Kind == gate.FixedScore && p.Base.Gap == "" && p.Head.Gap == "" && math.Abs(base-head) > 1e-9
		case claim.Kind == gate.Noisy && base > 0 && head > 0:
			s.ratios[claim.Metric] = append(s.ratios[claim.Metric], math.Round(1e4*math.Log(base/head))/1e4)
		}
	}
}

func (s *sample) add(more sample) {
	if s.scores == nil {
		s.scores, s.ratios = map[int][]float64{}, map[string][]float64{}
	}
	for index, scores := range more.scores {
		s.scores[index] = append(s.scores[index], scores...)
	}
	for metric, ratios := range more.ratios {
		s.ratios[metric] = append(s.ratios[metric], ratios...)
	}
}

func (s sample) noise() power.Noise {
	n := power.Noise{Ratios: map[string][]float64{}}
	for _, index := range thin(slices.Sorted(maps.Keys(s.scores)), mostCases) {
		n.Scores = append(n.Scores, thin(slices.Sorted(slices.Values(s.scores[index])), mostScores))
	}
	for metric, ratios := range s.ratios {
		n.Ratios[metric] = thin(slices.Sorted(slices.Values(ratios)), mostRatios)
	}
	return n
}

// thin picks evenly from values. If they are in order, it keeps their distribution.
func thin[T any](values []T, most int) []T {
	kept := make([]T, min(len(values), most))
	for i := range kept {
		kept[i] = values[(2*i+1)*len(values)/(2*len(kept))]
	}
	return kept
}
