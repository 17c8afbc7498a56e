package bot

import (
	"context"
	"fmt"
	"strings"

	"ork/app/forge"
	"ork/checks/report"
	"ork/recipes/config"
)

func statusCommand() command {
	return command{name: "status", help: "Says where this pull request stands or, on an issue, where each goal does.", readOnly: true, run: runStatus}
}

func runStatus(ctx context.Context, r *repo, o order) (string, error) {
	if o.IsPull {
		if pull, err := r.github.Pull(ctx, o.Number); err != nil {
			return "", err
		} else if pull.State == forge.Open {
			return r.statusOf(ctx, o)
		}
	}
	view, err := r.Ledger.Read(ctx)
	if err != nil {
		return "", err
	}
	rules, err := r.Reviewer.Rules(ctx, r.tip)
	if err != nil {
		return "", err
	}
	var b strings.Builder
	for _, goal := range rules.Config.Goals {
		section, err := goalSection(view, goal.Name, &goal, r.Measurer.Now())
		if err != nil {
			return "", err
		}
		b.WriteString(section)
	}
	spend, err := spendLine(view, rules.Config.Budget, r.Measurer.Now())
	return b.String() + spend + "The goals are set in `" + config.Path + "`.", err
}

func (r *repo) statusOf(ctx context.Context, o order) (string, error) {
	pull, err := r.pullOf(ctx, o)
	if err != nil {
		return "", err
	}
	req, err := r.request(ctx, pull)
	if err != nil {
		return "", err
	}
	status, wait, err := r.Reviewer.Step(ctx, req)
	if !status.Review.Running() {
		if status.Waived && !status.Proven() {
			return "A maintainer has waived the gate. On its merits it is " + status.Review.Brief(), err
		}
		if c := status.Review.Critic; c != nil {
			status.Review.Next = strings.TrimSuffix(status.Review.Next, c.Next) // which would be said twice
			return status.Review.Brief() + c.Markdown(), err
		}
		return status.Review.Brief(), err
	}
	if wait.Done() {
		return "This waits while it is a draft. Mark it ready, or comment `/ork measure`.", err
	}
	var b strings.Builder
	b.WriteString("Still measuring. These figures are not a verdict:\n\n")
	for _, g := range status.Review.Goals {
		if g.Running {
			fmt.Fprintf(&b, "- %s\n", g.Progress())
		}
	}
	if wait.Job == "" {
		fmt.Fprintf(&b, "\nToday's budget is spent. It resumes in %s.\n", report.Seconds(wait.Until.Sub(r.Measurer.Now()).Seconds()))
	}
	return b.String(), err
}
