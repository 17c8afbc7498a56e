package improve

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"ork/app/forge"
	"ork/app/ledger"
	"ork/app/measure"
	"ork/app/review"
	"ork/checks/gate"
	"ork/checks/report"
)

// blockedRetry is how soon a merge that the host refused is tried again: other
// required checks finish without an event that ork hears.
const blockedRetry = 30 * time.Second

// stepPull gives the candidate a branch and a pull request, and then merges or
// closes that as its review says.
func (im *Improver) stepPull(ctx context.Context, p *Progress) (measure.Wait, error) {
	it := &p.Iteration
	if lost, err := im.lost(ctx, *it); err != nil {
		return measure.Wait{}, err
	} else if lost {
		return measure.Wait{}, im.update(ctx, it, func(it *ledger.Iteration) {
			it.Stage, it.Tried, it.Note = ledger.Aborted, nil, "its commit was lost before it had a pull request"
		}, nil)
	}
	pull, err := im.pullOf(ctx, *it)
	if err != nil {
		return measure.Wait{}, err
	}
	if pull.State != forge.Open || pull.Base != it.Into {
		return measure.Wait{}, im.update(ctx, it, func(it *ledger.Iteration) { ended(it, pull) }, nil)
	}
	status, wait, err := im.Reviewer.Step(ctx, pull, it.Goal)
	if err != nil {
		return measure.Wait{}, err
	}
	p.Status = &status
	if err := im.noteVerdict(ctx, it, pull, status, wait); err != nil || !wait.Done() {
		return wait, err
	}

	switch {
	case status.Mergeable():
		return im.win(ctx, it, pull, status)
	case len(status.Holds) == 0 && notItsFault(status.Review.Decider()):
		return measure.Wait{}, nil // it stays open until someone mends the cause
	}
	if err := im.Forge.Close(ctx, pull); err != nil {
		return measure.Wait{}, err
	}
	pull.State = forge.Closed
	return measure.Wait{}, im.update(ctx, it, func(it *ledger.Iteration) { ended(it, pull) }, nil)
}

// lost reports whether the candidate's commit was only ever in a folder that is gone.
func (im *Improver) lost(ctx context.Context, it ledger.Iteration) (bool, error) {
	if it.Pull != 0 {
		return false, nil
	}
	if head, err := im.Repo.Resolve(ctx, it.Head); head != "" || err != nil {
		return false, err
	}
	tip, err := im.Forge.Tip(ctx, it.Branch())
	return tip == "" && err == nil, err
}

func (im *Improver) pullOf(ctx context.Context, it ledger.Iteration) (forge.Pull, error) {
	if it.Pull == 0 && it.State == "" { // otherwise it had a branch, and a person removed it
		tip, err := im.Forge.Tip(ctx, it.Branch())
		if err == nil && tip == "" {
			err = im.Forge.Move(ctx, it.Branch(), "", it.Head)
		}
		if err != nil {
			return forge.Pull{}, err
		}
	}
	body := fmt.Sprintf("Iteration %d of the goal `%s`. ork measures it against `%s` on held-out cases, and closes it if it loses.", it.Number, it.Goal, it.Into)
	if it.Hypothesis != "" {
		body = "Hypothesis: " + report.Code(it.Hypothesis) + "\n\n" + body
	}
	return im.Forge.Propose(ctx, forge.Proposal{Branch: it.Branch(), Base: it.Into, Title: it.Name() + ": a candidate", Body: body})
}

// noteVerdict writes down what the review says, before ork acts on it.
func (im *Improver) noteVerdict(ctx context.Context, it *ledger.Iteration, pull forge.Pull, s review.Status, wait measure.Wait) error {
	next := *it
	next.Pull, next.Head, next.State, next.Reason, next.Attempts, next.Note = pull.Number, pull.Head, "", "", nil, ""
	if wait.Done() {
		next.State, next.Reason, next.Attempts = s.Review.State, s.Review.Reason, s.Review.Attempts()
		if len(s.Holds) > 0 {
			next.Note = "the critic held it: " + s.Holds[0]
		}
	}
	if next.Pull == it.Pull && next.Head == it.Head && next.State == it.State && next.Reason == it.Reason && slices.Equal(next.Attempts, it.Attempts) {
		return nil
	}
	return im.update(ctx, it, func(it *ledger.Iteration) { *it = next }, nil)
}

func (im *Improver) win(ctx context.Context, it *ledger.Iteration, pull forge.Pull, s review.Status) (measure.Wait, error) {
	if err := im.Forge.Describe(ctx, pull, it.Name()+": "+s.Review.Headline(), pull.Body); err != nil {
		return measure.Wait{}, err
	}
	if pull.Draft {
		if err := im.Forge.Ready(ctx, pull); err != nil {
			return measure.Wait{}, err
		}
	}
	if !s.Auto && !im.Staged {
		return measure.Wait{}, nil
	}
	var err error
	if pull.MergeCommit, err = im.Reviewer.Merge(ctx, pull, s, it.Name()); errors.Is(err, forge.ErrBlocked) {
		return measure.Wait{Until: im.Measurer.Now().Add(blockedRetry)}, nil
	} else if err != nil {
		return measure.Wait{}, err
	}
	pull.State = forge.Merged
	// GitHub guards a merge's head but not its base, so a push can slip in.
	onto, err := im.Repo.Resolve(ctx, pull.MergeCommit+"^1")
	if err != nil {
		return measure.Wait{}, err
	}
	return measure.Wait{}, im.update(ctx, it, func(it *ledger.Iteration) {
		if ended(it, pull); onto != s.Review.Base {
			it.Note = fmt.Sprintf("it was measured on %.8s, but the base moved to %.8s during the merge", s.Review.Base, onto)
		}
	}, nil)
}

// ended records what became of an iteration's pull request, whoever did it.
func ended(it *ledger.Iteration, pull forge.Pull) {
	it.Pull = pull.Number
	if pull.State == forge.Merged && pull.Base == it.Into {
		if pull.Head != it.Head { // the verdict was on something else
			it.Head, it.State, it.Reason, it.Attempts = pull.Head, "", "", nil
		}
		if it.State != gate.Passed {
			it.Note = "a person merged it without a passing verdict"
		}
		it.Stage, it.Merge = ledger.Merged, pull.MergeCommit
		return
	}
	it.Stage = ledger.Rejected
	if pull.Base != it.Into {
		it.Note = "a person aimed it at another branch"
	} else if it.Note == "" && (it.State == "" || it.State == gate.Passed) {
		it.Note = "a person closed it"
	}
	if it.Reason == gate.Conflict { // the idea was never measured, so it may come again
		it.Tried = nil
	}
}

// Again asks for more evidence on an iteration's candidate, if it is undecided.
func (im *Improver) Again(ctx context.Context, it ledger.Iteration) error {
	if it.Stage != ledger.Proposed || it.State != gate.Unmeasured {
		return nil
	}
	pull, err := im.pullOf(ctx, it)
	if err != nil || pull.State != forge.Open {
		return err
	}
	return im.Reviewer.Again(ctx, pull, it.Goal)
}

// GoalOf returns the goal that a pull request is ork's proposal for, or "". A
// branch's name is not enough, since anyone can push any name.
func GoalOf(pull forge.Pull) string {
	if parts := strings.Split(pull.Branch, "/"); pull.Ours && len(parts) == 3 {
		return parts[1]
	}
	return ""
}
