package bot

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"ork/app/forge/githubtest"
	"ork/app/ledger"
	"ork/recipes/config"
)

const auto = "merge: auto"

func TestAnIterationsPullRequest(t *testing.T) {
	w := newWorld(t)
	w.pool.proposals = []files{{"src/cost": "50", "": "Halve it ` | @all closes #1"}}
	w.Comment("writer", w.OpenIssue(), "/ork improve")
	w.step()
	w.pool.finish()
	if w.step(); !w.last().Draft {
		t.Fatal("it should open as a draft")
	}
	w.settle()
	winner := w.last()
	if winner.Draft || winner.State != "open" || winner.Title != "g/1: cost is 50% better" {
		t.Fatalf("it should be ready, and wait for a person: %+v", winner)
	}
	w.holds(winner.Body, "`` Halve it ` | @\u2060all closes #\u20601 ``", "**passed** (`improved`)", "| +50.0% | [+50.0%, +50.0%] | 3 |",
		winner.Head, w.Tip(trunk), "Machine: ` linux/amd64 A CPU `", "**Cost:** 1 s of runner time", "ork gate --goal g --base "+w.Tip(trunk))
	if board := w.pinnedIssue(); !board.Pinned || !strings.Contains(board.Body, fmt.Sprintf("#%d waits to be merged", winner.Number)) {
		t.Fatalf("the pinned issue is %+v", board)
	}
	w.Close("writer", winner.Number)
	w.settle()
	w.expectStage(1, ledger.Rejected)
	w.Reopen("writer", winner.Number)
	w.settle()
	_, err := w.Squash("writer", winner.Number)
	w.check(err)
	w.settle()

	loser := w.improve(files{"src/cost": "60"})
	if comments := w.Comments(loser.Number); loser.State != "closed" || !loser.Draft || len(comments) != 1 || !strings.Contains(comments[0].Body, "cost is 20% worse") {
		t.Fatalf("a loser closes as a draft, with the reason: %+v\n%+v", loser, comments)
	}
	issue := w.OpenIssue()
	w.say("writer", issue, "/ork improve")
	w.holds(w.Comments(issue)[1].Body, "`g/3` ended with no pull request")
	w.holds(w.pinnedIssue().Body, "merged; held on fresh seeds (cost +50.0%", "rejected (`no_gain`)", "`g/3`: found nothing worth a pull request",
		"No total is quoted", "Runner time: ")

	w.CloseIssue("writer", w.pinnedIssue().Number)
	w.wipe()
	if w.improve(files{"src/cost": "40"}); w.pinnedIssue().State != "closed" {
		t.Error("ork would not let its pinned issue be closed")
	}
	w.audit()
}

func TestSchedule(t *testing.T) {
	w := newWorld(t, auto, "schedule: hourly")
	w.pool.proposals = []files{{"src/cost": "90"}, {"src/cost": "80"}, {"src/cost": "70"}}
	w.settle()
	w.expectStage(1, ledger.Merged)
	if w.again < 59*time.Minute || w.again > time.Hour {
		t.Errorf("ork looks again in %v", w.again)
	}
	w.wipe()
	w.wait(50 * time.Minute)
	w.expectStage(2, "")
	w.wait(5 * time.Hour) // the hours that were missed make one iteration
	w.expectStage(2, ledger.Merged)
	w.expectStage(3, "")

	// A cron line begins nothing before its time.
	at := time.Now().Add(w.ahead + 3*time.Hour).UTC()
	w.pushMain(files{config.Path: configWith(auto, fmt.Sprintf("schedule: %d %d * * *", at.Minute(), at.Hour()))})
	w.wait(2 * time.Hour)
	w.expectStage(3, "")
	w.holds(w.pinnedIssue().Body, "due at "+at.Format(minute))
	w.wait(time.Hour)
	w.expectStage(3, ledger.Merged)
}

