package improve

import (
	"context"
	"errors"
	"fmt"

	"ork/app/git"
	"ork/app/ledger"
	"ork/app/review"
)

// Revert undoes a merged iteration with a new commit on the branch that the
// goal's iterations build on. Its candidate is not offered again.
func (im *Improver) Revert(ctx context.Context, goal string, number int) (ledger.Iteration, error) {
	it, err := im.merged(ctx, goal, number)
	if err != nil {
		return it, err
	}
	branch, tip, err := im.incumbent(ctx, goal)
	if err != nil {
		return it, err
	}
	commit, err := im.undo(ctx, it, tip)
	var conflict *git.ConflictError
	if errors.As(err, &conflict) {
		return it, cantUndo(it, branch, err)
	} else if err != nil {
		return it, err
	}
	if commit != tip {
		if err := im.Forge.Move(ctx, branch, tip, commit); err != nil {
			return it, err
		}
	}
	err = im.update(ctx, &it, func(it *ledger.Iteration) { it.Stage, it.Revert = ledger.Reverted, commit }, nil)
	return it, err
}

// merged returns an iteration if it can be reverted.
func (im *Improver) merged(ctx context.Context, goal string, number int) (ledger.Iteration, error) {
	it, found, err := im.current(ctx, goal, number)
	switch {
	case err != nil:
		return it, err
	case !found || number < 1:
		return it, review.Refuse(fmt.Errorf("there is no iteration %s/%d; `ork log` lists them", goal, number))
	case it.Stage == ledger.Reverted:
		return it, review.Refuse(fmt.Errorf("%s is reverted already, by the commit %.8s", it.Name(), it.Revert))
	case it.Stage != ledger.Merged:
		return it, review.Refuse(fmt.Errorf("%s was never merged, so there is nothing to revert: it is %s", it.Name(), it.Stage))
	}
	return it, nil
}

func cantUndo(it ledger.Iteration, branch string, conflict error) error {
	return review.Refuse(fmt.Errorf("%s can't be undone on %s: %w; revert the later iterations first, or run `git revert -m 1 %.8s` there", it.Name(), branch, conflict, it.Merge))
}

// undo returns a commit on top of tip without the iteration's change: tip
// itself, if that is gone already.
func (im *Improver) undo(ctx context.Context, it ledger.Iteration, tip string) (string, error) {
	if merge, err := im.Repo.Resolve(ctx, it.Merge); err != nil {
		return "", err
	} else if merge == "" {
		return "", review.Refuse(fmt.Errorf("this clone lacks %.8s, the commit that merged %s; fetch it first", it.Merge, it.Name()))
	}
	undone, err := im.Repo.Revert(ctx, tip, it.Merge+"^1", it.Merge)
	if err != nil {
		return "", err
	}
	if changed, err := im.Repo.Stats(ctx, tip, undone); err != nil || len(changed) == 0 {
		return tip, err
	}
	message := fmt.Sprintf("Revert %s\n\nThis reverts commit %s.\n\nOrk-Reverts: %s\n", it.Branch(), it.Merge, it.Name())
	return im.Repo.CommitTree(ctx, undone, im.By, message, tip)
}
