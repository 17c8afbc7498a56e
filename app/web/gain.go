package web

import (
	"fmt"
	"math"
	"slices"
	"time"

	"ork/app/ledger"
	"ork/app/web/chart"
	"ork/checks/gate"
	"ork/checks/report"
)

// gains is how a goal's merges and reverts have added up.
type gains struct {
	claim gate.Claim
	start time.Time
	steps []step
}

// step is a merge or a revert, and the whole gain after it.
type step struct {
	at time.Time
	it *ledger.Indexed
	// undoes is set for a revert.
	undoes bool
	span
}

// span is an effect within its interval. An end that nothing bounds is infinite.
type span struct{ effect, low, high float64 }

func spanOf(claim gate.Claim, r gate.MetricResult) span {
	s := span{*r.Effect, math.Inf(-1), math.Inf(1)}
	if claim.Kind == gate.Exact {
		s.low, s.high = s.effect, s.effect
	}
	if r.Low != nil {
		s.low = *r.Low
	}
	if r.High != nil {
		s.high = *r.High
	}
	return s
}

// gainsOf takes the merges that improved the same metric as the latest did.
func (r *request) gainsOf(iterations []ledger.Indexed) (g gains) {
	for i := range slices.Backward(iterations) {
		it := &iterations[i]
		if it.Gain == nil {
			continue
		} else if len(g.steps) == 0 {
			g.claim = it.Gain.Claim
		}
		if c := it.Gain.Claim; c.Metric != g.claim.Metric || c.Higher != g.claim.Higher || c.Absolute != g.claim.Absolute {
			continue
		}
		merged := later(it.Started, r.index.Reached(it.Iteration, ledger.Merged))
		if it.Stage == ledger.Reverted {
			g.steps = append(g.steps, step{at: later(merged, r.index.Reached(it.Iteration, ledger.Reverted)), it: it, undoes: true})
		}
		g.start, g.steps = it.Started, append(g.steps, step{at: merged, it: it})
	}
	slices.Reverse(g.steps)
	slices.SortStableFunc(g.steps, func(a, b step) int { return a.at.Compare(b.at) })
	g.addUp()
	return g
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// addUp starts afresh after a revert, since an unbounded end can't be taken out again.
func (g *gains) addUp() {
	var standing []*ledger.Indexed
	var sum span
	add := func(it *ledger.Indexed) {
		s := spanOf(it.Gain.Claim, it.Gain.MetricResult)
		if !proven(it) {
			s = span{min(s.effect, 0), min(s.low, 0), min(s.high, 0)}
		}
		sum = span{g.compound(sum.effect, s.effect), g.compound(sum.low, s.low), g.compound(sum.high, s.high)}
	}
	for i, s := range g.steps {
		if s.undoes {
			standing, sum = slices.DeleteFunc(standing, func(it *ledger.Indexed) bool { return it == s.it }), span{}
			for _, it := range standing {
				add(it)
			}
		} else {
			standing = append(standing, s.it)
			add(s.it)
		}
		g.steps[i].span = sum
	}
}

// proven is false for a merge whose figure means nothing, as that of a fast but wrong answer.
// A recheck that only finds the gain too small has still measured it.
func proven(it *ledger.Indexed) bool {
	return it.State == gate.Passed && (it.Recheck == nil || it.Recheck.State != gate.Failed || it.Recheck.Reason == gate.NoGain)
}

// compound is the effect of one change after another: halving a time twice saves 75%.
func (g *gains) compound(a, b float64) float64 {
	switch {
	case g.claim.Absolute:
		return a + b
	case g.claim.Higher:
		return max(1+a, 0)*max(1+b, 0) - 1
	default:
		return 1 - max(1-a, 0)*max(1-b, 0)
	}
}

func (g *gains) metric(s span) report.Metric {
	m := report.Metric{Name: g.claim.Metric, Absolute: g.claim.Absolute, Effect: report.Finite(s.effect)}
	if s.low != s.high {
		m.Low, m.High = report.Finite(s.low), report.Finite(s.high)
	}
	return m
}

func (g *gains) now() report.Metric { return g.metric(g.steps[len(g.steps)-1].span) }

func (g *gains) source() string {
	words := "This compounds the merges for which the ledger has no revert."
	if slices.ContainsFunc(g.steps, func(s step) bool { return !s.it.Rechecked }) {
		words += " Where there is no recheck it takes the gate's figure, which runs high, since only winners merge."
	}
	if slices.ContainsFunc(g.steps, func(s step) bool { return !proven(s.it) }) {
		words += " A merge that did not pass counts as no gain."
	}
	return words
}

// mostMarked bounds the merges that get a dot. The line has them all.
const mostMarked = 100

func (g *gains) plot() *chart.Plot {
	since := func(t time.Time) float64 { return t.Sub(g.start).Seconds() }
	last := max(since(g.steps[len(g.steps)-1].at), 1)
	end, values := 1.15*last, []float64{0}
	for _, s := range g.steps {
		values = append(values, s.effect, s.low, s.high)
	}
	p := chart.New(fmt.Sprintf("The gain in %s over time. It now stands at %s.", g.claim.Metric, g.now().Bounded()), chart.Linear(0, end), chart.Linear(values...))
	layout := "Jan 2"
	if last < 600 {
		layout = time.TimeOnly
	} else if last < 3*24*3600 {
		layout = "Jan 2 15:04"
	}
	p.XAxis("", []float64{0, end / 2, end}, func(x float64) string { return g.start.Add(time.Duration(x * 1e9)).UTC().Format(layout) })
	p.YAxis("gain in "+g.claim.Metric, effectLabel(g.claim))

	var line, low, high []chart.Point
	trace := func(x float64, s span) {
		line, low, high = append(line, chart.Point{X: x, Y: s.effect}), append(low, chart.Point{X: x, Y: s.low}), append(high, chart.Point{X: x, Y: s.high})
	}
	var level span
	trace(0, level)
	for i, s := range g.steps {
		trace(since(s.at), level)
		level = s.span
		trace(since(s.at), level)
		if class := map[bool]string{false: "merged", true: "reverted"}[s.undoes]; s.undoes || i >= len(g.steps)-mostMarked {
			p.Dot(line[len(line)-1], class, s.it.Name()+" "+class+": "+g.metric(level).Bounded()+" in all")
		}
	}
	trace(end, level)
	p.Rule(0, "zero")
	p.Band(low, high)
	p.Line(line, "head")
	p.Explain("merged", "merge")
	p.Explain("reverted", "revert")
	p.Explain("band", "interval")
	return p
}

// effectLabel writes the round effects on an axis.
func effectLabel(claim gate.Claim) func(float64) string {
	return func(effect float64) string {
		if claim.Absolute {
			return round(effect)
		}
		return round(100*effect) + "%"
	}
}

func round(v float64) string { return fmt.Sprintf("%.4g", v) }
