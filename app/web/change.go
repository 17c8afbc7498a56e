package web

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"ork/app/git"
	"ork/app/ledger"
)

// change is what an attempt measured.
type change struct {
	block
	merged string // the git tree of head merged into base, if both are at hand
}

// has reports whether the commits are at hand, after fetching those that were not.
func (r *request) has(ctx context.Context, commits ...string) bool {
	if slices.ContainsFunc(commits, func(id string) bool { return !git.IsCommitID(id) }) {
		return false
	}
	missing := slices.DeleteFunc(slices.Clone(commits), r.Repo.Has)
	// A page is of use without its diff, so a fetch that fails is no error.
	return len(missing) == 0 || r.Fetch != nil && r.Fetch(ctx, missing...) == nil
}

// absent says why has gave false.
func (r *request) absent(commits ...string) string {
	step := "Fetch the branch or pull request that had it."
	if r.Fetch != nil {
		step = "ork may still be fetching it, or GitHub may no longer have it."
	}
	missing := commits[max(0, slices.IndexFunc(commits, func(id string) bool { return !git.IsCommitID(id) || !r.Repo.Has(id) }))]
	return fmt.Sprintf("The commit %.8s is not at hand. %s", missing, step)
}

func (r *request) changeOf(ctx context.Context, a ledger.Attempt) (c change, err error) {
	c.block = titled("Diff")
	it, node, _ := r.iterationOf(a.Subject)
	switch {
	case a.Purpose == ledger.ForSearch && node > 0:
		c.Links = []cell{{Text: fmt.Sprintf("Node %d has the diff", node), Href: r.href(nodePath(it, node))}}
		return c, nil
	case a.Base == "" || a.Head == "" || a.Base == a.Head:
		c.Text = []string{"The two sides were not two commits, so there is none."}
		return c, nil
	case !r.has(ctx, a.Base, a.Head):
		c.Text = []string{r.absent(a.Base, a.Head)}
		return c, nil
	}
	c.merged, err = r.Repo.Merge(ctx, a.Base, a.Head)
	_, conflict := errors.AsType[*git.ConflictError](err)
	if _, shallow := errors.AsType[git.StateError](err); conflict || shallow {
		c.Text = []string{"There is none to show: " + sentence(err.Error())}
		return c, nil
	} else if err != nil {
		return c, err
	}
	stats, err := r.Repo.Stats(ctx, a.Base, c.merged)
	if err != nil {
		return c, err
	}
	head := func(path string) ([]byte, error) { return r.Repo.ReadUpTo(c.merged, path, largestFile) }
	return c, r.addDiff(ctx, &c.block, a.Base, head, slices.Sorted(maps.Keys(stats)), c.merged)
}

// addDiff compares the files at paths with a commit's. If a person made the head, its git tree must follow.
func (r *request) addDiff(ctx context.Context, b *block, base string, head side, paths []string, headTree ...string) (err error) {
	old := func(path string) ([]byte, error) { return r.Repo.ReadUpTo(base, path, largestFile) }
	if !r.HeldOut {
		secret, err := r.secrets(ctx, append(headTree, base), old, head)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(paths, secret) {
			paths, b.Notes = slices.DeleteFunc(paths, secret), []string{r.withheld("changes to cases, verifiers and the config")}
		}
	}
	var rest int
	b.Diff, rest, err = diffOf(old, head, paths)
	if rest > 0 {
		b.Notes = append(b.Notes, fmt.Sprintf("Another %d of the changed files are not shown. git has them all.", rest))
	}
	return err
}
