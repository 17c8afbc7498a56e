package power

import (
	"math"
	"math/rand/v2"
)

// AssumedSpread is how much a noisy number is taken to vary from trial to trial,
// as a standard deviation, until it has been measured.
const AssumedSpread = 0.05

// Noise is what trials of unchanged code gave. For whatever it lacks, scores are
// taken to be pass or fail, on cases spread evenly from hard to easy, and other
// numbers to vary by AssumedSpread.
type Noise struct {
	// Scores has, for each case that ran, the scores that it gave.
	Scores [][]float64 `json:"scores,omitempty"`
	// Ratios has, for each noisy number, the log of each pair's ratio.
	Ratios map[string][]float64 `json:"ratios,omitempty"`
}

// MeanScore is the base's, over cases.
func (n Noise) MeanScore() float64 {
	if len(n.Scores) == 0 {
		return 0.5
	}
	var mean float64
	for _, scores := range n.Scores {
		for _, score := range scores {
			mean += score / float64(len(scores)*len(n.Scores))
		}
	}
	return mean
}

// score draws a trial of one of some cases. Cases beyond those measured are like them.
func (n Noise) score(r *rand.Rand, index, cases int) float64 {
	if len(n.Scores) > 0 {
		scores := n.Scores[index%len(n.Scores)]
		return scores[r.IntN(len(scores))]
	}
	if r.Float64() < (float64(index)+0.5)/float64(cases) {
		return 1
	}
	return 0
}

// ratio draws the mean log ratio of some pairs. Each gets a random sign, so that
// a chance lean in the measurements does not pass for an effect.
func (n Noise) ratio(r *rand.Rand, metric string, pairs int) float64 {
	measured := n.Ratios[metric]
	if len(measured) == 0 {
		return AssumedSpread * math.Sqrt(2/float64(pairs)) * r.NormFloat64()
	}
	// A mean of more than a few differs from theirs only in scale.
	draws, sum := min(pairs, 16), 0.0
	for range draws {
		sum += measured[r.IntN(len(measured))] * float64(2*r.IntN(2)-1)
	}
	return sum / math.Sqrt(float64(draws)*float64(pairs))
}
