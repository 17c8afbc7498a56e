package github_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"ork/app/forge"
	"ork/app/forge/github"
	"ork/app/forge/githubtest"
	"ork/app/git"
	"ork/checks/gate"
)

// reads counts the requests by which f lists or fetches with git.
func (w *world) reads(f func()) int {
	before := w.hub.Requests("POST .*git-upload-pack")
	f()
	return w.hub.Requests("POST .*git-upload-pack") - before
}

func TestLookAnswersUntilAWriteFails(t *testing.T) {
	w := newWorld(t)
	ctx := t.Context()
	a, b := w.remote.Commit("person", "x/a", "A", nil), w.remote.Commit("person", "x/b", "B", nil)
	w.remote.Commit("person", "y", "Y", nil)
	equal(t, "reads to look", w.reads(func() { check(t, w.Look(ctx)) }), 1)
	branches, err := w.Branches(ctx, "x/")
	check(t, err)
	equal(t, "branches", branches, map[string]string{"x/a": a, "x/b": b})
	w.wantMirrored(b)

	theirs, ours := w.remote.Commit("person", "x/b", "Theirs", nil), w.commit(a, "Ours")
	equal(t, "reads afterwards", w.reads(func() {
		equal(t, "a branch that has moved since", w.tip("x/b"), b)
		equal(t, "no branch", w.tip("x"), "")
		check(t, w.Move(ctx, "x/a", a, ours))
		equal(t, "our own move", w.tip("x/a"), ours)
	}), 0)
	holders, err := w.mirror.Run(ctx, git.Cmd{Args: []string{"for-each-ref", "--format=%(refname)", "--points-at", ours}})
	check(t, err)
	equal(t, "what keeps the pushed commit", holders, "refs/github/heads/x%2Fa")

	wantIs(t, w.Move(ctx, "x/b", b, ours), forge.ErrStale)
	equal(t, "after a stale write", w.tip("x/b"), theirs)

	check(t, w.Look(ctx))
	w.Rest()
	later := w.remote.Commit("person", "x/b", "Later", nil)
	equal(t, "after a rest", w.tip("x/b"), later)
}

func TestPullsAreReadOnlyAfterRefresh(t *testing.T) {
	w := newWorld(t)
	w.hub.SetPageSize(1)
	a, b := w.theirs("person", "a"), w.theirs("person", "b")
	c := w.remote.Commit("person", "c", "Change", nil)
	equal(t, "heads", w.heads(), []string{a.Head, b.Head})

	w.Refresh()
	equal(t, "calls with no change", w.calls(func() { equal(t, "heads", w.heads(), []string{a.Head, b.Head}) }), 2)
	equal(t, "of which are free", w.hub.NotModified(), 2)

	w.remote.OpenPull(githubtest.Pull{Author: "person", Branch: "c"})
	equal(t, "calls with no Refresh", w.calls(func() {
		equal(t, "heads", w.heads(), []string{a.Head, b.Head})
		p, err := w.Pull(t.Context(), b.Number)
		check(t, err)
		equal(t, "head", p.Head, b.Head)
	}), 0)
	w.Refresh()
	equal(t, "with one on a new page", w.heads(), []string{a.Head, b.Head, c})

	w.remote.Close("person", a.Number)
	w.Refresh()
	equal(t, "with one less", w.heads(), []string{b.Head, c})

	pushed := w.commit(c, "Ours")
	check(t, w.Move(t.Context(), "c", c, pushed))
	equal(t, "calls after our own push", w.calls(func() { equal(t, "heads", w.heads(), []string{b.Head, pushed}) }), 0)
}

func TestAVanishedHeadHidesNoOtherPull(t *testing.T) {
	w := newWorld(t)
	w.theirs("person", "rewritten")
	other := w.theirs("person", "other")
	w.hub.Lag(true)
	head := w.remote.Commit("person", "anew", "Anew", nil)
	w.remote.Git("branch", "--force", "rewritten", head)
	w.remote.Git("prune", "--expire=now")
	equal(t, "while the list lags", w.heads(), []string{other.Head})
	w.hub.Lag(false)
	equal(t, "once it has caught up", w.heads(), []string{head, other.Head})
}

