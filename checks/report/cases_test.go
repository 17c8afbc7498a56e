package report_test

import (
	"fmt"
	"strings"
	"testing"

	"ork/checks/gate"
	"ork/checks/report"
	"ork/recipes/plan"
)

func timed(name string, state gate.State, reason gate.Reason, base, effect float64) report.Case {
	return report.Case{Name: name, State: state, Reason: reason, Estimate: report.Estimate{
		Base: &base, Head: new(base * (1 - effect)), Effect: &effect, Low: new(effect - 0.02), High: new(effect + 0.02), Pairs: 9,
	}}
}

func onEach(cases ...report.Case) report.Goal {
	m := report.Metric{
		Name: "time", Claim: gate.Improve, State: gate.Passed, Reason: gate.Improved, Margin: 0.01, Each: true, Tolerance: 0.05,
		Base: new(0.002), Head: new(0.002), Effect: new(0.004), Low: new(-0.005), Pairs: 27,
	}
	m.SetCases(cases)
	return report.Goal{Name: "speed", State: gate.Passed, Reason: gate.Improved, Metrics: []report.Metric{m}}
}

func TestCasesAndFigures(t *testing.T) {
	g := onEach(timed("Same", gate.Passed, gate.Held, 1, 0), timed("Sort", gate.Passed, gate.Held, 20e-9, -0.02), timed("Parse/big", gate.Passed, gate.Improved, 50e-6, 0.01))
	g.Figures = []report.Figure{{Name: "fast_1", Head: new(0.25)}}
	want := `  speed: passed (improved)
    metric  claim                                base  head  effect  interval       pairs  verdict
    time    gain over 1% on any, loss within 5%  2 ms  2 ms  +0.4%   [-0.5%, +inf]  27     passed

    time on    base   head     effect  interval        pairs  verdict
    Parse/big  50 µs  49.5 µs  +1.0%   [-1.0%, +3.0%]  9      better
    Sort       20 ns  20.4 ns  -2.0%   [-4.0%, +0.0%]  9      held
    And 1 more, unchanged.

    summary  base  head
    fast_1   -     0.25

`
	if got := g.Text(); got != want {
		t.Errorf("got:\n%s", got)
	}
	if got := g.Headline(); got != "time is better on 1 of 3 cases" {
		t.Errorf("the headline is %q", got)
	}
}

func TestManyCasesAreCutShortButNotTheWorst(t *testing.T) {
	var cases []report.Case
	for i := range 5000 {
		cases = append(cases, timed(fmt.Sprint(i, strings.Repeat("x", 200)), gate.Passed, gate.Held, 1, 0.5))
	}
	g := onEach(append(cases, timed("a|b `@c\n", gate.Failed, gate.Regression, 1, -0.1))...)
	g.Metrics = append(g.Metrics, g.Metrics[0], g.Metrics[0], g.Metrics[0])
	if m := g.Metrics[0]; len(m.Cases) != 1000 || m.CasesOmitted != 4001 {
		t.Errorf("it keeps %d and omits %d", len(m.Cases), m.CasesOmitted)
	}
	markdown := g.Markdown()
	if want := "---|\n| `` a¦b `@\u2060c `` | 1 s | 1.1 s | -10.0% |"; len(markdown) > 16<<10 || !strings.Contains(markdown, want) || !strings.Contains(markdown, "And 4971 more") {
		t.Errorf("%d bytes:\n%.1000s", len(markdown), markdown)
	}
}

func TestBenchstat(t *testing.T) {
	type trials = []map[string]float64
	got := report.Benchstat([]gate.Claim{{Metric: "time"}, {Metric: "wall"}, {Metric: "rate", Higher: true}}, []plan.CaseTrials{
		{ID: "BenchmarkSort", Base: trials{{"time": 2e-9, "time/n = 1": 1e-9, "time/n=2": 4e-9, "wall": 0.5, "score": 1}}, Head: trials{nil}},
		{ID: "sort", Base: trials{nil}, Head: trials{{"rate": 7}}},
	})
	want := `Unit ns/op better=lower
Unit wall-ns/op better=lower
Unit rate/op better=higher

side: base
BenchmarkSort	1	500000000 wall-ns/op
BenchmarkSort/n_=_1	1	1 ns/op
BenchmarkSort/n=2	1	4 ns/op

side: head
BenchmarkSort#2	1	7 rate/op
`
	if got != want {
		t.Errorf("got:\n%s", got)
	}
}
