package improve

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"ork/app/forge"
	"ork/app/ledger"
	"ork/app/measure"
	"ork/app/review"
	"ork/checks/gate"
	"ork/checks/report"
	"ork/recipes/plan"
)

func intro(it ledger.Iteration) string {
	text := fmt.Sprintf("Iteration %d of the goal `%s`. ork measures it against %s, and closes it if it loses.\n\n", it.Number, it.Goal, report.Code(it.Into))
	if it.Hypothesis != "" {
		text = "**Hypothesis:** " + report.Code(it.Hypothesis) + "\n\n" + text
	}
	return text
}

// describe gives an iteration's pull request its title and body, once it has a verdict.
func (im *Improver) describe(ctx context.Context, it ledger.Iteration, pull forge.Pull, s review.Status) error {
	view, err := im.Ledger.Read(ctx)
	if err != nil {
		return err
	}
	story, err := ReadStory(view, it)
	if err != nil {
		return err
	}
	body := intro(it) + s.Review.Markdown() + "\n" + story.markdown() + cost(it, s) + reproduction(it.Goal, pull, s.Review)
	return im.Forge.Describe(ctx, pull, it.Name()+": "+s.Review.Headline(), body)
}

func cost(it ledger.Iteration, s review.Status) string {
	text := fmt.Sprintf("**Cost:** %s of runner time to find it, and %s to measure it. ", report.Seconds(it.Seconds), report.Seconds(s.Review.Seconds()))
	finding := it.Usage.Plus(it.Superseded)
	if all := finding.Plus(s.Review.Usage()).Plus(s.CriticUsage); all == (plan.Usage{}) {
		text += "No model was called."
	} else {
		text += fmt.Sprintf("Models cost %s, for %d tokens: %s to find it, %s to measure it and %s for the critic.",
			all.Cost(), all.Tokens(), plan.Dollars(finding.USD), plan.Dollars(s.Review.Usage().USD), plan.Dollars(s.CriticUsage.USD))
	}
	if it.Cut != "" {
		text += " The search ended early: " + report.Passage(it.Cut)
	}
	return text + "\n\n"
}

func rollUpIntro(goal string) string {
	return fmt.Sprintf("Every iteration of the goal `%s` that has won since its last roll-up. Each was measured against the one before, and here they are measured together.\n\n", goal)
}

func describeRollUp(goal string, pull forge.Pull, s review.Status) (title, body string) {
	return goal + ": in all, " + s.Review.Headline(), rollUpIntro(goal) + s.Review.Markdown() + "\n" + reproduction(goal, pull, s.Review)
}

func reproduction(goal string, pull forge.Pull, r report.Review) string {
	if len(r.Goals) == 0 || r.Goals[0].Evidence == nil {
		return ""
	}
	e := r.Goals[0].Evidence
	return fmt.Sprintf(`<details><summary>How to reproduce</summary>

%[1]ssh
# The recorded trials, and their verdict worked out again, in any clone:
git fetch origin && ork log %[2]s && ork audit

# New trials, in a clone made with --single-branch, which has no ledger:
git fetch origin pull/%[3]d/head && ork gate --goal %[4]s --base %[5]s %[6]s
%[1]s

</details>
`, "```", e.Attempt, pull.Number, goal, e.Base, e.Head)
}

// describeRevert gives the evidence that prompted a revert.
func (r *round) describeRevert(ctx context.Context, it ledger.Iteration) (title, body string, err error) {
	var b strings.Builder
	fmt.Fprintf(&b, "This undoes `%s` (#%d) and nothing else. Its candidate will not be offered again.\n\n", it.Name(), it.Pull)
	if it.Undo.By != "" {
		return "Revert " + it.Name(), b.String() + report.Code(it.Undo.By) + " asked for it.", nil
	}
	failed, where := it.Recheck, "fresh seeds"
	if failed == nil || failed.State != gate.Failed {
		failed, where = cmp.Or(it.Reserve, &ledger.Outcome{}), "reserve cases"
	}
	fmt.Fprintf(&b, "It passed the gate, but it did not hold when ork measured the merge on %s: %s.\n\n", where, failed.Headline)
	view, err := r.Ledger.Read(ctx)
	if err != nil {
		return "", "", err
	}
	for _, key := range failed.Attempts {
		_, g, err := measure.Read(view, key)
		if err != nil {
			return "", "", err
		}
		b.WriteString(g.Markdown())
	}
	return fmt.Sprintf("Revert %s: it did not hold on %s", it.Name(), where), b.String() + "**Next:** Merge this, or close it to keep the change.", nil
}
