package github_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"ork/app/forge/githubtest"
)

func (w *world) pinnedIssue(body string) int {
	w.t.Helper()
	number, err := w.PinnedIssue(w.t.Context(), "ork", body)
	check(w.t, err)
	return number
}

// wantIssues compares each of ork's issues by its state and last line.
func (w *world) wantIssues(want ...string) {
	w.t.Helper()
	var got []string
	for _, i := range w.remote.Issues() {
		if i.Author == githubtest.Bot {
			got = append(got, fmt.Sprintf("%s pinned=%t edits=%d %s", i.State, i.Pinned, i.Edits, i.Body[strings.LastIndex(i.Body, "\n")+1:]))
		}
	}
	equal(w.t, "issues", got, want)
}

func TestPinnedIssueIsOneIssue(t *testing.T) {
	w := newWorld(t)
	w.hub.SetPageSize(1)
	w.remote.OpenIssue()
	check(t, w.Describe(t.Context(), w.propose(), "", "<!-- ork:dashboard -->\nA pull request."))

	w.hub.LoseNextReply("POST .*/issues")
	_, err := w.PinnedIssue(t.Context(), "ork", "First.")
	wantFailure(t, err, "502")
	equal(t, "number", w.pinnedIssue("First."), 3)
	equal(t, "calls for no change", w.calls(func() { w.pinnedIssue("First.") }), 0)
	equal(t, "calls for a change", w.calls(func() { w.pinnedIssue("Second.") }), 1)

	w.hub.LoseNextReply("PATCH .*/issues")
	_, err = w.PinnedIssue(t.Context(), "ork", "Third.")
	wantFailure(t, err, "502")
	w.pinnedIssue("Second.")
	w.restart()
	equal(t, "number after a restart", w.pinnedIssue("Second."), 3)
	w.wantIssues("open pinned=true edits=3 Second.")

	w.remote.DeleteIssue(3)
	w.hub.FailNext("POST /graphql", http.StatusBadGateway)
	equal(t, "number once it is deleted", w.pinnedIssue("Anew."), 4)
	w.wantIssues("open pinned=false edits=0 Anew.")
}

func TestAClosedPinnedIssueStaysClosed(t *testing.T) {
	w := newWorld(t)
	number := w.pinnedIssue("First.")
	w.remote.CloseIssue("acme", number)
	equal(t, "number", w.pinnedIssue("Second."), 0)
	equal(t, "number", w.pinnedIssue("Third."), 0)
	w.restart()
	equal(t, "number", w.pinnedIssue("Third."), 0)
	w.wantIssues("closed pinned=true edits=1 Second.")

	w.remote.ReopenIssue("acme", number)
	equal(t, "number once it is reopened", w.pinnedIssue("Fourth."), number)
}

func TestNoPinnedIssueWithoutIssues(t *testing.T) {
	w := newWorld(t)
	w.remote.Configure(githubtest.Settings{NoIssues: true})
	equal(t, "number", w.pinnedIssue("First."), 0)
	w.restart()
	equal(t, "calls once that is known", w.calls(func() { equal(t, "number", w.pinnedIssue("Second."), 0) }), 0)
}

func TestTellOnceForEachKey(t *testing.T) {
	w := newWorld(t)
	p := w.propose()
	const odd = "a -->\n@b"
	w.hub.LoseNextReply("POST .*/comments")
	wantFailure(t, w.Tell(t.Context(), p.Number, "a", "Plain."), "502")
	tell := func() {
		check(t, w.Tell(t.Context(), p.Number, odd, "Odd."))
		check(t, w.Tell(t.Context(), p.Number, "a", "Plain again."))
	}
	tell()
	equal(t, "calls again", w.calls(tell), 0)
	w.restart()
	tell()
	w.wantComments(p.Number, "ork[bot]: Plain.", "ork[bot]: Odd.")
	equal(t, "ends of a hidden comment", strings.Count(w.remote.Comments(p.Number)[1].Body, "-->"), 1)
}

func (w *world) recent(since time.Time) (got []string) {
	w.t.Helper()
	comments, err := w.RecentComments(w.t.Context(), since)
	check(w.t, err)
	for _, c := range comments {
		got = append(got, fmt.Sprintf("#%d pull=%t %s: %s", c.Number, c.IsPull, c.Author, c.Body))
	}
	return got
}

func TestRecentComments(t *testing.T) {
	w := newWorld(t)
	w.hub.SetPageSize(2)
	start := time.Now()
	issue, p := w.remote.OpenIssue(), w.propose()
	w.remote.Comment("ann", issue, "One")
	edited := w.remote.Comment("ann", p.Number, "Two")
	w.remote.Comment("other[bot]", p.Number, "A bot's")
	w.remote.SkewComment(w.remote.Comment("bob", p.Number, "Three"))

	equal(t, "calls when all are older", w.calls(func() { equal(t, "comments", w.recent(start.Add(time.Hour)), nil) }), 1)
	want := []string{"#1 pull=false ann: One", "#2 pull=true ann: Two", "#2 pull=true bob: Three"}
	equal(t, "comments", w.recent(start.Add(-time.Hour)), want)
	w.Rest()
	equal(t, "from a later time", w.recent(start), want)
	equal(t, "free calls", w.hub.NotModified(), 2)

	w.remote.EditComment("bob", edited, "/ork waive")
	equal(t, "after an edit", w.recent(start), []string{want[0], want[2]})

	for range 20 {
		w.remote.Comment("ann", issue, "More")
	}
	equal(t, "calls for very many", w.calls(func() { equal(t, "comments", len(w.recent(start)), 10) }), 5)
}
