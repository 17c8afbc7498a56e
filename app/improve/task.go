package improve

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"ork/app/ledger"
	"ork/app/measure"
	"ork/recipes"
	aide "ork/runner/search"
)

// Bounds on a task, whose every line is paid for at each of an agent's turns.
const (
	remembered   = 50 // nodes, and iterations
	mostFailures = 8
	mostQuoted   = 600
)

// prompt is a task in the making.
type prompt struct{ strings.Builder }

func (p *prompt) line(format string, args ...any) { fmt.Fprintf(p, format+"\n", args...) }

// quote indents text from a program or a case, so that it can't pass for the task.
func (p *prompt) quote(label, text string) {
	if text = strings.TrimSpace(text); text == "" {
		return
	} else if len(text) > 2*mostQuoted {
		text = strings.ToValidUTF8(text[:mostQuoted]+"\n[...]\n"+text[len(text)-mostQuoted:], "")
	}
	p.line("%s\n\n    %s\n", label, strings.ReplaceAll(text, "\n", "\n    "))
}

// task writes a node's instructions. Of held-out results it tells the verdict
// alone: figures or case names would let a proposer fit those cases.
func (ns *nodes) task(ctx context.Context, n ledger.Node, holds []string) (string, error) {
	p := &prompt{}
	p.line("# Iteration %s\n", ns.it.Name())
	ns.tellGoal(p)
	if searches(ns.goal.Proposer) || n.Kind == ledger.Answer {
		p.line("\n## This step\n\n%s\n", ns.harness.Prompt(string(n.Kind)))
	}
	if others := len(slices.DeleteFunc(slices.Clone(ns.all), func(o ledger.Node) bool { return !writing(o) || o.Number == n.Number })); others > 0 && n.Kind == aide.Draft {
		p.line("Others are drafting at the same time. List ideas, the most promising first, and take number %d.\n", others+1)
	}
	attempt := ns.it.Baseline.Attempt
	if n.Parent > 0 {
		parent := ns.all[n.Parent-1]
		p.line("The workspace is node %d's.\n", parent.Number)
		p.quote("What went wrong with it:", parent.Problem)
		attempt = parent.Training.Attempt
	}
	p.quote("The review says:", strings.Join(holds, "\n"))
	if attempt != "" && n.Kind != ledger.Answer {
		if err := ns.tellFailures(ctx, p, attempt); err != nil {
			return "", err
		}
	}
	ns.tellEarlier(p, n)
	return p.String(), nil
}

func (s *search) tellGoal(p *prompt) {
	if s.goal.About != "" {
		p.line("%s\n", s.goal.About)
	}
	p.line("Change the files in the current folder. Your change is kept only if, on cases that you can't see:\n")
	for _, m := range s.goal.Metrics {
		better, worse := "lower", "higher"
		if m.Higher {
			better, worse = worse, better
		}
		switch {
		case m.Improve && m.Each:
			p.line("- %s is %s by more than %.4g%% on some case, and on no case %s by more than %.4g%%", m.Name, better, 100*m.Margin, worse, 100*m.Tolerance)
		case m.Improve:
			p.line("- %s is %s by more than %.4g%%", m.Name, better, 100*m.Margin)
		case m.Each:
			p.line("- %s is on no case %s by more than %.4g%%", m.Name, worse, 100*m.Tolerance)
		default:
			p.line("- %s is not %s by more than %.4g%%", m.Name, worse, 100*m.Tolerance)
		}
	}
	p.line("- what was right stays right\n\nYou may change only: %s", strings.Join(s.goal.Edit, ", "))
	if len(s.goal.Pinned) > 0 {
		p.line("You may read, but not change or add: %s", strings.Join(s.goal.Pinned, ", "))
	}
	if s.goal.Build != "" {
		p.line("It is built with: %s", s.goal.Build)
	}
	p.line("%s\n", recipes.Explain(s.goal))
	p.line("$ORK_CASES has a folder for each case that you may use. End your output with one line that says what you changed and why.")
}

// failures lists the train cases that an attempt's head gets wrong: first those that
// the base gets right, and then the worst.
func failures(view *ledger.View, attempt string) ([]measure.Case, error) {
	all, err := measure.ReadCases(view, attempt)
	all = slices.DeleteFunc(all, func(c measure.Case) bool { return c.Head.Score == 1 && c.Head.Worst.Output == c.Base.Worst.Output })
	slices.SortStableFunc(all, func(a, b measure.Case) int {
		return cmp.Or(cmp.Compare(min(0, a.Head.Score-a.Base.Score), min(0, b.Head.Score-b.Base.Score)), cmp.Compare(a.Head.Score, b.Head.Score))
	})
	return all, err
}

func (ns *nodes) tellFailures(ctx context.Context, p *prompt, attempt string) error {
	view, err := ns.Ledger.Read(ctx)
	if err != nil {
		return err
	}
	failed, err := failures(view, attempt)
	if err != nil || len(failed) == 0 {
		return err
	}
	p.line("## Train cases that fail\n\nThe workspace as it is gets %d wrong. Mend the cause: answers to these cases are worth nothing.\n", len(failed))
	set, err := ns.rules.Cases(ns.goal)
	for _, c := range failed[:min(len(failed), mostFailures)] {
		p.line("### %s\n\nIt scores %.2g, and on the base %.2g.\n", c.ID, c.Head.Score, c.Base.Score)
		for _, train := range set.Train {
			if input, _ := train.Files.Find("input"); train.ID == c.ID && input.Size > 0 && input.Size < 1<<20 {
				text, _ := input.Read() // without it, the agent can still look in $ORK_CASES
				p.quote("Input:", strings.ToValidUTF8(string(text), "?"))
			}
		}
		worst := c.Head.Worst
		if p.quote("Output:", worst.Said); worst.Gap == "" && worst.Output != c.Base.Worst.Output {
			p.quote("The base's output, which it must match:", c.Base.Worst.Said)
		}
		p.quote("What is wrong:", cmp.Or(worst.Why, worst.Detail))
	}
	return err
}

func (ns *nodes) tellEarlier(p *prompt, n ledger.Node) {
	others := slices.DeleteFunc(slices.Clone(ns.all), func(o ledger.Node) bool { return o.Number == n.Number || writing(o) || o.Void })
	if len(others) > 0 && searches(ns.goal.Proposer) {
		p.line("## Earlier nodes of this search\n")
		for _, o := range others[max(0, len(others)-remembered):] {
			p.line("- %d. %s: %s", o.Number, cmp.Or(o.Hypothesis, "(no hypothesis)"), nodeOutcome(o))
		}
	}
	if len(ns.earlier) > 0 {
		p.line("\n## Earlier iterations\n")
	}
	for _, earlier := range ns.earlier[max(0, len(ns.earlier)-remembered):] {
		earlier.Note = ""
		p.line("- %d. %s: %s", earlier.Number, cmp.Or(earlier.Hypothesis, "(no hypothesis)"), Outcome(earlier))
	}
}
