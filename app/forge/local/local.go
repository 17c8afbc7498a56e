// Package local makes a plain clone a forge. A pull request there is only a
// branch, and a merge moves another branch. It never touches the working tree,
// the index, or a branch that is checked out.
package local

import (
	"context"
	"errors"
	"strings"

	"ork/app/forge"
	"ork/app/git"
)

// Forge is a local clone.
type Forge struct {
	repo *git.Repo
	by   git.Identity
}

// New returns the forge of a clone, which commits as by.
func New(repo *git.Repo, by git.Identity) *Forge { return &Forge{repo: repo, by: by} }

const origin = "refs/remotes/origin/"

// DefaultBranch is the one that the clone's config names, or else origin's, or
// else main, master or trunk. It is never guessed from the current branch,
// which would have a change compared with itself.
func (f *Forge) DefaultBranch(ctx context.Context) (string, error) {
	// Each of these fails if what it asks about is not set.
	named, _ := f.repo.Run(ctx, git.Cmd{Args: []string{"config", "ork.defaultBranch"}})
	origins, _ := f.repo.Run(ctx, git.Cmd{Args: []string{"symbolic-ref", "--quiet", origin + "HEAD"}})
	names := []string{strings.TrimPrefix(origins, origin), "main", "master", "trunk"}
	if named != "" {
		names = []string{named}
	}
	for _, name := range names {
		if tip, err := f.Tip(ctx, name); tip != "" || err != nil {
			return name, err
		}
	}
	return "", git.StateError("ork finds no default branch with a commit; commit or fetch it, or name it with `git config ork.defaultBranch NAME`")
}

// CatchUp moves a local branch up to origin's, if it is only behind. It reports
// whether each has commits that the other lacks.
func (f *Forge) CatchUp(ctx context.Context, branch string) (diverged bool, err error) {
	theirs, err := f.repo.Resolve(ctx, origin+branch)
	if theirs == "" {
		return false, err
	}
	ours, err := f.Tip(ctx, branch)
	if err != nil {
		return false, err
	}
	if ahead, err := f.repo.IsAncestor(ctx, theirs, ours); ahead || err != nil {
		return false, err
	}
	if behind, err := f.repo.IsAncestor(ctx, ours, theirs); !behind {
		return true, err
	}
	return false, f.Move(ctx, branch, ours, theirs)
}

// Tip falls back on origin's branch, as `git switch` does, so that a fresh
// clone sees the ledger that the App wrote.
func (f *Forge) Tip(ctx context.Context, branch string) (string, error) {
	if tip, err := f.repo.Tip(ctx, branch); tip != "" || err != nil {
		return tip, err
	}
	return f.repo.Resolve(ctx, origin+branch)
}

// Move moves a local branch, creating it if so far only origin has it.
func (f *Forge) Move(ctx context.Context, branch, from, to string) error {
	err := f.repo.Move(ctx, branch, from, to)
	if errors.Is(err, git.ErrMoved) && from != "" {
		if theirs, _ := f.repo.Resolve(ctx, origin+branch); theirs == from {
			err = f.repo.Move(ctx, branch, "", to)
		}
	}
	if errors.Is(err, git.ErrMoved) {
		return forge.ErrStale
	}
	return err
}

// Propose reads the state of the branch: merged if its base holds it, closed
// if it was deleted, and otherwise open.
func (f *Forge) Propose(ctx context.Context, p forge.Proposal) (forge.Pull, error) {
	pull := forge.Pull{State: forge.Closed, Title: p.Title, Ours: true, Branch: p.Branch, Base: p.Base}
	var err error
	if pull.Head, err = f.Tip(ctx, p.Branch); pull.Head == "" {
		return pull, err
	}
	base, err := f.Tip(ctx, p.Base)
	if base == "" {
		return pull, err
	}
	pull.State = forge.Open
	if pull.MergeCommit, err = f.repo.MergedBy(ctx, pull.Head, base); pull.MergeCommit != "" {
		pull.State = forge.Merged
	}
	return pull, err
}

// Merge writes a merge commit on the pull request's base.
func (f *Forge) Merge(ctx context.Context, p forge.Pull, base, message string) (string, error) {
	merged, err := f.repo.Merge(ctx, base, p.Head)
	if err != nil {
		return "", err
	}
	commit, err := f.repo.CommitTree(ctx, merged, f.by, message, base, p.Head)
	if err != nil {
		return "", err
	}
	return commit, f.Move(ctx, p.Base, base, commit)
}

// Report has nowhere to post: in a clone, the terminal shows the verdict.
func (*Forge) Report(context.Context, forge.Pull, []forge.Check, string) error { return nil }

// Review has nowhere to post either.
func (*Forge) Review(context.Context, forge.Pull, forge.Review) error { return nil }

// Describe has nowhere to write.
func (*Forge) Describe(context.Context, forge.Pull, string, string) error { return nil }

// Ready has nothing to do, since a branch is never a draft.
func (*Forge) Ready(context.Context, forge.Pull) error { return nil }

// Close leaves the branch for people to look at. The ledger says that it lost.
func (*Forge) Close(context.Context, forge.Pull) error { return nil }
