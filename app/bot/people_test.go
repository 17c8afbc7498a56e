package bot

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"ork/app/forge/githubtest"
	"ork/recipes/config"
)

const required = "people: require"

func TestPeopleSetsWhatIsMeasuredAndWhatBlocks(t *testing.T) {
	for people, want := range map[string]struct{ goal, gate string }{
		"advise": {failed, passed}, "require": {failed, failed}, "ask": {unmeasured, passed},
	} {
		t.Run(people, func(t *testing.T) {
			w := newWorld(t, "people: "+people)
			docs, worse := w.offer("reader", "docs", files{"README.md": "Hello"}), w.offer("writer", "worse", files{"src/cost": "120"})
			w.step()
			w.expect(docs, gated, passed, "`unaffected`")
			w.expect(docs, critic, passed)
			w.settle()
			w.expect(worse, goalG, want.goal)
			w.expect(worse, gated, want.gate)
			w.expect(worse, critic, passed)
			if status := w.say("writer", worse, "/ork status"); strings.Contains(status, "only advice") != (want.gate == passed) {
				t.Errorf("the status is: %s", status)
			}
			if _, err := w.Merge("writer", worse); (err == nil) != (want.gate == passed) || len(w.Comments(docs)) > 0 {
				t.Errorf("merging gave %v, and the docs have the comments %+v", err, w.Comments(docs))
			}
		})
	}
}

func TestStrangersWaitForAWriter(t *testing.T) {
	w := newWorld(t, required)
	fork := w.Fork("writer") // even a writer's fork may have others who push to it
	fork.Commit("writer", "idea", "An idea", files{"src/cost": "90"})
	forked := w.OpenPull(githubtest.Pull{Author: "writer", From: fork, Branch: "idea"}).Number
	outsider := w.offer("reader", "outside", files{"src/cost": "91"})
	unknown := w.offer("renovate[bot]", "bump", files{"src/cost": "92", config.Path: configWith(required) + "trust: [renovate]"})
	w.measuresNothing(func() {
		w.settle()
		w.Rerun("reader", w.Pull(forked).Head, gated)
		if reply := w.say("reader", outsider, "/ork measure"); reply != "" {
			t.Errorf("a reader was answered: %s", reply)
		}
	})
	for _, number := range []int{forked, outsider, unknown} {
		w.expect(number, gated, unmeasured, "`not_asked`", "`/ork measure`")
	}

	trusted := w.offer("dependabot[bot]", "deps", files{"src/cost": "93"})
	w.Rerun("writer", w.Pull(forked).Head, gated)
	w.say("writer", outsider, "/ork measure")
	for _, number := range []int{trusted, forked, outsider} {
		w.expect(number, gated, passed, "`held`")
	}

	w.pushMain(files{config.Path: configWith(required) + "trust: [renovate]"})
	w.settle()
	w.expect(unknown, gated, passed)
	w.expect(trusted, gated, unmeasured)

	fork.Commit("writer", "idea", "Worse", files{"src/cost": "900"})
	w.settle()
	w.holds(w.Comments(forked)[0].Body, "**unmeasured** (`not_asked`)")
}

func TestApprovalsAndWaiversAreBoundToTheDiff(t *testing.T) {
	for name, c := range map[string]struct{ author, cost, command, without string }{
		"approval": {"reader", "90", "/ork measure", unmeasured},
		"waiver":   {"writer", "120", "/ork waive it buys correctness", failed},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, required)
			pull := w.offer(c.author, "change", files{"src/cost": c.cost})
			w.say("keeper", pull, c.command)
			w.expect(pull, gated, passed)

			for i := range 2 {
				w.pushMain(files{fmt.Sprint("src/more", i): "1"})
				w.UpdateBranch(c.author, pull)
			}
			w.wipe()
			w.settle()
			w.expect(pull, gated, passed)

			// This has the parents of a clean merge, and something more in it.
			clean, base := w.Pull(pull).Head, w.pushMain(files{"README.md": "Hello"})
			extra := w.Commit(c.author, "change", "Slip it in", files{"README.md": "Hello", "src/extra": "1"})
			for _, head := range []string{
				w.Git("commit-tree", "-m", "Merge main", "-p", clean, "-p", base, extra+"^{tree}"),
				w.Git("commit-tree", "-m", "Merge another branch", "-p", clean, "-p", extra, extra+"^{tree}"),
				w.Git("commit-tree", "-m", "Change nothing", "-p", clean, clean+"^{tree}"),
			} {
				w.Git("update-ref", "refs/heads/change", head)
				w.settle()
				w.expect(pull, gated, c.without)
			}
		})
	}
}

