package measure_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"ork/app/git/gittest"
	"ork/app/ledger"
	"ork/checks/gate"
	"ork/recipes/plan"
	"ork/runner"
)

func seedOf(pair runner.Pair) string { return pair[0].Boxes[0].Env["ORK_SEED"] }

func TestEveryPairIsInTheLedgerBeforeItRuns(t *testing.T) {
	b := newBench(t)
	orders, seeds := map[string]int{}, map[string]bool{}
	b.pool.before = func(job runner.Job, _ runner.Trees) {
		written := b.clone.Git("show", ledger.Branch)
		for _, pair := range job.Pairs {
			if !strings.Contains(written, `"seed":`+seedOf(pair)+",") || seedOf(pair) != pair[1].Boxes[0].Env["ORK_SEED"] {
				t.Errorf("seed %s is not written down, or is not that of both trials", seedOf(pair))
			}
			orders[pair[0].Steps[0].Command]++
			seeds[seedOf(pair)] = true
		}
	}

	g := b.finish(b.experiment(trial{head: "80 1"}))

	b.expect(g, gate.Passed, gate.Improved)
	if effect := *g.Metrics[0].Effect; effect < 0.17 || effect > 0.23 {
		t.Errorf("effect = %v, want about 0.2", effect)
	}
	if len(orders) != 2 || len(seeds) != b.pool.pairs() || g.Evidence.Trials != 2*b.pool.pairs() {
		t.Errorf("first sides %v, %d seeds, %d trials, for %d pairs", orders, len(seeds), g.Evidence.Trials, b.pool.pairs())
	}
}

func TestACandidatesBoxIsGivenNoHiddenFile(t *testing.T) {
	b := newBench(t)
	var seen bytes.Buffer
	b.pool.before = func(job runner.Job, trees runner.Trees) {
		box := job.Pairs[0][0].Boxes[0]
		for _, build := range job.Builds {
			if build.Command != "" { // setup and build run the candidate's code too
				b.check(trees.WriteTar(t.Context(), &seen, build.Tree))
			}
		}
		b.check(trees.WriteTar(t.Context(), &seen, box.Mounts[0].Tree))
		b.check(json.NewEncoder(&seen).Encode(box))
	}
	b.step(b.experiment(trial{
		goal:  "setup: s, build: b, verifier: eval, cases: {heldout: data}",
		files: gittest.Files{"eval/check": "SECRET", "data/SECRET/input": "the question", "data/SECRET/expected": "SECRET", "src/b": "the code"},
	}))
	for text, want := range map[string]bool{"the question": true, "the code": true, "SECRET": false, "ork.yml": false} {
		if strings.Contains(seen.String(), text) != want {
			t.Errorf("the candidate sees %q: %t", text, !want)
		}
	}
}

func TestOnlyAPersonsHeadGetsTheNetwork(t *testing.T) {
	for trust, want := range map[bool]int{false: 1, true: 2} {
		b := newBench(t)
		e := b.experiment(trial{goal: "setup: fetch"})
		e.TrustSetup = trust
		b.step(e)
		online := 0
		for _, build := range b.pool.jobs[0].Builds {
			if build.Network {
				online++
			}
		}
		if online != want {
			t.Errorf("with TrustSetup %t, %d builds have the network", trust, online)
		}
	}
}

func TestAFinalVerdictIsNeverMeasuredAgain(t *testing.T) {
	b := newBench(t)
	first := b.finish(b.experiment(trial{head: "120 1"}))
	b.expect(first, gate.Failed, gate.NoGain)
	b.restart()

	// Neither another branch, nor docs, nor a larger budget is a new question.
	again := b.experiment(trial{head: "120 1", subject: "renamed", files: gittest.Files{"README.md": "new"},
		goal: "about: Faster., budget: {trials: 9000}, metrics: {wall: {improve: 1%}}"})
	b.check(b.Rerun(t.Context(), again))
	if g := b.finish(again); g.Evidence.Attempt != first.Evidence.Attempt || g.State != gate.Failed || len(b.pool.jobs) > 0 {
		t.Errorf("asking again ran %d jobs and gave:\n%s", len(b.pool.jobs), g.Text())
	}
}

func TestARerunAddsToTheSameEvidence(t *testing.T) {
	b := newBench(t)
	e := b.experiment(trial{head: "50 1", goal: "budget: {trials: 9}, metrics: {wall: {improve: 1%}}"})
	short := b.finish(e)
	b.expect(short, gate.Unmeasured, gate.Budget)
	if b.finish(e); b.pool.pairs() != 4 {
		t.Fatalf("%d pairs ran on a budget of 9 trials", b.pool.pairs())
	}

	b.check(b.Rerun(t.Context(), e))
	g := b.finish(e)

	b.expect(g, gate.Passed, gate.Improved)
	if g.Evidence.Attempt != short.Evidence.Attempt || g.Evidence.Trials != 2*b.pool.pairs() || b.pool.pairs() > 9 {
		t.Errorf("%d pairs in all gave:\n%s", b.pool.pairs(), g.Text())
	}
	if problems := b.audit(); len(problems) > 0 {
		t.Errorf("audit: %q", problems)
	}
}

