package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"sync"
	"time"

	gh "github.com/google/go-github/v93/github"
)

// Comment is what a person wrote on an issue, or in a pull request's conversation.
type Comment struct {
	ID           int64
	Number       int
	IsPull       bool
	Author, Body string
	Created      time.Time
}

// recentPages bounds what one look at a busy repository's comments can cost.
const recentPages = 5

// editSkew is how far apart GitHub can date the creation and the update of a
// comment that nobody has edited.
const editSkew = 2 * time.Second

// listed is a comment, with its node id if its dates leave an edit in doubt.
type listed struct {
	Comment
	doubtful string
}

// recentComments is the last answer to RecentComments.
type recentComments struct {
	mu    sync.Mutex
	since time.Time // older comments were left out of pages
	pages []page[listed]
}

// RecentComments returns people's comments that were created since a time, to
// the second, oldest first. It leaves out any that was edited, as the editor
// need not be the author, and looks at the newest 500 only.
func (r *Repo) RecentComments(ctx context.Context, since time.Time) ([]Comment, error) {
	h, err := r.locate(ctx)
	if err != nil {
		return nil, err
	}
	since = since.Truncate(time.Second)
	c := &r.recent
	c.mu.Lock()
	defer c.mu.Unlock()
	if since.Before(c.since) {
		c.pages = nil
	}
	// GitHub's own "since" would make each URL a new one, with no ETag.
	pages, err := readPages(ctx, r.api, h.path()+"/issues/comments?sort=created&direction=desc", c.pages, recentPages,
		func(sent []*gh.IssueComment) ([]listed, bool) { return writtenSince(sent, since) })
	if err != nil {
		return nil, fmt.Errorf("listing recent comments: %w", err)
	}
	c.since, c.pages = since, pages
	var comments []Comment
	for _, item := range itemsOf(pages) {
		if edited, err := r.edited(ctx, item); err != nil {
			return nil, fmt.Errorf("asking if comment %d was edited: %w", item.ID, err)
		} else if !edited && !item.Created.Before(since) {
			comments = append(comments, item.Comment)
		}
	}
	slices.SortFunc(comments, func(a, b Comment) int { return cmp.Compare(a.ID, b.ID) })
	// A comment made meanwhile pushes one over to the next page.
	return slices.CompactFunc(comments, func(a, b Comment) bool { return a.ID == b.ID }), nil
}

// edited takes a comment that GitHub says nothing of, as one just deleted, for edited.
func (r *Repo) edited(ctx context.Context, c listed) (bool, error) {
	if c.doubtful == "" {
		return false, nil
	}
	data, err := graphQL[struct {
		Node *struct{ LastEditedAt *string }
	}](ctx, r,
		"query($id: ID!) { node(id: $id) { ... on IssueComment { lastEditedAt } } }", map[string]string{"id": c.doubtful})
	if _, refused := errors.AsType[mutationError](err); refused {
		return true, nil
	}
	return data.Node == nil || data.Node.LastEditedAt != nil, err
}

// writtenSince takes comments newest first, and reports whether it met an older one.
func writtenSince(sent []*gh.IssueComment, since time.Time) (comments []listed, older bool) {
	for _, c := range sent {
		created := c.GetCreatedAt().Time
		if created.Before(since) {
			return comments, true
		}
		number, err := strconv.Atoi(path.Base(c.GetIssueURL()))
		if err != nil || c.GetUser().GetType() != "User" || c.GetUpdatedAt().Sub(created) > editSkew {
			continue
		}
		item := listed{Comment: Comment{
			ID: c.GetID(), Number: number, IsPull: path.Base(path.Dir(c.GetHTMLURL())) == "pull",
			Author: c.GetUser().GetLogin(), Body: c.GetBody(), Created: created,
		}}
		if !c.GetUpdatedAt().Time.Equal(created) {
			item.doubtful = c.GetNodeID()
		}
		comments = append(comments, item)
	}
	return comments, false
}

func (c *recentComments) rest() {
	c.mu.Lock()
	defer c.mu.Unlock()
	size := 0
	for _, comment := range itemsOf(c.pages) {
		size += 100 + len(comment.Body)
	}
	if size > 4096 {
		c.pages = nil
	}
}
