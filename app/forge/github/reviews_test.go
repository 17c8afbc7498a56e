package github_test

import (
	"testing"

	"ork/app/forge"
	"ork/app/forge/githubtest"
)

func TestAReviewIsPostedOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	p := w.propose()
	w.remote.Review("mallory", p.Number, "<!-- ork:review one -->\nAnybody can write a marker.")
	review := forge.Review{Key: "one", Body: "Held.", Remarks: []forge.Remark{{Path: "b.txt", Line: 1, Body: "Here."}}}
	w.hub.LoseNextReply("POST .*/reviews")
	wantFailure(t, w.Review(t.Context(), p, review), "reviewing #1")
	w.restart()
	check(t, w.Review(t.Context(), p, review))

	// GitHub refuses a whole review for one line that its diff lacks.
	review.Key, review.Remarks[0].Line = "two", 9
	check(t, w.Review(t.Context(), p, review))

	got := w.remote.Reviews(p.Number)[1:]
	for i := range got {
		got[i].ID = 0
	}
	equal(t, "ork's reviews", got, []githubtest.Review{
		{Number: 1, Author: githubtest.Bot, Head: p.Head, Body: "<!-- ork:review one -->\nHeld.", Comments: []githubtest.LineComment{{Path: "b.txt", Line: 1, Side: "RIGHT", Body: "Here."}}},
		{Number: 1, Author: githubtest.Bot, Head: p.Head, Body: "<!-- ork:review two -->\nHeld."},
	})
}

func TestAWorkflowKnowsItsOwnReview(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.remote.Uninstall()
	for range 2 {
		w.startJob()
		check(t, w.Review(t.Context(), w.propose(), forge.Review{Key: "one", Body: "Held."}))
	}
	equal(t, "reviews", len(w.remote.Reviews(1)), 1)
}