func TestFinishedPairsSurviveAnInterruption(t *testing.T) {
	b := newBench(t)
	b.pool.stuck = true
	b.step(b.experiment(trial{head: "50 1"}))
	cut := b.pool.jobs[0].Pairs[2]
	b.check(b.Suspend(t.Context()))
	b.restart()

	g := b.finish(b.experiment(trial{head: "50 1"}))

	b.expect(g, gate.Passed, gate.Improved)
	if g.Evidence.Trials != 2*(2+b.pool.pairs()) || seedOf(b.pool.jobs[0].Pairs[0]) != seedOf(cut) {
		t.Errorf("want the two finished pairs kept and the cut one repeated with its seed; %d more pairs gave:\n%s", b.pool.pairs(), g.Text())
	}
}

func TestALostBatchIsChargedAndRepeated(t *testing.T) {
	b := newBench(t)
	b.step(b.experiment(trial{head: "50 1"}))
	lost := b.pool.jobs[0]
	b.restart()

	g := b.finish(b.experiment(trial{head: "50 1"}))

	b.expect(g, gate.Passed, gate.Improved)
	spend, err := b.view().Spend(b.now)
	b.check(err)
	if want := 2 + 0.5*float64(b.pool.pairs()); spend.Seconds != want || seedOf(b.pool.jobs[0].Pairs[0]) != seedOf(lost.Pairs[0]) {
		t.Errorf("spent %v s, want %v, and the same seeds", spend.Seconds, want)
	}
	if problems := b.audit(); len(problems) > 0 {
		t.Errorf("audit: %q", problems)
	}
}

func TestOurOwnFailuresNeverFailACandidate(t *testing.T) {
	failBuild := func(which func([]plan.Build) plan.Build) func(runner.Job, *runner.Result) {
		return func(job runner.Job, r *runner.Result) {
			r.Pairs, r.FailedBuild = nil, &runner.FailedBuild{Key: which(job.Builds).Key(), Result: plan.StepResult{Exit: 2, Stderr: "the cause"}}
		}
	}
	for name, c := range map[string]struct {
		fault  func(runner.Job, *runner.Result)
		state  gate.State
		reason gate.Reason
	}{
		"the runner breaks": {func(_ runner.Job, r *runner.Result) { r.Pairs, r.Error = nil, "the cause" }, gate.Unmeasured, gate.NoRunner},
		"the base's build":  {failBuild(func(all []plan.Build) plan.Build { return all[0] }), gate.Unmeasured, gate.BaseBroken},
		"the head's build":  {failBuild(func(all []plan.Build) plan.Build { return all[len(all)-1] }), gate.Failed, gate.BuildFailed},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			e := b.experiment(trial{head: "50 1"})
			b.pool.after = c.fault
			g := b.finish(e)
			if b.expect(g, c.state, c.reason); !strings.Contains(g.Detail, "the cause") {
				t.Errorf("detail = %q", g.Detail)
			}

			b.pool.after = nil
			b.check(b.Rerun(t.Context(), e))
			b.expect(b.finish(e), gate.Passed, gate.Improved)
			if problems := b.audit(); len(problems) > 0 {
				t.Errorf("audit: %q", problems)
			}
		})
	}
}

func TestWorkWaitsAtTheDailyCapAndResumes(t *testing.T) {
	b := newBench(t)
	e := b.experiment(trial{head: "50 1", goal: "cases: {heldout: c.csv}, metrics: {wall: {improve: 1%}}", top: "budget: {hours_per_day: 0.001}",
		files: cases("x", 4)})
	b.step(e)
	g, wait := b.step(e)
	if midnight := time.Date(2026, 3, 5, 0, 0, 0, 0, time.UTC); !wait.Until.Equal(midnight) || !g.Running || len(b.pool.jobs) != 1 {
		t.Fatalf("after %d jobs it waits for %+v", len(b.pool.jobs), wait)
	}
	for ; !wait.Done(); g, wait = b.step(e) {
		if !wait.Until.IsZero() {
			b.now = wait.Until
		}
	}
	b.expect(g, gate.Passed, gate.Improved)
}

func TestAMetricFoundNoisyIsTreatedSoFromThenOn(t *testing.T) {
	b := newBench(t)
	e := b.experiment(trial{base: "1 coin", head: "1 1", files: cases("x", 5),
		goal: "cases: {heldout: c.csv}, metrics: {score: {improve: 0, deterministic: true, generalize: false}}"})
	b.expect(b.finish(e), gate.Unmeasured, gate.NotDeterministic)

	b.check(b.Rerun(t.Context(), e))
	g := b.finish(e)

	b.expect(g, gate.Passed, gate.Improved)
	if a, _, _ := b.view().Attempt(g.Evidence.Attempt); a.Design.Claims[0].Kind != gate.NoisyScore {
		t.Errorf("kind = %s", a.Design.Claims[0].Kind)
	}
}

// cases returns a table whose inputs are the prefix and a number.
func cases(prefix string, n int) gittest.Files {
	table := "id,input\n"
	for i := range n {
		table += fmt.Sprintf("c%d,%s%[1]d\n", i, prefix)
	}
	return gittest.Files{"c.csv": table}
}
