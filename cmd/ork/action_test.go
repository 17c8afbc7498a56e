package main

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"ork/app/forge/githubtest"
)

func TestActionJudgesPeoplesPullRequests(t *testing.T) {
	inBothModes(t, costGoal("people: require", ""), func(t *testing.T, w *workflow) {
		worse, docs := w.offer("worse", githubtest.Files{"src/cost": "120"}), w.offer("docs", githubtest.Files{"README.md": "Hello"})
		run := w.job("pull_request_target", "{}")
		run.succeed()
		if w.verdict(worse.Head) != "failure" || w.verdict(docs.Head) != "success" {
			t.Errorf("the gate says %q to a regression, and %q to docs", w.verdict(worse.Head), w.verdict(docs.Head))
		}
		if _, err := w.Merge("writer", worse.Number); err == nil {
			t.Error("a regression could be merged")
		}
		// A status has room for a title alone, so the figures must be elsewhere.
		if comments := w.Comments(worse.Number); len(comments) != 1 || !strings.Contains(comments[0].Body, "| 100 | 120 |") {
			t.Errorf("comments: %+v", comments)
		}
		if summary := run.summary(); !strings.Contains(summary, "Nothing is left to do") || strings.Contains(summary, "Check Runs") != w.withApp {
			t.Errorf("the summary is:\n%s", summary)
		}

		written := func() int { return w.hub.Requests("^(POST|PATCH|PUT) /repos/|git-receive-pack") }
		before := written()
		w.job("schedule", "{}").succeed()
		if n := written() - before; n != 0 {
			t.Errorf("with nothing to do, a second run wrote %d times", n)
		}
	})
}

func TestActionObeysCommandsWhoseRunsWereDropped(t *testing.T) {
	inBothModes(t, costGoal("people: require", "echo 50 > src/cost"), func(t *testing.T, w *workflow) {
		w.SetRole("reader", "read")
		fork := w.Fork("reader")
		fork.Commit("reader", "idea", "An idea", githubtest.Files{"src/cost": "90"})
		outside := w.OpenPull(githubtest.Pull{Author: "reader", From: fork, Branch: "idea"})
		w.job("pull_request_target", fromFork(w.ID, fork.ID)).succeed()
		if got := w.verdict(outside.Head); got != "action_required" && got != "error" {
			t.Fatalf("before a writer has asked, the gate says %q to a fork", got)
		}

		issue := w.OpenIssue()
		w.Comment("writer", outside.Number, "/ork measure")
		w.Comment("writer", issue, "/ork improve")
		w.Comment("writer", issue, "/ork help")
		for range 2 {
			w.job("schedule", "{}").succeed()
			if pulls := w.Pulls(); w.verdict(outside.Head) != "success" || len(pulls) != 2 || w.verdict(pulls[1].Head) != "success" || pulls[1].Draft {
				t.Errorf("want the fork and one iteration passed, got %q and %+v", w.verdict(outside.Head), pulls)
			}
			if comments := w.Comments(issue); len(comments) != 3 || !strings.Contains(comments[2].Body, "`/ork measure`") {
				t.Errorf("want two commands and help, got %+v", comments)
			}
		}
	})
}

func fromFork(repository, fork int64) string {
	return fmt.Sprintf(`{"repository": {"id": %d}, "pull_request": {"head": {"repo": {"id": %d}}}}`, repository, fork)
}

func TestActionStopsCleanly(t *testing.T) {
	t.Parallel()
	w := newWorkflow(t, false, costGoal("people: require\n    runner: {labels: [big]}", ""))
	endless := w.offer("endless", githubtest.Files{"src/first": "sleep 59"})
	run := w.job("schedule", "{}")
	run.succeed("--label", "big", "--time-limit", "2s")
	if !strings.Contains(run.summary(), "time limit of 2s") || w.verdict(endless.Head) != "" {
		t.Errorf("the gate says %q, and the summary:\n%s", w.verdict(endless.Head), run.summary())
	}
	w.Close("writer", endless.Number)

	slow := w.offer("slow", githubtest.Files{"src/first": "sleep 2"})
	run = w.job("schedule", "{}")
	proc := run.start("--label", "big")
	eventually(t, "the measuring to start", func() bool { return len(w.Statuses(slow.Head)) > 0 })
	cancelled := time.Now()
	if err := proc.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	run.await(proc, exitUnmeasured)
	if took := time.Since(cancelled); took > 10*time.Second || !strings.Contains(run.summary(), "cancelled") || w.verdict(slow.Head) != "" {
		t.Errorf("after %v the gate says %q, and the summary:\n%s", took, w.verdict(slow.Head), run.summary())
	}

	w.job("schedule", "{}").succeed("--label", "big")
	if got := w.verdict(slow.Head); got != "success" {
		t.Errorf("after the next run the gate says %q", got)
	}
}

