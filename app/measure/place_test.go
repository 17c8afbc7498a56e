package measure_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"ork/app/git/gittest"
	"ork/app/measure"
	"ork/checks/gate"
	"ork/recipes/plan"
	"ork/runner"
)

func newRovingBench(t *testing.T) *bench {
	b := newBench(t)
	b.roving = true
	b.restart()
	return b
}

func TestAVerdictStandsWhoeverIsOnline(t *testing.T) {
	b := newRovingBench(t)
	worse := trial{head: "130 1"}
	first := b.finish(b.experiment(worse))
	for _, change := range []func(*pool){
		func(p *pool) { p.err = runner.ErrNoRunner },
		func(p *pool) { p.platform = "linux/arm64" },
	} {
		b.restart()
		change(b.pool)
		if g := b.finish(b.experiment(worse)); g.State != gate.Failed || g.Evidence.Attempt != first.Evidence.Attempt || len(b.pool.jobs) > 0 {
			t.Errorf("after %d jobs:\n%s", len(b.pool.jobs), g.Text())
		}
	}

	b.check(b.Rerun(t.Context(), b.experiment(worse)))
	if g := b.finish(b.experiment(worse)); g.Evidence.Attempt != first.Evidence.Attempt {
		t.Errorf("asking again on another class gave:\n%s", g.Text())
	}
}

func TestAnOpenQuestionMovesToTheClassThatThereIs(t *testing.T) {
	b := newRovingBench(t)
	open := trial{goal: "budget: {trials: 4}, metrics: {wall: {improve: 1%}}", head: "98 1"}
	first := b.finish(b.experiment(open))
	b.expect(first, gate.Unmeasured, gate.Budget)
	b.pool.platform = "linux/arm64"
	b.check(b.Rerun(t.Context(), b.experiment(open)))
	b.restart()
	g := b.finish(b.experiment(open))
	if b.pool.jobs[0].Needs.Like.Platform != "linux/arm64" || !strings.Contains(g.Text(), "Attempt "+first.Evidence.Attempt[:8]+" began on another class") {
		t.Errorf("got:\n%s", g.Text())
	}
	if problems := b.audit(); len(problems) > 0 {
		t.Error(problems)
	}
}

func TestAnAttemptWhoseRunnersLeaveSaysSoAndCarriesOn(t *testing.T) {
	b := newRovingBench(t)
	e := b.experiment(trial{head: "80 1"})
	b.pool.after = func(_ runner.Job, r *runner.Result) {
		r.Pairs, r.Elapsed, b.pool.err = nil, 0, runner.NoneOffers([]string{`the label "gpu"`})
	}
	for range 3 {
		if g := b.finish(e); g.Reason != gate.NoRunner || g.Detail != `no runner offers the label "gpu"` || len(b.pool.jobs) != 1 {
			t.Fatalf("after %d jobs:\n%s", len(b.pool.jobs), g.Text())
		}
	}
	b.pool.after, b.pool.err = nil, &runner.Describing{Job: "probe"}
	if g, wait := b.step(e); !g.Running || wait.Job != "probe" {
		t.Fatalf("it waits for %+v:\n%s", wait, g.Text())
	}
	b.pool.err = nil
	b.expect(b.finish(e), gate.Passed, gate.Improved)
	if audit, err := measure.Recompute(t.Context(), b.view()); err != nil || audit.Attempts != 1 || audit.Verdicts != 1 || len(audit.Problems) > 0 {
		t.Errorf("%+v, %v", audit, err)
	}
}

func TestWrongAnswersAreNotLeftBehindWithTheirRunner(t *testing.T) {
	b := newRovingBench(t)
	e := b.experiment(trial{head: "50 0"})
	b.pool.after = func(_ runner.Job, r *runner.Result) {
		if len(b.pool.jobs) == 1 {
			r.Pairs, b.pool.platform = nil, "linux/arm64"
		}
	}
	b.expect(b.finish(e), gate.Unmeasured, gate.NoRunner)
	b.check(b.Rerun(t.Context(), e))
	b.expect(b.finish(e), gate.Unmeasured, gate.NoRunner)
	b.pool.platform = ""
	b.expect(b.finish(e), gate.Failed, gate.WrongOutput)
}

