package compound

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"ork/checks/report"
)

// Text is the report for a terminal.
func (r Report) Text() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s (%s): %s\n\n", r.State, r.Reason, r.Headline())
	if r.Detail != "" {
		b.WriteString(r.Detail + "\n\n")
	}
	for _, s := range r.sections(report.Line) {
		if s.title != "" {
			b.WriteString(s.title + "\n")
		}
		table := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
		for _, row := range s.rows {
			fmt.Fprintln(table, "  "+strings.Join(row, "\t"))
		}
		_ = table.Flush() // it writes to memory
		for line := range strings.Lines(s.picture) {
			b.WriteString("  " + line)
		}
		b.WriteString("\n")
	}
	for _, note := range r.notes() {
		b.WriteString(note + "\n")
	}
	return report.Plain(b.String() + "Next: " + r.Next + "\n")
}

// Markdown is the report for a comment or a pull request.
func (r Report) Markdown() string {
	var b strings.Builder
	fmt.Fprintf(&b, "**%s** (`%s`): %s.\n\n%s**Next:** %s\n\n", r.State, r.Reason, r.Headline(), report.Block(r.Detail), r.Next)
	for _, s := range r.sections(report.Cell) {
		if s.title != "" {
			b.WriteString("#### " + s.title + "\n\n")
		}
		for i, row := range s.rows {
			b.WriteString("| " + strings.Join(row, " | ") + " |\n")
			if i == 0 {
				b.WriteString(strings.Repeat("|---", len(row)) + "|\n")
			}
			if i == len(s.rows)-1 {
				b.WriteString("\n")
			}
		}
		b.WriteString(report.Block(s.picture))
	}
	for _, note := range r.notes() {
		b.WriteString("> " + note + "\n\n")
	}
	return b.String()
}