func TestALaggingListUndoesNoWrite(t *testing.T) {
	w := newWorld(t)
	w.hub.Lag(true)
	p := w.propose()
	check(t, w.Close(t.Context(), p))
	w.Refresh()
	again, err := w.Propose(t.Context(), proposal(p.Branch))
	check(t, err)
	equal(t, "proposed again", fmt.Sprint(again.Number, again.State), "1closed")

	w, p, base := mergeable(t)
	w.hub.Lag(true)
	_, err = w.Merge(t.Context(), p, base, "Merge")
	check(t, err)
	w.Refresh()
	equal(t, "open after the merge", w.heads(), nil)
}

func TestCallsFromOpenToMerge(t *testing.T) {
	w := newWorld(t)
	ctx, base := t.Context(), w.tip(mainBranch)
	w.remote.Protect(mainBranch, "ork/gate", "ork/critic")
	head := w.commit(base, "Improve")
	step := func(state gate.State) forge.Pull {
		w.Rest()
		check(t, w.Look(ctx))
		p, err := w.Propose(ctx, proposal("ork/g/1"))
		check(t, err)
		w.pulls()
		detail := strings.Repeat("Detail. ", 1000)
		checks := []forge.Check{{Name: "ork/goal/g", State: state, Summary: detail}, {Name: "ork/gate", State: state}, {Name: "ork/critic", State: gate.Passed}}
		check(t, w.Report(ctx, p, checks, "It is "+string(state)))
		return p
	}
	equal(t, "calls", w.calls(func() {
		check(t, w.Move(ctx, "ork/g/1", "", head))
		step("")
		w.Refresh()
		for range 5 {
			step("")
		}
		p := step(gate.Passed)
		check(t, w.Describe(ctx, p, "Faster", "Much."))
		check(t, w.Ready(ctx, p))
		commit, err := w.Merge(ctx, p, base, "Merge")
		check(t, err)
		equal(t, "reads for the new tip", w.reads(func() { equal(t, "tip", w.tip(mainBranch), commit) }), 0)
		equal(t, "open", w.heads(), nil)
	}), 16)
}

func TestAnIdleRepoIsSmall(t *testing.T) {
	w := newWorld(t)
	p, ctx, long := w.propose(), t.Context(), strings.Repeat("x", 60000)
	for i := range 40 {
		w.remote.Git("branch", fmt.Sprint("b/", i), mainBranch)
	}
	app := newApp(t, w.hub, w.hub.URL)
	idle := func() *github.Repo {
		r, err := app.Open(ctx, refOf(w.remote), w.mirror)
		check(t, err)
		check(t, r.Look(ctx))
		_, err = r.Branches(ctx, "")
		check(t, err)
		_, err = r.Pulls(ctx)
		check(t, err)
		check(t, r.Report(ctx, p, []forge.Check{{Name: "ork/gate", Summary: long}}, long))
		_, err = r.PinnedIssue(ctx, "ork", long)
		check(t, err)
		r.Rest()
		return r
	}
	heap := func() int {
		var m runtime.MemStats
		runtime.GC()
		runtime.GC() // pools outlive one collection
		runtime.ReadMemStats(&m)
		return int(m.HeapAlloc)
	}
	first := idle()
	var repos [25]*github.Repo
	for i := range repos {
		repos[i] = idle()
	}
	with := heap()
	runtime.KeepAlive(&repos)
	clear(repos[:])
	each := (with - heap()) / len(repos)
	t.Logf("%d bytes each", each)
	if each > 8000 {
		t.Errorf("an idle Repo takes %d bytes", each)
	}

	again := func() { check(t, first.Report(ctx, p, []forge.Check{{Name: "ork/gate", Summary: long}}, "")) }
	equal(t, "calls to say the same after a rest", w.calls(again), 0)
}