func TestActionAnswersTheRerunButton(t *testing.T) {
	t.Parallel()
	w := newWorkflow(t, true, costGoal("people: require", ""))
	fork := w.Fork("reader")
	head := fork.Commit("reader", "idea", "An idea", githubtest.Files{"src/cost": "90"})
	w.OpenPull(githubtest.Pull{Author: "reader", From: fork, Branch: "idea"})
	press := func(app int64) string {
		w.job("check_run", fmt.Sprintf(`{"action": "rerequested", "sender": {"login": "writer"}, "check_run": {"head_sha": %q, "app": {"id": %d}}}`, head, app)).succeed()
		return w.verdict(head)
	}
	if got := press(githubtest.AppID + 1); got != "action_required" {
		t.Errorf("after a Re-run of another App's check, the gate says %q to a fork", got)
	}
	if got := press(githubtest.AppID); got != "success" {
		t.Errorf("after a Re-run of its own check, the gate says %q", got)
	}
}

func TestActionLogsNoWorkflowCommand(t *testing.T) {
	t.Parallel()
	w := newWorkflow(t, false, costGoal("schedule: hourly", `printf '##[error]forged\n::error::forged\n' >&2; exit 1`))
	log := w.job("schedule", "{}").succeed()
	if !strings.Contains(log, "forged") || regexp.MustCompile(`(?m)^\s*::|##\[`).MatchString(log) {
		t.Error("want the proposer's words in the log, but inert")
	}
}

func TestInertLog(t *testing.T) {
	for text, want := range map[string]string{
		"std::vector<int> a[2]; // #1\n":    "std::vector<int> a[2]; // #1\n",
		"a\n::error::x\n \t::add-mask::y\n": "a\n| ::error::x\n|  \t::add-mask::y\n",
		"a\r::error::x":                     "a::error::x",
		"\u00a0\u200b:\u200b:error::x":      "| \u00a0\u200b:\u200b:error::x",
		"a ##[error]x ##\r[error]y":         "a ## [error]x ## [error]y",
		"##\u200b[error]x":                  "## [error]x",
	} {
		var got strings.Builder
		if n, err := fmt.Fprint(inertLog{&got}, text); n != len(text) || err != nil || got.String() != want {
			t.Errorf("%q became %q (%d, %v), want %q", text, got.String(), n, err, want)
		}
	}
}

func TestActionRefusesABadEnvironment(t *testing.T) {
	t.Parallel()
	type env = map[string]string
	hub := githubtest.New(t)
	token, key := hub.WorkflowToken(hub.CreateRepo("acme/widget", githubtest.Files{"a": ""})), string(hub.PrivateKey)
	for _, tc := range []struct {
		want    string
		env     env
		payload string
		args    []string
	}{
		{want: "drop --sandbox none", args: []string{"--sandbox", "none"}},
		{want: "--time-limit must be positive", args: []string{"--time-limit", "0"}},
		{want: "would have GITHUB_API_URL", env: env{"GITHUB_API_URL": ""}},
		{want: "GITHUB_EVENT_PATH must name", payload: "{"},
		{want: "RUNNER_TEMP must be", env: env{"RUNNER_TEMP": os.DevNull}},
		{want: "read-only token", env: env{"GITHUB_EVENT_NAME": "pull_request"}, payload: fromFork(1, 2)},
		{want: "set GITHUB_TOKEN", env: env{"GITHUB_TOKEN": ""}},
		{want: "ORK_PRIVATE_KEY is empty", env: env{"ORK_APP_ID": "1"}},
		{want: "ORK_APP_ID must be the number", env: env{"ORK_PRIVATE_KEY": key}},
		{want: "not both", env: env{"ORK_APP_ID": "1", "ORK_PRIVATE_KEY": key, "ORK_PRIVATE_KEY_FILE": "key.pem"}},
		{want: "ORK_PRIVATE_KEY_FILE must name", env: env{"ORK_APP_ID": "1", "ORK_PRIVATE_KEY_FILE": "key.pem"}},
		{want: "settings page", env: env{"ORK_APP_ID": "1", "ORK_PRIVATE_KEY": "no key"}},
		{want: "the token is for that repository", env: env{"GITHUB_REPOSITORY": "acme/other"}},
	} {
		t.Run(tc.want, func(t *testing.T) {
			run := newWorkflowRun(t, removable(t), hub.URL, "acme/widget", "schedule", cmp.Or(tc.payload, "{}"))
			run.env["GITHUB_TOKEN"] = token
			maps.Copy(run.env, tc.env)
			if log := run.await(run.start(tc.args...), exitBadCall); !strings.Contains(log, tc.want) {
				t.Errorf("want %q in the log", tc.want)
			}
		})
	}
}
