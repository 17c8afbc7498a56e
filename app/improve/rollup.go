package improve

import (
	"context"
	"errors"

	"ork/app/forge"
	"ork/app/git"
	"ork/app/ledger"
)

// rollUp keeps one pull request open from the goal's best branch, for a person
// to merge. Once one has ended, it takes another win to open the next.
func (r *round) rollUp(ctx context.Context, record ledger.Goal) error {
	state := record.RollUp
	if state.Pull == 0 && !state.Due {
		return nil
	}
	pull, err := r.openRollUp(ctx, &state)
	if err != nil {
		return err
	}
	if state != record.RollUp {
		if err := r.amend(ctx, r.name, "follow the roll-up", func(g *ledger.Goal) { g.RollUp = state }); err != nil {
			return err
		}
	}
	if trunk, err := r.Forge.DefaultBranch(ctx); err != nil || pull.State != forge.Open || pull.Base != trunk {
		return err
	}
	status, wait, err := r.Reviewer.Step(ctx, RequestFor(pull))
	r.Reviewed[pull.Branch] = status
	if r.await(wait); err != nil || status.Review.Running() {
		return err
	}
	title, body := describeRollUp(r.name, pull, status)
	return r.Forge.Describe(ctx, pull, title, body)
}

// openRollUp brings state up to date, and returns the pull request if one is open.
func (r *round) openRollUp(ctx context.Context, state *ledger.RollUp) (forge.Pull, error) {
	best, err := r.Forge.Tip(ctx, BestBranch(r.name))
	if err != nil {
		return forge.Pull{}, err
	}
	if state.Pull != 0 {
		pull, err := r.host.Pull(ctx, state.Pull)
		if state.Due = state.Due && pull.Head != best; err != nil || pull.State == forge.Open {
			return pull, err
		}
		if pull.State == forge.Merged && best != "" {
			if best, err = r.joinSquash(ctx, pull, best); err != nil {
				return forge.Pull{}, err
			}
		}
		state.Pull, state.After = 0, pull.Number
	}
	trunk, tip, err := r.trunk(ctx)
	if err != nil {
		return forge.Pull{}, err
	}
	due := state.Due && best != ""
	if state.Due = false; !due {
		return forge.Pull{}, nil
	}
	if nothing, err := r.Repo.IsMerge(ctx, tip, tip, best); nothing || err != nil {
		return forge.Pull{}, err
	}
	pull, err := r.Forge.Propose(ctx, forge.Proposal{
		Branch: BestBranch(r.name), Base: trunk, Title: r.name + ": all wins so far", Body: rollUpIntro(r.name), Ready: true, After: state.After,
	})
	state.Pull = pull.Number
	return pull, err
}

// joinSquash tells git that a roll-up which was squashed or rebased is what best
// already has. Otherwise the next win on the same lines would conflict with it.
func (r *round) joinSquash(ctx context.Context, pull forge.Pull, best string) (string, error) {
	for _, pair := range [][2]string{{pull.Head, pull.MergeCommit}, {pull.MergeCommit, best}} {
		if joined, err := r.Repo.IsAncestor(ctx, pair[0], pair[1]); joined || err != nil {
			return best, err
		}
	}
	// This gives best whatever the squash has beyond the roll-up's own head.
	merged, err := r.Repo.Revert(ctx, best, pull.MergeCommit, pull.Head)
	if _, conflict := errors.AsType[*git.ConflictError](err); conflict {
		return best, nil // a real one, which the next iteration reports
	} else if err != nil {
		return best, err
	}
	commit, err := r.Repo.CommitTree(ctx, merged, r.By, "Merge "+pull.Base+" into "+pull.Branch+"\n", best, pull.MergeCommit)
	if err != nil {
		return best, err
	}
	return commit, r.Forge.Move(ctx, pull.Branch, best, commit)
}
