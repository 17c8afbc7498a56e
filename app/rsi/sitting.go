package rsi

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"ork/app/ledger"
	"ork/app/measure"
	"ork/checks/compound"
	"ork/checks/gate"
	"ork/checks/report"
	"ork/recipes/cases"
	"ork/recipes/plan"
)

// sitting is one harness being scored on one split.
type sitting struct {
	*measure.Experiment
	retried int // 1 more than the trials that it had when it was last given another try
}

// score is what a sitting came to.
type score struct {
	attempt string
	parts   []compound.Score // by benchmark
	mean    float64
	usage   plan.Usage
	problem string // why the harness does not work at all
}

func (s *setup) experiment(purpose ledger.Purpose, head measure.Side) *measure.Experiment {
	return &measure.Experiment{Rules: s.rules, Goal: s.goal, Base: s.base, Head: head, Aim: gate.Guard, Purpose: purpose, Background: true}
}

func (s *setup) split(purpose ledger.Purpose) []cases.Case {
	if purpose == ledger.ForTraining {
		return s.cases.Train
	}
	return s.cases.Heldout
}

// sit scores a commit's harness, each case once. Within a replicate the same harness is
// scored only once, so two searches that choose alike tie exactly.
func (r *run) sit(ctx context.Context, rep *replicate, purpose ledger.Purpose, commit, who string) (score, error) {
	content, err := r.Repo.FolderID(commit, r.folder)
	if err != nil {
		return score{}, err
	}
	baseline, err := r.Repo.FolderID(r.base.Commit, r.folder)
	if err != nil {
		return score{}, err
	}
	// A baseline that fails on every case is no measure, and has a try for each time of asking.
	for try := 1; ; try++ {
		name := ledger.Hash(fmt.Sprint(rep.number, try), string(purpose), content)
		scored, err := r.sitOnce(ctx, name, purpose, commit, fmt.Sprintf("%s, replicate %d", who, rep.number))
		if err != nil || scored.problem == "" || content != baseline {
			return scored, err
		} else if try >= r.Asks {
			return scored, halt{gate.BaseBroken, "The baseline does not work: " + scored.problem}
		}
	}
}

func (r *run) sitOnce(ctx context.Context, name string, purpose ledger.Purpose, commit, who string) (score, error) {
	view, err := r.Ledger.Read(ctx)
	if err != nil {
		return score{}, err
	}
	record, err := view.Sitting(r.Scope(), name)
	if err == nil && record.Attempt == "" {
		if err = r.open(ctx, &record, purpose, commit, who); err == nil {
			err = r.proctor(ctx, &record, r.sittings[name])
		}
	}
	if err != nil {
		return score{}, err
	}
	return r.read(ctx, record, purpose)
}

// open gives a sitting its first dollars, and its experiment.
func (r *run) open(ctx context.Context, record *ledger.Sitting, purpose ledger.Purpose, commit, who string) error {
	if r.sittings[record.Name] != nil {
		return nil
	}
	if record.Granted == 0 {
		if _, err := r.grant(ctx, record, purpose); err != nil {
			return err
		}
	}
	files, err := r.Repo.Files(ctx, commit)
	if err != nil {
		return err
	}
	e := r.experiment(purpose, measure.Side{Commit: commit, Files: files})
	e.Subject, e.Control, e.USD = runBranch(r.Number)+" "+who, ledger.Hash(r.Question, record.Name), record.Granted
	r.sittings[record.Name] = &sitting{Experiment: e}
	return nil
}

// grant sets dollars aside: what the trials could cost, but not so much of the run's that
// nothing else can go on meanwhile.
func (r *run) grant(ctx context.Context, record *ledger.Sitting, purpose ledger.Purpose) (float64, error) {
	wanted := min(float64(len(r.split(purpose)))*r.goal.Runner.TrialUSD(), r.USD/4)
	usd, err := r.afford(ctx, wanted/4, wanted)
	if err != nil {
		return 0, err
	}
	record.Granted += usd
	return usd, r.putSitting(ctx, *record)
}

