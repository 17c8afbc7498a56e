package github_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"ork/app/forge"
	"ork/app/forge/githubtest"
	"ork/checks/gate"
)

func TestPulls(t *testing.T) {
	w := newWorld(t)
	ours := w.propose()
	closed := w.theirs("person", "abandoned")
	w.remote.Close("person", closed.Number)
	bots := w.theirs("other[bot]", "ork/g/2")
	before := time.Now().Truncate(time.Second)
	fork := w.remote.Fork("ork")
	fork.Commit("ork", "ork/g/3", "From a fork", githubtest.Files{"f": "1"})
	forked := w.remote.OpenPull(githubtest.Pull{Author: "ork", From: fork, Branch: "ork/g/3"})

	w.hub.SetPageSize(2)
	w.Refresh()
	pulls, err := w.Pulls(t.Context())
	check(t, err)
	pushed := pulls[len(pulls)-1].Pushed
	if pushed.Before(before) || pushed.After(time.Now()) {
		t.Errorf("the fork was pushed to at %v, and made after %v", pushed, before)
	}
	equal(t, "pulls", pulls, []forge.Pull{
		{Number: 1, State: forge.Open, Title: "Try ork/g/1", Body: "Why.", Author: githubtest.Bot, Ours: true, Draft: true, Branch: "ork/g/1", Base: mainBranch, Head: ours.Head},
		{Number: 3, State: forge.Open, Title: "ork/g/2", Author: "other[bot]", Branch: "ork/g/2", Base: mainBranch, Head: bots.Head},
		{Number: 4, State: forge.Open, Title: "ork/g/3", Author: "ork", Fork: true, Branch: "ork/g/3", Base: mainBranch, Head: forked.Head, Pushed: pushed},
	})
	for _, p := range pulls {
		w.wantMirrored(p.Head)
	}

	w.remote.Git("branch", "-D", "abandoned")
	p, err := w.Pull(t.Context(), closed.Number)
	check(t, err)
	equal(t, "state", p.State, forge.Closed)
	w.wantMirrored(closed.Head)

	fetches := w.hub.Requests("git-upload-pack")
	_, err = w.Pulls(t.Context())
	check(t, err)
	equal(t, "fetches when nothing moved", w.hub.Requests("git-upload-pack"), fetches)
}

func TestProposeOpensOnce(t *testing.T) {
	w := newWorld(t)
	w.hub.LoseNextReply("POST .*/pulls")
	first := w.propose()
	again := func() forge.Pull {
		p, err := w.Propose(t.Context(), proposal("ork/g/1"))
		check(t, err)
		return p
	}
	equal(t, "while open", again(), first)

	check(t, w.Close(t.Context(), first))
	check(t, w.Close(t.Context(), first))
	equal(t, "once closed", again().State, forge.Closed)
	wantIs(t, w.Ready(t.Context(), first), forge.ErrStale)

	w.remote.Reopen("acme", first.Number)
	w.remote.Ready("acme", first.Number)
	commit, err := w.remote.Merge("acme", first.Number)
	check(t, err)
	merged := again()
	equal(t, "once merged", merged.State, forge.Merged)
	equal(t, "merge commit", merged.MergeCommit, commit)
	w.wantMirrored(commit)
	wantIs(t, w.Close(t.Context(), first), forge.ErrStale)
	equal(t, "pull requests", len(w.remote.Pulls()), 1)
}

func TestProposeAdoptsNobodyElses(t *testing.T) {
	w := newWorld(t)
	fork := w.remote.Fork("stranger")
	fork.Commit("stranger", "ork/g/1", "Same name", githubtest.Files{"f": "1"})
	w.remote.OpenPull(githubtest.Pull{Author: "stranger", From: fork, Branch: "ork/g/1"})
	theirs := w.theirs("person", "ork/g/1")

	_, err := w.Propose(t.Context(), proposal("ork/g/1"))
	wantFailure(t, err, "person has opened #2 from ork's branch ork/g/1: close it")

	w.remote.Close("person", theirs.Number)
	equal(t, "number", w.propose().Number, 3)
}

func TestProposeCutsText(t *testing.T) {
	w := newWorld(t)
	w.remote.Commit("person", "b", "Change", nil)
	long := strings.Repeat("語", 70000)
	p, err := w.Propose(t.Context(), forge.Proposal{Branch: "b", Base: mainBranch, Title: long, Body: long})
	check(t, err)
	equal(t, "title", p.Title, strings.Repeat("語", 84)+"…")
}

func TestReady(t *testing.T) {
	w := newWorld(t)
	p := w.propose()
	w.hub.FailNext("POST /graphql", http.StatusBadGateway)
	wantFailure(t, w.Ready(t.Context(), p), "502")
	for range 2 {
		check(t, w.Ready(t.Context(), p))
	}
	equal(t, "draft", w.remote.Pull(p.Number).Draft, false)
	equal(t, "mutations", w.hub.Requests("graphql"), 2)
}

