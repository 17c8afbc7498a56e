package gate

import (
	"fmt"
	"math"
	"slices"
)

// weights say how much each case counts in a score. A nil one counts all alike.
type weights struct {
	parts []Part
	part  []int     // by case
	scale []float64 // by part: what one of its cases weighs, where the heaviest weighs 1
}

// weightsOf returns nil unless the claim is on a score that has parts.
func weightsOf(c Claim, d Design) *weights {
	if len(d.Parts) == 0 || !c.bounded() {
		return nil
	}
	w := &weights{parts: d.Parts}
	for i, p := range d.Parts {
		w.part = append(w.part, slices.Repeat([]int{i}, p.Cases)...)
		w.scale = append(w.scale, p.Weight/float64(p.Cases))
	}
	heaviest := slices.Max(w.scale)
	for i := range w.scale {
		w.scale[i] /= heaviest
	}
	return w
}

func (d Design) validateParts() error {
	const lightest, heaviest = 1e-9, 1e9
	cases := 0
	for _, p := range d.Parts {
		if !(p.Weight >= lightest && p.Weight <= heaviest) || p.Cases < 1 || p.Cases > d.Cases {
			return fmt.Errorf("part %q has the weight %v and %d cases: it needs a weight from %v to %v, and some of the cases", p.Name, p.Weight, p.Cases, lightest, heaviest)
		}
		cases += p.Cases
	}
	if len(d.Parts) > 0 && cases != d.Cases {
		return fmt.Errorf("the parts have %d cases, but the attempt has %d", cases, d.Cases)
	}
	return nil
}

// of returns a case's part and its weight.
func (w *weights) of(index int) (part int, scale float64) {
	if w == nil {
		return 0, 1
	}
	return w.part[index], w.scale[w.part[index]]
}

// worth is how many cases of equal weight would tell as much as these do.
func (w *weights) worth(cases int) int {
	if w == nil {
		return cases
	}
	var sum, squares float64
	for i, p := range w.parts {
		weight := float64(float64(p.Cases) * w.scale[i])
		sum, squares = sum+weight, squares+float64(weight*w.scale[i])
	}
	return max(int(math.Round(sum*sum/squares)), 1)
}

// lnWins is the log of the evidence after n bets that pay x, spread over the parts as the cases are.
func (w *weights) lnWins(n int, x float64) float64 {
	if w == nil {
		return lnRecord(n, x, 0)
	}
	var logs [5]float64
	for i, stake := range stakes() {
		for j, p := range w.parts {
			logs[i] += float64(n) * float64(p.Cases) / float64(len(w.part)) * math.Log1p(stake*x*w.scale[j])
		}
	}
	return lnMean(logs)
}

// partRecord follows one part of a score, for its figures. It decides nothing.
type partRecord struct {
	test         test
	first, cases int
	pairs        int
	fertile      bool // the base has given a score
}

func newPartRecords(c Claim, parts []Part) []partRecord {
	c.Bar = baseBar
	var records []partRecord
	first := 0
	for _, p := range parts {
		records = append(records, partRecord{test: newTest(c, p.Cases, nil), first: first, cases: p.Cases})
		first += p.Cases
	}
	return records
}

func (r *partRecord) observe(o observation, p pace) {
	r.pairs++
	r.fertile = r.fertile || !math.IsNaN(o.base)
	o.index -= r.first
	r.test.observe(o, progress{p, r.pairs / r.cases, r.pairs % r.cases})
}

// Parts returns the figures of each of the design's parts, if the claim is on the
// score. They have no state, since only the whole is judged.
func (g *Gate) Parts(claim int) []MetricResult {
	if g.inert() || g.right.blind() != "" {
		return nil
	}
	var all []MetricResult
	for _, part := range g.claims[claim].parts {
		r := MetricResult{Pairs: part.pairs}
		part.test.describe(&r)
		r.Worse = nil
		all = append(all, r)
	}
	return all
}
