package improve

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"ork/app/git"
	"ork/app/ledger"
	"ork/app/review"
	"ork/recipes/config"
)

// BestBranch is where a goal's winners gather when iterations are staged.
func BestBranch(goal string) string { return "ork/" + goal + "/best" }

func staged(it ledger.Iteration) bool { return it.Into == BestBranch(it.Goal) }

// gathers reports whether a goal's next iteration is staged.
func (im *Improver) gathers(goal *config.Goal) bool { return im.Local || goal.Merge == config.RollUp }

func (im *Improver) trunk(ctx context.Context) (branch, tip string, err error) {
	if branch, err = im.Forge.DefaultBranch(ctx); err != nil {
		return "", "", err
	}
	if tip, err = im.Forge.Tip(ctx, branch); err == nil && tip == "" {
		err = review.Refuse(fmt.Errorf("the branch %s has no commit yet", branch))
	}
	return branch, tip, err
}

// incumbent returns the branch that a goal's iterations build on, and its tip.
// A staged branch first takes in what is new on the default branch.
func (im *Improver) incumbent(ctx context.Context, goal string) (branch, tip string, err error) {
	for _, name := range []string{"ork", "ork/" + goal} { // git has no ref inside another
		if tip, err := im.Forge.Tip(ctx, name); tip != "" || err != nil {
			return "", "", cmp.Or(err, review.Refuse(fmt.Errorf("the branch %s leaves no room for ork's branches under %[1]s/; rename it", name)))
		}
	}
	trunk, latest, err := im.trunk(ctx)
	if err != nil {
		return "", "", err
	}
	if !im.Local {
		rules, err := im.Reviewer.Rules(ctx, latest)
		if err != nil {
			return "", "", err
		}
		if g, err := rules.Config.Goal(goal); err != nil || !im.gathers(g) {
			return trunk, latest, err
		}
	}
	branch = BestBranch(goal)
	best, err := im.Forge.Tip(ctx, branch)
	if err != nil {
		return "", "", err
	}
	tip = latest
	if best != "" {
		if tip, err = im.takeIn(ctx, best, latest, "Merge "+trunk+" into "+branch+"\n"); err != nil {
			var conflict *git.ConflictError
			if errors.As(err, &conflict) {
				err = review.Refuse(fmt.Errorf("%s does not merge into %s: %w; merge them by hand, or delete %[2]s to start again from %[1]s", trunk, branch, err))
			}
			return "", "", err
		}
	}
	if tip != best {
		err = im.Forge.Move(ctx, branch, best, tip)
	}
	return branch, tip, err
}

// takeIn returns a commit that holds both ours and theirs.
func (im *Improver) takeIn(ctx context.Context, ours, theirs, message string) (string, error) {
	if has, err := im.Repo.IsAncestor(ctx, theirs, ours); has || err != nil {
		return ours, err
	}
	if behind, err := im.Repo.IsAncestor(ctx, ours, theirs); behind || err != nil {
		return theirs, err
	}
	merged, err := im.Repo.Merge(ctx, ours, theirs)
	if err != nil {
		return "", err
	}
	return im.Repo.CommitTree(ctx, merged, im.By, message, ours, theirs)
}