const mergeCall = "PUT .*/merge"

// mergeable returns a world with a pull request that a protected main will take.
func mergeable(t *testing.T) (w *world, p forge.Pull, base string) {
	t.Helper()
	w = newWorld(t)
	w.remote.Protect(mainBranch, "ork/gate")
	p = w.propose()
	check(t, w.Ready(t.Context(), p))
	w.report(p, gate.Passed, "Faster")
	return w, p, w.remote.Tip(mainBranch)
}

func TestMergeKeepsItsMessage(t *testing.T) {
	for _, message := range []string{"Merge g/1\n\n# Faster.\n\nOrk-Verdict: passed\nOrk-Attempt: g/1", "Only a title"} {
		w, p, base := mergeable(t)
		commit, err := w.Merge(t.Context(), p, base, message+"\n")
		check(t, err)
		equal(t, "main", w.remote.Tip(mainBranch), commit)
		equal(t, "commit", w.remote.Git("show", "--no-patch", "--format=%P%n%B", commit), base+" "+p.Head+"\n"+message)
		w.wantMirrored(commit)

		again, err := w.Merge(t.Context(), p, base, message)
		check(t, err)
		equal(t, "the same merge again", again, commit)
		equal(t, "merge calls", w.hub.Requests(mergeCall), 1)
	}
}

func TestMergeRefusals(t *testing.T) {
	pushTo := func(w *world, branch, path string) func() {
		return func() { w.remote.Commit("person", branch, "Meanwhile", githubtest.Files{path: "theirs"}) }
	}
	for name, c := range map[string]struct {
		stage func(w *world, p forge.Pull)
		want  error
	}{
		"failed":     {func(w *world, p forge.Pull) { w.report(p, gate.Failed, "Slower") }, forge.ErrBlocked},
		"unmeasured": {func(w *world, p forge.Pull) { w.report(p, gate.Unmeasured, "No runner") }, forge.ErrBlocked},
		"running":    {func(w *world, p forge.Pull) { w.report(p, "", "Again") }, forge.ErrBlocked},
		"closed":     {func(w *world, p forge.Pull) { w.remote.Close("person", p.Number) }, forge.ErrStale},
		"base moved": {func(w *world, _ forge.Pull) { pushTo(w, mainBranch, "z")() }, forge.ErrStale},
		"head moved": {func(w *world, p forge.Pull) { pushTo(w, p.Branch, "z")() }, forge.ErrStale},
		"head moved at the last moment": {func(w *world, p forge.Pull) {
			w.hub.BeforeNext(mergeCall, pushTo(w, p.Branch, "z"))
		}, forge.ErrStale},
		"base conflicts at the last moment": {func(w *world, _ forge.Pull) {
			w.hub.BeforeNext(mergeCall, pushTo(w, mainBranch, "b.txt"))
		}, forge.ErrStale},
	} {
		t.Run(name, func(t *testing.T) {
			w, p, base := mergeable(t)
			c.stage(w, p)
			_, err := w.Merge(t.Context(), p, base, "Merge")
			wantIs(t, err, c.want)
			equal(t, "merge commit", w.remote.Pull(p.Number).MergeCommit, "")
		})
	}
}

func TestMergeOfAnotherHeadIsNotOurs(t *testing.T) {
	w, p, base := mergeable(t)
	w.remote.Protect(mainBranch)
	w.remote.Commit("person", p.Branch, "More", nil)
	_, err := w.remote.Merge("acme", p.Number)
	check(t, err)
	_, err = w.Merge(t.Context(), p, base, "Merge")
	wantIs(t, err, forge.ErrStale)
}

func TestMergeAfterBadGateway(t *testing.T) {
	w, p, base := mergeable(t)
	w.hub.FailNext(mergeCall, http.StatusBadGateway)
	_, err := w.Merge(t.Context(), p, base, "Merge")
	wantFailure(t, err, "502")

	w.hub.LoseNextReply(mergeCall)
	commit, err := w.Merge(t.Context(), p, base, "Merge")
	check(t, err)
	equal(t, "main", w.remote.Tip(mainBranch), commit)
	w.wantMirrored(commit)
}

func TestMergeCannotGuardTheBaseAtTheLastMoment(t *testing.T) {
	w, p, base := mergeable(t)
	w.hub.BeforeNext(mergeCall, func() { w.remote.Commit("person", mainBranch, "Meanwhile", nil) })
	commit, err := w.Merge(t.Context(), p, base, "Merge")
	check(t, err)
	equal(t, "history", w.remote.Log(commit), []string{"Merge", "Meanwhile", "Initial commit"})
	w.wantMirrored(commit)
}
