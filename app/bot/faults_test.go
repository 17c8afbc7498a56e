package bot

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"ork/app/forge/githubtest"
	"ork/app/ledger"
	"ork/app/queue"
	"ork/recipes/config"
)

func TestALostLedgerHaltsMerges(t *testing.T) {
	for name, c := range map[string]struct {
		lose  []string
		after func(*world)
		reply string
	}{
		"rewound":             {[]string{"update-ref", "refs/heads/ork-ledger", "ork-ledger~2"}, func(*world) {}, "Nothing was lost"},
		"deleted":             {[]string{"update-ref", "-d", "refs/heads/ork-ledger"}, (*world).restart, "Nothing was lost"},
		"deleted, as is ours": {[]string{"update-ref", "-d", "refs/heads/ork-ledger"}, (*world).wipe, "accepted the loss"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, auto)
			w.improve(files{"src/cost": "90"})
			w.begin(files{"src/cost": "50"})
			pull, docs := w.last().Number, w.offer("writer", "docs", files{"README.md": "Hello"})
			w.ahead += 2 * missedFor // those commands are past being obeyed again

			w.Git(c.lose...)
			left := w.Tip(ledger.Branch)
			c.after(w)
			w.measuresNothing(w.settle)
			w.expect(pull, gated, unmeasured, "`ledger_lost`")
			w.expect(docs, gated, passed)
			board := w.pinnedIssue()
			command := regexp.MustCompile(`/ork resume \w+`).FindString(board.Body)
			w.holds(w.say("writer", board.Number, command), "a maintainer can")
			w.holds(w.say("keeper", board.Number, "/ork resume"), command)
			if w.expectState(pull, "open"); w.Tip(ledger.Branch) != left {
				t.Fatal("ork wrote to a lost ledger")
			}

			w.holds(w.say("keeper", board.Number, command), c.reply)
			w.wipe()
			w.settle()
			w.expect(pull, gated, passed, "`improved`")
			w.audit()
		})
	}
}

func TestWhatALostLedgerForgetsLetsNothingThrough(t *testing.T) {
	w := newWorld(t, auto)
	w.improve(files{"src/cost": "50"})
	pull := w.offer("writer", "worse", files{"src/cost": "120"})
	w.say("writer", pull, "/ork prove")
	lost := w.Tip(ledger.Branch)
	w.Git("update-ref", "refs/heads/"+ledger.Branch, w.Git("commit-tree", "-m", "Squash it", lost+"^{tree}"))
	w.holds(w.say("keeper", pull, "/ork waive why not"), "merges nothing")
	w.expect(pull, gated, unmeasured, "`ledger_lost`")

	// Neither the loss nor the refused waiver comes back with a restart.
	w.holds(w.say("keeper", pull, "/ork resume "+lost[:12]), "accepted the loss")
	w.restart()
	w.settle()
	w.expect(pull, gated, failed, "`no_gain`")
}

func TestALastingErrorIsShownAndHoldsUpNothingElse(t *testing.T) {
	w := newWorld(t, required)
	w.refuse("POST .*/pulls$", http.StatusUnprocessableEntity)
	w.pool.proposals = []files{{"src/cost": "50"}}
	w.Comment("writer", w.OpenIssue(), "/ork improve")
	w.grind(5)
	w.holds(w.pinnedIssue().Body, "ork keeps failing at goal g")

	pull := w.offer("writer", "change", files{"src/cost": "90"})
	w.grind(1)
	old := w.Pull(pull).Head
	w.Commit("writer", "change", "Again", files{"src/cost": "120"})
	w.ahead += 2 * failingTooLong
	w.grind(5)
	w.expect(pull, gated, failed)
	w.holds(w.Check(old, gated).Conclusion, "cancelled")
	w.holds(w.Comments(w.pinnedIssue().Number)[0].Body, "paused itself")
}

