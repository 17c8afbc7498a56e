package measure_test

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"
	"time"

	"ork/app/git"
	"ork/app/git/gittest"
	"ork/app/ledger"
	"ork/app/measure"
	"ork/checks/gate"
	"ork/checks/report"
	"ork/recipes/plan"
	"ork/recipes/tree"
	"ork/runner"
)

// bench is a real ledger under a pool that runs nothing. A side's `run` is
// read as its outcome: the milliseconds that it takes, and its score.
type bench struct {
	t      testing.TB
	clone  *gittest.Clone
	ledger *ledger.Ledger
	now    time.Time
	random *rand.Rand

	roving bool
	pool   *pool
	*measure.Measurer
}

func newBench(t testing.TB) *bench {
	b := &bench{t: t, clone: gittest.New(t, nil), now: time.Date(2026, 3, 4, 12, 0, 0, 0, time.UTC), random: rand.New(rand.NewPCG(1, 2))}
	repo := b.clone.Open().Repo
	b.ledger = ledger.New(repo, repo, git.Identity{Name: "ork", Email: "ork@localhost"})
	b.restart()
	return b
}

// restart forgets all but the ledger, as a crash does.
func (b *bench) restart() {
	b.pool = &pool{results: map[string]runner.Result{}, random: b.random}
	b.Measurer = measure.New(b.ledger, b.pool, measure.Options{Batch: 2 * time.Second, Roving: b.roving, Now: func() time.Time { return b.now }, Draw: b.random.Uint64})
}

func (b *bench) check(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b *bench) view() *ledger.View {
	b.t.Helper()
	view, err := b.ledger.Read(b.t.Context())
	b.check(err)
	return view
}

func (b *bench) step(e *measure.Experiment) (report.Goal, measure.Wait) {
	b.t.Helper()
	g, wait, err := b.Step(b.t.Context(), e)
	b.check(err)
	return g, wait
}

func (b *bench) finish(e *measure.Experiment) report.Goal {
	b.t.Helper()
	for range 1000 {
		if g, wait := b.step(e); wait.Done() {
			return g
		}
	}
	b.t.Fatal("no verdict after 1000 steps")
	return report.Goal{}
}

func (b *bench) expect(g report.Goal, state gate.State, reason gate.Reason) {
	b.t.Helper()
	if g.State != state || g.Reason != reason {
		b.t.Fatalf("want %s (%s), got:\n%s", state, reason, g.Text())
	}
}

func (b *bench) audit() []string {
	b.t.Helper()
	audit, err := measure.Recompute(b.t.Context(), b.view())
	b.check(err)
	return audit.Problems
}

// trial describes an experiment. Its zero value has a default for each field.
type trial struct {
	goal, top  string        // more config, for the goal and at the top
	base, head string        // each side's outcome
	files      gittest.Files // more files, on both sides
	change     string        // names the head's content
	subject    string
	aim        gate.Aim
}

func (b *bench) experiment(t trial) *measure.Experiment {
	b.t.Helper()
	or := func(s *string, value string) {
		if *s == "" {
			*s = value
		}
	}
	or(&t.goal, "metrics: {wall: {improve: 1%}}")
	or(&t.base, "100 1")
	or(&t.head, t.base)
	or(&t.change, "a change")
	or(&t.subject, "a branch")
	or((*string)(&t.aim), string(gate.Improve))
	files := gittest.Files{".github/ork.yml": "version: 1\ngoals:\n  g: {edit: src, run: x, verify: y, " + t.goal + "}\n" + t.top, "src/a": ""}
	maps.Copy(files, t.files)
	side := func(run string) measure.Side {
		var list []tree.File
		for path, content := range files {
			list = append(list, tree.Text(path, []byte(content)))
		}
		return measure.Side{Commit: "c", Files: tree.New(list...), Run: run}
	}
	base := side(t.base)
	files["src/a"] = t.change
	rules, err := measure.LoadRules(base.Files)
	b.check(err)
	return &measure.Experiment{
		Rules: rules, Goal: &rules.Config.Goals[0], Base: base, Head: side(t.head),
		Aim: t.aim, Purpose: ledger.ForGate, Subject: t.subject, Change: t.change,
	}
}

type pool struct {
	random  *rand.Rand
	jobs    []runner.Job
	results map[string]runner.Result
	// before sees each job as it is submitted, and after may change its result.
	before func(runner.Job, runner.Trees)
	after  func(runner.Job, *runner.Result)
	// stuck keeps jobs pending until they are cancelled.
	stuck bool
	// These say what runners there are.
	width    int
	platform string
	err      error
}

func (p *pool) Machine(context.Context, runner.Needs) (runner.Machine, error) {
	return runner.Machine{Sandbox: "bubblewrap", Accounting: "cgroup", Platform: cmp.Or(p.platform, "linux/amd64"), CPUs: 2}, p.err
}

func (p *pool) Width(context.Context, runner.Needs) (int, error) { return max(p.width, 1), nil }

func (p *pool) Submit(_ context.Context, job runner.Job, trees tree.Set) error {
	if p.before != nil {
		p.before(job, trees)
	}
	result := runner.Result{Version: runner.Version, ID: job.ID}
	for _, pair := range job.Pairs {
		got := runner.PairResult{Elapsed: time.Second / 2}
		for i, trial := range pair {
			if len(trial.Steps) == 0 { // as in a pair for advice
				continue
			}
			var ms float64
			var score string
			if _, err := fmt.Sscan(trial.Steps[0].Command, &ms, &score); err != nil {
				return err
			}
			if score == "coin" {
				score = fmt.Sprint(p.random.IntN(2))
			}
			wall := time.Duration(ms * (1 + 0.02*p.random.NormFloat64()) * float64(time.Millisecond))
			got.Outcomes[i] = plan.Outcome{"run": {Wall: wall, Memory: 1 << 20}, "verify": {Stdout: score}}
		}
		result.Pairs, result.Elapsed = append(result.Pairs, got), result.Elapsed+got.Elapsed
	}
	if p.after != nil {
		p.after(job, &result)
	}
	p.jobs, p.results[job.ID] = append(p.jobs, job), result
	return nil
}

func (p *pool) Result(_ context.Context, id string) (runner.Result, runner.Status, error) {
	result, known := p.results[id]
	switch {
	case !known:
		return result, runner.Unknown, nil
	case p.stuck:
		return runner.Result{}, runner.Pending, nil
	default:
		return result, runner.Done, nil
	}
}

// Cancel comes when two pairs have finished and a third has begun.
func (p *pool) Cancel(_ context.Context, id string) error {
	result := p.results[id]
	result.Pairs = append(result.Pairs[:2:2], runner.PairResult{Void: "cancelled"})
	p.results[id], p.stuck = result, false
	return nil
}

func (p *pool) Forget(id string) { delete(p.results, id) }

func (p *pool) pairs() int {
	n := 0
	for _, job := range p.jobs {
		n += len(job.Pairs)
	}
	return n
}
