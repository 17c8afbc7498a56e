package github_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"ork/app/forge"
	"ork/app/forge/githubtest"
	"ork/checks/gate"
)

func (w *world) report(p forge.Pull, state gate.State, title string) {
	w.t.Helper()
	check(w.t, w.Report(w.t.Context(), p, []forge.Check{{Name: "ork/gate", State: state, Title: title, Summary: "Details.\n"}}, ""))
}

func (w *world) wantRuns(p forge.Pull, want ...string) {
	w.t.Helper()
	var got []string
	for _, c := range w.remote.Checks(p.Head) {
		if c.App == githubtest.AppID {
			got = append(got, strings.Join(strings.Fields(c.Status+" "+c.Conclusion+" "+c.Title), " "))
		}
	}
	equal(w.t, "runs", got, want)
}

// wantComments compares each comment's author and last line.
func (w *world) wantComments(number int, want ...string) {
	w.t.Helper()
	var got []string
	for _, c := range w.remote.Comments(number) {
		got = append(got, c.Author+": "+c.Body[strings.LastIndex(c.Body, "\n")+1:])
	}
	equal(w.t, "comments", got, want)
}

func TestReportUpdatesARunUntilItIsCompleted(t *testing.T) {
	w := newWorld(t)
	p := w.propose()
	w.report(p, "", "Round 1")
	w.report(p, "", "Round 2")
	w.wantRuns(p, "in_progress Round 2")
	w.report(p, gate.Unmeasured, "Too few")
	w.report(p, "", "Round 3")
	w.restart()
	w.report(p, gate.Passed, "Faster")
	w.report(p, gate.Failed, "Slower")
	w.wantRuns(p, "completed action_required Too few", "completed success Faster", "completed failure Slower")
	equal(t, "details", w.remote.Check(p.Head, "ork/gate").DetailsURL, w.hub.URL+"/acme/widgets/pull/1")

	wantFailure(t, w.Report(t.Context(), p, []forge.Check{{Name: "ork/gate", State: "waived"}}, ""), `"waived" is not a state`)
}

func TestUnchangedReportIsFree(t *testing.T) {
	w := newWorld(t)
	p := w.propose()
	long := strings.Repeat("é\xff語 ", 20000)
	checks := []forge.Check{{Name: "ork/gate"}, {Name: "ork/critic", State: gate.Passed, Title: long, Summary: long}}
	report := func() { check(t, w.Report(t.Context(), p, checks, long)) }

	equal(t, "calls at first", w.calls(report), 4)
	equal(t, "calls again", w.calls(report), 0)
	w.restart()
	equal(t, "calls after a restart, both reads", w.calls(report), 2)
}

func TestReportCutsByBytesOnARuneBoundary(t *testing.T) {
	w := newWorld(t)
	p := w.propose()
	for pad := range utf8.UTFMax {
		text := strings.Repeat("x", pad) + strings.Repeat("🙂", 20000)
		check(t, w.Report(t.Context(), p, []forge.Check{{Name: "ork/gate", Title: text, Summary: text}}, text))
		run := w.remote.Check(p.Head, "ork/gate")
		for limit, got := range map[int]string{255: run.Title, 65535: run.Summary, 65000: w.remote.Comments(p.Number)[0].Body} {
			if len(got) > limit || len(got) <= limit-utf8.UTFMax || !strings.HasSuffix(got, "🙂…") {
				t.Errorf("for a limit of %d, got %d bytes that end in %q", limit, len(got), got[len(got)-12:])
			}
		}
	}
}

func TestChecksAreOursAndTheNewest(t *testing.T) {
	w := newWorld(t)
	p := w.propose()
	for _, c := range []githubtest.Check{
		{App: githubtest.AppID, Name: "ork/gate", Conclusion: "success", Title: "Old"},
		{App: githubtest.AppID, Name: "ork/critic", Conclusion: "neutral"},
		{App: githubtest.AppID, Name: "ork/goal/g"},
		{App: githubtest.AppID, Name: "ork/gate", Conclusion: "failure", Title: "New", Summary: "Why"},
		{App: 7, Name: "ork/gate", Conclusion: "success", Title: "Faster", Summary: "Details."},
	} {
		c.Head = p.Head
		w.remote.PostCheck(c)
	}
	w.hub.SetPageSize(2)
	check(t, w.Report(t.Context(), p, []forge.Check{
		{Name: "ork/gate", State: gate.Failed, Title: "New", Summary: "Why"}, // is there already
		{Name: "ork/goal/g", State: gate.Passed, Title: "Done"},              // completes its run
		{Name: "ork/critic", State: gate.Unmeasured, Title: "Unread"},        // follows a completed one
	}, ""))
	w.wantRuns(p, "completed success Old", "completed neutral", "completed success Done", "completed failure New", "completed action_required Unread")

	w.report(p, gate.Passed, "Faster")
	run := w.remote.Check(p.Head, "ork/gate")
	equal(t, "the newest run's conclusion", run.Conclusion, "success")
	equal(t, "its App", run.App, githubtest.AppID)
}

