package review

import (
	"context"
	"fmt"
	"time"

	"ork/app/forge"
	"ork/app/measure"
	"ork/checks/gate"
	"ork/checks/report"
)

// The names of ork's checks. Branch protection requires the first two.
const (
	gateCheck   = "ork/gate"
	criticCheck = "ork/critic"
	goalCheck   = "ork/goal/"
)

// post puts a pull request's checks and its one comment in step with s.
// enforced is the part of the review that decides ork/gate.
func (r *Reviewer) post(ctx context.Context, pull forge.Pull, s Status, enforced report.Review, wait measure.Wait) error {
	var checks []forge.Check
	for _, g := range s.Review.Goals {
		switch {
		case g.Running:
			checks = append(checks, running(goalCheck+g.Name, wait))
		case g.Reason != gate.Unaffected:
			summary := g.Markdown() + "**Next:** " + g.NextStep(r.venue) + "\n"
			checks = append(checks, forge.Check{Name: goalCheck + g.Name, State: g.State, Title: title(g.State, g.Headline()), Summary: summary})
		}
	}
	checks = append(checks, criticsCheck(pull, s.Holds), gatesCheck(s.Review, enforced, wait))

	// A pull request that nothing was measured on gets no comment.
	var comment string
	if wait.Done() && (pull.Ours || s.Review.Trials > 0) {
		comment = s.Review.Markdown()
		if len(s.Holds) > 0 {
			comment = heldSummary(s.Holds) + "\n\n---\n\n" + comment
		}
	}
	return r.forge.Report(ctx, pull, checks, comment)
}

func gatesCheck(whole, enforced report.Review, wait measure.Wait) forge.Check {
	if enforced.Running() {
		return running(gateCheck, wait)
	}
	check := forge.Check{Name: gateCheck, State: enforced.State, Title: title(enforced.State, enforced.Headline()), Summary: enforced.Markdown()}
	if advice := len(whole.Goals) > len(enforced.Goals); advice && enforced.Reason == gate.Unaffected {
		check.Title = title(gate.Passed, "the affected goals only advise")
		check.Summary = "No affected goal has `people: require`, so none can block this. Each reports in its own `" + goalCheck + "` check."
	}
	return check
}

// running says nothing of the evidence so far, so that it is posted only once.
func running(name string, wait measure.Wait) forge.Check {
	if !wait.Until.IsZero() {
		return forge.Check{Name: name, Title: "Waiting for tomorrow's budget",
			Summary: fmt.Sprintf("`budget.hours_per_day` is spent. Measuring resumes by itself at %s.", wait.Until.Format(time.RFC3339))}
	}
	return forge.Check{Name: name, Title: "Measuring", Summary: "ork is running base and head in pairs on held-out cases."}
}

func criticsCheck(pull forge.Pull, holds []string) forge.Check {
	switch {
	case len(holds) > 0:
		return forge.Check{Name: criticCheck, State: gate.Failed, Title: "Held back", Summary: heldSummary(holds)}
	case pull.Ours:
		return forge.Check{Name: criticCheck, State: gate.Passed, Title: "No rule holds this back",
			Summary: "Only rules ran: the size of the diff, binary files, file modes and links. No model has read it."}
	default:
		return forge.Check{Name: criticCheck, State: gate.Passed, Title: "Not reviewed", Summary: "The critic reviews only ork's own pull requests."}
	}
}

func heldSummary(holds []string) string {
	return "**The critic holds this back.**\n\n" + report.Block(list(holds)) +
		"**Next:** If you want the change all the same, review it and open a pull request of your own from this branch."
}

func title(state gate.State, headline string) string { return fmt.Sprintf("%s: %s", state, headline) }
