package github

import (
	"context"
	"fmt"
	"net/http"
	"time"

	gh "github.com/google/go-github/v93/github"
)

// pinnedMarker stands in issues that earlier releases opened, so it cannot change.
const pinnedMarker = "<!-- ork:dashboard -->"

// pinnedIssue is ork's one issue. A number of 0 says that none is known.
type pinnedIssue struct {
	number int
	closed bool
	text   digest // what it says; if it is closed, what it was last to say
	read   time.Time
	// unpinned is set from when ork asks for the issue until it has tried to pin it.
	unpinned bool
}

// PinnedIssue makes ork's one issue say this, opening and pinning it if there is
// none, and returns its number. That is 0 if a person has closed the issue, or
// if the repository has issues turned off.
func (r *Repo) PinnedIssue(ctx context.Context, title, body string) (number int, err error) {
	r.postMu.Lock()
	defer r.postMu.Unlock()
	d := &r.pinnedIssue
	title, body = cut(title, maxTitle), marked(pinnedMarker, body)
	want := digestOf(title, body)
	if d.text != want || time.Since(d.read) > trustFor {
		issue, err := r.writePinnedIssue(ctx, title, body)
		if err != nil {
			d.read = time.Time{} // a write may have gone through
			return 0, fmt.Errorf("writing ork's issue: %w", err)
		}
		d.number, d.closed, d.text, d.read = issue.GetNumber(), issue.GetState() != "open", want, time.Now()
		if d.unpinned && !d.closed {
			d.unpinned = false
			// It fails if three issues are pinned already, and the issue serves without.
			_ = r.mutate(ctx, "mutation($id: ID!) { pinIssue(input: {issueId: $id}) { clientMutationId } }", map[string]string{"id": issue.GetNodeID()})
		}
	}
	if d.closed {
		return 0, nil
	}
	return d.number, nil
}

// writePinnedIssue returns the issue as it is afterwards, or nil if there can be none.
func (r *Repo) writePinnedIssue(ctx context.Context, title, body string) (*gh.Issue, error) {
	h, err := r.locate(ctx)
	if err != nil || h.noIssues {
		return nil, err
	}
	d := &r.pinnedIssue
	edit := func(number int) (*gh.Issue, error) {
		issue, _, err := r.api.Issues.Update(ctx, h.owner, h.name, number, gh.UpdateIssueRequest{Title: &title, Body: &body})
		return issue, err
	}
	if d.number != 0 && !d.closed && time.Since(d.read) < trustFor {
		if issue, err := edit(d.number); !issueLeft(err) {
			return issue, err
		}
	}
	issue, err := r.findPinnedIssue(ctx, h)
	switch {
	case err != nil:
	case issue == nil:
		d.unpinned = true
		issue, _, err = r.api.Issues.Create(ctx, h.owner, h.name, gh.CreateIssueRequest{Title: title, Body: &body})
	case issue.GetState() == "open" && (issue.GetTitle() != title || issue.GetBody() != body):
		issue, err = edit(issue.GetNumber())
	}
	if status(err) == http.StatusGone { // issues are turned off
		return nil, nil
	}
	return issue, err
}

// issueLeft reports whether an issue was deleted, or moved to another repository.
func issueLeft(err error) bool {
	code := status(err)
	return code == http.StatusNotFound || code == http.StatusGone || code/100 == 3
}

// findPinnedIssue goes oldest first, since all of ork's pull requests are in the list too.
func (r *Repo) findPinnedIssue(ctx context.Context, h home) (*gh.Issue, error) {
	ours := &gh.IssueListByRepoOptions{Creator: r.bot, State: "all", Sort: "created", Direction: "asc", ListOptions: fullPages()}
	for issue, err := range r.api.Issues.ListByRepoIter(ctx, h.owner, h.name, ours) {
		if err != nil {
			return nil, err
		}
		if r.isBot(issue.GetUser()) && !issue.IsPullRequest() && markerOf(issue.GetBody()) == pinnedMarker {
			return issue, nil
		}
	}
	return nil, nil
}
