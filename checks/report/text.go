package report

import (
	"fmt"
	"strings"
	"text/tabwriter"
	"unicode"
)

// Text writes the review for a terminal: verdict, effects, next step.
func (r Review) Text() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s (%s): %s\n", r.State, r.Reason, r.Headline())
	writeIndented(&b, "  ", r.Detail)
	for _, g := range r.Goals {
		b.WriteString("\n" + g.Text())
	}
	if r.Critic != nil {
		b.WriteString("\n" + r.Critic.text())
	}
	b.WriteString("\n")
	for _, note := range r.Notes {
		writeIndented(&b, "", "Note: "+note)
	}
	fmt.Fprintf(&b, "Base %.8s, head %.8s.\n", r.Base, r.Head)
	if r.Next != "" {
		writeIndented(&b, "", "Next: "+r.Next)
	}
	return b.String()
}

// Text writes one goal for a terminal.
func (g Goal) Text() string {
	var b strings.Builder
	fmt.Fprintf(&b, "  %s: %s (%s)\n", g.Name, g.State, g.Reason)
	tables := g.Tables(Line)
	for _, t := range tables {
		aligned := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
		for _, row := range t.Rows {
			fmt.Fprintln(aligned, "    "+strings.Join(row, "\t"))
		}
		_ = aligned.Flush() // a Builder never fails
		if writeIndented(&b, "    ", t.Rest); len(tables) > 1 {
			b.WriteString("\n")
		}
	}
	if g.Evidence != nil {
		writeIndented(&b, "    ", g.Evidence.Summary())
	}
	for _, line := range g.CaseLines(Line) {
		writeIndented(&b, "    ", line)
	}
	writeIndented(&b, "    | ", g.Detail)
	for _, note := range g.Notes {
		writeIndented(&b, "    ", "Note: "+note)
	}
	for _, part := range g.parts() {
		b.WriteString(part.Text())
	}
	if g.Advice != nil {
		g.Advice.writeText(&b)
	}
	return Plain(b.String())
}

// Progress is one line about a goal that is being measured.
func (g Goal) Progress() string {
	for _, part := range g.parts() {
		if part.Running {
			return part.Progress()
		}
	}
	if g.Advice != nil {
		return fmt.Sprintf("%s: a model's advice, %d of %s", g.Name, g.Advice.Cases, Count(g.Advice.Wanted, "case"))
	}
	if g.Evidence == nil && g.Detail != "" {
		return Line(g.Detail)
	}
	if g.Evidence == nil || g.Evidence.Trials == 0 {
		return g.Name + ": building, then the first trials"
	}
	parts := []string{Count(g.Evidence.Trials, "trial")}
	for _, m := range g.Metrics {
		if m.Effect != nil {
			parts = append(parts, m.Name+" "+m.Signed(m.Effect))
		}
	}
	return g.Name + ": " + strings.Join(parts, ", ")
}

func writeIndented(b *strings.Builder, indent, text string) {
	for line := range strings.Lines(Plain(text)) {
		b.WriteString(indent + strings.TrimSuffix(line, "\n") + "\n")
	}
}

// Plain makes text safe to show: what a candidate printed can't steer a
// terminal, or reorder what is around it.
func Plain(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t':
			return r
		case r == '\r':
			return -1
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			return '?'
		default:
			return r
		}
	}, text)
}

// Line makes text one safe line of a length that suits a title.
func Line(text string) string { return lineOf(text, 120) }

// LongLine is Line for a few sentences.
func LongLine(text string) string { return lineOf(text, 600) }

func lineOf(text string, most int) string {
	line := []rune(strings.Join(strings.Fields(Plain(text)), " "))
	if len(line) > most {
		return string(line[:most-3]) + "..."
	}
	return string(line)
}
