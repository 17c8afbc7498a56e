package improve

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"ork/app/forge"
	"ork/app/ledger"
	"ork/app/measure"
	"ork/app/review"
	"ork/checks/gate"
)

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
	if err := im.readyCandidate(ctx, it); err != nil || !it.Open() {
		return measure.Wait{}, err
	}
	pull, err := im.pullOf(ctx, *it)
	if err != nil {
		return measure.Wait{}, err
	}
	if pull.State != forge.Open || pull.Base != it.Into {
		return measure.Wait{}, errors.Join(im.recall(ctx, *it), im.end(ctx, it, pull, ""))
	}
	status, wait, err := im.Reviewer.Step(ctx, RequestFor(pull))
	if err != nil {
		return measure.Wait{}, err
	}
	p.Status = &status
	if err := im.noteVerdict(ctx, it, pull, status); err != nil || status.Review.Running() {
		return wait, err
	}
	owed, answering, err := im.answer(ctx, p, pull, status)
	if err != nil || !answering.Done() {
		return answering, err
	}
	if err := errors.Join(im.recall(ctx, *it), im.describe(ctx, *it, pull, status)); err != nil {
		return wait, err
	}

	switch {
	case status.Proven() || status.Waived:
		return im.win(ctx, it, pull, status, wait)
	case owed, status.Besieged, status.AwaitsCritic(), len(status.Holds) == 0 && notItsFault(status.Review.Decider()):
		return wait, nil // it stays open until the critic and the red team are done, or someone mends the cause
	}
	if err := im.Forge.Close(ctx, pull); err != nil {
		return measure.Wait{}, err
	}
	pull.State = forge.Closed
	return measure.Wait{}, im.end(ctx, it, pull, "")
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
	return im.Forge.Propose(ctx, forge.Proposal{Branch: it.Branch(), Base: it.Into, Title: it.Name() + ": a candidate", Body: intro(it)})
}

// noteVerdict writes down what the review says, before ork acts on it.
func (im *Improver) noteVerdict(ctx context.Context, it *ledger.Iteration, pull forge.Pull, s review.Status) error {
	next := *it
	next.Pull, next.Head, next.State, next.Reason, next.Attempts, next.Note = pull.Number, pull.Head, "", "", nil, ""
	if !s.Review.Running() {
		next.State, next.Reason, next.Attempts, next.Auto = s.Review.State, s.Review.Reason, s.Review.Attempts(), s.Auto || staged(*it)
		if len(s.Holds) > 0 {
			next.Note = "the critic held it: " + s.Holds[0]
		}
	}
	if next.Pull == it.Pull && next.Head == it.Head && next.State == it.State && next.Reason == it.Reason && next.Auto == it.Auto && next.Note == it.Note && slices.Equal(next.Attempts, it.Attempts) {
		return nil
	}
	return im.update(ctx, it, func(it *ledger.Iteration) { *it = next }, nil)
}

// win lets a person merge the pull request. ork itself merges only what
// measurement has proved on the present base, never on a waiver.
func (im *Improver) win(ctx context.Context, it *ledger.Iteration, pull forge.Pull, s review.Status, wait measure.Wait) (_ measure.Wait, err error) {
	if pull.Draft && it.Readied { // a person has made it a draft again, to hold it
		return wait, nil
	} else if pull.Draft {
		if err := im.Forge.Ready(ctx, pull); err != nil {
			return wait, err
		}
	}
	if it.Auto && s.Proven() && !s.Stale {
		if pull.MergeCommit, wait, err = im.merge(ctx, it, pull, s, "Ork-Iteration: "+it.Name()); pull.MergeCommit != "" {
			pull.State = forge.Merged
			return measure.Wait{}, im.end(ctx, it, pull, s.Review.Base)
		}
	}
	if err != nil || it.Readied {
		return wait, err
	}
	return wait, im.update(ctx, it, func(it *ledger.Iteration) { it.Readied = true }, nil)
}

// end records what became of an iteration's pull request, whoever did it.
// measuredOn is the base of its verdict, where that is known.
func (im *Improver) end(ctx context.Context, it *ledger.Iteration, pull forge.Pull, measuredOn string) error {
	if pull.State != forge.Merged || pull.Base != it.Into {
		return im.update(ctx, it, func(it *ledger.Iteration) { rejected(it, pull) }, nil)
	}
	onto, err := im.Repo.Resolve(ctx, pull.MergeCommit+"^1")
	if err != nil {
		return err
	}
	undoing, err := im.Repo.ChangeID(ctx, pull.MergeCommit, onto)
	if err != nil {
		return err
	}
	// People who merge what has failed know of the failure.
	overruled := pull.Head == it.Head && it.State == gate.Failed
	return im.update(ctx, it, func(it *ledger.Iteration) {
		if pull.Head != it.Head { // the verdict was on something else
			it.Head, it.State, it.Reason, it.Attempts = pull.Head, "", "", nil
		}
		it.Stage, it.Pull, it.Merge, it.Blocked = ledger.Merged, pull.Number, pull.MergeCommit, ""
		if it.State != gate.Passed {
			it.Auto, it.Note = false, "a person merged it without a passing verdict"
		} else if measuredOn != "" && measuredOn != onto { // GitHub guards a merge's head but not its base
			it.Note = fmt.Sprintf("it was measured on %.8s, but the base moved to %.8s during the merge", measuredOn, onto)
		}
	}, func(tx *ledger.Tx) error {
		if tx.PutUndoneBy(undoing, *it); im.Local {
			return nil
		}
		return tx.AmendGoal(it.Goal, func(g *ledger.Goal) {
			g.Unsummed, g.RollUp.Due = with(g.Unsummed, it.Number), g.RollUp.Due || staged(*it)
			if !overruled {
				g.Rechecks = with(g.Rechecks, it.Number)
			}
		})
	})
}

func rejected(it *ledger.Iteration, pull forge.Pull) {
	it.Stage, it.Pull, it.Blocked = ledger.Rejected, pull.Number, ""
	if pull.Base != it.Into {
		it.Note = "it was aimed at another branch"
	} else if it.Note == "" && (it.State == "" || it.State == gate.Passed) {
		it.Note = closedByAPerson
	}
	if it.Reason == gate.Conflict { // the idea was never measured, so it may come again
		it.Tried = nil
	}
}

// Again asks for more evidence on an iteration's candidate, if it is undecided.
// One that has passed the gate may still lack the critic's verdict.
func (im *Improver) Again(ctx context.Context, it ledger.Iteration) error {
	if it.Stage != ledger.Proposed || it.State != gate.Unmeasured && it.State != gate.Passed {
		return nil
	}
	pull, err := im.pullOf(ctx, it)
	if err != nil || pull.State != forge.Open {
		return err
	}
	return im.Reviewer.Again(ctx, RequestFor(pull))
}
