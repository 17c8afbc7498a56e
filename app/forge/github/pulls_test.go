package github_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"ork/app/forge"
	"ork/app/forge/githubtest"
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

func TestProposeAgainAndReady(t *testing.T) {
	w := newWorld(t)
	first := w.propose()
	check(t, w.Close(t.Context(), first))
	again := proposal(first.Branch)
	again.After, again.Ready = first.Number, true
	for range 2 {
		p, err := w.Propose(t.Context(), again)
		check(t, err)
		if p.Number != 2 || p.Draft || p.State != forge.Open {
			t.Errorf("got %+v", p)
		}
		w.restart()
	}
}

func TestProposeWhereThereAreNoDrafts(t *testing.T) {
	w := newWorld(t)
	w.remote.Configure(githubtest.Settings{NoDrafts: true})
	p := w.propose()
	equal(t, "draft", p.Draft, false)
	equal(t, "calls to make it ready", w.calls(func() { check(t, w.Ready(t.Context(), p)) }), 0)
}

func TestReadyAfterAPersonsChange(t *testing.T) {
	w := newWorld(t)
	p := w.propose()
	w.hub.LoseNextReply("POST /graphql")
	check(t, w.Ready(t.Context(), p))

	w.remote.ToDraft("acme", p.Number)
	w.Refresh()
	equal(t, "calls", w.calls(func() { check(t, w.Ready(t.Context(), p)) }), 1)
	equal(t, "draft", w.remote.Pull(p.Number).Draft, false)

	w.remote.ToDraft("acme", p.Number)
	w.remote.Close("acme", p.Number)
	w.Refresh()
	wantIs(t, w.Ready(t.Context(), p), forge.ErrStale)
}

func TestDescribe(t *testing.T) {
	w := newWorld(t)
	p := w.propose()
	long := strings.Repeat("語 ", 30000)
	describe := func() { check(t, w.Describe(t.Context(), p, "10% faster\n", long)) }
	equal(t, "calls", w.calls(describe), 1)
	equal(t, "calls again", w.calls(describe), 0)
	if got := w.remote.Pull(p.Number); got.Title != "10% faster" || !strings.HasSuffix(got.Body, "…") {
		t.Errorf("got the title %q and a body of %d bytes", got.Title, len(got.Body))
	}
	w.restart()
	p = w.pulls()[0]
	equal(t, "calls after a restart", w.calls(describe), 0)
}

func TestCloseSparesANewHead(t *testing.T) {
	w := newWorld(t)
	p := w.propose()
	head := w.remote.Commit("person", p.Branch, "Mend it", nil)
	other := w.theirs("person", "other")
	wantIs(t, w.Close(t.Context(), p), forge.ErrStale)
	equal(t, "heads afterwards", w.heads(), []string{head, other.Head})
}
