package web

import (
	"fmt"

	"ork/app/ledger"
	"ork/app/measure"
	"ork/app/web/chart"
	"ork/checks/gate"
	"ork/checks/report"
)

// mostPairs bounds those that a plot draws.
const mostPairs = 200

func trialsBlock(t measure.Trace) []block {
	var pairs []ledger.Pair
	for _, event := range t.Events {
		for _, p := range event.Pairs {
			if p.Base != nil && p.Head != nil && p.Void == "" {
				pairs = append(pairs, p)
			}
		}
	}
	b := titled("Paired trials")
	for _, claim := range t.Design.Claims {
		if p := trialsPlot(t, claim, pairs); p != nil {
			b.Plots = append(b.Plots, p)
		}
	}
	if len(b.Plots) == 0 {
		return nil
	}
	b.Notes = []string{"Each pair ran base and head on one case, back to back. Pairs in which a side gave no number are under Logs."}
	if len(pairs) > mostPairs {
		b.Notes = append(b.Notes, fmt.Sprintf("This shows %d of %d pairs, evenly spaced.", mostPairs, len(pairs)))
	}
	return []block{b}
}

func trialsPlot(t measure.Trace, claim gate.Claim, pairs []ledger.Pair) *chart.Plot {
	var shown []int
	var values []float64
	for n := range min(len(pairs), mostPairs) {
		i := n * max(len(pairs), mostPairs) / mostPairs
		base, hasBase := pairs[i].Base.Values[claim.Metric]
		head, hasHead := pairs[i].Head.Values[claim.Metric]
		if hasBase && hasHead {
			shown, values = append(shown, i), append(values, base, head)
		}
	}
	if len(shown) == 0 {
		return nil
	}
	x, y := chart.Counting(1, len(pairs)), chart.Fitting(values...)
	p, won := chart.New("", x, y), 0
	value := func(v float64) string { return report.Value(claim.Metric, claim.Each, v) }
	for n, i := range shown {
		at, base, head, class := float64(i+1), values[2*n], values[2*n+1], "worse"
		if head != base && head > base == claim.Higher {
			class, won = "better", won+1
		}
		p.Stick(at, base, head, class)
		p.Dot(chart.Point{X: at, Y: base}, "base", "")
		p.Dot(chart.Point{X: at, Y: head}, "head", fmt.Sprintf("%s: base %s, head %s", report.Line(caseID(t, pairs[i])), value(base), value(head)))
	}
	title := claim.Metric + map[bool]string{true: "; higher is better", false: "; lower is better"}[claim.Higher]
	if y.Logarithmic() {
		title += "; log scale"
	}
	p.About = fmt.Sprintf("%s in each pair. The head is better in %d of %d.", claim.Metric, won, len(shown))
	p.XAxis("pair", x.Ticks(), whole)
	p.YAxis(title, value)
	p.Explain("base", "base")
	p.Explain("head", fmt.Sprintf("head, better in %d of %d", won, len(shown)))
	return p
}

func caseID(t measure.Trace, p ledger.Pair) string {
	if p.Case < 0 || p.Case >= len(t.CaseIDs) {
		return ""
	}
	return t.CaseIDs[p.Case]
}
