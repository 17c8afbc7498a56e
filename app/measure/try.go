package measure

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"ork/app/ledger"
	"ork/checks/gate"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/tree"
	"ork/runner"
)

// Runner runs a job to its end, as runner.Runner does.
type Runner interface {
	Run(ctx context.Context, job runner.Job, trees runner.Trees) runner.Result
}

// Tryout is one trial of a commit's own files, which is no evidence and is not recorded.
type Tryout struct {
	Case string

	e     *Experiment
	job   runner.Job
	trees tree.Set
}

// Tried is what a Tryout's builds, or its trial, came to.
type Tried struct {
	plan.Reading
	// Step names the last that did not end well, if any, and Result says how.
	Step    string
	Result  plan.StepResult
	Elapsed time.Duration
	Usage   plan.Usage
}

// The names that Tried.Step has for builds.
const (
	SetupStep = "setup"
	BuildStep = "build"
	TestsStep = "the run of its tests"
	CaseStep  = "the case's own setup"
)

// NewTryout plans a goal's first held-out case. run stands in for the goal's own,
// if it is set. With no usd, no box can reach a model.
func NewTryout(rules *Rules, goal *config.Goal, run string, usd float64) (*Tryout, error) {
	side := Side{Files: rules.Files, Run: run}
	e := &Experiment{Rules: rules, Goal: goal, Base: side, Head: side, Aim: gate.Guard, Purpose: ledger.ForGate}
	if err := e.prepare(); err != nil {
		return nil, err
	}
	if len(e.stage.cases) == 0 {
		return nil, errors.New("the goal has no case to try")
	}
	t := &Tryout{Case: e.stage.cases[0].ID, e: e}
	t.job, t.trees = e.job(ledger.Event{Job: "tryout", Pairs: []ledger.Pair{{Slot: gate.Slot{Seed: 1 + rand.Int64N(1<<31-1)}}}})
	t.job.Attempt, t.job.Pairs, t.job.USD = &t.job.Pairs[0][0], nil, usd
	for i := range t.job.Attempt.Boxes {
		if box := &t.job.Attempt.Boxes[i]; usd <= 0 {
			box.Models, box.USD = nil, 0
		}
	}
	return t, nil
}

// Build runs the trial's builds alone, so that the trial's time is without them.
func (t *Tryout) Build(ctx context.Context, r Runner) (Tried, error) {
	job := t.job
	job.Attempt = nil
	tried, _, err := t.run(ctx, r, job)
	return tried, err
}

// Run runs the trial, with the same seed each time.
func (t *Tryout) Run(ctx context.Context, r Runner) (Tried, error) {
	tried, outcome, err := t.run(ctx, r, t.job)
	if err != nil || tried.Step != "" {
		return tried, err
	}
	tried.Reading, err = t.e.stage.recipe.Read(t.e.Goal, t.e.stage.cases[0], outcome)
	for _, step := range t.job.Attempt.Steps {
		if result := outcome[step.Name]; !result.OK() {
			tried.Step, tried.Result = step.Name, result
		}
	}
	return tried, err
}

func (t *Tryout) run(ctx context.Context, r Runner, job runner.Job) (Tried, plan.Outcome, error) {
	result := r.Run(ctx, job, t.trees)
	tried := Tried{Elapsed: result.Elapsed, Usage: result.Usage}
	switch failed := result.FailedBuild; {
	case ctx.Err() != nil:
		return tried, nil, ctx.Err()
	case failed != nil:
		builds := t.e.stage.builds
		tried.Step, tried.Result = BuildStep, failed.Result
		if i := slices.IndexFunc(builds, func(b plan.Build) bool { return b.Key() == failed.Key }); i < 0 {
			tried.Step = CaseStep
		} else if builds[i].Network {
			tried.Step = SetupStep
		} else if builds[i].Tests {
			tried.Step = TestsStep
		}
		tried.Fault, tried.Detail = plan.RunFault, tried.Step+" "+failed.Result.Trouble()
	case result.Error != "":
		return tried, nil, errors.New("the runner failed: " + result.Error)
	}
	return tried, result.Attempt, nil
}
