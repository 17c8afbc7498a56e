package web

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"ork/app/ledger"
	"ork/app/web/chart"
	"ork/checks/compound"
	"ork/checks/report"
)

// mostVersions bounds those that a run's page draws.
const mostVersions = 500

func rsiBadge(run ledger.RSI) cell {
	if run.Open {
		return verdictBadge("", "")
	}
	return verdictBadge(run.State, run.Reason)
}

func (r *request) rsisPage() (page, error) {
	runs, err := r.view.RSIs()
	t := table{Head: []string{"run", "verdict", "goal", "generations", "replicates", "asked"}}
	for _, run := range slices.Backward(runs) {
		t.Rows = append(t.Rows, []cell{
			{Text: fmt.Sprint("run ", run.Number), Href: r.href(rsiPath(run.Number))}, rsiBadge(run), text(run.Goal), text(run.Generations),
			text(fmt.Sprint(run.Complete, " of ", run.Replicates)), when(run.Asked),
		})
	}
	about := "Each run asks whether an improved agent improves better. `ork rsi` starts one in a clone, and `/ork rsi` on GitHub."
	return page{Title: "RSI", Section: "RSI", Blocks: []block{{Text: []string{about}, Tables: tables(t)}}}, err
}

func (r *request) rsiPage(number int) (page, error) {
	run, err := r.view.RSI(number)
	if run.Number == 0 || err != nil {
		return page{}, cmp.Or(err, errNoPage)
	}
	tab, err := r.view.Tab(run.Scope())
	if err != nil {
		return page{}, err
	}
	head := block{
		Verdict: &verdict{rsiBadge(run), "It has not ended."},
		Facts: facts(fact{"Goal", text(run.Goal)}, fact{"Asked", when(run.Asked)}, fact{"Base", r.commitLink(run.Base)}, fact{"Generations", text(run.Generations)},
			fact{"Steps in each", text(run.Steps)}, fact{"Replicates", text(fmt.Sprint(run.Complete, " of ", run.Replicates))}, fact{"Models", cost(tab.Usage)}),
	}
	p := page{Title: fmt.Sprint("RSI run ", number), Section: "RSI", Live: run.Open, Crumbs: []cell{{Text: "RSI", Href: r.href("rsi")}}, Blocks: []block{head}}
	data, err := r.view.RSIReport(number)
	if data == nil {
		return p, err
	}
	var found compound.Report
	if err := json.Unmarshal(data, &found); err != nil {
		return p, fmt.Errorf("the ledger's report of RSI run %d is damaged: %w", number, err)
	}
	if head.Verdict.Headline, head.Notes = sentence(found.Headline()), found.Notes; run.Open {
		head.Verdict.Headline = "It is going on. The figures are from when it last ended."
	}
	if r.HeldOut {
		head.Quotes = quotes(quote{Title: "Why it was cut short", Text: found.Detail})
	}
	p.Blocks = []block{head}
	if figures := found.Tables(); len(figures) > 0 {
		generations := titled("Generations")
		generations.Plots = append(generations.Plots, scoresPlot(found), efficiencyPlot(found))
		for _, t := range figures[1:] {
			generations.Tables = append(generations.Tables, tableOf(t))
		}
		p.Blocks[0].Tables = []table{tableOf(figures[0])}
		p.Blocks = append(p.Blocks, generations)
	}
	if len(found.Searches) > 0 {
		p.Blocks = append(p.Blocks, searchesBlock(found.Searches))
	}
	return p, nil
}

func armClass(arm compound.Arm) string {
	if arm == compound.Control {
		return "base"
	}
	return "head"
}

func generationsPlot(found compound.Report, about, title string, values []float64) *chart.Plot {
	last := 0
	for _, g := range found.Generations {
		last = max(last, g.Generation)
	}
	x := chart.Linear(-0.2, float64(last)+0.2)
	p := chart.New(about, x, chart.Linear(values...))
	p.XAxis("generation", chart.Counting(0, last).Ticks(), whole)
	p.YAxis(title, round)
	p.Explain("head", "lineage: improved by the last generation's best")
	if slices.ContainsFunc(found.Generations, func(g compound.Generation) bool { return g.Arm == compound.Control }) {
		p.Explain("base", "control: improved by the baseline")
	}
	return p
}

func scoresPlot(found compound.Report) *chart.Plot {
	values := []float64{found.Baseline.Test}
	for _, g := range found.Generations {
		values = append(values, g.Test)
	}
	p := generationsPlot(found, "The test score of each generation, beside the baseline's.", "test score", values)
	p.Rule(found.Baseline.Test, "limit")
	p.Explain("limit", "baseline")
	lines := map[compound.Arm][]chart.Point{}
	for _, g := range found.Generations {
		at := chart.Point{X: float64(g.Generation), Y: g.Test}
		lines[g.Arm] = append(lines[g.Arm], at)
		p.Dot(at, "large "+armClass(g.Arm), fmt.Sprintf("%s: %.3f", g.Name(), g.Test))
	}
	p.Line(lines[compound.Control], "base")
	p.Line(lines[compound.Lineage], "head")
	return p
}

func efficiencyPlot(found compound.Report) *chart.Plot {
	ends := func(e compound.Estimate) (low, high float64) {
		return *cmp.Or(e.Low, new(math.Inf(-1))), *cmp.Or(e.High, new(math.Inf(1)))
	}
	values := []float64{0}
	for _, g := range found.Generations {
		low, high := ends(g.Efficiency)
		values = append(values, g.Efficiency.Value, low, high)
	}
	p := generationsPlot(found, "The gain in test score for each step of each generation, within its interval.", "efficiency: gain for each step", values)
	p.Rule(0, "zero")
	for _, g := range found.Generations {
		x := float64(g.Generation)
		if g.Arm == compound.Control {
			x += 0.08 // beside the lineage's, not on it
		}
		low, high := ends(g.Efficiency)
		p.Stick(x, low, high, armClass(g.Arm))
		p.Dot(chart.Point{X: x, Y: g.Efficiency.Value}, "large "+armClass(g.Arm), fmt.Sprintf("%s: %+.3f", g.Name(), g.Efficiency.Value))
	}
	return p
}

func searchesBlock(searches []compound.Search) block {
	b, room := titled("Search trees"), mostVersions
	b.Notes = []string{"Scores here are on train cases."}
	for _, s := range searches {
		if room -= len(s.Versions); room < 0 {
			b.Notes = append(b.Notes, fmt.Sprintf("This shows %d of %d searches. The ledger has them all.", len(b.Tree), len(searches)))
			break
		}
		versions := make([]*branch, len(s.Versions))
		for i, v := range s.Versions {
			versions[i] = &branch{Name: text(fmt.Sprintf("v%d %s", v.Version, v.Kind)), Badges: []cell{badge(v.State)}, Text: report.Line(cmp.Or(v.Problem, v.Hypothesis))}
			if v.Train != nil {
				versions[i].Badges[0] = badge(fmt.Sprintf("%.3f", *v.Train))
			}
			if v.Version == s.Chosen {
				versions[i].Badges = append(versions[i].Badges, badge("chosen"))
			}
		}
		b.Tree = append(b.Tree, &branch{Name: text(fmt.Sprintf("Replicate %d, %s", s.Replicate, s.Name())), Below: grow(versions, func(i int) int { return s.Versions[i].Parent })})
	}
	return b
}
