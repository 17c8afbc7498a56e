package compound

import (
	"fmt"
	"slices"
	"strings"

	"ork/checks/report"
	"ork/recipes/plan"
)

// mostShown bounds the versions in a report for people. JSON has them all.
const mostShown = 60

// section is a table, whose first row is its header, or else a picture.
type section struct {
	title   string
	rows    [][]string
	picture string
}

// sections are the report's body. quote makes others' text safe for a cell.
func (r Report) sections(quote func(string) string) []section {
	var all []section
	if r.Baseline != nil {
		all = []section{r.claims(), r.generations(), {title: "Efficiency by generation", picture: r.bars()}, r.benchmarks(quote)}
	}
	if shown := r.shown(); len(shown) > 0 {
		all = append(all, edits(shown, quote), section{title: "Search trees", picture: trees(shown)})
	}
	return all
}

// Tables are the report's figures, for a page that draws its own pictures.
func (r Report) Tables() (tables []report.Table) {
	if r.Baseline == nil {
		return nil
	}
	for _, s := range []section{r.claims(), r.generations(), r.benchmarks(report.Line)} {
		tables = append(tables, report.Table{Title: s.title, Rows: s.rows})
	}
	return tables
}

func (r Report) claims() section {
	row := func(claim, of string, c Claim) []string {
		value, interval := c.Effect.cells()
		return []string{claim, fmt.Sprintf("%s (%s)", c.State, c.Reason), of, value, interval}
	}
	return section{rows: [][]string{
		{"claim", "verdict", "gain in", "effect", "interval"},
		row("a better improver", "efficiency", r.Improver), row("a better solver", "test score", r.Solver),
	}}
}

func (r Report) generations() section {
	rows := [][]string{
		{"harness", "steps", "train", "test", "efficiency", "interval", "cost", "per dollar", "interval"},
		{"baseline", "-", figure(r.Baseline.Train), figure(&r.Baseline.Test), "-", "-", "-", "-", "-"},
	}
	for _, g := range r.Generations {
		value, interval := g.Efficiency.cells()
		perUSD, itsInterval := g.PerUSD.cells()
		cost := "-"
		if g.USD != nil {
			cost = plan.Dollars(*g.USD)
		}
		rows = append(rows, []string{g.Name(), fmt.Sprintf("%.4g", g.Steps), figure(g.Train), figure(&g.Test), value, interval, cost, perUSD, itsInterval})
	}
	if !slices.ContainsFunc(r.Generations, func(g Generation) bool { return g.USD != nil }) {
		for i := range rows {
			rows[i] = rows[i][:6]
		}
	}
	return section{title: "Generations, as means of " + report.Count(r.Replicates, "replicate"), rows: rows}
}

// bars draws each efficiency within its interval, on one scale.
func (r Report) bars() string {
	const width = 50
	var low, high float64
	for _, g := range r.Generations {
		low, high = min(low, *g.Efficiency.Low), max(high, *g.Efficiency.High)
	}
	column := func(x float64) int { return int((x-low)/max(high-low, 1e-9)*width + 0.5) }
	var b strings.Builder
	for _, g := range r.Generations {
		e, bar := g.Efficiency, []rune(strings.Repeat(" ", width+1))
		for i := column(*e.Low); i <= column(*e.High); i++ {
			bar[i] = '─'
		}
		bar[column(0)] = '│'
		bar[column(e.Value)] = '●'
		fmt.Fprintf(&b, "%-10s %+.3f  %s\n", g.Name(), e.Value, strings.TrimRight(string(bar), " "))
	}
	return b.String() + strings.Repeat(" ", 19+column(0)) + "0\n"
}

func (r Report) benchmarks(quote func(string) string) section {
	rows := [][]string{{"benchmark", "cases", "baseline"}}
	for _, g := range r.Generations {
		rows[0] = append(rows[0], g.Name())
	}
	for i, b := range r.Benchmarks[:min(len(r.Benchmarks), mostShown)] {
		row := []string{quote(b.Name), fmt.Sprint(b.Cases), figure(&r.Baseline.Benchmarks[i])}
		for _, g := range r.Generations {
			row = append(row, figure(&g.Benchmarks[i]))
		}
		rows = append(rows, row)
	}
	return section{title: "Test scores by benchmark", rows: rows}
}

// shown returns the first searches, with mostShown versions between them.
func (r Report) shown() (shown []Search) {
	room := mostShown
	for _, s := range r.Searches {
		if s.Versions = s.Versions[:min(room, len(s.Versions))]; len(s.Versions) > 0 {
			shown, room = append(shown, s), room-len(s.Versions)
		}
	}
	return shown
}

func (r Report) notes() []string {
	notes, versions := slices.Clip(r.Notes), 0
	for _, s := range r.Searches {
		versions += len(s.Versions)
	}
	if versions > mostShown {
		notes = append(notes, fmt.Sprintf("This shows the first %d of %d versions. The report in JSON has them all.", mostShown, versions))
	}
	if r.Run > 0 {
		notes = append(notes, fmt.Sprintf("Run %d has spent %s. Each version is a commit on the branch %s.", r.Run, r.Usage.Cost(), r.Branch))
	}
	return notes
}

func edits(searches []Search, quote func(string) string) section {
	rows := [][]string{{"replicate", "search", "version", "train", "commit", "files"}}
	for _, s := range searches {
		for _, v := range s.Versions {
			commit, files := "-", "-"
			if v.Commit != "" {
				commit, files = fmt.Sprintf("%.8s", v.Commit), quote(strings.Join(v.Files, ", "))
			}
			rows = append(rows, []string{fmt.Sprint(s.Replicate), s.Name(), fmt.Sprint("v", v.Version), figure(v.Train), commit, files})
		}
	}
	return section{title: "Files edited", rows: rows}
}

func trees(searches []Search) string {
	var b strings.Builder
	for _, s := range searches {
		fmt.Fprintf(&b, "replicate %d, %s\n", s.Replicate, s.Name())
		s.draw(&b, 0, "")
	}
	return b.String()
}

func (s Search) draw(b *strings.Builder, parent int, indent string) {
	children := slices.DeleteFunc(slices.Clone(s.Versions), func(v Version) bool { return v.Parent != parent })
	for i, v := range children {
		twig, below := "├─ ", "│  "
		if i == len(children)-1 {
			twig, below = "└─ ", "   "
		}
		outcome, words := v.State, v.Problem
		if v.Train != nil {
			outcome = figure(v.Train)
		}
		if v.Version == s.Chosen {
			outcome += ", chosen"
		}
		if words == "" {
			words = v.Hypothesis
		}
		b.WriteString(strings.TrimSuffix(fmt.Sprintf("%s%sv%d %s, %s: %s", indent, twig, v.Version, v.Kind, outcome, report.Line(words)), ": ") + "\n")
		s.draw(b, v.Version, indent+below)
	}
}
