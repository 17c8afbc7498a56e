package github

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"ork/app/forge"
	"ork/app/git"
)

// Look reads all branches at once. Tip and Branches then answer from that, and
// from ork's own writes, until a write fails or Rest is called.
func (r *Repo) Look(ctx context.Context) error {
	store := r.snapshot.begin()
	tips, err := r.listBranches(ctx)
	store(tips)
	return err
}

// Tip returns the commit at a branch, or "" if there is no such branch.
func (r *Repo) Tip(ctx context.Context, branch string) (string, error) {
	tips := r.snapshot.under(branch)
	if tips == nil {
		var err error
		if tips, err = r.listBranches(ctx, "refs/heads/"+branch); err != nil {
			return "", err
		}
	}
	if tips[branch] == "" {
		return "", nil
	}
	if err := r.fetch(ctx, map[string]string{branchRef(branch): tips[branch]}); err != nil {
		r.snapshot.drop() // the commit may be gone
		return "", err
	}
	return tips[branch], nil
}

// Branches returns the commit at each branch whose name starts with prefix.
func (r *Repo) Branches(ctx context.Context, prefix string) (map[string]string, error) {
	tips := r.snapshot.under(prefix)
	if tips == nil {
		all, err := r.listBranches(ctx)
		if err != nil {
			return nil, err
		}
		tips = withPrefix(all, prefix)
	}
	commits := map[string]string{}
	for branch, commit := range tips {
		commits[branchRef(branch)] = commit
	}
	if err := r.fetch(ctx, commits); err != nil {
		r.snapshot.drop() // a commit may be gone
		return nil, err
	}
	return tips, nil
}

// listBranches asks for the branches whose refs end in one of the patterns, or
// with none, for all.
func (r *Repo) listBranches(ctx context.Context, patterns ...string) (map[string]string, error) {
	out, err := r.remote(ctx, remoteCmd{args: append([]string{"ls-remote", "--heads", remoteName}, patterns...)})
	if err != nil {
		return nil, fmt.Errorf("reading branches: %w", err)
	}
	tips := map[string]string{}
	for line := range strings.Lines(out) {
		if commit, branch, ok := strings.Cut(strings.TrimSuffix(line, "\n"), "\trefs/heads/"); ok {
			tips[branch] = strings.Clone(commit) // callers keep it, but not the listing
		}
	}
	return tips, nil
}

// Move points a branch at the commit to, if it is still at from. An empty from
// creates the branch. A branch that is already at to counts as moved.
func (r *Repo) Move(ctx context.Context, branch, from, to string) error {
	// To git, an empty source deletes the branch, and a name means a local ref.
	if !git.IsCommitID(to) || from != "" && !git.IsCommitID(from) {
		return fmt.Errorf("moving branch %s from %q to %q: both must be full commit ids", branch, from, to)
	}
	ref := "refs/heads/" + branch
	_, err := r.remote(ctx, remoteCmd{
		args:  []string{"push", "--porcelain", "--force-with-lease=" + ref + ":" + from, remoteName, to + ":" + ref},
		track: "+" + ref + ":" + branchRef(branch),
	})
	if err != nil {
		r.doubt(err)
		return r.afterFailedPush(ctx, branch, from, to, err)
	}
	r.notePushed(branchRef(branch), to)
	r.snapshot.set(branch, to)
	r.open.pushed(branch, to)
	return nil
}

func (r *Repo) afterFailedPush(ctx context.Context, branch, from, to string, err error) error {
	var report string
	if failed, ok := errors.AsType[*git.Error](err); ok {
		report = strings.TrimSpace(failed.Stdout)
	}
	if strings.Contains(report, "[rejected] (stale info)") {
		return fmt.Errorf("moving branch %s: %w", branch, forge.ErrStale)
	}
	err = fmt.Errorf("moving branch %s: %w\n%s", branch, err, report)

	// GitHub refused, or its answer was lost. The branch shows which.
	tip, tipErr := r.Tip(ctx, branch)
	switch {
	case tipErr != nil || tip == from:
		return err
	case tip == to:
		return nil
	case tip != "" && !strings.Contains(report, "[remote rejected]"):
		// ErrStale promises that nothing changed, but the push may have landed
		// and been built upon since.
		if landed, err := r.landed(ctx, from, to, tip); landed || err != nil {
			return err
		}
	}
	return fmt.Errorf("moving branch %s: %w", branch, forge.ErrStale)
}

// landed reports whether a branch that went from from to tip gained to.
func (r *Repo) landed(ctx context.Context, from, to, tip string) (bool, error) {
	args := []string{"rev-list", "--ignore-missing", tip}
	if from != "" {
		args = append(args, "^"+from)
	}
	gained, err := r.mirror.Run(ctx, git.Cmd{Args: args})
	return strings.Contains(gained, to), err
}
