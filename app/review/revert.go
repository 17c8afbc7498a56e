package review

import (
	"context"
	"errors"
	"fmt"

	"ork/app/git"
	"ork/app/ledger"
	"ork/checks/gate"
	"ork/checks/report"
)

// findRevert settles a change that does nothing but undo a merged iteration. It
// goes by content, so a person's revert counts as ork's does. Holding it to the
// guards would block it, since it gives back a gain.
func (r *Reviewer) findRevert(ctx context.Context, a *agenda) error {
	if a.Aim != gate.Guard || a.halt != "" || len(a.changes) == 0 {
		return nil
	}
	view, err := r.ledger.Read(ctx)
	if err != nil {
		return err
	}
	it, found, err := view.UndoneBy(a.changeID)
	if !found || it.Stage != ledger.Merged {
		return err
	}
	if merge, err := r.repo.Resolve(ctx, it.Merge); merge == "" {
		return err
	}
	// A change's name leaves out where its lines are, so only the tree can tell.
	undone, err := r.repo.Revert(ctx, a.Base, it.Merge+"^1", it.Merge)
	if _, conflict := errors.AsType[*git.ConflictError](err); conflict {
		return nil
	} else if err != nil || undone != a.merged {
		return err
	}
	a.reverts = it
	a.settle(gate.Passed, gate.ExactRevert, "")
	a.review.Notes = append(a.review.Notes, fmt.Sprintf("This undoes %s and changes nothing else, so it is not measured.", report.Code(it.Name())))
	return nil
}