func TestACommandDoesNotVouchForAPushThatFollowedIt(t *testing.T) {
	w := newWorld(t, required)
	fork, pull := w.forked(files{"src/cost": "90"})
	w.Comment("writer", pull, "/ork measure")
	time.Sleep(1100 * time.Millisecond) // GitHub's times are in seconds
	fork.Commit("reader", "idea", "Harmful", files{"src/cost": "80"})
	w.measuresNothing(w.settle)
	w.holds(w.Comments(pull)[1].Body, "a push since your comment")
}

func TestADraftWaitsUntilItIsReady(t *testing.T) {
	w := newWorld(t, required)
	w.Commit("writer", "draft", "Begin", files{"src/cost": "120"})
	pull := w.OpenPull(githubtest.Pull{Author: "writer", Branch: "draft", Draft: true}).Number
	w.measuresNothing(w.settle)
	w.expect(pull, gated, inProgress, "draft")
	w.Ready("writer", pull)
	w.settle()
	w.expect(pull, gated, failed)
}

func TestAPushOrACloseCancelsStaleWork(t *testing.T) {
	w := newWorld(t, required)
	pull := w.offer("writer", "change", files{"src/cost": "90"})
	w.step()
	first := w.Pull(pull).Head
	w.Commit("writer", "change", "Again", files{"src/cost": "120"})
	w.step()
	if run := w.Check(first, gated); w.pool.cancelled != 1 || run.Conclusion != "cancelled" {
		t.Fatalf("%d jobs were cancelled, and the old head has %+v", w.pool.cancelled, run)
	}
	w.Close("writer", pull)
	if w.step(); w.pool.cancelled != 2 || len(w.pool.pending) > 0 {
		t.Fatalf("%d jobs were cancelled, and %d are left", w.pool.cancelled, len(w.pool.pending))
	}
	w.Reopen("writer", pull)
	w.settle()
	w.expect(pull, gated, failed)
}

func TestAMovedBaseIsMeasuredOnlyIfItsInputsChanged(t *testing.T) {
	w := newWorld(t, required)
	pull, docs := w.offer("writer", "change", files{"src/cost": "90"}), w.offer("writer", "docs", files{"docs/a": "a"})
	w.settle()
	writes := w.hub.Requests("(POST|PATCH) /repos")
	w.pushMain(files{"README.md": "Hello"})
	if w.measuresNothing(w.settle); w.hub.Requests("(POST|PATCH) /repos") != writes {
		t.Error("a push to the docs had something posted again")
	}

	moved := w.pushMain(files{"src/more": "7"})
	w.step()
	w.expect(pull, gated, inProgress)
	w.settle()
	w.expect(pull, gated, passed, "| 107 | 97 |", moved)
	if len(w.Comments(pull)) != 1 || len(w.Checks(w.Pull(docs).Head)) != 2 {
		t.Errorf("comments: %+v\nchecks: %+v", w.Comments(pull), w.Checks(w.Pull(docs).Head))
	}

	w.pushMain(files{"src/cost": "95"})
	w.settle()
	w.expect(pull, gated, unmeasured, "`conflict`", "src/cost", "resolve the conflict")
}

func TestABusyBaseStarvesNoPullRequest(t *testing.T) {
	w := newWorld(t, required, "merge: auto")
	theirs := w.offer("writer", "change", files{"src/theirs": "20"})
	w.pool.proposals = []files{{"src/cost": "50"}}
	w.Comment("writer", theirs, "/ork improve")
	for i := range 12 { // the base moves between any two batches
		w.step()
		w.pool.finish()
		w.pushMain(files{"src/busy": fmt.Sprint(i)})
	}
	ours := w.last()
	w.expect(theirs, gated, failed, "changes faster than ork can measure")
	w.expect(ours.Number, gated, passed, "changes faster than ork can measure")
	if ours.Draft || ours.State != "open" {
		t.Fatalf("it should be ready for a person, and not merged on an old verdict: %+v", ours)
	}

	w.settle()
	w.expectState(ours.Number, "merged")
	w.expect(ours.Number, gated, passed, "| 111 | 61 |")
	if summary := w.Check(w.Pull(theirs).Head, gated).Summary; strings.Contains(summary, "faster than") {
		t.Errorf("once the base is still, the verdict should be on it:\n%s", summary)
	}
}