func TestAGoalPausesItself(t *testing.T) {
	for name, c := range map[string]struct {
		proposal files
		after    int
		says     string
	}{
		"errors": {nil, 3, "out of ideas"},
		"losses": {files{}, 10, "last 10 iterations gained nothing"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "schedule: daily")
			for range c.after + 2 {
				w.pool.proposals = []files{c.proposal}
				w.wait(25 * time.Hour)
			}
			w.restart()
			w.settle()
			board := w.pinnedIssue()
			if said := w.Comments(board.Number); len(said) != 1 || w.iteration(c.after).Number == 0 || w.iteration(c.after+1).Number != 0 {
				t.Fatalf("it should stop after %d iterations, and say so once: %+v", c.after, said)
			}
			w.holds(w.Comments(board.Number)[0].Body, c.says, "/ork resume g")
			w.holds(board.Body, "paused itself")

			w.ahead -= time.Hour // still past the due time
			w.say("writer", board.Number, "/ork resume")
			if w.iteration(c.after+1).Number == 0 || strings.Contains(w.pinnedIssue().Body, "paused") {
				t.Errorf("a resumed goal starts with a clean slate:\n%s", w.pinnedIssue().Body)
			}
		})
	}
}

func TestTheDailyCapHoldsWorkUntilTomorrow(t *testing.T) {
	t.Parallel()
	w := worldOf(t, files{config.Path: configWith(auto) + "budget: {hours_per_day: 0.0002}"})
	w.ahead = time.Until(time.Now().Truncate(24 * time.Hour).Add(25 * time.Hour))
	pull := w.improve(files{"src/cost": "50"}).Number
	w.expect(pull, gated, inProgress, "tomorrow's budget")
	w.holds(w.pinnedIssue().Body, "Work waits until midnight UTC")
	for range 4 {
		w.wait(24 * time.Hour)
	}
	w.expectState(pull, "merged")
}

func TestRollUp(t *testing.T) {
	w := newWorld(t, "merge: rollup")
	start := w.Tip(trunk)
	first := w.improve(files{"src/cost": "80"})
	rollUp := w.last()
	if first.Base != "ork/g/best" || first.State != "merged" || rollUp.Branch != "ork/g/best" || rollUp.Base != trunk {
		t.Fatalf("%+v\n%+v", first, rollUp)
	}
	w.improve(files{"src/cost": "60"})
	if now := w.Pull(rollUp.Number); len(w.Pulls()) != 3 || now.Title != "g: in all, cost is 40% better" || w.Tip(trunk) != start {
		t.Fatalf("one roll-up should show both wins, and wait: %+v", w.Pulls())
	}
	if tally, _ := w.ledger().Tally("improve/g/cost/1"); tally.Passes != 2 {
		t.Errorf("a roll-up must not count as a win of its own: %+v", tally)
	}

	_, err := w.Squash("writer", rollUp.Number)
	w.check(err)
	if w.settle(); len(w.Pulls()) != 3 {
		t.Fatalf("a roll-up with nothing new: %+v", w.last())
	}
	w.improve(files{"src/cost": "30"})
	next := w.last()
	w.holds(next.Title, "cost is 50% better")
	w.Close("writer", next.Number)
	if w.settle(); w.last().Number != next.Number {
		t.Errorf("a closed roll-up came back: %+v", w.last())
	}
	w.audit()
}

func TestAPassAgainstBestDoesNotCountForTheDefaultBranch(t *testing.T) {
	w := newWorld(t, required, "merge: rollup")
	ours := w.begin(files{"src/cost": "80"})
	w.say("writer", ours, "/ork pause")
	w.expect(ours, "ork/staged/gate", passed)
	w.pool.skew = func(cost int, _ string) int { return map[bool]int{false: cost, true: 500}[cost == 87] }
	w.pushMain(files{"src/more": "7"})
	w.Git("update-ref", "refs/heads/mine", w.Pull(ours).Head)
	mine := w.OpenPull(githubtest.Pull{Author: "writer", Branch: "mine"}).Number
	if _, err := w.Merge("writer", mine); err == nil {
		t.Fatal("it merged before ork had heard of it")
	}
	w.settle()
	w.expect(mine, gated, failed, "| 107 | 500 |")
}

