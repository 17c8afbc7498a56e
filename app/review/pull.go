package review

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ork/app/forge"
	"ork/app/ledger"
	"ork/app/measure"
	"ork/checks/gate"
	"ork/checks/report"
	"ork/recipes/config"
	"ork/recipes/plan"
)

// Status is where a pull request stands.
type Status struct {
	Review report.Review
	// Holds are the critic's binding reasons, by rules or by its agent, as
	// "PATH:LINE: why". They draw on no hidden file, so a proposer may see them.
	Holds []string
	// CriticState is Failed if there are Holds, and Unmeasured if the critic's agent
	// gave no verdict. It is empty while that runs, or waits for the gate to pass.
	// An agent that only advises leaves it Passed once it has had its chance.
	CriticState gate.State
	// CriticRunning is set while the agent reads, or waits for the day's budget.
	CriticRunning bool
	// CriticUsage is what every reading of this diff has taken of models.
	CriticUsage plan.Usage
	// Auto is set if it is a proposal for a goal with `merge: auto`.
	Auto bool
	// Stale is set if the review is on an older base, and a newer is being measured.
	Stale bool
	// Besieged is set if it is a proposal that waits for a red-team run to end.
	Besieged bool
	// Waived is set if a maintainer lets it through, whatever the review says.
	Waived bool
	// Reverts is the iteration that it exactly undoes. Its Number is 0 if there is none.
	Reverts ledger.Iteration
}

// Proven reports whether both the gate and the critic let a change by.
func (s Status) Proven() bool {
	return s.Review.State == gate.Passed && s.CriticState == gate.Passed && !s.Besieged
}

// Running reports whether the gate, the critic or the red team is still at work.
func (s Status) Running() bool { return s.Review.Running() || s.CriticRunning || s.Besieged }

// AwaitsCritic reports whether the critic owes a verdict that it was asked for.
// Until it gives one, the change has neither won nor lost.
func (s Status) AwaitsCritic() bool { return s.CriticRunning || s.CriticState == gate.Unmeasured }

// Step judges a pull request against the present tip of its base, and posts
// its checks.
func (r *Reviewer) Step(ctx context.Context, req Request) (Status, measure.Wait, error) {
	t, err := r.termsOf(ctx, req)
	if err != nil {
		return Status{}, measure.Wait{}, err
	}
	j, wait, err := r.pursue(ctx, t.Change)
	if Refused(err) {
		j = r.refusal(t.Change, err)
	} else if err != nil {
		return Status{}, measure.Wait{}, err
	}
	j.Waived, j.Besieged = t.waiver != nil, t.besieged
	either, err := r.critique(ctx, t, &j, wait)
	if err != nil {
		return Status{}, measure.Wait{}, err
	}
	if err := r.forge.Report(ctx, req.Pull, checks(t, j, wait), comment(t, j)); err != nil {
		return j.Status, either, err
	}
	return j.Status, either, r.postOpinion(ctx, t, req.Pull, j)
}

// Again asks for more evidence on a pull request, as Rerun does for a change.
func (r *Reviewer) Again(ctx context.Context, req Request) error {
	t, err := r.termsOf(ctx, req)
	if err == nil {
		err = r.Rerun(ctx, t.Change)
	}
	if Refused(err) {
		return nil // Step reports it
	}
	return err
}

// ReviewAgain follows up a person's asking for the critic. It returns what to tell
// them, if that will not bring a new review.
func (r *Reviewer) ReviewAgain(ctx context.Context, req Request) (string, error) {
	t, err := r.termsOf(ctx, req)
	if err != nil {
		return "", err
	}
	a, err := r.plan(ctx, t.Change)
	if err != nil {
		return "", err
	}
	switch settled, err := r.readAgain(ctx, a.dossier); {
	case a.dossier == nil:
		return "This exactly reverts an iteration, so the critic does not review it.", err
	case a.dossier.agent == nil:
		return "Only rules run, since the base's `" + config.Path + "` has no `agents.critic`. `" + CriticCheck + "` has their verdict.", err
	case settled:
		return "The critic has read this diff already, and its verdict stands: see `" + CriticCheck + "`. Only another diff gets another.", err
	default:
		return "", err
	}
}