func TestAProposersAnswerOutlastsAFailedPush(t *testing.T) {
	w := newWorld(t)
	w.pool.proposals = []files{{"src/cost": "50"}}
	w.Comment("writer", w.OpenIssue(), "/ork improve")
	w.grind(1)
	w.refuse("receive-pack", http.StatusBadGateway)
	w.grind(1)
	w.hub.SetFaults(nil)
	w.settle()
	if nodes, err := w.ledger().Nodes(w.iteration(1)); err != nil || len(nodes) != 1 || nodes[0].Jobs != 1 || len(w.Pulls()) != 1 {
		t.Errorf("%+v, %v", nodes, err)
	}
}

func TestTheIssueThatAskedMayBeDeleted(t *testing.T) {
	w := newWorld(t)
	issue := w.OpenIssue()
	w.Comment("writer", issue, "/ork improve")
	w.step()
	w.DeleteIssue(issue)
	w.settle()
	w.expectStage(1, ledger.Empty)
}

// intercept answers the requests that match a pattern in GitHub's place, until
// the function that it returns is called.
func (w *world) intercept(pattern string, status int, body string) (stop func()) {
	var stopped atomic.Bool
	github, err := url.Parse(w.hub.URL)
	w.check(err)
	front := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		if stopped.Load() || !regexp.MustCompile(pattern).MatchString(r.Method+" "+r.URL.Path) {
			httputil.NewSingleHostReverseProxy(github).ServeHTTP(rw, r)
			return
		}
		rw.WriteHeader(status)
		_, _ = io.WriteString(rw, body)
	}))
	w.t.Cleanup(front.Close)
	w.api = front.URL
	w.restart()
	return func() { stopped.Store(true) }
}

func TestAQueueMayBeSlowToAnswer(t *testing.T) {
	w := newWorld(t, auto)
	w.RequireQueue(trunk)
	stop := w.intercept("merge-async", http.StatusOK, `{"status": "pending", "details": {"uuid": "u"}}`)
	pull := w.improve(files{"src/cost": "50"}).Number
	w.expectState(pull, "open")
	stop()
	w.wait(w.again)
	w.expectState(pull, "merged")
}

func TestALockedConversationStopsNoCommand(t *testing.T) {
	w := newWorld(t, "schedule: 0 0 1 1 *")
	w.intercept("POST .*/(comments|reactions)$", http.StatusForbidden, `{"message": "Unable to create comment because issue is locked."}`)
	w.say("writer", w.OpenIssue(), "/ork pause")
	w.holds(w.pinnedIssue().Body, "Paused by")
}

func TestTheSweepRepairsWhatEventsDidNot(t *testing.T) {
	w := newWorld(t, required, auto)
	w.settle()
	pull, issue := w.offer("writer", "change", files{"src/more": "20"}), w.OpenIssue()
	w.pool.proposals = []files{{"src/cost": "50"}, {"src/cost": "40"}}
	w.Comment("writer", issue, "/ork improve")
	w.Comment("writer", issue, "/ork help")
	missed := w.news()
	w.sweep()
	w.expect(pull, gated, failed)
	w.expectStage(1, ledger.Merged)

	// They come after all, twice, and to an ork that has lost its database.
	writes := w.hub.Requests("(POST|PATCH|PUT) /repos/.*/(check-runs|comments$|pulls)")
	w.wipe()
	w.receive(append(missed, missed...)...)
	w.sweep()
	if w.expectStage(2, ""); w.hub.Requests("(POST|PATCH|PUT) /repos/.*/(check-runs|comments$|pulls)") != writes {
		t.Errorf("something was posted twice: %+v", w.Comments(issue))
	}
}

func TestRenamesTokensPagesAndEnterpriseServer(t *testing.T) {
	w := newWorld(t, required, auto)
	w.api += "/api/v3"
	w.restart()
	w.hub.SetPageSize(1)
	first, second := w.offer("writer", "a", files{"src/a": "20"}), w.offer("writer", "b", files{"src/b": "20"})
	w.step()
	w.Rename("gadget")
	w.news() // ork is not even told
	w.hub.ExpireTokens()
	w.expectState(w.improve(files{"src/cost": "50"}).Number, "merged")
	w.expect(first, gated, failed)
	w.expect(second, gated, failed)
	if w.hub.Requests("POST /api/graphql") == 0 || w.hub.Requests(" /repos/") > 0 {
		t.Error("ork did not keep to Enterprise Server's paths")
	}
}