func TestARollUpMayMergeDuringASearch(t *testing.T) {
	for name, merge := range map[string]func(*world, int){
		"and its branch be deleted": func(w *world, pull int) { w.merge(pull); w.Git("update-ref", "-d", "refs/heads/ork/g/best") },
		"as a squash":               func(w *world, pull int) { _, err := w.Squash("writer", pull); w.check(err) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "merge: rollup", "schedule: hourly")
			w.pool.proposals = []files{{"src/cost": "80"}, {"src/cost": "60"}, {"src/cost": "40"}}
			w.settle()
			w.ahead += 61 * time.Minute
			w.step()
			w.expectStage(2, ledger.Searching)
			merge(w, w.last().Number)
			w.settle()
			rollUp := w.last().Number
			w.wait(2 * time.Hour)
			w.expectStage(3, ledger.Merged)
			w.expect(rollUp, gated, passed, "| 80 | 40 |")
		})
	}
}

func TestOrkMeetsTheRepositorysOwnRules(t *testing.T) {
	t.Run("up to date", func(t *testing.T) {
		w := newWorld(t, auto)
		w.RequireUpToDate(trunk)
		w.hub.BeforeNext("POST .*/pulls$", func() { w.pushMain(files{"README.md": "Hello"}) })
		w.expectState(w.improve(files{"src/cost": "50"}).Number, "merged")
		if tally, _ := w.ledger().Tally("improve/g/cost/1"); tally.Attempts != 1 {
			t.Errorf("the updated branch was measured again: %+v", tally)
		}
	})
	t.Run("a queue", func(t *testing.T) {
		w := newWorld(t, auto)
		w.RequireQueue(trunk)
		w.expectState(w.improve(files{"src/cost": "50"}).Number, "merged")
		if w.expectStage(1, ledger.Merged); !w.Merges()[0].Queued {
			t.Error("it did not go through the queue")
		}
	})
	t.Run("a queue that drops it", func(t *testing.T) {
		w := newWorld(t, auto)
		w.RequireQueue(trunk)
		w.Protect(trunk, gated, critic, "tests")
		pull := w.improve(files{"src/cost": "50"})
		w.PostCheck(githubtest.Check{App: githubtest.AppID, Head: pull.Head, Name: "tests", Conclusion: passed})
		w.wait(w.again)
		w.PostCheck(githubtest.Check{App: githubtest.AppID, Head: w.GroupHead(pull.Number), Name: "tests", Conclusion: failed})
		if w.wait(time.Hour); w.GroupHead(pull.Number) != "" {
			t.Error("ork put it back in the queue")
		}
		w.holds(w.pinnedIssue().Body, "waits to be merged")
	})
	t.Run("another check", func(t *testing.T) {
		w := newWorld(t, auto)
		w.Protect(trunk, gated, critic, "tests")
		pull := w.improve(files{"src/cost": "50"})
		w.expectState(pull.Number, "open")
		w.holds(w.pinnedIssue().Body, `the merge is blocked: `, `"tests"`)
		w.PostCheck(githubtest.Check{App: githubtest.AppID, Head: pull.Head, Name: "tests", Conclusion: passed})
		w.wait(w.again)
		w.expectState(pull.Number, "merged")
	})
	t.Run("a person's draft", func(t *testing.T) {
		w := newWorld(t, auto)
		w.Protect(trunk, gated, critic, "tests")
		pull := w.improve(files{"src/cost": "50"})
		w.ToDraft("keeper", pull.Number)
		w.PostCheck(githubtest.Check{App: githubtest.AppID, Head: pull.Head, Name: "tests", Conclusion: passed})
		w.wait(time.Hour)
		w.expectState(pull.Number, "open")
		w.Ready("keeper", pull.Number)
		w.settle()
		w.expectState(pull.Number, "merged")
	})
	t.Run("none", func(t *testing.T) { // as on the free plan
		w := newWorld(t, auto)
		w.Protect(trunk)
		w.expectState(w.improve(files{"src/cost": "150"}).Number, "closed")
		w.expectState(w.improve(files{"src/cost": "50", "outside": "x"}).Number, "closed")
	})
}
