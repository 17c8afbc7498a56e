package improve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"ork/app/forge"
	"ork/app/git"
	"ork/app/ledger"
	"ork/app/review"
)

const revertPrefix = "revert-"

func revertBranch(it ledger.Iteration) string {
	return fmt.Sprintf("ork/%s/%s%d", it.Goal, revertPrefix, it.Number)
}

// undoOf is a new wish to revert an iteration, which may have had one before.
func undoOf(it ledger.Iteration, by string) *ledger.Undo {
	undo := &ledger.Undo{By: by}
	if it.Undo != nil {
		undo.After = max(it.Undo.After, it.Undo.Pull)
	}
	return undo
}

// AskRevert has a pull request opened that undoes a merged iteration.
func (k *Keeper) AskRevert(ctx context.Context, goal string, number int, by string) error {
	it, err := k.merged(ctx, goal, number)
	if err != nil {
		return err
	}
	if _, _, _, err := k.undoWhereHeld(ctx, it); err != nil {
		return err
	}
	if record, err := k.record(ctx, goal); err != nil {
		return err
	} else if slices.Contains(record.Reverts, number) {
		return review.Refuse(fmt.Errorf("a revert of %s is under way already, from the branch %s", it.Name(), revertBranch(it)))
	}
	return k.update(ctx, &it, func(it *ledger.Iteration) { it.Undo = undoOf(*it, by) }, func(tx *ledger.Tx) error {
		tx.Describe(by + " asks to revert " + it.Name())
		return tx.AmendGoal(goal, func(g *ledger.Goal) { g.Reverts = with(g.Reverts, number) })
	})
}

// undoWhereHeld returns the branch that has an iteration's change, its tip, and
// a commit on that without the change. A roll-up may have carried it onwards.
func (k *Keeper) undoWhereHeld(ctx context.Context, it ledger.Iteration) (branch, tip, commit string, err error) {
	trunk, _, err := k.trunk(ctx)
	if err != nil {
		return "", "", "", err
	}
	var failure error
	for _, branch = range slices.Compact([]string{trunk, it.Into}) {
		if tip, err = k.Forge.Tip(ctx, branch); err != nil {
			return "", "", "", err
		} else if tip == "" {
			continue
		}
		commit, err = k.undo(ctx, it, tip)
		if _, conflict := errors.AsType[*git.ConflictError](err); conflict {
			failure = cantUndo(it, branch, err)
		} else if err != nil || commit != tip {
			return branch, tip, commit, err
		}
	}
	return branch, tip, tip, failure
}

// revert takes each revert that is under way as far as it will go.
func (r *round) revert(ctx context.Context, record ledger.Goal) error {
	var errs error
	for _, number := range record.Reverts {
		it, err := r.iteration(ctx, number)
		if err == nil && it.Undo.Pull == 0 {
			err = r.proposeRevert(ctx, &it)
		}
		if err == nil && it.Undo.Pull != 0 {
			err = r.stepRevert(ctx, &it)
		}
		errs = errors.Join(errs, err)
	}
	return errs
}

func (r *round) proposeRevert(ctx context.Context, it *ledger.Iteration) error {
	into, tip, commit, err := r.undoWhereHeld(ctx, *it)
	switch {
	case review.Refused(err):
		return r.endRevert(ctx, it, "", err.Error())
	case err != nil:
		return err
	case commit == tip:
		return r.endRevert(ctx, it, tip, "")
	}
	// A branch that is there already is from an earlier try. The review will
	// tell whether it is still exact.
	if left, err := r.Forge.Tip(ctx, revertBranch(*it)); err != nil {
		return err
	} else if left == "" {
		if err := r.Forge.Move(ctx, revertBranch(*it), "", commit); err != nil {
			return err
		}
	}
	title, body, err := r.describeRevert(ctx, *it)
	if err != nil {
		return err
	}
	pull, err := r.Forge.Propose(ctx, forge.Proposal{Branch: revertBranch(*it), Base: into, Title: title, Body: body, Ready: true, After: it.Undo.After})
	if err != nil {
		return err
	}
	undo := *it.Undo
	undo.Pull = pull.Number
	return r.update(ctx, it, func(it *ledger.Iteration) { it.Undo = &undo }, nil)
}

func (r *round) stepRevert(ctx context.Context, it *ledger.Iteration) error {
	pull, err := r.host.Pull(ctx, it.Undo.Pull)
	switch {
	case err != nil:
		return err
	case it.Stage == ledger.Reverted && pull.State != forge.Merged: // a person's revert came first
		if err := r.Forge.Close(ctx, pull); err != nil {
			return err
		}
		return r.endRevert(ctx, it, it.Revert, "")
	case pull.State == forge.Closed:
		return r.endRevert(ctx, it, "", fmt.Sprintf("pull request %d was closed", pull.Number))
	case pull.State == forge.Merged:
		if undone, err := r.undid(ctx, *it, pull); err != nil {
			return err
		} else if !undone {
			return r.endRevert(ctx, it, "", fmt.Sprintf("pull request %d merged, but did not undo all of it", pull.Number))
		}
		return r.endRevert(ctx, it, pull.MergeCommit, "")
	}
	trunk, err := r.Forge.DefaultBranch(ctx)
	if err != nil || pull.Base != trunk && pull.Base != it.Into {
		return err
	}
	status, wait, err := r.Reviewer.Step(ctx, RequestFor(pull))
	r.Reviewed[pull.Branch] = status
	// What a roll-up has carried to the default branch, a person merged.
	if r.await(wait); err != nil || status.Reverts.Name() != it.Name() || !it.Auto || pull.Draft || pull.Base != it.Into {
		return err
	}
	if pull.MergeCommit, wait, err = r.merge(ctx, it, pull, status, "Ork-Reverts: "+it.Name()); pull.MergeCommit == "" {
		r.await(wait)
		return err
	}
	return r.endRevert(ctx, it, pull.MergeCommit, "")
}

// undid goes by what a pull request merged, since anyone may have pushed to it.
func (r *round) undid(ctx context.Context, it ledger.Iteration, pull forge.Pull) (bool, error) {
	left, err := r.undo(ctx, it, pull.MergeCommit)
	if _, conflict := errors.AsType[*git.ConflictError](err); conflict || review.Refused(err) {
		return false, nil
	}
	return left == pull.MergeCommit, err
}

// endRevert records the commit that undid an iteration, or else why none did.
func (r *round) endRevert(ctx context.Context, it *ledger.Iteration, commit, note string) error {
	undo := *it.Undo
	undo.Note = note
	return r.update(ctx, it, func(it *ledger.Iteration) {
		if it.Undo, it.Revert = &undo, cmp.Or(commit, it.Revert); commit != "" {
			it.Stage = ledger.Reverted
		}
	}, func(tx *ledger.Tx) error {
		return tx.AmendGoal(it.Goal, func(g *ledger.Goal) {
			if g.Reverts = without(g.Reverts, it.Number); commit != "" {
				g.Unsummed = with(g.Unsummed, it.Number)
			}
		})
	})
}
