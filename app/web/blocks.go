package web

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"ork/app/web/chart"
	"ork/checks/gate"
	"ork/checks/report"
	"ork/recipes/plan"
)

// block is a section of a page. The template draws the fields that are set, in this
// order. All of them are plain text, whoever wrote it.
type block struct {
	Heading cell
	Verdict *verdict
	Facts   []fact
	Text    []string // paragraphs
	Plots   []*chart.Plot
	Tables  []table
	Tree    []*branch
	Diff    []patch
	Quotes  []quote
	Notes   []string // in smaller type
	Links   []cell
}

func titled(heading string) block { return block{Heading: cell{Text: heading}} }

// cell is a piece of text, which may be a link.
type cell struct{ Text, Href, Class string }

func text[T any](v T) cell { return cell{Text: fmt.Sprint(v)} }

// verdict opens a page.
type verdict struct {
	Badge    cell
	Headline string
}

type fact struct {
	Name string
	cell
}

// facts leaves out those with nothing to say.
func facts(all ...fact) []fact {
	return slices.DeleteFunc(all, func(f fact) bool { return f.Text == "" })
}

// quote is what a program or a model wrote, shown as it was.
type quote struct {
	Title, Text string
	Folded      bool
}

func quotes(all ...quote) []quote {
	return slices.DeleteFunc(all, func(q quote) bool { return strings.TrimSpace(q.Text) == "" })
}

type table struct {
	Title string
	Head  []string
	Rows  [][]cell
	Rest  string
	// Folded tables show only their title until they are opened.
	Folded bool
}

// tables leaves out those with no rows.
func tables(all ...table) []table {
	return slices.DeleteFunc(all, func(t table) bool { return len(t.Rows) == 0 })
}

// tableOf takes a table that a terminal would show too.
func tableOf(from report.Table) table {
	t := table{Title: from.Title, Head: from.Rows[0], Rest: from.Rest}
	for _, row := range from.Rows[1:] {
		cells := make([]cell, len(row))
		for i, words := range row {
			if cells[i].Text = words; t.Head[i] == "verdict" {
				cells[i] = badge(words)
			}
		}
		t.Rows = append(t.Rows, cells)
	}
	return t
}

// badge colours a state or a stage by its first word. Unmeasured never looks like either of the others.
func badge[T ~string](words T) cell {
	tone := "quiet"
	switch first, _, _ := strings.Cut(string(words), " "); first {
	case "":
		return cell{}
	case "passed", "merged", "better", "held", "chosen", "hardened", "idle":
		tone = "good"
	case "failed", "reverted", "worse", "broken", "holes":
		tone = "bad"
	case "unmeasured", "unsettled", "aborted", "paused", "offline", "can't":
		tone = "doubt"
	case "unfinished", "searching", "proposed", "open", "busy", "running", "under":
		tone = "busy"
	}
	return cell{Text: string(words), Class: "badge " + tone}
}

func verdictBadge(state gate.State, reason gate.Reason) cell {
	if state == "" {
		return badge("unfinished")
	} else if reason == gate.Scored || reason == gate.Advice { // no verdict was sought
		return badge(reason)
	}
	return badge(fmt.Sprintf("%s (%s)", state, reason))
}

func when(t time.Time) cell {
	if t.IsZero() {
		return cell{}
	}
	return cell{Text: t.UTC().Format("2006-01-02 15:04"), Class: "whole"}
}

func cost(u plan.Usage) cell {
	if u == (plan.Usage{}) {
		return cell{}
	}
	return text(u.Cost())
}

func took(seconds float64) cell {
	if seconds == 0 {
		return cell{}
	}
	return text(report.Seconds(seconds))
}

// sentence makes one of a headline.
func sentence(words string) string {
	if words == "" {
		return ""
	}
	return strings.TrimSuffix(words, ".") + "."
}

// withheld stands where detail would, for a viewer who may not see it.
func (r *request) withheld(what string) string {
	if r.Account == nil {
		return "This report leaves out " + what + "."
	}
	return "It takes write access to the repository to see " + what + "."
}

const pageSize = 50

// pageOf returns the nth page of a list that has its oldest first, newest first, and links to the pages beside it.
func pageOf[T any](r *request, list string, all []T, n int) (items []T, links []cell, err error) {
	end := len(all) - (n-1)*pageSize
	if n > 1 && end <= 0 {
		return nil, nil, errNoPage
	}
	items = newest(all[:end], pageSize)
	if n == 2 {
		links = append(links, cell{Text: "Newer", Href: r.href(list)})
	} else if n > 2 {
		links = append(links, cell{Text: "Newer", Href: r.href(fmt.Sprint(list, "/page/", n-1))})
	}
	if end > pageSize {
		links = append(links, cell{Text: "Older", Href: r.href(fmt.Sprint(list, "/page/", n+1))})
	}
	return items, links, nil
}
