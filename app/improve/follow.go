package improve

import (
	"context"
	"errors"
	"slices"

	"ork/app/forge"
	"ork/app/ledger"
	"ork/app/measure"
	"ork/app/review"
)

const closedByAPerson = "a person closed it"

// Notice looks at an open pull request that no iteration is stepping. If it
// undoes an iteration, or is one's own reopened, the ledger must learn what
// becomes of it. Anyone can open such a revert, so nothing waits for it.
func (k *Keeper) Notice(ctx context.Context, pull forge.Pull, s review.Status) (measure.Wait, error) {
	if s.Reverts.Number != 0 {
		return measure.Wait{}, k.startFollowing(ctx, s.Reverts.Goal, ledger.Followed{Iteration: s.Reverts.Number, Pull: pull.Number, Revert: true})
	}
	goal, number, err := ParseName(pull.Branch)
	if !pull.Ours || err != nil {
		return measure.Wait{}, nil //nolint:nilerr // it is no iteration's
	}
	it, _, err := k.current(ctx, goal, number)
	if err != nil || it.Pull != pull.Number || it.Into != pull.Base || it.Stage != ledger.Rejected {
		return measure.Wait{}, err
	}
	latest, _, err := k.current(ctx, goal, 0)
	if err != nil {
		return measure.Wait{}, err
	}
	// One that ork closed is not taken up again, or ork would only close it again.
	if it.Note == closedByAPerson && latest.Number == it.Number {
		return k.soon(), k.update(ctx, &it, func(it *ledger.Iteration) { it.Stage, it.Note = ledger.Proposed, "" }, nil)
	}
	return measure.Wait{}, k.startFollowing(ctx, goal, ledger.Followed{Iteration: number, Pull: pull.Number})
}

func (k *Keeper) startFollowing(ctx context.Context, goal string, f ledger.Followed) error {
	if record, err := k.record(ctx, goal); err != nil || slices.Contains(record.Followed, f) {
		return err
	}
	return k.amend(ctx, goal, "follow a pull request", func(g *ledger.Goal) { g.Followed = append(g.Followed, f) })
}

// follow records the followed pull requests that have ended.
func (r *round) follow(ctx context.Context, record ledger.Goal) error {
	var errs error
	for _, f := range record.Followed {
		pull, err := r.host.Pull(ctx, f.Pull)
		if err == nil && pull.State == forge.Merged {
			err = r.followMerge(ctx, f, pull)
		}
		if err == nil && pull.State != forge.Open {
			err = r.amend(ctx, r.name, "stop following a pull request", func(g *ledger.Goal) {
				g.Followed = slices.DeleteFunc(g.Followed, func(other ledger.Followed) bool { return other == f })
			})
		}
		errs = errors.Join(errs, err)
	}
	return errs
}

func (r *round) followMerge(ctx context.Context, f ledger.Followed, pull forge.Pull) error {
	it, err := r.iteration(ctx, f.Iteration)
	if err != nil {
		return err
	}
	if !f.Revert && it.Stage == ledger.Rejected && pull.Base == it.Into {
		it.Auto = false
		return r.end(ctx, &it, pull, "")
	}
	if !f.Revert || it.Stage != ledger.Merged {
		return nil
	}
	if undone, err := r.undid(ctx, it, pull); !undone {
		return err
	}
	return r.update(ctx, &it, func(it *ledger.Iteration) { it.Stage, it.Revert = ledger.Reverted, pull.MergeCommit }, func(tx *ledger.Tx) error {
		return tx.AmendGoal(r.name, func(g *ledger.Goal) { g.Unsummed = with(g.Unsummed, it.Number) })
	})
}
