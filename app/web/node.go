package web

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"ork/app/git"
	"ork/app/ledger"
	"ork/checks/report"
	"ork/recipes/plan"
	"ork/runner/agent/trajectory"
)

func (r *request) nodeBlocks(ctx context.Context, it ledger.Iteration, n ledger.Node) ([]block, error) {
	var parent, measured cell
	if n.Parent > 0 {
		parent = cell{Text: fmt.Sprint("node ", n.Parent), Href: r.href(nodePath(it, n.Parent))}
	}
	if n.Training.Attempt != "" {
		measured = r.attemptLink(n.Training.Attempt)
	}
	head := block{
		Verdict: &verdict{nodeBadge(n), n.Hypothesis}, Quotes: quotes(quote{Title: "What went wrong", Text: n.Problem}),
		Facts: facts(fact{"Kind", text(n.Kind)}, fact{"Built on", parent}, fact{"On train cases", measured},
			fact{"Took", took(n.Seconds)}, fact{"Models", cost(n.Usage.Plus(n.Training.Usage))}, fact{"Tokens", tokens(n.Usage)}),
	}
	diff, err := r.nodeDiff(ctx, it, n)
	if err != nil {
		return nil, err
	}
	work, err := r.view.Trajectory(it, n.Number)
	return []block{head, diff, trajectoryBlock(string(work))}, err
}

func (r *request) nodeDiff(ctx context.Context, it ledger.Iteration, n ledger.Node) (block, error) {
	b := titled("Diff")
	if len(n.Files) == 0 {
		b.Text = []string{"It changed no file."}
		return b, nil
	} else if !r.has(ctx, it.Base) {
		b.Text = []string{r.absent(it.Base)}
		return b, nil
	}
	files, err := r.view.NodeFiles(it, n)
	if err != nil {
		return b, err
	}
	paths := make([]string, len(files))
	for i, f := range files {
		paths[i] = f.Path
	}
	head := func(path string) ([]byte, error) {
		switch i := slices.IndexFunc(files, func(f plan.File) bool { return f.Path == path }); {
		case i < 0 || files[i].Deleted:
			return nil, fs.ErrNotExist
		case len(files[i].Content) > largestFile:
			return nil, git.ErrTooLarge
		default:
			return files[i].Content, nil
		}
	}
	return b, r.addDiff(ctx, &b, it.Base, head, paths)
}

// arguments spells out a tool's input, if that is an object of texts.
func arguments(input string) string {
	var named map[string]string
	if json.Unmarshal([]byte(input), &named) != nil {
		return input
	}
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(named)) {
		lines = append(lines, strings.TrimPrefix(name+": ", "command: ")+named[name])
	}
	return strings.Join(lines, "\n")
}

func trajectoryBlock(lines string) block {
	b := titled("What the agent did")
	for line := range strings.Lines(lines) {
		var e trajectory.Event
		if json.Unmarshal([]byte(line), &e) != nil || e.Kind == "" { // a command may write anything there
			e = trajectory.Event{Kind: "line", Text: line}
		}
		e.Input = arguments(e.Input)
		title := strings.TrimSpace(cmp.Or(e.Tool, string(e.Kind)) + " " + cmp.Or(e.Input, e.Model, e.End))
		if e.Failed {
			title = "failed: " + title
		}
		said := e.Text
		if len(title) > 100 || strings.Contains(title, "\n") { // the title has only its start
			said = e.Input + "\n\n" + said
		}
		if len(b.Quotes) == mostEvents {
			b.Notes = []string{fmt.Sprintf("These are the first %d steps. `ork log` shows them all.", mostEvents)}
			break
		}
		b.Quotes = append(b.Quotes, quotes(quote{Title: report.Line(title), Text: cmp.Or(said, e.Input), Folded: e.Kind != trajectory.Reply && e.Kind != trajectory.End})...)
	}
	if len(b.Quotes) == 0 {
		b.Text = []string{"It left no trajectory."}
	}
	return b
}
