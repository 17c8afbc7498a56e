package github

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"time"

	gh "github.com/google/go-github/v93/github"
)

// reportMarker begins ork's one comment on a pull request, unseen by readers.
const reportMarker = "<!-- ork:report -->"

// posted is a comment of ork's. An id of 0 says that there is none.
type posted struct {
	id   int64
	body string
	read time.Time
}

// React shows that ork has seen a comment, unless that has been deleted.
func (r *Repo) React(ctx context.Context, commentID int64) error {
	h, err := r.locate(ctx)
	if err != nil {
		return err
	}
	_, _, err = r.api.Reactions.CreateIssueCommentReaction(ctx, h.owner, h.name, commentID, "eyes")
	if err != nil && status(err) != http.StatusNotFound {
		return fmt.Errorf("reacting to comment %d: %w", commentID, err)
	}
	return nil
}

// Reply answers a comment on an issue or a pull request, unless ork already has.
func (r *Repo) Reply(ctx context.Context, number int, commentID int64, body string) error {
	r.postMu.Lock()
	defer r.postMu.Unlock()
	h, err := r.locate(ctx)
	if err != nil {
		return err
	}
	marker := fmt.Sprintf("<!-- ork:reply %d -->", commentID)
	earlier, err := r.findComment(ctx, h, number, marker)
	if err == nil && earlier.id == 0 {
		_, _, err = r.api.Issues.CreateComment(ctx, h.owner, h.name, number, marked(marker, body))
	}
	if err != nil {
		return fmt.Errorf("replying on #%d: %w", number, err)
	}
	return nil
}

func (r *Repo) postComment(ctx context.Context, number int, text string) error {
	maps.DeleteFunc(r.comments, func(_ int, c posted) bool { return time.Since(c.read) > trustFor })
	want := marked(reportMarker, text)
	have, known := r.comments[number]
	if known && have.body == want.Body {
		return nil
	}
	h, err := r.locate(ctx)
	if err != nil {
		return err
	}
	if !known {
		if have, err = r.findComment(ctx, h, number, reportMarker); err != nil {
			return err
		}
	}
	id := have.id
	if have.body != want.Body {
		delete(r.comments, number) // a write that fails may still have gone through
		if id, err = r.writeComment(ctx, h, number, id, want); err != nil {
			return err
		}
	}
	r.comments[number] = posted{id, want.Body, time.Now()}
	return nil
}

// writeComment edits the comment id, or adds one if there is no such comment.
func (r *Repo) writeComment(ctx context.Context, h home, number int, id int64, body gh.IssueCommentRequest) (int64, error) {
	if id != 0 {
		if _, _, err := r.api.Issues.UpdateComment(ctx, h.owner, h.name, id, body); status(err) != http.StatusNotFound {
			return id, err
		}
	}
	c, _, err := r.api.Issues.CreateComment(ctx, h.owner, h.name, number, body)
	return c.GetID(), err
}

// findComment goes by author too, as anybody can write a marker, and by the
// start alone, as a comment of ork's can quote what anybody wrote.
func (r *Repo) findComment(ctx context.Context, h home, number int, marker string) (posted, error) {
	for c, err := range r.api.Issues.ListCommentsIter(ctx, h.owner, h.name, number, &gh.IssueListCommentsOptions{ListOptions: fullPages()}) {
		if err != nil {
			return posted{}, err
		}
		if r.isBot(c.GetUser()) && strings.HasPrefix(c.GetBody(), marker) {
			return posted{id: c.GetID(), body: c.GetBody()}, nil
		}
	}
	return posted{}, nil
}

func marked(marker, text string) gh.IssueCommentRequest {
	return gh.IssueCommentRequest{Body: cut(marker+"\n"+text, maxBody)}
}