func (r *run) putSitting(ctx context.Context, record ledger.Sitting) error {
	return r.Ledger.Append(ctx, func(tx *ledger.Tx) error { return tx.PutSitting(record) })
}

// proctor steps a sitting until every case has had its trial.
func (r *run) proctor(ctx context.Context, record *ledger.Sitting, s *sitting) error {
	for {
		g, wait, err := r.Measurer.Step(ctx, s.Experiment)
		switch {
		case err != nil:
			return err
		case !wait.Done():
			return r.pause(wait, map[ledger.Purpose]string{ledger.ForTraining: "scoring", ledger.ForTesting: "testing"}[s.Purpose]+s.Subject[len(runBranch(r.Number)):])
		case g.Evidence == nil:
			return halt{g.Reason, cmp.Or(g.Detail, g.Headline())}
		}
		view, err := r.Ledger.Read(ctx)
		if err != nil {
			return err
		}
		before := *record
		if record.Usage, err = measure.UsageOf(view, g.Evidence.Attempt); err != nil {
			return err
		}
		if g.Final || g.State == gate.Failed && !g.Chancy {
			if record.Attempt = g.Evidence.Attempt; g.State == gate.Failed {
				record.Problem = g.Detail
			}
			r.Measurer.Drop(s.Experiment)
			delete(r.sittings, record.Name)
			return r.putSitting(ctx, *record)
		} else if *record != before {
			if err := r.putSitting(ctx, *record); err != nil {
				return err
			}
		}
		if err := r.retry(ctx, record, s, g); err != nil {
			return err
		}
	}
}

// retry goes on with a sitting that ran out of dollars, or met trouble for the first
// time since it last got anywhere.
func (r *run) retry(ctx context.Context, record *ledger.Sitting, s *sitting, g report.Goal) (err error) {
	const crumb = 1e-6
	switch progress := 1 + g.Evidence.Trials; {
	case g.Reason == gate.Budget:
		if s.USD, err = r.grant(ctx, record, s.Purpose); err != nil {
			return err
		}
	case s.retried == progress:
		return halt{g.Reason, fmt.Sprintf("The trials of%s could not be run: %s", s.Subject[len(runBranch(r.Number)):], cmp.Or(g.Detail, g.Headline()))}
	default:
		s.retried, s.USD = progress, crumb
	}
	return r.Measurer.Rerun(ctx, s.Experiment)
}

// read takes a finished sitting's scores from its trials. An agent that crashes has
// scored 0. A verifier that does has given no score.
func (r *run) read(ctx context.Context, record ledger.Sitting, purpose ledger.Purpose) (score, error) {
	view, err := r.Ledger.Read(ctx)
	if err != nil {
		return score{}, err
	}
	trials, err := measure.ReadCases(view, record.Attempt)
	scores := map[string]float64{}
	for _, c := range trials {
		if c.Head.Worst.Gap != gate.NotVerified {
			scores[c.ID] = c.Head.Score
		}
	}
	scored, split := score{attempt: record.Attempt, usage: record.Usage, problem: record.Problem}, r.split(purpose)
	if len(trials) > 0 && !slices.ContainsFunc(trials, func(c measure.Case) bool { return c.Head.Worst.Gap == "" }) {
		scored.problem = cmp.Or(trials[0].Head.Worst.Detail, "the verifier gives no score on any case")
	}
	benchmarks := r.benchmarks(split)
	for _, b := range benchmarks {
		own := make([]float64, b.Cases)
		for i, c := range split[:b.Cases] {
			var has bool
			// In choosing, a harness must gain nothing by breaking the verifier where it would fail.
			if own[i], has = scores[c.ID]; !has && purpose == ledger.ForTesting {
				own[i] = math.NaN()
			}
		}
		scored.parts, split = append(scored.parts, compound.ScoreOf(own)), split[b.Cases:]
	}
	scored.mean = compound.Mean(benchmarks, scored.parts)
	return scored, err
}
