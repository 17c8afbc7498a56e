package measure

import (
	"slices"

	"ork/app/ledger"
	"ork/checks/gate"
	"ork/checks/report"
	"ork/recipes"
	"ork/recipes/plan"
)

// caseTrials holds raw trials by case.
type caseTrials []plan.CaseTrials

func newCaseTrials(ids []string) caseTrials {
	all := make(caseTrials, len(ids))
	for i, id := range ids {
		all[i].ID = id
	}
	return all
}

func (all caseTrials) add(p ledger.Pair) {
	if p.Base == nil || p.Head == nil || p.Case < 0 || p.Case >= len(all) {
		return
	}
	values := func(t *ledger.Trial) map[string]float64 {
		if t.Gap != "" {
			return nil
		}
		return t.Values
	}
	c := &all[p.Case]
	c.Base, c.Head = append(c.Base, values(p.Base)), append(c.Head, values(p.Head))
}

// ran returns the cases that have had a pair.
func (all caseTrials) ran() []plan.CaseTrials {
	return slices.DeleteFunc(slices.Clone(all), func(c plan.CaseTrials) bool { return len(c.Base) == 0 })
}

// Export writes an attempt's raw trials in Go's benchmark format.
func Export(view *ledger.View, key string) (string, error) {
	a, err := loadHeader(view, key)
	if a == nil {
		return "", lostAttempt(key, err)
	}
	all := newCaseTrials(a.caseIDs)
	err = view.Events(key, 0, func(event ledger.Event) error {
		for _, p := range event.Pairs {
			all.add(p)
		}
		return nil
	})
	return report.Benchstat(a.Design.Claims, all.ran()), err
}

// addFigures gives a report what lies behind its metrics. None of it is in the
// recorded verdict: it follows from the same replay.
func (a *attempt) addFigures(g *report.Goal) {
	judged, ok := a.gate.(*gate.Gate)
	if !ok {
		return
	}
	for i := range g.Metrics {
		var cases []report.Case
		for _, u := range judged.Units(i) {
			name := a.caseIDs[u.Case]
			if u.Sub != "" {
				name += "/" + u.Sub
			}
			cases = append(cases, report.Case{Name: name, State: u.State, Reason: u.Reason, Estimate: estimateOf(u.MetricResult)})
		}
		g.Metrics[i].SetCases(cases)
		g.Metrics[i].Parts = partsOf(a.Design.Parts, judged.Parts(i))
	}
	if ran := a.trials.ran(); len(ran) > 0 {
		for _, f := range recipes.SummarizerOf(a.Recipe).Summarize(ran) {
			g.Figures = append(g.Figures, report.Figure{Name: f.Name, Base: report.Finite(f.Base), Head: report.Finite(f.Head)})
		}
	}
}

func partsOf(parts []gate.Part, results []gate.MetricResult) []report.Part {
	var total float64
	for _, p := range parts {
		total += p.Weight
	}
	var all []report.Part
	for i, r := range results {
		all = append(all, report.Part{Name: parts[i].Name, Weight: parts[i].Weight / total, Cases: parts[i].Cases, Estimate: estimateOf(r)})
	}
	return all
}

func estimateOf(r gate.MetricResult) report.Estimate {
	return report.Estimate{Base: r.Base, Head: r.Head, Effect: r.Effect, Low: r.Low, High: r.High, Pairs: r.Pairs}
}
