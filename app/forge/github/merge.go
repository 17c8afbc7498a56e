package github

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	gh "github.com/google/go-github/v93/github"

	"ork/app/forge"
)

// Merge merges p.Head into p.Base with a merge commit, which it returns. If
// p.Head has been merged there already, by anybody, it returns that commit.
//
// GitHub guards the head but not the base. Merge reads the base last of all,
// yet a push can still come between that and the merge. The returned commit's
// first parent is then not base, and the caller must measure what was merged.
func (r *Repo) Merge(ctx context.Context, p forge.Pull, base, message string) (string, error) {
	// Without a head, GitHub would merge whatever is there.
	if !isCommitID(p.Head) {
		return "", fmt.Errorf("merging #%d: %q is not a commit id", p.Number, p.Head)
	}
	h, pr, err := r.get(ctx, p.Number)
	if err != nil {
		return "", err
	}
	if now := r.convert(pr); now.State != forge.Open || !sameChange(now, p) {
		return r.settled(ctx, p, now)
	}
	if err := r.expectBase(ctx, p, base); err != nil {
		return "", err
	}

	title, body, _ := strings.Cut(message, "\n")
	result, _, err := r.api.PullRequests.Merge(ctx, h.owner, h.name, p.Number, strings.Trim(body, "\n"), &gh.PullRequestOptions{
		SHA: p.Head, MergeMethod: "merge", CommitTitle: title, DontDefaultIfBlank: true,
	})
	if err != nil {
		return r.afterFailedMerge(ctx, p, base, err)
	}
	now := p
	now.State, now.MergeCommit = forge.Merged, result.GetSHA()
	return r.settled(ctx, p, now)
}

// afterFailedMerge finds out what became of a merge. A 5xx can follow one that
// went through, and a 405 may only mean that something else came first.
func (r *Repo) afterFailedMerge(ctx context.Context, p forge.Pull, base string, failure error) (string, error) {
	if status(failure) == http.StatusConflict {
		return "", fmt.Errorf("the head of #%d: %w", p.Number, forge.ErrStale)
	}
	_, pr, err := r.get(ctx, p.Number)
	if err != nil {
		return "", fmt.Errorf("merging #%d: %w; then %w", p.Number, failure, err)
	}
	if now := r.convert(pr); now.State != forge.Open || !sameChange(now, p) {
		return r.settled(ctx, p, now)
	}
	if status(failure) != http.StatusMethodNotAllowed {
		return "", fmt.Errorf("merging #%d: %w", p.Number, failure)
	}
	if err := r.expectBase(ctx, p, base); err != nil {
		return "", err
	}
	return "", fmt.Errorf("%w: %s", forge.ErrBlocked, reason(failure))
}

func sameChange(a, b forge.Pull) bool { return a.Head == b.Head && a.Base == b.Base }

// settled gives the outcome for a pull request that is past merging as p.
func (r *Repo) settled(ctx context.Context, p, now forge.Pull) (string, error) {
	if now.State != forge.Merged || !sameChange(now, p) {
		return "", fmt.Errorf("#%d: %w", p.Number, forge.ErrStale)
	}
	if err := r.fetchPulls(ctx, now); err != nil {
		return "", fmt.Errorf("#%d is merged, but: %w", p.Number, err)
	}
	return now.MergeCommit, nil
}

func (r *Repo) expectBase(ctx context.Context, p forge.Pull, base string) error {
	tip, err := r.Tip(ctx, p.Base)
	if err == nil && tip != base {
		return fmt.Errorf("branch %s: %w", p.Base, forge.ErrStale)
	}
	return err
}
