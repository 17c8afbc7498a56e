package github

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"ork/app/git"
)

// Onlooker reads a repository for people, into a mirror that a Repo may be working in.
// It keeps to refs of its own, and writes nothing to GitHub.
type Onlooker struct {
	repo *Repo
	mu   sync.Mutex // one fetch at a time has the refs
}

// LookOn is Open for an Onlooker.
func (a *App) LookOn(ctx context.Context, ref Ref, mirror *git.Repo) (*Onlooker, error) {
	repo, err := a.Open(ctx, ref, mirror)
	return &Onlooker{repo: repo}, err
}

// Tip returns the commit at a branch, which is then in the mirror, or "" if there is none.
func (o *Onlooker) Tip(ctx context.Context, branch string) (string, error) {
	tips, err := o.repo.listBranches(ctx, "refs/heads/"+branch)
	if tips[branch] == "" {
		return "", err
	}
	return tips[branch], o.fetch(ctx, "tip", tips[branch])
}

// Fetch brings commits into the mirror. They stay at least until the next call.
func (o *Onlooker) Fetch(ctx context.Context, commits ...string) error {
	return o.fetch(ctx, "commit", commits...)
}

func (o *Onlooker) fetch(ctx context.Context, name string, commits ...string) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	var refspecs strings.Builder
	for i, commit := range commits {
		if !git.IsCommitID(commit) {
			return fmt.Errorf("%q is no commit's id", commit)
		} else if !o.repo.mirror.Has(commit) {
			fmt.Fprintf(&refspecs, "+%s:refs/ork/onlooker/%s%d\n", commit, name, i)
		}
	}
	if refspecs.Len() == 0 {
		return nil
	}
	return o.repo.fetchRefspecs(ctx, refspecs.String())
}
