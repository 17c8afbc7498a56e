package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"ork/checks/gate"
)

// Bounds on the cases that a report shows.
const (
	mostKept   = 1000 // for a metric, in JSON
	mostInRows = 30   // for a metric, in a table
	mostRows   = 60   // for a goal
)

// Estimate is what the pairs of one case or one part show, in its metric's terms.
type Estimate struct {
	Base   *float64 `json:"base"`
	Head   *float64 `json:"head"`
	Effect *float64 `json:"effect"`
	Low    *float64 `json:"low"`
	High   *float64 `json:"high"`
	Pairs  int      `json:"pairs"`
}

// Case is one case, or one sub-benchmark, of a metric that is judged on each.
type Case struct {
	Name   string      `json:"name"` // ID or ID/SUB
	State  gate.State  `json:"state"`
	Reason gate.Reason `json:"reason"`
	Estimate
}

// Part is one benchmark of a weighted score.
type Part struct {
	Name   string  `json:"name"`
	Weight float64 `json:"weight"` // a share of 1
	Cases  int     `json:"cases"`
	Estimate
}

// Figure is a recipe's own summary of each side. It decides nothing.
type Figure struct {
	Name string   `json:"name"`
	Base *float64 `json:"base"`
	Head *float64 `json:"head"`
}

// SetCases gives the metric its cases: those that are worse, better or unsettled
// first, and among them the larger effects.
func (m *Metric) SetCases(all []Case) {
	rank := func(c Case) int { return slices.Index([]string{"worse", "better", "unsettled", "held"}, c.word()) }
	slices.SortStableFunc(all, func(a, b Case) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(b.size(), a.size())) })
	m.Cases = all[:min(len(all), mostKept)]
	m.CasesOmitted = len(all) - len(m.Cases)
}

// size takes a change from zero, which has no effect to show, for the largest.
func (c Case) size() float64 {
	if c.Effect == nil {
		return math.Inf(1)
	}
	return math.Abs(*c.Effect)
}

func (c Case) word() string {
	switch {
	case c.State == gate.Failed:
		return "worse"
	case c.State != gate.Passed:
		return "unsettled"
	case c.Reason == gate.Improved:
		return "better"
	}
	return "held"
}

// gained words a gain that the mean does not show. It names no case and gives no
// figure of one, since a headline travels further than a report does.
func (m Metric) gained() (_ string, applies bool) {
	all := len(m.Cases) + m.CasesOmitted
	if all < 2 || m.Low != nil && *m.Low > m.Margin {
		return "", false
	}
	better := 0
	for _, c := range m.Cases {
		if c.Reason == gate.Improved {
			better++
		}
	}
	if better == 0 {
		return m.Name + " is better on some cases", true
	}
	return fmt.Sprintf("%s is better on %d of %d cases", m.Name, better, all), true
}

// Table has a header, rows and perhaps a line on what it leaves out.
type Table struct {
	Title string // may be empty
	Rows  [][]string
	Rest  string
}

// Tables returns the goal's figures. show makes a name safe to put in a cell.
func (g Goal) Tables(show func(string) string) []Table {
	all, room := []Table{{Rows: [][]string{columns()}}}, mostRows
	for _, m := range g.Metrics {
		all[0].Rows = append(all[0].Rows, m.row())
		cases := m.caseTable(show, min(room, mostInRows))
		room -= max(len(cases.Rows)-1, 0)
		all = append(all, m.partTable(show), cases)
	}
	figures := Table{Rows: [][]string{{"summary", "base", "head"}}}
	for _, f := range g.Figures {
		figures.Rows = append(figures.Rows, []string{f.Name, figure(f.Base), figure(f.Head)})
	}
	return slices.DeleteFunc(append(all, figures), func(t Table) bool { return len(t.Rows) < 2 })
}

func figure(v *float64) string {
	if v == nil {
		return none
	}
	return short(*v)
}

func (m Metric) caseTable(show func(string) string, most int) Table {
	if len(m.Cases) < 2 { // the metric's own row says it all
		return Table{}
	}
	t := Table{Rows: [][]string{{m.Name + " on", "base", "head", "effect", "interval", "pairs", "verdict"}}}
	same := 0
	for _, c := range m.Cases {
		if c.Reason == gate.Held && c.size() == 0 {
			same++
		} else if len(t.Rows) <= most {
			t.Rows = append(t.Rows, slices.Concat([]string{show(c.Name)}, m.cells(c.Estimate), []string{c.word()}))
		}
	}
	switch left := len(m.Cases) + m.CasesOmitted - len(t.Rows) + 1; {
	case left > same:
		t.Rest = fmt.Sprintf("And %d more, which `ork log ATTEMPT --json` lists.", left)
	case left > 0:
		t.Rest = fmt.Sprintf("And %d more, unchanged.", left)
	}
	return t
}

func (m Metric) partTable(show func(string) string) Table {
	t := Table{Rows: [][]string{{m.Name + " on", "weight", "cases", "base", "head", "effect", "interval", "pairs"}}}
	for _, p := range m.Parts {
		t.Rows = append(t.Rows, append([]string{show(p.Name), short(100*p.Weight) + "%", strconv.Itoa(p.Cases)}, m.cells(p.Estimate)...))
	}
	return t
}

func (m Metric) cells(e Estimate) []string {
	m.Low, m.High = e.Low, e.High
	return []string{m.value(e.Base), m.value(e.Head), m.Signed(e.Effect), m.interval(), strconv.Itoa(e.Pairs)}
}
