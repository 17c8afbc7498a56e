package measure_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"ork/app/git/gittest"
	"ork/app/measure"
	"ork/checks/gate"
	"ork/checks/report"
	"ork/recipes/plan"
	"ork/runner"
)

const (
	scoredAndRubric = "contains: x, rubric: kind"
	forTheBase      = `{"rubrics": 1, "met": [1, 0], "compared": true, "preferred": [true, false]}`
	forTheHead      = `{"rubrics": 1, "met": [0, 1], "compared": true, "preferred": [false, true]}`
)

// skill is an experiment on 8 held-out cases with these assertions, whose head alone scores.
func (b *bench) skill(assertions, top string) *measure.Experiment {
	var table strings.Builder
	for i := range 8 {
		fmt.Fprintf(&table, "- {id: c%d, input: i%[1]d, %s}\n", i, assertions)
	}
	return b.experiment(trial{base: "100 0", head: "100 1", files: gittest.Files{
		"c.yaml":          table.String(),
		".github/ork.yml": "version: 1\ngoals:\n  g: {recipe: skills, with: {files: src/a, model: a/m, grader: b/judge, compare: true}, cases: {heldout: c.yaml}}\n" + top,
	}})
}

// grade has each pair for advice end as grader says, and cost usd.
func (b *bench) grade(usd float64, grader func(*runner.PairResult, plan.Outcome)) {
	b.pool.after = func(job runner.Job, result *runner.Result) {
		if !slices.Contains(job.Needs.Providers, "b") {
			return
		}
		result.Pairs = result.Pairs[:min(len(result.Pairs), 2)]
		for i, pair := range job.Pairs[:len(result.Pairs)] {
			outcome := result.Pairs[i].Outcomes[slices.IndexFunc(pair[:], func(p plan.Plan) bool { return len(p.Steps) > 0 })]
			outcome["base"] = plan.StepResult{Usage: plan.Usage{USD: usd}}
			result.Usage.USD += usd
			grader(&result.Pairs[i], outcome)
		}
	}
}

func says(step plan.StepResult) func(*runner.PairResult, plan.Outcome) {
	return func(_ *runner.PairResult, o plan.Outcome) { o["grader"] = step }
}

func TestNothingThatAGraderDoesReachesTheVerdict(t *testing.T) {
	t.Parallel()
	var first report.Goal
	for _, c := range []struct {
		name, top string
		usd       float64
		grader    func(*runner.PairResult, plan.Outcome)
		cases     int
		trouble   string
	}{
		{name: "hostile", grader: says(plan.StepResult{Stdout: forTheBase}), cases: 8},
		{name: "unreadable", usd: 0.01, grader: says(plan.StepResult{Exit: 3, Stderr: "no PASS or FAIL"}), trouble: "no PASS or FAIL"},
		{name: "down", grader: func(p *runner.PairResult, _ plan.Outcome) { p.Void = "the provider is down" }, trouble: "the provider is down"},
		{name: "capped", usd: 0.25, grader: says(plan.StepResult{Stdout: forTheBase}), cases: 4, trouble: "its cap of $1.00"},
		{name: "the day is spent", top: "budget: {usd_per_day: 0.5}", usd: 0.25, grader: says(plan.StepResult{Stdout: forTheBase}), cases: 2, trouble: "the day's spending"},
	} {
		b := newBench(t)
		b.grade(c.usd, c.grader)
		g := b.finish(b.skill(scoredAndRubric, c.top))
		b.expect(g, gate.Passed, gate.Improved)
		if first.Name == "" {
			first = g
		}
		if !reflect.DeepEqual(g.Metrics, first.Metrics) || g.Evidence.Usage.USD != 0 || len(g.Notes) > 0 || !g.Final || g.Chancy {
			t.Errorf("%s: the verdict differs:\n%s", c.name, g.Text())
		}
		if a := g.Advice; a.Cases != c.cases || a.BasePreferred != c.cases || len(a.Worse) != c.cases || !strings.Contains(a.Trouble, c.trouble) {
			t.Errorf("%s: %+v", c.name, a)
		}
		spend, err := b.view().Spend(b.now)
		b.check(err)
		if total := (report.Review{Goals: []report.Goal{g}}).Usage().USD; total > 1 || total < 2*c.usd || fmt.Sprintf("%.4f", spend.USD) != fmt.Sprintf("%.4f", total) {
			t.Errorf("%s: the report has $%v, and the day $%v", c.name, total, spend.USD)
		}
		if problems := b.audit(); len(problems) > 0 {
			t.Errorf("%s: %q", c.name, problems)
		}
	}
}

func TestAGoalWithOnlyRubricsIsUnmeasuredAndStillHasAdvice(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.grade(0, says(plan.StepResult{Exit: 3}))
	e := b.skill("rubric: kind", "")
	if g := b.finish(e); g.Advice.Cases != 0 || len(b.pool.jobs) > 2 {
		t.Errorf("it went on paying for answers that nothing grades: %d jobs", len(b.pool.jobs))
	}

	b.grade(0, says(plan.StepResult{Stdout: forTheHead}))
	b.check(b.Rerun(t.Context(), e))
	g := b.finish(e)
	b.expect(g, gate.Unmeasured, gate.Ungraded)
	if !strings.Contains(g.Markdown(), "no part of the verdict\n\n- Of 8 rubrics, the base meets 0 and the head 8.") || g.Advice.Trouble != "" {
		t.Error(g.Markdown())
	}

	b.restart()
	b.check(b.Rerun(t.Context(), e))
	if again := b.finish(e); len(b.pool.jobs) > 0 || !reflect.DeepEqual(again, g) {
		t.Errorf("asking again ran %d jobs, and gave:\n%s", len(b.pool.jobs), again.Text())
	}
}

func TestAPassWaitsForItsAdviceButNotForARunnerWithTheGrader(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	e := b.skill(scoredAndRubric, "")
	b.pool.after = func(job runner.Job, _ *runner.Result) { b.pool.stuck = slices.Contains(job.Needs.Providers, "b") }
	for !b.pool.stuck {
		if g, wait := b.step(e); wait.Done() || g.State == gate.Passed || !g.Running {
			t.Fatalf("with advice still to come:\n%s", g.Text())
		}
	}

	b = newBench(t)
	b.pool.after = func(runner.Job, *runner.Result) { b.pool.err = fmt.Errorf("%w has the provider b", runner.ErrNoRunner) }
	g := b.finish(b.skill(scoredAndRubric, ""))
	if b.expect(g, gate.Passed, gate.Improved); !strings.Contains(g.Advice.Trouble, "has the provider b") {
		t.Error(g.Text())
	}
}
