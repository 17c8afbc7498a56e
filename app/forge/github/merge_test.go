package github_test

import (
	"errors"
	"net/http"
	"testing"

	"ork/app/forge"
	"ork/app/forge/githubtest"
	"ork/checks/gate"
)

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

func TestMergeWithEveryAnswerLost(t *testing.T) {
	w, p, base := mergeable(t)
	w.hub.LoseNextReply(mergeCall)
	w.hub.BeforeNext("GET .*/pulls/1", func() { failRead(w.hub, "GET .*/pulls/1", http.StatusBadGateway) })
	_, err := w.Merge(t.Context(), p, base, "Merge")
	wantFailure(t, err, "502")

	commit, err := w.Merge(t.Context(), p, base, "Merge")
	check(t, err)
	equal(t, "main", w.remote.Tip(mainBranch), commit)
	equal(t, "merge calls", w.hub.Requests(mergeCall), 1)
}

func TestMergeTrustsNothingThatItRemembers(t *testing.T) {
	w, p, base := mergeable(t)
	check(t, w.Look(t.Context()))
	moved := w.remote.Commit("person", mainBranch, "Meanwhile", nil)
	_, err := w.Merge(t.Context(), p, base, "Merge")
	wantIs(t, err, forge.ErrStale)
	equal(t, "tip afterwards", w.tip(mainBranch), moved)

	w.remote.Git("branch", "release", mainBranch)
	w.pulls()
	w.remote.Retarget("person", p.Number, "release")
	_, err = w.Merge(t.Context(), p, moved, "Merge")
	wantIs(t, err, forge.ErrStale)
	equal(t, "merges", len(w.remote.Merges()), 0)
}

func TestMergeBehindStrictProtection(t *testing.T) {
	w, p, _ := mergeable(t)
	w.remote.RequireUpToDate(mainBranch)
	base := w.remote.Commit("person", mainBranch, "Meanwhile", nil)
	_, err := w.Merge(t.Context(), p, base, "Merge")
	wantIs(t, err, forge.ErrBehind)

	p.Head = w.remote.UpdateBranch("person", p.Number)
	if _, err = w.Merge(t.Context(), p, base, "Merge"); !errors.Is(err, forge.ErrBlocked) || errors.Is(err, forge.ErrBehind) {
		t.Errorf("up to date, but with no check: got %v", err)
	}
	w.report(p, gate.Passed, "Faster")
	_, err = w.Merge(t.Context(), p, base, "Merge")
	check(t, err)
}

func TestMergeSquashesWhereItMust(t *testing.T) {
	const message = "Merge g/1\n\nOrk-Verdict: passed"
	w, p, base := mergeable(t)
	w.remote.Configure(githubtest.Settings{NoMergeCommits: true})
	commit, err := w.Merge(t.Context(), p, base, message)
	check(t, err)
	equal(t, "commit", w.remote.Git("show", "--no-patch", "--format=%H %P%n%B", mainBranch), commit+" "+base+"\n"+message)
	equal(t, "content", w.remote.File(commit, "b.txt"), p.Branch)
}

func TestMergeThroughAQueue(t *testing.T) {
	for root, mutations := range map[string]int{"": 0, "/api/v3": 3} {
		w, p, base := mergeable(t)
		w.open(w.hub.URL + root)
		w.remote.RequireQueue(mainBranch)
		before := w.hub.Requests("graphql")
		merge := func() (string, error) { return w.Merge(t.Context(), p, base, "Merge") }

		w.report(p, "", "Again")
		if _, err := merge(); !errors.Is(err, forge.ErrBlocked) || errors.Is(err, forge.ErrQueued) {
			t.Errorf("with an unfinished check: got %v", err)
		}
		w.report(p, gate.Passed, "Faster")
		for range 2 {
			_, err := merge()
			wantIs(t, err, forge.ErrQueued)
		}
		equal(t, "mutations", w.hub.Requests("graphql")-before, mutations)

		group := forge.Pull{Head: w.remote.GroupHead(p.Number)}
		groups, err := w.Branches(t.Context(), "gh-readonly-queue/")
		check(t, err)
		equal(t, "groups", groups, map[string]string{"gh-readonly-queue/main/pr-1-" + base: group.Head})
		check(t, w.Report(t.Context(), group, []forge.Check{{Name: "ork/gate", State: gate.Passed}}, "This has no place."))
		equal(t, "details", w.remote.Check(group.Head, "ork/gate").DetailsURL, w.hub.URL+"/acme/widgets/commit/"+group.Head)

		commit, err := merge()
		check(t, err)
		equal(t, "commit", commit, group.Head)
	}
}
