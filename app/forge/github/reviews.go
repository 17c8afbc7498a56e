package github

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	gh "github.com/google/go-github/v93/github"

	"ork/app/forge"
)

// Review posts a review of the pull request's head, unless ork has posted one with
// that key. It only comments: an App can't approve or block its own pull request.
func (r *Repo) Review(ctx context.Context, p forge.Pull, review forge.Review) error {
	r.postMu.Lock()
	defer r.postMu.Unlock()
	if err := r.postReview(ctx, p, review); err != nil {
		return fmt.Errorf("reviewing #%d: %w", p.Number, err)
	}
	return nil
}

func (r *Repo) postReview(ctx context.Context, p forge.Pull, review forge.Review) error {
	h, err := r.locate(ctx)
	if err != nil {
		return err
	}
	marker := "<!-- ork:review " + url.QueryEscape(review.Key) + " -->"
	for earlier, err := range r.api.PullRequests.ListReviewsIter(ctx, h.owner, h.name, p.Number, new(fullPages())) {
		if err != nil || r.isBot(earlier.GetUser()) && markerOf(earlier.GetBody()) == marker {
			return err
		}
	}
	want := &gh.PullRequestReviewRequest{CommitID: &p.Head, Event: new("COMMENT"), Body: new(marked(marker, review.Body))}
	for _, remark := range review.Remarks {
		side := "RIGHT"
		if remark.Removed {
			side = "LEFT"
		}
		want.Comments = append(want.Comments, &gh.DraftReviewComment{Path: &remark.Path, Line: &remark.Line, Side: &side, Body: new(cut(remark.Body, maxBody))})
	}
	_, _, err = r.api.PullRequests.CreateReview(ctx, h.owner, h.name, p.Number, want)
	// One line that GitHub's diff lacks fails the whole review, and it does not say which.
	if status(err) == http.StatusUnprocessableEntity && len(want.Comments) > 0 {
		want.Comments = nil
		_, _, err = r.api.PullRequests.CreateReview(ctx, h.owner, h.name, p.Number, want)
	}
	if refused(err, http.StatusForbidden, "lock") || refused(err, http.StatusUnprocessableEntity, "lock") {
		return nil // an App can't speak in a locked conversation
	}
	return err
}
