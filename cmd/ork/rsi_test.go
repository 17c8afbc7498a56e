package main

import (
	"encoding/json"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"ork/app/forge/githubtest"
	"ork/app/rsi"
	"ork/checks/compound"
	"ork/checks/gate"
	"ork/runner/model/modeltest"
	"ork/runner/runnertest"
)

func TestAnImproverThatCompoundsPassesAndIsOfferedToAPerson(t *testing.T) {
	t.Parallel()
	runnertest.Sandbox(t, "bubblewrap")
	a := &app{t: t, hub: githubtest.New(t), data: removable(t), env: modeltest.New(t, skilled(t, true)).Env()}
	a.Repo = a.hub.CreateRepo("acme/agent", skillFiles([]int{2}, []int{3}))
	a.SetRole("writer", "write")
	a.start()
	issue := a.OpenIssue()

	a.Comment("writer", issue, "/ork rsi steps=many")
	a.awaitReply(issue, "is not understood")
	a.Comment("writer", issue, "/ork rsi agent steps=1 replicates=7")
	a.awaitReply(issue, "**Next:**")
	mustHold(t, "the report", a.Comments(issue)[3].Body, "To make it the proposer, review #")

	offer := a.Pulls()[0]
	mustHold(t, "the offer", offer.Body, "**passed** (`improved`)", "| a better improver | passed (improved) | efficiency | 1.000 |", "| control 1 | 1 | 1.000 | 0.000 | 0.000 |")
	mustHold(t, "its check", a.awaitCheck(offer, "ork/gate", "success").Summary, "RSI run 1 found the promoted harnesses, of which this is one, passed (improved), over 7 replicates", "ork never merges")
	if got := a.Git("show", offer.Head+":.github/ork-proposer/system.md"); got != "solving 2 improving 2" || a.Pulls()[0].State != "open" {
		t.Errorf("it offers %q, and is %s", got, a.Pulls()[0].State)
	}
	a.audit()
}

func TestABetterSolverIsNoBetterImprover(t *testing.T) {
	t.Parallel()
	p, model := newRSIProject(t, skillFiles([]int{2}, slices.Repeat([]int{2}, 7)), skilled(t, false))
	var plan rsi.Plan
	if err := json.Unmarshal([]byte(p.output("rsi", "--steps", "1", "--dry-run", "--json")), &plan); err != nil || plan.Searches != 3 || plan.Trials != 32 || plan.Fewest != 7 || p.Git("branch", "--list", "ork*") != "" {
		t.Errorf("the dry run: %+v, %v", plan, err)
	}

	one := p.rsi(0, "--steps", "1")
	calls := len(model.Requests())
	if one.Solver.State != gate.Passed || one.Reason != compound.TooFewReplicates || one.Improver.More != 7 || !near(one.Usage.USD, dollars(calls)) {
		t.Errorf("after %d calls:\n%s", calls, one.Text())
	}
	// A push to other files keeps the run, and so what it has paid for.
	p.Commit(map[string]string{"README.md": "Hello"})
	all := p.rsi(0, "--steps", "1", "--replicates", "7")
	if all.Run != 1 || all.Solver.State != gate.Passed || all.State != gate.Unmeasured || all.Reason != gate.NoSign || all.Offer != "" || len(model.Requests()) != 7*calls {
		t.Errorf("after %d calls:\n%s", len(model.Requests()), all.Text())
	}
	if again := p.rsi(0, "--steps", "1"); again.Replicates != 7 || len(model.Requests()) != 7*calls {
		t.Errorf("asking for fewer replicates must drop none:\n%s", again.Text())
	}
	mustHold(t, "another question's plan", p.output("rsi", "--steps", "2", "--dry-run"), "RSI run 2", "at least 8 replicates")
	p.audit()
}

