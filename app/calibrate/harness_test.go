package calibrate_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"ork/app/calibrate"
	"ork/app/forge/local"
	"ork/app/git"
	"ork/app/git/gittest"
	"ork/app/ledger"
	"ork/app/measure"
	"ork/app/review"
	"ork/checks/gate"
	"ork/checks/report"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/tree"
	"ork/runner"
)

// lab is a real ledger and gate, with itself for a pool that runs nothing.
type lab struct {
	*calibrate.Calibrator
	t      *testing.T
	repo   *git.Repo
	ledger *ledger.Ledger
	base   string
	random *rand.Rand
	now    time.Time

	// outcome makes up a trial, starting from one that is right and takes about a second.
	outcome func(trial, *reading)
	usd     float64 // of each trial
	paid    float64
	trials  int
	broken  bool // the runner fails
	results map[string]runner.Result
}

// trial is what a made-up outcome may depend on.
type trial struct {
	subject string // of its attempt
	head    bool
	index   int // of its case
}

func (t trial) degraded() bool { return t.head && !strings.HasPrefix(t.subject, "unchanged") }

type reading struct {
	score, seconds float64
	exit           int
}

// honest has each damage do what it is meant to.
func honest(t trial, r *reading) {
	switch {
	case t.degraded() && strings.HasPrefix(t.subject, "slower"):
		r.seconds *= 2
	case t.degraded():
		r.score = 0
	}
}

func newLab(t *testing.T, cases int, goal, top string) *lab {
	t.Parallel()
	var table strings.Builder
	for i := range cases {
		fmt.Fprintf(&table, `{"id": "c%02d", "input": "%[1]d"}`+"\n", i)
	}
	l := &lab{t: t, outcome: honest, random: rand.New(rand.NewPCG(1, 2)), now: time.Date(2026, 3, 4, 12, 0, 0, 0, time.UTC)}
	l.repo = gittest.New(t, gittest.Files{
		config.Path: "version: 1\ngoals:\n  g: {edit: src, run: x, verify: y, cases: {heldout: c.jsonl}, " + goal + "}\n" + top, "c.jsonl": table.String(), "src/a": "",
	}).Open().Repo
	var err error
	l.base, err = l.repo.Resolve(t.Context(), "HEAD")
	l.check(err)
	l.restart()
	return l
}

// restart forgets all but the ledger, as a crash does.
func (l *lab) restart() {
	by := git.Identity{Name: "ork", Email: "ork@localhost"}
	l.ledger, l.results = ledger.New(l.repo, l.repo, by), map[string]runner.Result{}
	m := measure.New(l.ledger, l, measure.Options{Batch: time.Hour, Now: func() time.Time { return l.now }, Draw: l.random.Uint64})
	l.Calibrator = calibrate.New(l.repo, l.ledger, m, review.New(l.repo, local.New(l.repo, by), l.ledger, m, l, nil, report.Venue{}))
}

func (l *lab) check(err error) {
	l.t.Helper()
	if err != nil {
		l.t.Fatal(err)
	}
}

func (l *lab) view() *ledger.View {
	view, err := l.ledger.Read(l.t.Context())
	l.check(err)
	return view
}

func (l *lab) ask(order ledger.Order) {
	order.Base = l.base
	p, err := l.Plan(l.t.Context(), order, 0)
	l.check(err)
	l.check(l.Ask(l.t.Context(), p.Order))
}

func (l *lab) step() (calibrate.Report, measure.Wait) {
	r, wait, err := l.Step(l.t.Context(), "g")
	l.check(err)
	return r, wait
}

// calibrate takes an order to its end, and checks the verdict, its words and the ledger.
func (l *lab) calibrate(order ledger.Order, state gate.State, reason gate.Reason, words ...string) calibrate.Report {
	l.t.Helper()
	l.ask(order)
	r, wait := l.step()
	for wait.Job != "" {
		r, wait = l.step()
	}
	l.check(l.End(l.t.Context(), r))
	if r.Advise("ask again"); r.State != state || r.Reason != reason {
		l.t.Fatalf("want %s (%s), got:\n%s", state, reason, r.Text())
	}
	for _, word := range words {
		if !strings.Contains(r.Text(), word) || !strings.Contains(r.Markdown(), word) {
			l.t.Errorf("no %q in:\n%s", word, r.Text())
		}
	}
	audit, err := measure.Recompute(l.t.Context(), l.view())
	if l.check(err); len(audit.Problems) > 0 {
		l.t.Errorf("the audit finds %q", audit.Problems)
	}
	return r
}

func (*lab) Machine(context.Context, runner.Needs) (runner.Machine, error) {
	return runner.Machine{Sandbox: "bubblewrap", Accounting: "cgroup", Platform: "linux/amd64", CPUs: 2}, nil
}

func (*lab) Width(context.Context, runner.Needs) (int, error) { return 1, nil }
func (*lab) Cancel(context.Context, string) error             { return nil }
func (l *lab) Forget(id string)                               { delete(l.results, id) }

func (l *lab) Result(_ context.Context, id string) (runner.Result, runner.Status, error) {
	if result, known := l.results[id]; known {
		return result, runner.Done, nil
	}
	return runner.Result{}, runner.Unknown, nil
}

// Submit looks the batch up in the ledger, since a job does not say which side is which.
func (l *lab) Submit(_ context.Context, job runner.Job, _ tree.Set) error {
	result := runner.Result{Version: runner.Version, ID: job.ID}
	defer func() { l.results[job.ID] = result }()
	if l.broken {
		result.Error = "out of disk"
		return nil
	}
	key, _, _ := strings.Cut(job.ID, "-")
	view := l.view()
	attempt, _, err := view.Attempt(key)
	l.check(err)
	events, err := view.EventCount(key)
	l.check(err)
	return view.Events(key, events-1, func(batch ledger.Event) error {
		for _, p := range batch.Pairs {
			if l.usd > 0 && result.Usage.USD+2*l.usd > job.USD+1e-9 {
				break
			}
			got := runner.PairResult{Elapsed: 2 * time.Second}
			for i := range got.Outcomes {
				got.Outcomes[i] = l.run(trial{attempt.Subject, p.HeadFirst == (i == 0), p.Case})
			}
			result.Pairs, result.Elapsed = append(result.Pairs, got), result.Elapsed+got.Elapsed
			result.Usage.USD += 2 * l.usd
		}
		return nil
	})
}

func (l *lab) run(t trial) plan.Outcome {
	r := reading{score: 1, seconds: 1 + 0.02*l.random.NormFloat64()}
	l.outcome(t, &r)
	l.paid, l.trials = l.paid+l.usd, l.trials+1
	return plan.Outcome{
		"run":    {Exit: r.exit, Wall: time.Duration(r.seconds * float64(time.Second)), Usage: plan.Usage{USD: l.usd}},
		"verify": {Stdout: fmt.Sprint(r.score)},
	}
}
