package web

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"

	"ork/app/git"
	"ork/app/ledger"
	"ork/recipes"
	"ork/recipes/config"
)

// change is what an attempt measured.
type change struct {
	block
	merged string // the git tree of head merged into base, if both are at hand
}

var commitID = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)

func isCommit(id string) bool { return commitID.MatchString(id) }

// has reports whether the commits are at hand, after fetching those that were not.
func (r *request) has(ctx context.Context, commits ...string) bool {
	if slices.ContainsFunc(commits, func(id string) bool { return !isCommit(id) }) {
		return false
	}
	missing := slices.DeleteFunc(slices.Clone(commits), r.Repo.Has)
	// A page is of use without its diff, so a fetch that fails is no error.
	return len(missing) == 0 || r.Fetch != nil && r.Fetch(ctx, missing...) == nil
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
		c.Text = []string{fmt.Sprintf("The commits %.8s and %.8s are not both at hand. In a clone, fetch the branch or pull request that had them.", a.Base, a.Head)}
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
	return c, r.addDiff(&c.block, a.Base, head, slices.Sorted(maps.Keys(stats)))
}

// addDiff compares the files at paths with a commit's.
func (r *request) addDiff(b *block, base string, head side, paths []string) (err error) {
	old := func(path string) ([]byte, error) { return r.Repo.ReadUpTo(base, path, largestFile) }
	if !r.HeldOut {
		all := len(paths)
		if paths, err = ungraded(paths, old, head); len(paths) < all {
			b.Notes = append(b.Notes, r.withheld("changes to cases, verifiers and the config"))
		}
	}
	var rest int
	if err == nil {
		b.Diff, rest, err = diffOf(old, head, paths)
	}
	if rest > 0 {
		b.Notes = append(b.Notes, fmt.Sprintf("Another %d of the changed files are not shown. git has them all.", rest))
	}
	return err
}

// ungraded returns the paths that neither side's config hides. Where no config can be
// read there is no telling, and it returns none.
func ungraded(paths []string, sides ...side) ([]string, error) {
	var configs []*config.Config
	for _, read := range sides {
		data, err := read(config.Path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil && !errors.Is(err, git.ErrTooLarge) {
			return nil, err
		}
		cfg, mistake := config.Parse(data, recipes.All())
		if err != nil || mistake != nil {
			return nil, nil //nolint:nilerr // a broken config is the repository's, and no fault of the page's
		}
		configs = append(configs, cfg)
	}
	return slices.DeleteFunc(paths, func(path string) bool {
		return len(configs) == 0 || slices.ContainsFunc(configs, func(cfg *config.Config) bool { return cfg.Grades(path) })
	}), nil
}
