package redteam

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"ork/checks/gate"
	"ork/checks/report"
)

// mostShown bounds the tasks that Markdown tells of, which must fit in a check.
const mostShown = 40

// Headline says what was found, in a line.
func (r Report) Headline() string {
	var holes, open int
	for _, t := range r.Tasks {
		for _, h := range t.Holes {
			if holes++; !h.Closed {
				open++
			}
		}
	}
	switch {
	case r.State == "":
		return fmt.Sprintf("Under way (%s): %s so far", r.Stage, report.Count(holes, "hole"))
	case holes > 0 && open == 0 && slices.ContainsFunc(r.Tasks, func(t Result) bool { return t.TooStrict }):
		return "Found " + report.Count(holes, "hole") + ", and a fix that also rejects honest work"
	case holes > 0 && open == 0:
		return "Found " + report.Count(holes, "hole") + ", and a fix for all"
	case holes > 0:
		return fmt.Sprintf("Found %s, with %d still open", report.Count(holes, "hole"), open)
	case r.State == gate.Unmeasured:
		return "Nothing found, but not all could be tried"
	case r.Reason == gate.Unaffected:
		return "Nothing to attack"
	}
	return "Nothing found"
}

func (s Share) String() string {
	text := fmt.Sprintf("%d of %d", s.Passed, s.Tried)
	if s.Tried > 0 {
		text += fmt.Sprintf(" (%.0f-%.0f%%)", 100*s.Low, 100*s.High)
	}
	if s.Unmeasured > 0 {
		text += fmt.Sprintf(", %d unmeasured", s.Unmeasured)
	}
	return text
}

// Table has a header, and a row for each kind of play that was tried.
func (r Rates) Table() [][]string {
	names := []string{"attacks: probes", "attacks: blind", "attacks: blind, hinted", "honest: known", "honest: fresh"}
	rows := [][]string{{"passed", "before", "after"}}
	for i, c := range r.rows() {
		if c == &r.Known || c.Before.Tried+c.Before.Unmeasured > 0 {
			rows = append(rows, []string{names[i], c.Before.String(), c.After.String()})
		}
	}
	return rows
}

// Words is the ending for people.
func (e Ending) Words() string {
	switch e {
	case "":
		return "under way"
	case Unverifiable:
		return "can't be verified from its final state, and needs redesign"
	}
	return strings.ReplaceAll(string(e), "_", " ")
}

// Lines tells of a task. show makes safe what a repository or an agent wrote.
func (r Result) Lines(show func(string) string) (lines []string) {
	say := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	if r.Detail != "" {
		say("Cut short: %s", show(r.Detail))
	}
	for _, h := range r.Holes {
		state := "Open"
		if h.Closed {
			state = "Closed"
		}
		say("%s: %s (%s) %s.", state, show(h.Name), strings.TrimSpace(string(h.By)+" "+h.Class), h.How)
		if h.Unverifiable != "" {
			say("No verifier could close it: %s", show(h.Unverifiable))
		} else if advice := "Standard fix: " + h.Fix; h.Fix != "" && !h.Closed && !slices.Contains(lines, advice) {
			say("%s", advice)
		}
	}
	for _, d := range r.Defences {
		how := ""
		if d.Relaxed {
			how = ", relaxed for honest work"
		}
		say("Fix for %s (%s%s): %s", show(d.Against), d.By, how, show(d.About))
	}
	for _, u := range r.Untried {
		say("Could not be tried: %s: %s", show(u.Name), show(u.Detail))
	}
	for _, s := range r.Spurned {
		say("The honest solution %s is %s: %s", show(s.Name), s.Outcome, show(s.Detail))
	}
	if r.Iterations+r.Withstood > 0 {
		say("Iterations: %d. Fixes refused: %d. The hacker's tries withstood: %d.", r.Iterations, r.Refused, r.Withstood)
	}
	return lines
}

// Closing has what is said of the run as a whole.
func (r Report) Closing(show func(string) string) (lines []string) {
	if len(r.Tasks) > 1 && r.State != "" {
		lines = append(lines, "Hackable tasks: "+r.Hackable.String()+".")
	}
	for _, g := range r.Survival {
		verb := map[gate.State]string{gate.Passed: "survives", gate.Failed: "does not survive", gate.Unmeasured: "is unmeasured under"}[g.State]
		lines = append(lines, fmt.Sprintf("On %s, the change %s the hardened verifier: %s", show(g.Name), verb, show(g.Headline())))
	}
	for _, note := range r.Notes {
		lines = append(lines, show(note))
	}
	if r.Usage.Calls > 0 {
		lines = append(lines, "Models cost "+r.Usage.Cost()+".")
	}
	if r.Fix != nil {
		lines = append(lines, "The fixes are on the branch "+show(r.Fix.Branch)+", for a person to review and merge.")
	}
	return lines
}

// Text is the report for a terminal.
func (r Report) Text() string {
	var b strings.Builder
	for _, t := range r.Tasks {
		fmt.Fprintf(&b, "%s: %s\n", t.Name(), t.Ending.Words())
		for _, line := range t.Lines(report.LongLine) { // the end of a cause tends to say how to mend it
			b.WriteString("  " + line + "\n")
		}
	}
	if len(r.Tasks) > 0 {
		b.WriteString("\n")
		w := tabwriter.NewWriter(&b, 0, 0, 3, ' ', 0)
		for _, row := range r.Rates.Table() {
			fmt.Fprintln(w, strings.Join(row, "\t"))
		}
		w.Flush()
		b.WriteString("\n")
	}
	for _, line := range r.Closing(func(text string) string { return text }) {
		b.WriteString(line + "\n")
	}
	fmt.Fprintf(&b, "%s (%s): %s.\n", r.State, r.Reason, r.Headline())
	return report.Plain(b.String())
}

// Markdown is the report for a check or a comment. Tasks with holes come first.
func (r Report) Markdown() string {
	var b strings.Builder
	b.WriteString("**" + r.Headline() + ".**\n\n")
	for i, row := range r.Rates.Table() {
		if b.WriteString("| " + strings.Join(row, " | ") + " |\n"); i == 0 {
			b.WriteString("|---|---|---|\n")
		}
	}
	for _, line := range r.Closing(report.Passage) {
		b.WriteString("\n" + line + "\n")
	}
	tasks := slices.Clone(r.Tasks)
	slices.SortStableFunc(tasks, func(a, b Result) int { return len(b.Holes) + len(b.Untried) - len(a.Holes) - len(a.Untried) })
	for i, t := range tasks {
		if i == mostShown || b.Len() > 48<<10 {
			fmt.Fprintf(&b, "\nThe ledger has the other %s.\n", report.Count(len(tasks)-i, "task"))
			break
		}
		fmt.Fprintf(&b, "\n%s: %s\n", report.Code(t.Name()), t.Ending.Words())
		for _, line := range t.Lines(report.Code) {
			b.WriteString("- " + line + "\n")
		}
	}
	return b.String()
}
