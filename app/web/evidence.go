package web

import (
	"fmt"
	"math"
	"slices"

	"ork/app/measure"
	"ork/app/web/chart"
	"ork/checks/gate"
	"ork/checks/report"
)

// mostLooks bounds the rounds that an attempt's page shows. Each takes an interval for every claim.
const mostLooks = 16

func evidenceBlock(t measure.Trace) []block {
	b := titled("Evidence, round by round")
	for i, claim := range t.Design.Claims {
		looks := slices.DeleteFunc(slices.Clone(t.Looks), func(v gate.Verdict) bool { return i >= len(v.Metrics) || v.Metrics[i].Effect == nil })
		if len(looks) == 0 {
			continue
		}
		if len(looks) > 1 && claim.Kind != gate.Exact {
			b.Plots = append(b.Plots, effectPlot(claim, i, looks), oddsPlot(claim, i, looks))
		}
		b.Tables = append(b.Tables, evidenceTable(claim, i, looks))
	}
	if len(b.Tables) == 0 {
		return nil
	}
	if slices.ContainsFunc(t.Design.Claims, func(c gate.Claim) bool { return c.Kind != gate.Exact }) {
		b.Notes = []string{"Evidence is what a gambler who backed one side at fair odds would have made of a stake of 1. A claim passes when that for it reaches the bar, and fails when that against it reaches 20."}
	}
	if len(t.Looks) == mostLooks {
		b.Notes = append(b.Notes, fmt.Sprintf("This shows the evidence at %d points along the way.", mostLooks))
	}
	return []block{b}
}

func evidenceTable(claim gate.Claim, i int, looks []gate.Verdict) table {
	t := table{Title: claim.Metric, Head: []string{"round", "trials", "effect", "evidence for", "against"}, Folded: true}
	switch bar := fmt.Sprintf(", with a bar of %.0f", claim.Bar); {
	case claim.Kind == gate.Exact:
		t.Title, t.Head = t.Title+", which is exact and needs no odds", t.Head[:3]
	case claim.Each:
		t.Title += bar + "; each case must also hold on its own"
	default:
		t.Title += bar
	}
	for _, v := range looks {
		m := v.Metrics[i]
		row := []cell{text(v.Rounds), text(v.Trials), {Text: report.MetricOf(claim, m).Bounded(), Class: "whole"}, odds(m.For), odds(m.Against)}
		t.Rows = append(t.Rows, row[:len(t.Head)])
	}
	return t
}

func odds(ln float64) cell { return text(fmt.Sprintf("%.3g", math.Exp(ln))) }

func effectPlot(claim gate.Claim, i int, looks []gate.Verdict) *chart.Plot {
	threshold, name := claim.Margin, "margin"
	if claim.Aim == gate.Guard {
		threshold, name = -claim.Margin, "tolerance"
	}
	var line, low, high []chart.Point
	values := []float64{0, threshold}
	for n, v := range looks {
		s, x := spanOf(claim, v.Metrics[i]), float64(v.Trials)
		line, low, high = append(line, chart.Point{X: x, Y: s.effect}), append(low, chart.Point{X: x, Y: s.low}), append(high, chart.Point{X: x, Y: s.high})
		if values = append(values, s.effect); n >= len(looks)/2 { // early intervals are so wide that they would flatten the rest
			values = append(values, s.low, s.high)
		}
	}
	last := looks[len(looks)-1]
	x := chart.Counting(looks[0].Trials, last.Trials)
	p := chart.New("The effect as trials were added. It ends at "+report.MetricOf(claim, last.Metrics[i]).Summary()+".", x, chart.Linear(values...))
	p.XAxis("trials", x.Ticks(), whole)
	p.YAxis("effect on "+claim.Metric+"; up is better", effectLabel(claim))
	p.Band(low, high)
	p.Rule(0, "zero")
	p.Rule(threshold, "limit")
	p.Line(line, "head")
	for n, at := range line {
		p.Dot(at, "head", fmt.Sprintf("round %d: %s", looks[n].Rounds, report.MetricOf(claim, looks[n].Metrics[i]).Bounded()))
	}
	p.Explain("head", "effect")
	p.Explain("band", "interval")
	p.Explain("limit", name)
	return p
}

func oddsPlot(claim gate.Claim, i int, looks []gate.Verdict) *chart.Plot {
	var pro, con []chart.Point
	decades := []float64{-1, math.Log10(claim.Bar)}
	for _, v := range looks {
		x, m := float64(v.Trials), v.Metrics[i]
		pro, con = append(pro, chart.Point{X: x, Y: m.For / math.Ln10}), append(con, chart.Point{X: x, Y: m.Against / math.Ln10})
		decades = append(decades, max(m.For/math.Ln10, -1), max(m.Against/math.Ln10, -1))
	}
	last := looks[len(looks)-1]
	x, y := chart.Counting(looks[0].Trials, last.Trials), chart.Counting(-1, int(math.Ceil(slices.Max(decades))))
	p := chart.New(fmt.Sprintf("The evidence on %s as trials were added. It ends at %s for, and %s against.", claim.Metric, odds(last.Metrics[i].For).Text, odds(last.Metrics[i].Against).Text), x, y)
	p.XAxis("trials", x.Ticks(), whole)
	p.YAxis("evidence on "+claim.Metric+"; log scale", func(decade float64) string { return round(math.Pow(10, decade)) })
	p.Rule(math.Log10(claim.Bar), "limit")
	p.Line(con, "worse dashed")
	p.Line(pro, "better")
	for n, at := range pro {
		p.Dot(at, "better", fmt.Sprintf("round %d: %s for, %s against", looks[n].Rounds, odds(looks[n].Metrics[i].For).Text, odds(looks[n].Metrics[i].Against).Text))
	}
	p.Explain("better", "for")
	p.Explain("worse dashed", "against")
	p.Explain("limit", "the bar")
	return p
}

func whole(v float64) string { return fmt.Sprintf("%.0f", v) }
