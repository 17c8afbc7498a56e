package review

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ork/app/forge"
	"ork/app/measure"
	"ork/checks/critic"
	"ork/checks/gate"
	"ork/checks/report"
	"ork/recipes/config"
)

// Status is where a pull request stands.
type Status struct {
	Review report.Review
	Holds  []string // the critic's reasons to hold it back
	// Auto is set if it is a proposal for a goal with `merge: auto`.
	Auto bool
}

// Mergeable reports whether both the gate and the critic let a proposal by.
func (s Status) Mergeable() bool { return s.Review.State == gate.Passed && len(s.Holds) == 0 }

// Step judges a pull request against the present tip of its base, and posts
// its checks. goal names the goal that it is ork's proposal for; it is empty
// for anyone else's pull request.
func (r *Reviewer) Step(ctx context.Context, pull forge.Pull, goal string) (Status, measure.Wait, error) {
	c, err := r.changeOf(ctx, pull, goal)
	if err != nil {
		return Status{}, measure.Wait{}, err
	}
	review, wait, err := r.Judge(ctx, c)
	if Refused(err) {
		s := Status{Review: r.refusal(c, err)}
		return s, measure.Wait{}, r.post(ctx, pull, s, s.Review, wait)
	} else if err != nil {
		return Status{}, measure.Wait{}, err
	}
	s, a := Status{Review: review}, r.agendas[c]
	if goal == "" {
		return s, wait, r.post(ctx, pull, s, a.enforced(review, r.venue), wait)
	}
	s.Auto = len(a.questions) > 0 && a.questions[0].goal.Merge == config.Auto
	if s.Holds, err = r.criticize(ctx, a); err != nil {
		return Status{}, measure.Wait{}, err
	}
	return s, wait, r.post(ctx, pull, s, review, wait)
}

// Again asks for more evidence on a pull request, as Rerun does for a change.
func (r *Reviewer) Again(ctx context.Context, pull forge.Pull, goal string) error {
	c, err := r.changeOf(ctx, pull, goal)
	if err == nil {
		err = r.Rerun(ctx, c)
	}
	if Refused(err) {
		return nil // Step reports it
	}
	return err
}

func (r *Reviewer) changeOf(ctx context.Context, pull forge.Pull, goal string) (Change, error) {
	base, err := r.forge.Tip(ctx, pull.Base)
	if err != nil {
		return Change{}, err
	}
	if base == "" {
		return Change{}, fmt.Errorf("the branch %s, which %s would merge into, is gone", pull.Base, pull.Branch)
	}
	if goal != "" {
		return Change{Base: base, Head: pull.Head, Subject: pull.Branch, Aim: gate.Improve, Goal: goal}, nil
	}
	view, err := r.ledger.Read(ctx)
	if err != nil {
		return Change{}, err
	}
	asked, err := view.Approved(pull.Head)
	return Change{
		Base: base, Head: pull.Head, Subject: fmt.Sprintf("pull/%d", pull.Number), Aim: gate.Guard,
		Unasked: !asked, Untrusted: pull.Fork && !asked,
	}, err
}

// refusal is the review of a change whose config is missing or broken.
func (r *Reviewer) refusal(c Change, cause error) report.Review {
	review := report.Review{Base: c.Base, Head: c.Head, State: gate.Unmeasured, Reason: gate.VerifierError, Detail: cause.Error()}
	if errors.Is(cause, config.ErrMissing) && c.Aim == gate.Guard {
		review.State, review.Reason, review.Detail = gate.Passed, gate.Unaffected, "This branch has no "+config.Path+"."
	}
	review.Next = review.NextStep(r.venue)
	return review
}

// enforced is the part of a review that can block a person's pull request.
func (a *agenda) enforced(review report.Review, venue report.Venue) report.Review {
	if a.review.State != "" {
		return review
	}
	var advice []string
	review.Goals = slices.DeleteFunc(slices.Clone(review.Goals), func(g report.Goal) bool {
		goal, _ := a.rules.Config.Goal(g.Name)
		if goal.People == config.Require || g.Reason == gate.Unaffected {
			return false
		}
		advice = append(advice, "`"+goalCheck+g.Name+"`")
		return true
	})
	if len(advice) > 0 {
		review.Notes = append(slices.Clip(review.Notes), "Without `people: require`, these are advice and do not block: "+strings.Join(advice, ", ")+".")
	}
	review.Conclude()
	review.Next = review.NextStep(venue)
	return review
}

func (r *Reviewer) criticize(ctx context.Context, a *agenda) ([]string, error) {
	if len(a.changes) == 0 {
		return nil, nil
	}
	stats, err := r.repo.Stats(ctx, a.Base, a.merged)
	files := make([]critic.File, len(a.changes))
	for i, c := range a.changes {
		files[i] = critic.File{Change: c, Lines: stats[c.Path].Lines, Binary: stats[c.Path].Binary}
	}
	return critic.Holds(files), err
}

// Merge merges a proposal exactly as it was judged, with trailers that name
// its verdict. It returns forge.ErrStale if either side has moved since.
func (r *Reviewer) Merge(ctx context.Context, pull forge.Pull, s Status, iteration string) (string, error) {
	if !s.Mergeable() || pull.Head != s.Review.Head {
		return "", fmt.Errorf("%s has no passing verdict to merge on", pull.Branch)
	}
	var b strings.Builder
	fmt.Fprintf(&b, "Merge %s: %s\n\nOrk-Iteration: %s\nOrk-Verdict: %s\n", pull.Branch, s.Review.Headline(), iteration, s.Review.State)
	for _, m := range s.Review.Goals[0].Metrics {
		fmt.Fprintf(&b, "Ork-Effect: %s\n", m.Summary())
	}
	for _, key := range s.Review.Attempts() {
		fmt.Fprintf(&b, "Ork-Attempt: %s\n", key)
	}
	return r.forge.Merge(ctx, pull, s.Review.Base, b.String())
}
