package github_test

import (
	"errors"
	"fmt"
	"net/http"
	"sync"
	"testing"

	"ork/app/forge"
	"ork/app/forge/githubtest"
)

const push = "POST .*/git-receive-pack"

func TestTip(t *testing.T) {
	w := newWorld(t)
	w.remote.Commit("person", "x/refs/heads/a", "Ends in the same name", nil)
	equal(t, "a missing branch", w.tip("a"), "")

	first := w.remote.Commit("person", "a", "First", githubtest.Files{"b": "1"})
	equal(t, "API calls", w.calls(func() { equal(t, "tip", w.tip("a"), first) }), 0)
	w.wantMirrored(first)

	w.remote.Git("branch", "-D", "a")
	equal(t, "a deleted branch", w.tip("a"), "")
	second := w.remote.Commit("person", "a/b", "Under the old name", nil)
	equal(t, "tip", w.tip("a/b"), second)

	w.hub.SetDown(true)
	_, err := w.Tip(t.Context(), "a/b")
	wantFailure(t, err, "503")
}

func TestMoveComparesAndSwaps(t *testing.T) {
	w := newWorld(t)
	ctx := t.Context()
	base := w.tip(mainBranch)
	one := w.commit(base, "One")
	two, aside := w.commit(one, "Two"), w.commit(base, "Aside")

	wantIs(t, w.Move(ctx, "b", base, one), forge.ErrStale)
	equal(t, "API calls", w.calls(func() { check(t, w.Move(ctx, "b", "", one)) }), 0)
	check(t, w.Move(ctx, "b", "", one))
	// Both would be fast-forwards, which a plain push accepts.
	wantIs(t, w.Move(ctx, "b", "", two), forge.ErrStale)
	wantIs(t, w.Move(ctx, "b", base, two), forge.ErrStale)
	wantFailure(t, w.Move(ctx, "b", one, ""), "commit ids")
	equal(t, "tip", w.remote.Tip("b"), one)

	check(t, w.Move(ctx, "b", one, aside))
	equal(t, "tip", w.remote.Tip("b"), aside)
}

func TestMoveUnderFaults(t *testing.T) {
	w := newWorld(t)
	ctx := t.Context()
	next := func(message string) (from, to string) {
		from = w.tip(mainBranch)
		return from, w.commit(from, message)
	}
	overtake := func() { w.remote.Commit("person", mainBranch, "Overtake", nil) }

	from, to := next("Raced")
	w.hub.BeforeNext(push, overtake)
	wantIs(t, w.Move(ctx, mainBranch, from, to), forge.ErrStale)

	from, to = next("Failed")
	w.hub.FailNext(push, http.StatusInternalServerError)
	wantFailure(t, w.Move(ctx, mainBranch, from, to), "500")

	from, to = next("Unanswered")
	w.hub.LoseNextReply(push)
	check(t, w.Move(ctx, mainBranch, from, to))

	from, to = next("Unanswered and overtaken")
	w.hub.LoseNextReply(push)
	w.hub.BeforeNext("POST .*/git-upload-pack", overtake)
	check(t, w.Move(ctx, mainBranch, from, to))

	from, to = next("Failed and overtaken")
	w.hub.FailNext(push, http.StatusInternalServerError)
	w.hub.BeforeNext("POST .*/git-upload-pack", overtake)
	wantIs(t, w.Move(ctx, mainBranch, from, to), forge.ErrStale)

	from, to = next("Protected")
	w.remote.Protect(mainBranch)
	wantFailure(t, w.Move(ctx, mainBranch, from, to), "remote rejected")

	equal(t, "history", w.remote.Log(mainBranch),
		[]string{"Overtake", "Overtake", "Unanswered and overtaken", "Unanswered", "Overtake", "Initial commit"})
}

func TestOneOfManyMovesWins(t *testing.T) {
	w := newWorld(t)
	base := w.tip(mainBranch)
	var wg sync.WaitGroup
	won := make(chan string, 4)
	for i := range cap(won) {
		to := w.commit(base, fmt.Sprint("Writer ", i))
		wg.Go(func() {
			if err := w.Move(t.Context(), mainBranch, base, to); err == nil {
				won <- to
			} else if !errors.Is(err, forge.ErrStale) {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	if len(won) != 1 {
		t.Fatalf("%d writers won", len(won))
	}
	equal(t, "tip", w.remote.Tip(mainBranch), <-won)
}
