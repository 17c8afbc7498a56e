package review

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"ork/app/forge"
	"ork/app/ledger"
	"ork/app/measure"
	"ork/checks/gate"
	"ork/checks/report"
)

// The names of ork's checks. Branch protection requires the first two.
const (
	GateCheck   = "ork/gate"
	CriticCheck = "ork/critic"
	goalCheck   = "ork/goal/"
	// A check belongs to a commit, so a pass against ork/GOAL/best must have another
	// name, or it would count for the default branch too.
	stagedPrefix = "ork/staged/"
)

// checks puts the gate last, so that it never passes ahead of its details.
func checks(t terms, j judgement, wait measure.Wait) []forge.Check {
	var checks []forge.Check
	for _, g := range j.Review.Goals {
		switch {
		case g.Running:
			checks = append(checks, linked(running(goalCheck+g.Name, wait), g))
		case g.Reason != gate.Unaffected:
			summary := g.Markdown() + "**Next:** " + g.NextStep(j.venue) + "\n"
			checks = append(checks, linked(forge.Check{Name: goalCheck + g.Name, State: g.State, Title: title(g.State, g.Headline()), Summary: summary}, g))
		}
	}
	// Any of the change's attempts shows the critic's review. The gate's must have given its verdict.
	decider := j.enforced.Decider()
	checks = append(checks, linked(criticsCheck(t, j), append([]report.Goal{decider}, j.Review.Goals...)...), linked(gatesCheck(t, j, wait), decider))
	for i := range checks {
		if t.staged {
			checks[i].Name = stagedPrefix + strings.TrimPrefix(checks[i].Name, "ork/")
		}
	}
	return checks
}

// linked points a check at the attempt behind the first of these goals that has one.
func linked(c forge.Check, goals ...report.Goal) forge.Check {
	for _, g := range goals {
		c.Attempt = cmp.Or(c.Attempt, g.Deciding())
	}
	return c
}

// comment is ork's one comment. A person's pull request that nothing was
// measured on gets none. ork's own have the whole report in their description.
func comment(t terms, j judgement) string {
	switch {
	case j.Running():
		return ""
	case t.waiver != nil && !j.Proven() && (t.proposal() || j.Review.Trials > 0):
		j.Review.Next = ""
		return "Waived by " + report.Code(t.waiver.By) + ". On its merits:\n\n" + j.Review.Markdown()
	case t.proposal() && (len(j.Holds) > 0 || j.CriticState == gate.Unmeasured):
		return j.critic.Markdown()
	case t.proposal():
		return j.Review.Brief() + report.Block(j.Review.Decider().Detail)
	case j.Review.Trials > 0 || t.approved: // which replaces what an earlier head was told
		return j.Review.Markdown()
	default:
		return ""
	}
}

func gatesCheck(t terms, j judgement, wait measure.Wait) forge.Check {
	enforced := j.enforced
	switch {
	case enforced.State != gate.Passed && t.waiver != nil:
		return waivedCheck(GateCheck, *t.waiver)
	case enforced.State == gate.Passed && t.besieged:
		return forge.Check{Name: GateCheck, Title: "Waiting for the red team", Summary: "This has passed so far. ork's own proposal waits until the red team is done with it."}
	case enforced.Running():
		return running(GateCheck, wait)
	case len(j.Review.Goals) > len(enforced.Goals) && enforced.Reason == gate.Unaffected:
		return forge.Check{Name: GateCheck, State: gate.Passed, Title: title(gate.Passed, "the affected goals only advise"),
			Summary: "No affected goal has `people: require`, so none can block this. Each reports in its own `" + goalCheck + "NAME` check."}
	default:
		return forge.Check{Name: GateCheck, State: enforced.State, Title: title(enforced.State, enforced.Headline()), Summary: enforced.Markdown()}
	}
}

func waivedCheck(name string, waiver ledger.Word) forge.Check {
	review := report.Review{State: gate.Passed, Reason: gate.Waived, Next: "A person can merge this. Any push but a clean merge of the base ends the waiver."}
	return forge.Check{Name: name, State: gate.Passed, Title: title(gate.Passed, "waived by "+waiver.By),
		Summary: review.Brief() + "This check did not pass on its merits. " + report.Code(waiver.By) + " gave the reason:\n\n" + report.Block(waiver.Reason)}
}

// running says nothing of the evidence so far, so that it is posted only once.
func running(name string, wait measure.Wait) forge.Check {
	switch {
	case wait.Done():
		return forge.Check{Name: name, Title: "Waiting while this is a draft", Summary: "Mark it ready for review, or comment `/ork measure`."}
	case wait.Job == "":
		return forge.Check{Name: name, Title: "Waiting for tomorrow's budget",
			Summary: fmt.Sprintf("The day's `budget` is spent. Measuring resumes by itself at %s.", wait.Until.Format(time.RFC3339))}
	default:
		return forge.Check{Name: name, Title: "Measuring", Summary: "ork is running base and head in pairs on held-out cases."}
	}
}

func criticsCheck(t terms, j judgement) forge.Check {
	d, c := j.dossier, j.critic
	check := forge.Check{Name: CriticCheck, State: c.State, Title: c.Headline, Summary: c.Markdown()}
	switch {
	case d == nil && t.proposal(), d == nil && t.Reviewed:
		check.Title, check.Summary = "Not reviewed", "The critic does not review an exact revert, nor a change whose config does not load."
	case d == nil:
		check.Title, check.Summary = "Not reviewed", "The critic reviews only ork's own proposals, unless someone with write access comments `/ork review`."
	case c.State == "" && d.agent.Advisory:
		check.State = gate.Passed
	case c.State != gate.Passed && t.waiver != nil:
		return waivedCheck(CriticCheck, *t.waiver)
	case c.State == "" && !j.Running(): // nothing would ever end it
		check.State = gate.Unmeasured
	}
	return check
}

func title(state gate.State, headline string) string { return fmt.Sprintf("%s: %s", state, headline) }
