package report

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Markdown writes the review for a check run or a comment.
func (r Review) Markdown() string {
	var b strings.Builder
	b.WriteString(r.Brief())
	b.WriteString(Block(r.Detail))
	for _, g := range r.Goals {
		b.WriteString(g.Markdown())
	}
	writeNotes(&b, r.Notes)
	// It names the base that was measured and not the newest, so that a push to
	// the base leaves alone every report that it does not affect.
	if i := slices.IndexFunc(r.Goals, func(g Goal) bool { return g.Evidence != nil }); i >= 0 {
		fmt.Fprintf(&b, "Head %s, merged into base %s.\n", r.Head, r.Goals[i].Evidence.Base)
	}
	return b.String()
}

// Brief writes the verdict and the next step.
func (r Review) Brief() string {
	brief := fmt.Sprintf("**%s** (`%s`): %s.\n\n", r.State, r.Reason, r.Headline())
	if r.Next != "" {
		brief += "**Next:** " + r.Next + "\n\n"
	}
	return brief
}

// Markdown writes one goal.
func (g Goal) Markdown() string {
	var b strings.Builder
	fmt.Fprintf(&b, "### %s: %s (`%s`)\n\n", g.Name, g.State, g.Reason)
	for _, t := range g.Tables(Cell) {
		fmt.Fprintf(&b, "| %s |\n|%s\n", strings.Join(t.Rows[0], " | "), strings.Repeat("---|", len(t.Rows[0])))
		for _, row := range t.Rows[1:] {
			fmt.Fprintf(&b, "| %s |\n", strings.Join(row, " | "))
		}
		if b.WriteString("\n"); t.Rest != "" {
			b.WriteString(t.Rest + "\n\n")
		}
	}
	if g.Evidence != nil {
		b.WriteString(g.Evidence.Summary())
		if g.Evidence.Machine != "" {
			b.WriteString(" Machine: " + Code(g.Evidence.Machine) + ".")
		}
		b.WriteString("\n\n")
	}
	for _, line := range g.CaseLines(Code) {
		b.WriteString(line + "\n\n")
	}
	b.WriteString(Block(g.Detail))
	writeNotes(&b, g.Notes)
	for _, part := range g.parts() {
		b.WriteString(part.Markdown())
	}
	if g.Advice != nil {
		b.WriteString(g.Advice.markdown())
	}
	return b.String()
}

// writeNotes writes notes as they are, since they are ork's own words.
func writeNotes(b *strings.Builder, notes []string) {
	for _, note := range notes {
		b.WriteString("> " + note + "\n\n")
	}
}

// Code shows others' text as one code span, where it can't mention people,
// close issues or add markup.
func Code(text string) string { return span(Line(text)) }

// Cell is Code in a table, where a bar ends the cell even inside a span.
func Cell(text string) string { return Code(strings.ReplaceAll(text, "|", "¦")) }

// Passage is Code for an error, whose remedy comes last and must not be cut off.
func Passage(text string) string { return span(LongLine(text)) }

func span(text string) string {
	text = defuse(text)
	fence := fenceFor(text, 1)
	return fence + " " + text + " " + fence
}

// Block does the same for text of several lines.
func Block(text string) string {
	if text == "" {
		return ""
	}
	text = defuse(strings.TrimRight(Plain(text), "\n"))
	fence := fenceFor(text, 3)
	return fence + "text\n" + text + "\n" + fence + "\n\n"
}

// live matches what acts even inside a fence: bots that read commands line by
// line know no Markdown, and a squash merge copies a description into a commit
// message, where mentions and references to issues count again.
var live = regexp.MustCompile(`(?im)^[ \t]*/|@\b|#\b|\bGH-\b|/(issues|pull)/\b`)

// defuse breaks those up with a character that has no width.
func defuse(text string) string { return live.ReplaceAllString(text, "${0}\u2060") }

// fenceFor returns a run of backticks that is longer than any in text.
func fenceFor(text string, least int) string {
	fence := strings.Repeat("`", least)
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence
}
