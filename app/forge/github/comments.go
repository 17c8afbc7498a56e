package github

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	gh "github.com/google/go-github/v93/github"
)

// reportMarker begins ork's one comment on a pull request, unseen by readers.
const reportMarker = "<!-- ork:report -->"

// thread is ork's comments on an issue or a pull request.
type thread struct {
	byMarker map[string]posted
	read     time.Time
	// ours is set if this Repo opened it, and so knows of every comment of ork's.
	ours bool
}

func (t *thread) trusted() bool { return t != nil && time.Since(t.read) < trustFor }

// posted is a comment of ork's. An id of 0 says that there is none.
type posted struct {
	id   int64
	body digest
}

// digest stands in for a long text that is only ever compared.
type digest [sha256.Size]byte

func digestOf(texts ...string) digest { return sha256.Sum256([]byte(strings.Join(texts, "\x00"))) }

// React shows that ork has seen a comment, unless that is deleted or locked.
func (r *Repo) React(ctx context.Context, commentID int64) error {
	h, err := r.locate(ctx)
	if err != nil {
		return err
	}
	_, _, err = r.api.Reactions.CreateIssueCommentReaction(ctx, h.owner, h.name, commentID, "eyes")
	if err != nil && !deleted(err) && status(err) != http.StatusForbidden {
		return fmt.Errorf("reacting to comment %d: %w", commentID, err)
	}
	return nil
}

// Reply answers a comment on an issue or a pull request, unless ork already has.
func (r *Repo) Reply(ctx context.Context, number int, commentID int64, body string) error {
	return r.sayOnce(ctx, number, replyMarker(commentID), body)
}

// Revise is Reply, but edits an earlier answer that says something else.
func (r *Repo) Revise(ctx context.Context, number int, commentID int64, body string) error {
	r.postMu.Lock()
	defer r.postMu.Unlock()
	if err := r.putComment(ctx, number, replyMarker(commentID), body); err != nil && !deleted(err) {
		return fmt.Errorf("commenting on #%d: %w", number, err)
	}
	return nil
}

func replyMarker(commentID int64) string { return fmt.Sprintf("<!-- ork:reply %d -->", commentID) }

// Replied reports whether ork has answered a comment.
func (r *Repo) Replied(ctx context.Context, number int, commentID int64) (bool, error) {
	r.postMu.Lock()
	defer r.postMu.Unlock()
	reply, err := r.findComment(ctx, number, replyMarker(commentID))
	if err != nil && !deleted(err) {
		return false, fmt.Errorf("reading the comments on #%d: %w", number, err)
	}
	return reply.id != 0, nil
}

// Tell comments on an issue or a pull request, once for each key.
func (r *Repo) Tell(ctx context.Context, number int, key, body string) error {
	return r.sayOnce(ctx, number, "<!-- ork:tell "+url.QueryEscape(key)+" -->", body)
}

func (r *Repo) sayOnce(ctx context.Context, number int, marker, text string) error {
	r.postMu.Lock()
	defer r.postMu.Unlock()
	earlier, err := r.findComment(ctx, number, marker)
	if err == nil && earlier.id == 0 {
		err = r.writeComment(ctx, number, 0, marker, text)
	}
	if err != nil && !deleted(err) {
		return fmt.Errorf("commenting on #%d: %w", number, err)
	}
	return nil
}

// deleted reports whether a call failed because its issue is gone.
func deleted(err error) bool {
	return status(err) == http.StatusNotFound || status(err) == http.StatusGone
}

func (r *Repo) postComment(ctx context.Context, number int, text string) error {
	return r.putComment(ctx, number, reportMarker, text)
}

// putComment makes the comment with a marker say text.
func (r *Repo) putComment(ctx context.Context, number int, marker, text string) error {
	have, err := r.findComment(ctx, number, marker)
	if err != nil || have.body == digestOf(marked(marker, text)) {
		return err
	}
	return r.writeComment(ctx, number, have.id, marker, text)
}

// writeComment edits the comment id, or adds one if there is no such comment.
func (r *Repo) writeComment(ctx context.Context, number int, id int64, marker, text string) error {
	h, err := r.locate(ctx)
	if err != nil {
		return err
	}
	body := gh.IssueCommentRequest{Body: marked(marker, text)}
	var c *gh.IssueComment
	if id != 0 {
		c, _, err = r.api.Issues.UpdateComment(ctx, h.owner, h.name, id, body)
	}
	if id == 0 || status(err) == http.StatusNotFound {
		c, _, err = r.api.Issues.CreateComment(ctx, h.owner, h.name, number, body)
	}
	if err != nil {
		delete(r.threads, number)                         // it may have gone through
		if refused(err, http.StatusForbidden, "locked") { // writers can still speak there, but Apps can't
			return nil
		}
		return err
	}
	r.threads[number].byMarker[marker] = posted{c.GetID(), digestOf(body.Body)}
	return nil
}

// findComment goes by author too, as anybody can write a marker, and by the
// first line alone, as a comment of ork's can quote what anybody wrote.
func (r *Repo) findComment(ctx context.Context, number int, marker string) (posted, error) {
	if t := r.threads[number]; t.trusted() && (t.ours || t.byMarker[marker].id != 0) {
		return t.byMarker[marker], nil
	}
	h, err := r.locate(ctx)
	if err != nil {
		return posted{}, err
	}
	t := &thread{byMarker: map[string]posted{}, read: time.Now()}
	for c, err := range r.api.Issues.ListCommentsIter(ctx, h.owner, h.name, number, &gh.IssueListCommentsOptions{ListOptions: fullPages()}) {
		if err != nil {
			return posted{}, err
		}
		if first := markerOf(c.GetBody()); r.isBot(c.GetUser()) && t.byMarker[first].id == 0 {
			t.byMarker[first] = posted{c.GetID(), digestOf(c.GetBody())}
		}
	}
	r.threads[number] = t
	return t.byMarker[marker], nil
}

// startThread notes a pull request that ork has just opened.
func (r *Repo) startThread(number int) {
	r.postMu.Lock()
	defer r.postMu.Unlock()
	if r.threads[number] == nil {
		r.threads[number] = &thread{byMarker: map[string]posted{}, read: time.Now(), ours: true}
	}
}

func marked(marker, text string) string { return cut(marker+"\n"+text, maxBody) }

// markerOf copies the first line, so as not to keep the whole body alive.
func markerOf(body string) string {
	first, _, _ := strings.Cut(body, "\n")
	return strings.Clone(strings.TrimSpace(first))
}
