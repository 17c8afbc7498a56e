package intake

import (
	"fmt"
	"slices"
	"strings"

	"ork/app/journal"
	"ork/checks/report"
	"ork/recipes/cases"
	"ork/recipes/config"
)

const resultVersion = 1

// Result is what an import did. Its JSON's field names are a contract.
type Result struct {
	Version int                     `json:"version"`
	Journal string                  `json:"journal"`
	DryRun  bool                    `json:"dry_run"`
	Rows    int                     `json:"rows"`
	Columns map[journal.Role]string `json:"columns"`
	Skipped []Skipped               `json:"skipped"`
	Goals   []Goal                  `json:"goals"`
	Notes   []string                `json:"notes,omitempty"`
}

// Skipped is the rows that became no failure of any goal, for one reason.
type Skipped struct {
	Why   string `json:"why"`
	Lines []int  `json:"lines"`
}

// Goal is what became of one goal's failures.
type Goal struct {
	Name     string  `json:"name"`
	Failures int     `json:"failures"` // in this journal
	Added    []Added `json:"added"`
	// Cases counts all that the goal now has, by split, and Counted those of them with an
	// approved assertion that can be scored.
	Cases   map[string]int `json:"cases"`
	Counted map[string]int `json:"counted"`
	Live    []Change       `json:"live,omitempty"`
}

// Added is a new case.
type Added struct {
	ID    string `json:"id"`
	Split string `json:"split"`
	Path  string `json:"path"`
	Line  int    `json:"line"` // in the journal
}

func (r *Result) skip(why string, line int) {
	const most = 20 // each unknown skill is a reason
	find := func() int { return slices.IndexFunc(r.Skipped, func(s Skipped) bool { return s.Why == why }) }
	if why == "" {
		return
	} else if find() < 0 && len(r.Skipped) >= most {
		why = "for other such reasons"
	}
	if find() < 0 {
		r.Skipped = append(r.Skipped, Skipped{Why: why})
	}
	s := &r.Skipped[find()]
	s.Lines = append(s.Lines, line)
}

func summarize(goal *config.Goal, failures int, added []newCase, all []cases.Placed) Goal {
	zero := func() map[string]int { return map[string]int{train: 0, heldout: 0, reserve: 0} }
	g := Goal{Name: goal.Name, Failures: failures, Added: []Added{}, Cases: zero(), Counted: zero()}
	for _, c := range added {
		g.Added = append(g.Added, Added{c.ID, c.Split, pathOf(goal.Cases, c.Split), c.line})
	}
	for _, c := range all {
		if g.Cases[c.Split]++; !c.Ungraded {
			g.Counted[c.Split]++
		}
	}
	return g
}

// Text writes the result for a terminal.
func (r Result) Text() string {
	var b strings.Builder
	var columns []string
	for _, role := range journal.Roles() {
		if column, found := r.Columns[role]; found {
			columns = append(columns, fmt.Sprintf("%s=%s", role, column))
		}
	}
	if fmt.Fprintf(&b, "Read %s of %s.", report.Count(r.Rows, "row"), r.Journal); len(columns) > 0 {
		b.WriteString(" Columns: " + strings.Join(columns, ", ") + ".")
	}
	b.WriteString("\n")
	for _, s := range r.Skipped {
		fmt.Fprintf(&b, "Skipped %s, from line %d: %s.\n", report.Count(len(s.Lines), "row"), s.Lines[0], s.Why)
	}
	for _, g := range r.Goals {
		g.write(&b)
	}
	b.WriteString("\n")
	for _, note := range r.Notes {
		b.WriteString("Note: " + note + "\n")
	}
	switch {
	case r.DryRun:
		b.WriteString("This was a dry run, and wrote nothing.\n")
	case slices.ContainsFunc(r.Goals, func(g Goal) bool { return len(g.Added) > 0 }):
		b.WriteString("Next: read each new case, correct its `draft`, and rename that to `assert`; until then it does not count. Then commit the cases and their .imported.json.\n")
	}
	return report.Plain(strings.TrimRight(b.String(), "\n") + "\n")
}

func (g Goal) write(b *strings.Builder) {
	var paths []string
	for _, c := range g.Added {
		if !slices.Contains(paths, c.Path) {
			paths = append(paths, c.Path)
		}
	}
	if fmt.Fprintf(b, "\n%s: %s, %s", g.Name, report.Count(g.Failures, "failure"), report.Count(len(g.Added), "new case")); len(paths) > 0 {
		b.WriteString(" in " + strings.Join(paths, " and "))
	}
	for _, row := range []struct {
		label string
		n     map[string]int
	}{{"All cases", g.Cases}, {"That count", g.Counted}} {
		fmt.Fprintf(b, "\n  %-11s %d train, %d held-out, %d reserve", row.label+":", row.n[train], row.n[heldout], row.n[reserve])
	}
	b.WriteString("\n")
	if len(g.Live) == 0 {
		return
	}
	b.WriteString("  Live failures around changes to the skill, as advice:\n")
	for _, c := range g.Live {
		fmt.Fprintf(b, "    %.8s, merged %s UTC: %s\n", c.Commit, c.Time.Format("2006-01-02 15:04"), report.Line(c.Subject))
		fmt.Fprintf(b, "      before: %s\n      after:  %s\n", c.Before.text(), c.After.text())
		if shorter, longer := min(c.Before.Days, c.After.Days), max(c.Before.Days, c.After.Days); shorter > 0 && longer > 1.25*shorter {
			b.WriteString("      These windows differ in length, so their counts can't be compared.\n")
		}
	}
	b.WriteString("    This proves nothing: the journal does not say how often the skill ran, and a bad spell tends to end by itself.\n")
}

func (w Window) text() string {
	if w.Days == 0 && w.Failures == 0 {
		return "no journal covers this time"
	}
	said := fmt.Sprintf("%s in %.1f days, ", report.Count(w.Failures, "failure"), w.Days)
	if w.PerDay == nil {
		said += "too short for a rate"
	} else {
		said += fmt.Sprintf("%g a day", *w.PerDay)
	}
	if w.Again > 0 {
		said += fmt.Sprintf("; %d on inputs that had failed before", w.Again)
	}
	return said
}
