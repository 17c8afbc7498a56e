package improve

import (
	"fmt"
	"slices"
	"strings"

	"ork/app/ledger"
	"ork/app/measure"
	"ork/checks/report"
	aide "ork/runner/search"
)

// Story is how a search came to its candidate. All of it is of train cases, which
// the proposer saw, so it is no evidence.
type Story struct {
	Nodes []ledger.Node
	// Prompted are the base's failures that the proposer was told of, as they went
	// when the candidate's node was measured.
	Prompted []measure.Case
}

// ReadStory returns an iteration's. It is empty unless there was a search.
func ReadStory(view *ledger.View, it ledger.Iteration) (s Story, err error) {
	if s.Nodes, err = view.Nodes(it); err != nil || it.Baseline.Attempt == "" || it.Node < 1 || it.Node > len(s.Nodes) {
		return s, err
	}
	told, err := failures(view, it.Baseline.Attempt)
	if err != nil {
		return s, err
	}
	told = told[:min(len(told), mostFailures)]
	again, err := measure.ReadCases(view, s.Nodes[it.Node-1].Training.Attempt)
	s.Prompted = slices.DeleteFunc(again, func(c measure.Case) bool {
		return !slices.ContainsFunc(told, func(failed measure.Case) bool { return failed.ID == c.ID })
	})
	return s, err
}

func (s Story) searched() bool {
	return slices.ContainsFunc(s.Nodes, func(n ledger.Node) bool { return n.Training.Attempt != "" }) || len(s.Nodes) > 1
}

// Text writes the story for a terminal.
func (s Story) Text() string {
	if !s.searched() {
		return ""
	}
	var b strings.Builder
	for _, n := range s.Nodes {
		fmt.Fprintln(&b, strings.TrimSuffix(fmt.Sprintf("  node %d: %s; %s", n.Number, nodeOutcome(n), n.Hypothesis), "; "))
	}
	for _, c := range s.Prompted {
		fmt.Fprintf(&b, "  prompted by the train case %s: old %.2g, new %.2g\n", report.Line(c.ID), c.Base.Score, c.Head.Score)
	}
	return b.String()
}

func (s Story) markdown() string {
	var b strings.Builder
	if len(s.Prompted) > 0 {
		b.WriteString("### The failures that prompted it\n\nThese are train cases, run again on old and new. The proposer saw them, so they are no part of the verdict.\n\n")
	}
	for _, c := range s.Prompted {
		fmt.Fprintf(&b, "- %s\n  - old: %s\n  - new: %s\n", report.Code(c.ID), tried(c.Base), tried(c.Head))
	}
	if s.searched() {
		fmt.Fprintf(&b, "\n<details><summary>The search: %s</summary>\n\n", report.Count(len(s.Nodes), "node"))
		for _, n := range s.Nodes[max(0, len(s.Nodes)-remembered):] {
			fmt.Fprintf(&b, "%d. %s\n", n.Number, report.Passage(strings.TrimSuffix(nodeOutcome(n)+"; "+n.Hypothesis, "; ")))
		}
		b.WriteString("\n</details>\n\n")
	}
	return b.String()
}

func tried(t measure.Tries) string {
	text := fmt.Sprintf("scores %.2g", t.Score)
	if said := strings.TrimSpace(t.Worst.Said + t.Worst.Detail); said != "" {
		text += ", with " + report.Code(said)
	}
	return text
}

// nodeOutcome says in a few words what became of a node.
func nodeOutcome(n ledger.Node) string {
	from := string(n.Kind)
	if n.Parent > 0 {
		from += fmt.Sprint(" of ", n.Parent)
	}
	switch {
	case n.State == aide.Scored && n.Training.Attempt != "":
		return fmt.Sprintf("%s, %+.1f%% on train cases", from, 100*n.Score+0)
	case n.State == aide.Scored:
		return from + ", offered"
	case n.State == aide.Open:
		return from + ", under way"
	default:
		return fmt.Sprintf("%s, %s: %s", from, n.State, report.Line(n.Problem))
	}
}

// Outcome says in a few words what became of an iteration.
func Outcome(it ledger.Iteration) string {
	outcome := string(it.Stage)
	if it.State != "" {
		outcome += fmt.Sprintf(": %s (%s)", it.State, it.Reason)
	}
	if it.Note != "" {
		outcome += ": " + report.Line(it.Note)
	}
	return outcome
}
