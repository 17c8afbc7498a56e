package github

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	gh "github.com/google/go-github/v93/github"

	"ork/app/forge"
	"ork/app/git"
)

// Merge merges p.Head into p.Base and returns the commit, which is a merge
// commit unless the repository allows only a squash. If p.Head has been merged
// there already, by anybody, it returns that commit. Where the base has a merge
// queue it puts the pull request there, and gives forge.ErrQueued.
//
// GitHub guards the head but not the base. Merge reads the base last of all,
// yet a push can still come between that and the merge. The returned commit's
// first parent is then not base, and the caller must measure what was merged.
func (r *Repo) Merge(ctx context.Context, p forge.Pull, base, message string) (commit string, err error) {
	// Without a head, GitHub would merge whatever is there.
	if !git.IsCommitID(p.Head) {
		return "", fmt.Errorf("merging #%d: %q is not a commit id", p.Number, p.Head)
	}
	defer func() { r.doubt(err) }()
	// Nor does GitHub notice that a pull request now has another base.
	now, _, err := r.get(ctx, p.Number)
	if err != nil {
		return "", err
	}
	if !awaits(now, p) {
		return r.settled(ctx, p, now)
	}

	commit, err = r.mergeBy(ctx, "merge", p, base, message)
	if refused(err, http.StatusMethodNotAllowed, "merge commits") {
		commit, err = r.mergeBy(ctx, "squash", p, base, message)
	}
	// GitHub refuses a method before it mentions a queue, which has its own.
	if queue := refused(err, http.StatusMethodNotAllowed, "merge queue"); queue || refused(err, http.StatusMethodNotAllowed, "squash merges") {
		if queueErr := r.enqueue(ctx, now); queueErr == nil {
			return "", fmt.Errorf("#%d: %w", p.Number, forge.ErrQueued)
		} else if queue {
			err = queueErr
		}
	}
	if err != nil {
		return r.afterFailedMerge(ctx, p, base, err)
	}
	now.State, now.MergeCommit = forge.Merged, commit
	r.open.learn(now)
	r.snapshot.set(p.Base, commit)
	return r.mergeCommit(ctx, now)
}

func (r *Repo) mergeBy(ctx context.Context, method string, p forge.Pull, base, message string) (string, error) {
	h, err := r.locate(ctx)
	if err != nil {
		return "", err
	}
	if err := r.expectBase(ctx, p, base); err != nil {
		return "", err
	}
	title, body, _ := strings.Cut(message, "\n")
	result, _, err := r.api.PullRequests.Merge(ctx, h.owner, h.name, p.Number, strings.Trim(body, "\n"), &gh.PullRequestOptions{
		SHA: p.Head, MergeMethod: method, CommitTitle: title, DontDefaultIfBlank: true,
	})
	return result.GetSHA(), err
}

// afterFailedMerge finds out what became of a merge. A 5xx can follow one that
// went through, and a refusal may only mean that something else came first.
func (r *Repo) afterFailedMerge(ctx context.Context, p forge.Pull, base string, failure error) (string, error) {
	if status(failure) == http.StatusConflict {
		return "", fmt.Errorf("the head of #%d: %w", p.Number, forge.ErrStale)
	}
	now, behind, err := r.get(ctx, p.Number)
	if err != nil {
		return "", fmt.Errorf("merging #%d: %w; then %w", p.Number, failure, err)
	}
	if !awaits(now, p) {
		return r.settled(ctx, p, now)
	}
	if status(failure) != http.StatusMethodNotAllowed && !refusedByQueue(failure) {
		return "", fmt.Errorf("merging #%d: %w", p.Number, failure)
	}
	if err := r.expectBase(ctx, p, base); err != nil {
		return "", err
	}
	if behind {
		return "", fmt.Errorf("#%d: %w", p.Number, forge.ErrBehind)
	}
	return "", fmt.Errorf("%w: %s", forge.ErrBlocked, reason(failure))
}

func sameChange(a, b forge.Pull) bool { return a.Head == b.Head && a.Base == b.Base }

// awaits reports whether a pull request can still be merged as p.
func awaits(now pull, p forge.Pull) bool { return now.State == forge.Open && sameChange(now.Pull, p) }

// settled gives the outcome for a pull request that is past merging as p.
func (r *Repo) settled(ctx context.Context, p forge.Pull, now pull) (string, error) {
	if now.State != forge.Merged || !sameChange(now.Pull, p) {
		return "", fmt.Errorf("#%d: %w", p.Number, forge.ErrStale)
	}
	r.snapshot.drop() // the base may have moved on since
	return r.mergeCommit(ctx, now)
}

func (r *Repo) mergeCommit(ctx context.Context, merged pull) (string, error) {
	if err := r.fetchPulls(ctx, merged.Pull); err != nil {
		return "", fmt.Errorf("#%d is merged, but: %w", merged.Number, err)
	}
	return merged.MergeCommit, nil
}

// expectBase asks GitHub, whatever the last Look saw.
func (r *Repo) expectBase(ctx context.Context, p forge.Pull, base string) error {
	tips, err := r.listBranches(ctx, "refs/heads/"+p.Base)
	if err == nil && tips[p.Base] != base {
		return fmt.Errorf("branch %s: %w", p.Base, forge.ErrStale)
	}
	return err
}