func TestAnUninstallStopsWorkAndDropsTheCode(t *testing.T) {
	w := newWorld(t, required)
	w.offer("writer", "change", files{"src/cost": "120"})
	w.step()
	w.Uninstall()
	w.step()
	if left, _ := os.ReadDir(w.dir); len(left) > 0 || len(w.pool.pending) > 0 || w.again != 0 {
		t.Errorf("left: the mirrors %v, the jobs %v, and a step in %v", left, w.pool.pending, w.again)
	}
}

func TestARateLimitIsSatOut(t *testing.T) {
	w := newWorld(t, required)
	w.settle()
	pull := w.offer("writer", "docs", files{"README.md": "Hello"})
	reset := time.Now().Add(30 * time.Minute)
	w.hub.RateLimit(reset)
	w.receive(w.news()...)
	var later interface{ RetryAt() time.Time } // as the queue asks
	if err := w.work(); !errors.As(err, &later) || later.RetryAt().Sub(reset).Abs() > time.Minute {
		t.Fatalf("the limit ends at %v, and the step says %v", reset, err)
	}
	calls := w.hub.APICalls()
	if w.grind(3); w.hub.APICalls() != calls {
		t.Error("ork went on calling")
	}
	w.hub.RateLimit(time.Time{})
	w.restart() // in place of half an hour of real time
	w.settle()
	w.expect(pull, gated, passed)
}

func TestOnlyListedOwnersAreServed(t *testing.T) {
	w := newWorld(t)
	w.news()
	other := w.hub.CreateRepo("stranger/widget", files{config.Path: configWith("schedule: hourly")})
	other.Comment("stranger", other.OpenIssue(), "/ork improve")
	var woken []string
	w.bot.opts.Wake = func(_ context.Context, r queue.Repo) error {
		woken = append(woken, r.Owner)
		return nil
	}
	w.check(w.bot.sweepOnce(t.Context(), []string{"Acme"}, func(int64) bool { return true }))
	if w.receive(w.news()...); len(w.inbox) > 0 || !slices.Equal(woken, []string{"acme"}) {
		t.Errorf("stored %+v, and woke %q", w.inbox, woken)
	}
}

func TestCallsForAMeasuredPullRequest(t *testing.T) {
	w := newWorld(t, required, auto)
	w.improve(files{"src/cost": "90"})
	w.wait(time.Minute)
	count := func(whose string, do func()) {
		before := w.hub.APICalls()
		do()
		w.wait(time.Minute)
		t.Logf("%s: %d calls", whose, w.hub.APICalls()-before)
		if calls := w.hub.APICalls() - before; calls > 20 {
			t.Errorf("%s pull request took %d calls", whose, calls)
		}
	}
	count("ork's, from the command to the recheck", func() { w.improve(files{"src/cost": "50"}) })
	count("a person's", func() { w.offer("writer", "change", files{"src/more": "1"}); w.settle() })
}

