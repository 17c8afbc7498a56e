package github

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"ork/app/git"
)

// branchRef is the mirror's ref for a branch. It is flat, so that a deleted
// branch "a" is not in the way of a later "a/b".
func branchRef(branch string) string {
	return "refs/github/heads/" + strings.NewReplacer("%", "%25", "/", "%2F").Replace(branch)
}

// fetch brings commits into the mirror, each under a ref that keeps it from
// being pruned. Asking by id gets the very commit that GitHub named, however
// its branch has moved since, and a fork's too.
func (r *Repo) fetch(ctx context.Context, commits map[string]string) error {
	if len(commits) == 0 {
		return nil
	}
	r.fetchMu.Lock()
	defer r.fetchMu.Unlock()
	if err := r.readHeld(ctx); err != nil {
		return err
	}
	var refspecs, updates strings.Builder
	local := true
	for _, ref := range slices.Sorted(maps.Keys(commits)) {
		commit := commits[ref]
		if !git.IsCommitID(commit) {
			return fmt.Errorf("GitHub named the commit %q for %s", commit, ref)
		}
		if r.held[ref] != commit {
			fmt.Fprintf(&refspecs, "+%s:%s\n", commit, ref)
			fmt.Fprintf(&updates, "update %s %s\n", ref, commit)
			local = local && slices.Contains(slices.Collect(maps.Values(r.held)), commit)
		}
	}
	var err error
	switch {
	case refspecs.Len() == 0:
		return nil
	case local:
		_, err = r.mirror.Run(ctx, git.Cmd{Args: []string{"update-ref", "--stdin"}, Stdin: strings.NewReader(updates.String())})
	default:
		err = r.fetchRefspecs(ctx, refspecs.String())
	}
	if err != nil {
		r.held = nil // some refs may have moved
		return fmt.Errorf("fetching from GitHub: %w", err)
	}
	for ref, commit := range commits {
		r.held[ref] = strings.Clone(commit) // not a slice of a whole listing
	}
	return nil
}

func (r *Repo) fetchRefspecs(ctx context.Context, lines string) error {
	_, err := r.remote(ctx, remoteCmd{
		args:  []string{"fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-maintenance", "--stdin", remoteName},
		stdin: lines,
	})
	return err
}

func (r *Repo) readHeld(ctx context.Context) error {
	if r.held != nil {
		return nil
	}
	out, err := r.mirror.Run(ctx, git.Cmd{Args: []string{"for-each-ref", "--format=%(refname) %(objectname)", "refs/github"}})
	if err != nil {
		return err
	}
	r.held = map[string]string{}
	for line := range strings.Lines(out) {
		ref, commit, _ := strings.Cut(strings.TrimSpace(line), " ")
		r.held[ref] = commit
	}
	return nil
}

// notePushed records that a push has pointed the mirror's ref at a commit.
func (r *Repo) notePushed(ref, commit string) {
	r.fetchMu.Lock()
	defer r.fetchMu.Unlock()
	if r.held != nil {
		r.held[ref] = commit
	}
}

// aboutContent reports whether a fetch failed for what it asked for, so that
// asking for less may work.
func aboutContent(err error) bool {
	_, ranGit := errors.AsType[*git.Error](err)
	return ranGit && !gitSays(err, "unable to access", "RPC failed; HTTP")
}

// lacksCommit reports whether GitHub does not have a commit that a fetch asked for.
func lacksCommit(err error) bool {
	return gitSays(err, "not our ref", "couldn't find remote ref", "unadvertised object")
}