func TestARunnersFailureIsNotTheHeadsAndIsTriedAgain(t *testing.T) {
	b := newRovingBench(t)
	e := b.experiment(trial{head: "50 1", goal: "build: make, metrics: {wall: {improve: 1%}}"})
	b.pool.after = func(job runner.Job, r *runner.Result) {
		if r.Pairs = r.Pairs[:1]; job.Built {
			r.Pairs, r.FailedBuild = nil, &runner.FailedBuild{Key: job.Builds[len(job.Builds)-1].Key(), Result: plan.StepResult{Exit: 1}}
		}
	}
	for i, jobs := range []int{2, 3, 3, 4} { // after 10 minutes, and then after 20
		if b.expect(b.finish(e), gate.Unmeasured, gate.NoRunner); len(b.pool.jobs) != jobs {
			t.Fatalf("%d jobs after %d0 minutes", len(b.pool.jobs), i)
		}
		b.now = b.now.Add(10 * time.Minute)
	}
	b.pool.after, b.now = nil, b.now.Add(time.Hour)
	b.expect(b.finish(e), gate.Passed, gate.Improved)
	if problems := b.audit(); len(problems) > 0 {
		t.Error(problems)
	}
}

func manyCases(n int) gittest.Files {
	files := gittest.Files{}
	for i := range n {
		files[fmt.Sprintf("data/%d/input", i)] = fmt.Sprint(i)
	}
	return files
}

func TestSpreadingMustRepayItsBuilds(t *testing.T) {
	for build, want := range map[time.Duration]int{5 * time.Minute: 1, 2 * time.Second: 26} {
		b := newRovingBench(t)
		b.pool.width = 30
		used := 0
		b.pool.after = func(job runner.Job, r *runner.Result) {
			if width := int(job.Allowance.Seconds()/2.2 + 0.5); width > used {
				r.Elapsed, used = r.Elapsed+time.Duration(width-used)*build, width
			}
		}
		e := b.experiment(trial{head: "50 1", files: manyCases(100), goal: "build: make, cases: {heldout: data}, metrics: {wall: {improve: 1%}}"})
		if b.expect(b.finish(e), gate.Passed, gate.Improved); used != want {
			t.Errorf("with a build of %v, it used %d runners", build, used)
		}
	}
}

// Each pair's times follow from its seed, so only the way that batches are cut differs.
func TestSpreadingDoesNotChangeTheVerdict(t *testing.T) {
	files := manyCases(64)
	for _, head := range []int{80, 100, 120} {
		var verdicts []string
		var batches []int
		for _, width := range []int{1, 16} {
			b := newRovingBench(t)
			b.pool.width = width
			b.pool.after = func(job runner.Job, r *runner.Result) {
				if (job.Share > 0) != (width > 1) || job.Allowance > time.Duration(width)*2201*time.Millisecond {
					t.Errorf("%d runners get shares of %d, and %v", width, job.Share, job.Allowance)
				}
				for i, pair := range job.Pairs {
					for side, plan := range pair {
						var ms, seed int
						_, _ = fmt.Sscan(plan.Steps[0].Command[:3]+" "+seedOf(pair), &ms, &seed)
						step := r.Pairs[i].Outcomes[side]["run"]
						step.Wall = time.Duration(ms)*time.Millisecond + time.Duration(seed>>(8*side)%200)*10*time.Microsecond
						r.Pairs[i].Outcomes[side]["run"] = step
					}
				}
			}
			g := b.finish(b.experiment(trial{goal: "cases: {heldout: data}, metrics: {wall: {improve: 5%}}", files: files, head: fmt.Sprint(head, " 1")}))
			m := g.Metrics[0]
			verdicts, batches = append(verdicts, fmt.Sprint(g.State, g.Reason, m.Pairs, *m.Effect)), append(batches, len(b.pool.jobs))
		}
		if len(slices.Compact(verdicts)) != 1 || batches[1] > batches[0] {
			t.Errorf("with a head of %d ms, one runner and 16 give %q in %d batches", head, verdicts, batches)
		}
	}
}