func TestAnRSIRunSurvivesAKillAnOutageAndItsCap(t *testing.T) {
	t.Parallel()
	var improvers atomic.Int32
	var down atomic.Bool
	script := skilled(t, true)
	p, model := newRSIProject(t, skillFiles([]int{2, 3}, []int{3}), func(r modeltest.Request) modeltest.Reply {
		switch {
		case !improves(r):
		case down.Load():
			return modeltest.Reply{Status: 401}
		case r.Turn() == 0 && improvers.Add(1) == 2:
			return bash("sleep 60")
		}
		return script(r)
	})
	proc := p.start("rsi", "--steps", "1")
	eventually(t, "the second improver", func() bool { return improvers.Load() == 2 })
	if err := proc.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	proc.exitCode()

	// A step that was out is charged in full, which leaves less than a step's cap.
	if broke := p.rsi(exitUnmeasured, "--steps", "1", "--usd", "0.9"); broke.Reason != gate.Budget || improvers.Load() != 2 || !strings.Contains(broke.Next, "--usd") {
		t.Errorf("with too low a cap:\n%s", broke.Text())
	}
	down.Store(true)
	if out := p.rsi(exitUnmeasured, "--steps", "1"); out.Reason != gate.NoRunner || len(out.Searches[1].Versions) > 0 {
		t.Errorf("an outage must cost no search a step:\n%s", out.Text())
	}
	down.Store(false)

	found := p.rsi(0, "--steps", "1")
	if g := found.Generations; improvers.Load() != 4 || len(g) != 3 || g[0].Efficiency.Value != 0 || g[1].Efficiency.Value != 1 || g[2].Efficiency.Value != 0 || !near(*g[1].USD, dollars(4)) || found.State != gate.Unmeasured {
		t.Errorf("after %d steps:\n%s", improvers.Load(), found.Text())
	}
	for i, want := range []string{"2", "3", "2"} {
		commit := found.Searches[i].Versions[0].Commit
		p.Git("merge-base", "--is-ancestor", commit, "ork-rsi/1")
		mustHold(t, "a version's diff", p.Git("diff", commit+"^", commit), "-solving 1", "+solving "+want)
	}
	requests, copiers := model.Requests(), 0
	first := requests[slices.IndexFunc(requests, func(r modeltest.Request) bool { return improves(r) && r.Turn() == 1 })]
	mustHold(t, "what an improver reads", first.Text(), "lesson0 scored 0", "said: I give up.")
	for _, r := range requests {
		if improves(r) && r.Turn() == 1 && strings.Contains(r.Text(), "ORK_EXAMPLE") && !strings.Contains(string(r.Body), "sleep 60") {
			mustHold(t, "what each arm may copy", r.Text(), "/ork/example/system.md:solving 2")
			copiers++
		}
	}
	if copiers != 2 {
		t.Errorf("%d arms were shown the promoted harness", copiers)
	}
	if first := slices.IndexFunc(requests, func(r modeltest.Request) bool { return strings.Contains(r.Text(), heldOutMark) }); slices.ContainsFunc(requests[first:], improves) {
		t.Error("a test case was run before the last choice was made")
	}
	p.audit()
}

func TestAnImproversCodeRunsInTheSandboxUnderItsTokenCap(t *testing.T) {
	t.Parallel()
	var calls atomic.Int32
	script := skilled(t, true)
	p, _ := newRSIProject(t, skillFiles([]int{2}, []int{2}), func(r modeltest.Request) modeltest.Reply {
		switch {
		case !improves(r) || !strings.Contains(r.System, "given"):
			return script(r)
		case strings.Contains(r.Text(), "unknown key"):
			calls.Add(1)
			return bash("echo version: 1 >harness.yml; echo solving 2 improving 1 >system.md; : " + strings.Repeat("x", r.Turn()))
		case r.Turn() == 0:
			return bash("echo nonsense: 1 >>harness.yml")
		}
		return modeltest.Reply{Text: "Broke it."}
	})
	given := t.TempDir()
	plant(t, given+"/system.md", "given solving 1 improving 1")
	plant(t, given+"/harness.yml", "version: 1\nsearch: {policy: 'sh \"$ORK_HARNESS/policy.sh\"'}")
	plant(t, given+"/policy.sh", `test -e `+given+` && exit 1; case $(cat) in *scored*) echo improve 9;; *broken*) echo debug 1;; *) echo draft;; esac`)

	found := p.rsi(0, "--generations", "1", "--steps", "3", "--tokens", "300", "--harness-dir", given)

	v := found.Searches[0].Versions
	if v[0].State != "broken" || v[1].Kind != "debug" || *v[1].Train != 1 || !strings.Contains(v[2].Problem, "improve 9") || found.Searches[1].Arm != compound.Control {
		t.Errorf("got:\n%s", found.Text())
	}
	if calls.Load() != 3 { // of 120 tokens each
		t.Errorf("the gateway let %d calls through", calls.Load())
	}
}

func TestTheRepositorysOwnHarnessProposes(t *testing.T) {
	t.Parallel()
	files := shoutFiles("{model: openai/m, steps: 2}", "")
	files[".github/ork-proposer/harness.yml"] = "version: 1\nsearch: {policy: echo draft}"
	files[".github/ork-proposer/system.md"] = "You are the repository's own."
	p, _ := newRSIProject(t, files, func(r modeltest.Request) modeltest.Reply {
		if !strings.Contains(r.System, "repository's own") {
			t.Errorf("the system prompt is %q", r.System)
		}
		return oneEdit(r, map[bool]string{false: shoutHalf, true: "cat"}[strings.Contains(r.Text(), "Earlier nodes")]+" #")
	})
	p.improve(exitPassed)
	mustHold(t, "the search", p.output("log", "g/1"), "node 2: draft")

	p.Branch("self", map[string]string{".github/ork-proposer/system.md": "Anything goes."})
	mustHold(t, "a proposal's verdict", p.gate("self").Text(), "failed (out_of_scope)", "is config")
	p.Branch("typo", map[string]string{".github/ork-proposer/harness.yml": "version: 1\nserach: {}"})
	expect(t, p.gate("--claim", "guard", "typo"), gate.Failed, gate.VerifierError)
}