// Each of these has caught another bot.
func TestTraps(t *testing.T) {
	t.Run("its own pending check does not stop it", func(t *testing.T) {
		w := newWorld(t, auto)
		w.begin(files{"src/cost": "50"})
		w.expect(w.last().Number, gated, inProgress)
		w.restart()
		w.settle()
		w.expectState(w.last().Number, "merged")
	})
	t.Run("oversized output is cut", func(t *testing.T) {
		w := newWorld(t)
		change := files{}
		for _, letter := range "abcdefghijklmnopqrst" {
			change[strings.Repeat(strings.Repeat("語", 80)+"/", 16)+string(letter)] = "x"
		}
		pull := w.improve(change)
		w.expect(pull.Number, gated, failed, "`out_of_scope`", "**Next:**", "…")
		w.holds(w.Comments(pull.Number)[0].Body, "`out_of_scope`", "…")
	})
	t.Run("the newest run of a name counts", func(t *testing.T) {
		w := newWorld(t, required)
		pull := w.offer("writer", "change", files{"src/cost": "120"})
		w.settle()
		head := w.Pull(pull).Head
		w.PostCheck(githubtest.Check{App: githubtest.AppID, Head: head, Name: gated, Conclusion: passed})
		w.PostCheck(githubtest.Check{App: 1, Head: head, Name: gated, Conclusion: failed})
		w.restart()
		w.settle()
		w.expect(pull, gated, failed, "`regression`")
	})
	t.Run("an edited comment is no command", func(t *testing.T) {
		w := newWorld(t, required)
		pull := w.offer("writer", "change", files{"src/cost": "120"})
		comment := w.Comment("keeper", pull, "I doubt it.")
		w.EditComment("writer", comment, "/ork waive I agree")
		w.settle()
		w.sweep()
		w.expect(pull, gated, failed)
	})
	t.Run("the API lags the webhook", func(t *testing.T) {
		w := newWorld(t)
		w.settle()
		w.hub.Lag(true)
		pull := w.offer("writer", "docs", files{"README.md": "Hello"})
		if w.settle(); len(w.Checks(w.Pull(pull).Head)) > 0 || w.again > lag {
			t.Fatalf("ork saw through the lag, or looks again only in %v", w.again)
		}
		w.hub.Lag(false)
		w.wait(w.again + time.Second)
		w.expect(pull, gated, passed)
	})
	t.Run("a merge answers 502", func(t *testing.T) {
		w := newWorld(t, auto)
		w.hub.FailNext("PUT .*/merge", http.StatusBadGateway)
		w.hub.LoseNextReply("PUT .*/merge")
		w.pool.proposals = []files{{"src/cost": "50"}}
		w.Comment("writer", w.OpenIssue(), "/ork improve")
		for w.receive(w.news()...); w.work() == nil; {
			w.pool.finish()
		}
		w.settle()
		w.expectStage(1, ledger.Merged)
		if commits := w.Git("rev-list", "--count", trunk); len(w.Merges()) != 1 || commits != "3" {
			t.Errorf("main has %s commits after the merges %+v", commits, w.Merges())
		}
	})
	t.Run("a missing check blocks", func(t *testing.T) {
		w := newWorld(t, auto)
		w.Protect(trunk) // GitHub would let anything through
		w.refuse("PATCH .*/check-runs", http.StatusInternalServerError)
		w.pool.proposals = []files{{"src/cost": "50"}}
		w.Comment("writer", w.OpenIssue(), "/ork improve")
		w.grind(8)
		w.expectState(w.last().Number, "open")
		w.hub.SetFaults(nil)
		w.settle()
		w.expectState(w.last().Number, "merged")
	})
	t.Run("the base has changed a workflow", func(t *testing.T) {
		w := newWorld(t, auto, "watch: [src]")
		w.RequireUpToDate(trunk)
		bump := func(version string) { w.pushMain(files{".github/workflows/ci.yml": "name: " + version}) }
		bump("before the search")
		w.pool.proposals = []files{{"src/cost": "50"}}
		w.Comment("writer", w.OpenIssue(), "/ork improve")
		w.step()
		bump("during the search")
		w.hub.BeforeNext("POST .*/pulls$", func() { bump("after the push") })
		w.settle()
		w.expectState(w.last().Number, "merged")
	})
	t.Run("a completed run is not reopened", func(t *testing.T) {
		w := newWorld(t, required)
		pull := w.offer("writer", "change", files{"src/cost": "120"})
		w.settle()
		head := w.Pull(pull).Head
		for _, press := range []func(){func() { w.Rerun("writer", head, gated) }, func() { w.RerunAll("writer", head) }} {
			old := w.Check(head, gated)
			press()
			if w.measuresNothing(w.settle); w.Check(head, gated).ID == old.ID {
				t.Error("Re-run posted no new run")
			}
			w.expect(pull, gated, failed)
		}
	})
	t.Run("it needs no leave to read protection", func(t *testing.T) {
		w := newWorld(t, auto)
		w.expectState(w.improve(files{"src/cost": "50"}).Number, "merged")
		if n := w.hub.Requests("/protection|/rulesets"); n > 0 {
			t.Errorf("%d calls would need the Administration permission", n)
		}
	})
}