// Provable returns the goal whose improve claim a person's pull request would be
// held to. If name is empty, that is the one whose `edit` it touches.
func (r *Reviewer) Provable(ctx context.Context, pull forge.Pull, name string) (string, error) {
	t, err := r.termsOf(ctx, Request{Pull: pull})
	if err != nil {
		return "", err
	}
	t.Aim, t.Goal, t.theirs = gate.Improve, name, true
	a, err := r.plan(ctx, t.Change)
	if err != nil {
		return "", err
	}
	return a.Goal, nil
}

// refusal is the judgement of a change whose config is missing or broken.
func (r *Reviewer) refusal(c Change, cause error) judgement {
	review := report.Review{Base: c.Base, Head: c.Head, State: gate.Unmeasured, Reason: gate.VerifierError, Detail: cause.Error()}
	if errors.Is(cause, config.ErrMissing) && c.Aim == gate.Guard {
		review.State, review.Reason, review.Detail = gate.Passed, gate.Unaffected, "This branch has no "+config.Path+"."
	}
	review.Next = review.NextStep(r.venue)
	r.judged[c] = judgement{Status: Status{Review: review}, enforced: review, venue: r.venue}
	return r.judged[c]
}

// enforced is the part of a review that can block a pull request. Soundness
// always can, since a verifier that passes anything makes every goal moot. So can a
// red-team run, which someone has asked for.
func (a *agenda) enforced(review report.Review, venue report.Venue) report.Review {
	if a.review.State != "" {
		return review
	}
	var advice []string
	all := review.Goals
	review.Goals = nil
	for _, g := range all {
		q := a.questions[slices.IndexFunc(a.questions, func(q *question) bool { return q.goal.Name == g.Name })]
		switch {
		case a.enforces(q.goal) || g.Reason == gate.Unaffected:
			review.Goals = append(review.Goals, g)
		case g.Survival != nil && g.Survival.State != gate.Passed:
			part := report.Goal{Name: g.Name, Soundness: g.Soundness, Survival: g.Survival}
			part.Follow(*g.Survival)
			review.Goals = append(review.Goals, part)
		case g.Soundness != nil:
			part := report.Goal{Name: g.Name, Soundness: g.Soundness}
			part.Follow(*g.Soundness)
			review.Goals = append(review.Goals, part)
		default:
			advice = append(advice, "`"+goalCheck+g.Name+"`")
		}
	}
	if len(advice) > 0 {
		review.Notes = append(slices.Clip(review.Notes), "Without `people: require`, these are advice and do not block: "+strings.Join(advice, ", ")+".")
	}
	review.Conclude()
	review.Next = review.NextStep(venue)
	return review
}

// venueFor words the next steps for whoever's change it is.
func (r *Reviewer) venueFor(a *agenda) report.Venue {
	v := r.venue
	if a.proposal() && r.venue.Hosted { // ork closes a proposal that loses
		v.Again, v.Merge = "reopen it if it is closed, and "+v.Again, "It is ready to be merged."
		v.Waive = "To take it all the same, a maintainer can reopen it if it is closed, and comment `/ork waive REASON`."
	}
	return v
}

// advise words a review that does not pass, but does not block either.
func (j *judgement) advise() {
	j.venue.Waive = ""
	j.Review.Next = j.Review.NextStep(j.venue) + " This is only advice: without `people: require`, it does not block the merge."
}

// Merge merges a pull request exactly as it was judged, with trailers that name
// its verdict. It returns forge.ErrStale if either side has moved since.
func (r *Reviewer) Merge(ctx context.Context, pull forge.Pull, s Status, trailers ...string) (string, error) {
	if !s.Proven() || s.Stale || pull.Head != s.Review.Head {
		return "", fmt.Errorf("%s has no passing verdict to merge on", pull.Branch)
	}
	trailers = append(trailers, "Ork-Verdict: "+string(s.Review.State))
	if len(s.Review.Goals) > 0 {
		for _, m := range s.Review.Goals[0].Metrics {
			trailers = append(trailers, "Ork-Effect: "+m.Summary())
		}
	}
	for _, key := range s.Review.Attempts() {
		trailers = append(trailers, "Ork-Attempt: "+key)
	}
	return r.forge.Merge(ctx, pull, s.Review.Base, fmt.Sprintf("Merge %s: %s\n\n%s\n", pull.Branch, s.Review.Headline(), strings.Join(trailers, "\n")))
}