func TestRerunGetsOneFreshRun(t *testing.T) {
	w := newWorld(t)
	p := w.propose()
	w.report(p, gate.Failed, "Slower")
	w.Forget(p.Head)
	w.hub.LoseNextReply("POST .*/check-runs")
	wantFailure(t, w.Report(t.Context(), p, []forge.Check{{Name: "ork/gate", State: gate.Failed, Title: "Slower", Summary: "Details."}}, ""), "502")
	w.report(p, gate.Failed, "Slower")
	w.report(p, gate.Failed, "Slower")
	w.wantRuns(p, "completed failure Slower", "completed failure Slower")
}

func TestRerunLeavesARunningCheckToFinish(t *testing.T) {
	w := newWorld(t)
	p := w.propose()
	w.report(p, "", "Round 1")
	check(t, w.Report(t.Context(), p, []forge.Check{{Name: "ork/critic", State: gate.Passed, Title: "Fine"}}, ""))
	w.Forget(p.Head)
	w.report(p, gate.Passed, "Faster")
	w.report(p, gate.Passed, "Faster")
	w.wantRuns(p, "completed success Faster", "completed success Fine")
}

func TestLostReplyLeavesNoStalePass(t *testing.T) {
	w := newWorld(t)
	p := w.propose()
	w.report(p, gate.Failed, "Slower")
	w.hub.LoseNextReply("POST .*/check-runs")
	wantFailure(t, w.Report(t.Context(), p, []forge.Check{{Name: "ork/gate", State: gate.Passed}}, ""), "502")
	w.report(p, gate.Failed, "Slower")
	equal(t, "conclusion", w.remote.Check(p.Head, "ork/gate").Conclusion, "failure")
}

func TestConcurrentReportsPostOnce(t *testing.T) {
	w := newWorld(t)
	p := w.propose()
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			if err := w.Report(t.Context(), p, []forge.Check{{Name: "ork/gate", Title: "Round 1"}}, "Measuring."); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	w.wantRuns(p, "in_progress Round 1")
	w.wantComments(p.Number, "ork[bot]: Measuring.")
}

func TestOneCommentIsEditedInPlace(t *testing.T) {
	const marker = "<!-- ork:report -->"
	w := newWorld(t)
	p := w.propose()
	w.hub.SetPageSize(2)
	say := func(text string) error { return w.Report(t.Context(), p, nil, text) }
	w.remote.Comment("ork", p.Number, marker+"\nA person.")
	w.remote.Comment("other[bot]", p.Number, marker+"\nAnother App.")
	check(t, w.Reply(t.Context(), p.Number, 1, marker+"\nA quote."))
	before := []string{"ork: A person.", "other[bot]: Another App.", "ork[bot]: A quote."}

	w.hub.LoseNextReply("POST .*/comments")
	wantFailure(t, say("First."), "502")
	check(t, say("Second."))
	w.restart()
	check(t, say("Third."))
	check(t, say(""))
	w.wantComments(p.Number, append(before, "ork[bot]: Third.")...)

	report := w.remote.Comments(p.Number)[3]
	if !strings.HasPrefix(report.Body, marker) || report.Edits != 2 {
		t.Errorf("got %+v", report)
	}
	w.remote.DeleteComment("acme", report.ID)
	check(t, say("Fourth."))
	w.wantComments(p.Number, append(before, "ork[bot]: Fourth.")...)
}

func TestReplyAndReactOnce(t *testing.T) {
	w := newWorld(t)
	issue := w.remote.OpenIssue()
	id := w.remote.Comment("person", issue, "/ork help")
	w.remote.Comment("person", issue, fmt.Sprintf("<!-- ork:reply %d -->\nNot ork.", id))

	w.hub.LoseNextReply("POST .*/comments")
	wantFailure(t, w.Reply(t.Context(), issue, id, "Help."), "502")
	for range 2 {
		check(t, w.React(t.Context(), id))
		check(t, w.Reply(t.Context(), issue, id, "Help, again."))
	}
	check(t, w.Reply(t.Context(), issue, id/10, "To another."))
	w.wantComments(issue, "person: /ork help", "person: Not ork.", "ork[bot]: Help.", "ork[bot]: To another.")
	equal(t, "reactions", w.remote.Comments(issue)[0].Reactions, []string{"eyes"})

	w.remote.DeleteComment("person", id)
	check(t, w.React(t.Context(), id))
}

func TestAbandon(t *testing.T) {
	w := newWorld(t)
	p := w.propose()
	check(t, w.Report(t.Context(), p, []forge.Check{{Name: "ork/gate"}, {Name: "ork/critic", State: gate.Passed, Title: "Fine"}}, ""))
	w.remote.PostCheck(githubtest.Check{App: 7, Head: p.Head, Name: "theirs"})
	w.restart()
	abandon := func() { check(t, w.Abandon(t.Context(), p.Head, "Pushed over")) }
	abandon()
	w.wantRuns(p, "completed cancelled Pushed over", "completed success Fine")
	equal(t, "calls again", w.calls(abandon), 0)

	w.report(p, "", "It came back")
	equal(t, "the newest run", w.remote.Check(p.Head, "ork/gate").Status, "in_progress")
}

func TestCommentOnAMergedPull(t *testing.T) {
	w, p, base := mergeable(t)
	check(t, w.Report(t.Context(), p, nil, "Passed."))
	_, err := w.Merge(t.Context(), p, base, "Merge")
	check(t, err)
	w.restart()
	check(t, w.Report(t.Context(), forge.Pull{Number: p.Number}, nil, "It held."))
	w.wantComments(p.Number, "ork[bot]: It held.")
}