func TestRetargetedPullRequests(t *testing.T) {
	w := newWorld(t, required)
	w.Commit("writer", "release", "Drop ork", files{config.Path: githubtest.Deleted})
	w.Commit("writer", "change", "Change it", files{"src/cost": "120"})
	pull := w.OpenPull(githubtest.Pull{Author: "writer", Branch: "change", Base: "release"})
	w.holds(w.say("writer", pull.Number, "/ork measure"), "into the default branch")
	if runs := w.Checks(pull.Head); len(runs) > 0 {
		t.Fatalf("a check against another base would count for the default branch too: %+v", runs)
	}
	w.Retarget("writer", pull.Number, trunk)
	w.step()
	w.Retarget("writer", pull.Number, "release")
	w.step()
	w.expect(pull.Number, gated, "cancelled")
	w.Retarget("writer", pull.Number, trunk)
	w.settle()
	w.expect(pull.Number, gated, failed)
}

func TestABranchsNameMakesNothingOrks(t *testing.T) {
	w := newWorld(t, required, "merge: auto")
	var pulls []int
	for i, branch := range []string{"ork/g/1", "ork/g/best", "ork/g/revert-1"} {
		pulls = append(pulls, w.offer("other[bot]", branch, files{"src/cost": fmt.Sprint(50 + i)}))
	}
	w.measuresNothing(w.settle)
	w.say("writer", pulls[0], "/ork measure")
	w.expect(pulls[0], gated, passed, "`held`")
	w.expectState(pulls[0], "open")
	if ours := w.improve(files{"src/cost": "40"}); ours.Branch != "ork/g/2" {
		t.Errorf("ork took the branch %s", ours.Branch)
	}
}

func TestTheLackOfARunnerPassesByItself(t *testing.T) {
	w := newWorld(t, required)
	w.pool.down = true
	pull := w.offer("writer", "change", files{"src/cost": "90"})
	w.settle()
	w.expect(pull, gated, unmeasured, "`no_runner`")
	w.pool.down = false
	w.sweep()
	w.expect(pull, gated, passed)
}

func TestMergeQueue(t *testing.T) {
	w := newWorld(t, required)
	w.RequireQueue(trunk)
	// Each is harmless alone. Together they cost 80, where there is a cliff.
	w.pool.skew = func(cost int, _ string) int { return map[bool]int{false: cost, true: 500}[cost == 80] }
	a, b := w.offer("writer", "a", files{"src/a": "-10"}), w.offer("writer", "b", files{"src/b": "-10"})
	docs := w.offer("writer", "docs", files{"README.md": "Hello"})
	w.settle()

	w.Enqueue("writer", a)
	w.measuresNothing(w.step)
	w.expectState(a, "merged")
	w.Enqueue("writer", b)
	w.settle()
	w.expectState(b, "open")
	w.expect(b, gated, failed, "| 90 | 500 |")

	// A group that would pass must not carry in the one ahead of it.
	c, d := w.offer("writer", "c", files{"src/c": "-4"}), w.offer("writer", "d", files{"src/d": "-6"})
	w.settle()
	w.Enqueue("writer", c)
	second, third := w.Enqueue("writer", d), w.Enqueue("writer", docs)
	w.news() // no event is needed
	w.check(w.work())
	w.holds(w.Check(third, gated).Title, "Waiting for the pull request ahead")
	w.settle()
	w.holds(w.Check(second, gated).Summary, "| 86 | 500 |")
	for number, state := range map[int]string{c: "merged", d: "open", docs: "merged"} {
		w.expectState(number, state)
	}

	forged := w.Commit("writer", fmt.Sprintf("gh-readonly-queue/main/pr-%d-0", w.offer("writer", "e", files{"docs/e": "e"})), "Forge", files{"src/cost": "999"})
	if w.settle(); w.Check(forged, gated).Conclusion != unmeasured {
		t.Errorf("a branch that only has a queue's name got %+v", w.Check(forged, gated))
	}
	w.audit()
}
