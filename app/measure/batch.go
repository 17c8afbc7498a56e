package measure

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"ork/app/ledger"
	"ork/checks/gate"
	"ork/recipes"
	"ork/recipes/cases"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/tree"
	"ork/runner"
)

// dispatch writes down the next batch and submits it.
func (m *Measurer) dispatch(ctx context.Context, e *Experiment, a *attempt) (Wait, error) {
	needs := e.needsLike(a.Machine)
	runners, err := m.pool.Width(ctx, needs)
	if err != nil {
		return Wait{}, err
	}
	size := m.sizeBatch(a, a.width(runners, slices.ContainsFunc(e.stage.builds, func(b plan.Build) bool { return b.Command != "" })))
	if wait, err := e.Purse.open(e, a, &size); err != nil || !wait.Done() {
		return wait, err
	}
	batch := ledger.Event{Kind: ledger.Batch, Job: fmt.Sprintf("%s-%08x", a.Key, rand.Uint32()), Seconds: size.seconds}
	for i, slot := range a.gate.Ahead(size.least, size.most) {
		batch.Pairs = append(batch.Pairs, a.schedule(slot, i))
	}
	job, trees := e.job(batch)
	daily := e.Rules.Config.Budget
	var wait Wait
	if batch.USD, wait, err = m.Afford(ctx, daily, a.pairUSD(), e.Purse.lend(a.wantUSD(job))); err != nil {
		return Wait{}, err
	} else if !wait.Done() && a.Purpose == ledger.ForAdvice { // a verdict must not wait a day for it
		return Wait{}, m.conclude(ctx, e, a, true)
	} else if !wait.Done() {
		return wait, nil
	}
	err = m.record(ctx, a, batch, func(tx *ledger.Tx) error {
		return tx.Reserve(m.Now(), ledger.Spend{Seconds: batch.Seconds, USD: batch.USD}, daily.USD)
	})
	if err != nil {
		return Wait{}, err
	}
	job.Timed, job.Needs, job.Background, job.Share = timed(a.Design) || recipes.Times(e.Goal), needs, e.Background, size.share
	job.Built, job.USD = a.counted > 0, batch.USD
	m.waiting[a.Key] = e
	e.Purse.hold(a)
	return Wait{Job: job.ID}, m.pool.Submit(ctx, job, trees)
}

// schedule gives the i-th slot of the next batch its seed and its order. Both
// follow from the attempt's one random draw, so a round's pairs are the same
// however batches are cut, and an interruption draws nothing anew.
func (a *attempt) schedule(slot gate.Slot, i int) ledger.Pair {
	name := fmt.Sprint(a.Design.Shuffle, slot.Round, slot.Case)
	if slot.Purpose != gate.InRound {
		name = fmt.Sprint(name, " ", a.events, i)
	}
	random := rand.New(rand.NewChaCha8(sha256.Sum256([]byte(name))))
	pair := ledger.Pair{Slot: slot, HeadFirst: random.IntN(2) == 0}
	if pair.Seed == 0 {
		pair.Seed = 1 + random.Int64N(1<<31-1) // fits every language's seed
	}
	return pair
}

// job plans a batch, and gathers the only trees that its runner may ask for.
func (e *Experiment) job(batch ledger.Event) (runner.Job, tree.Set) {
	s := e.stage
	job := runner.Job{Version: runner.Version, ID: batch.Job, Allowance: max(1, time.Duration(batch.Seconds*float64(time.Second)))}
	kit := &plan.Kit{Trees: maps.Clone(s.trees), Builds: slices.Clip(s.builds)}
	for _, p := range batch.Pairs {
		trial := s.trial(s.cases[p.Case], p.Seed, kit)
		base, head := trial, trial
		base.Build, base.Run, head.Build, head.Run = s.base, e.Base.Run, s.head, e.Head.Run
		base.Side, head.Side = s.baseFiles, s.headFiles
		base.Other, head.Other = head.Side, base.Side
		var pair runner.Pair
		switch {
		case e.Purpose == ledger.ForAdvice:
			pair = e.planAdvice(base, head)
		case sat(e.Purpose):
			pair = runner.Pair{{Trust: plan.Isolated}, s.recipe.Plan(e.Goal, head)}
		case e.Contest != nil:
			pair = e.planPlay(p.Case, base, head)
		default:
			pair = runner.Pair{s.recipe.Plan(e.Goal, base), s.recipe.Plan(e.Goal, head)}
		}
		if p.HeadFirst {
			slices.Reverse(pair[:])
		}
		job.Pairs = append(job.Pairs, pair)
	}
	job.Builds = kit.Builds
	return job, kit.Trees
}

// trial is the part of a plan's needs that is the same for both sides.
func (s *stage) trial(c cases.Case, seed int64, kit *plan.Kit) plan.Trial {
	t := plan.Trial{Verifier: s.verifierOf(c.ID), Seed: seed, Input: kit.Tree(c.Input()), ID: c.ID, Files: c.Files, Kit: kit}
	_, t.InputIsFile = c.Files.Find("input")
	if t.Verifier != "" {
		t.Case = kit.Tree(c.Files)
	}
	return t
}

// trust is the weakest that any of its trials has. Only cases in a recipe's own
// format, and parts, can differ in that.
func (e *Experiment) trust() plan.Trust {
	s, weakest := e.stage, plan.Isolated
	_, differ := s.recipe.(cases.Finder)
	for _, c := range s.cases {
		if t := s.recipe.Plan(e.Goal, s.trial(c, 0, &plan.Kit{Trees: tree.Set{}})).Trust; t != plan.Isolated && weakest != plan.SharedProcess {
			weakest = t
		}
		if !differ && len(e.Goal.Parts) == 0 {
			break
		}
	}
	return weakest
}

// collect records what became of the open batch, or waits for it.
func (m *Measurer) collect(ctx context.Context, e *Experiment, a *attempt) (Wait, error) {
	batch := *a.batch
	result, status, err := m.pool.Result(ctx, batch.Job)
	switch {
	case err != nil:
		return Wait{}, err
	case status == runner.Pending:
		m.waiting[a.Key] = e
		return Wait{Job: batch.Job}, nil
	case status == runner.Unknown:
		return Wait{}, m.record(ctx, a, ledger.Event{Kind: ledger.Lost, Job: batch.Job}, nil)
	}
	event, err := e.readResult(batch, result, a.counted > 0)
	if err != nil {
		return Wait{}, err
	}
	rest := ledger.Spend{Seconds: batch.Seconds, USD: batch.USD}.Overrun(event.Seconds, event.Usage)
	if err := m.record(ctx, a, event, func(tx *ledger.Tx) error { return tx.Charge(batch.Time, rest) }); err != nil {
		return Wait{}, err
	}
	m.pool.Forget(batch.Job)
	delete(m.waiting, a.Key)
	return Wait{}, nil
}

func (e *Experiment) readResult(batch ledger.Event, result runner.Result, built bool) (ledger.Event, error) {
	event := ledger.Event{Kind: ledger.Results, Job: batch.Job, Seconds: result.Elapsed.Seconds(), Usage: result.Usage, Others: result.Others}
	if result.Machine.Platform != "" { // or else no machine took it up
		event.Machine = &result.Machine
	}
	if result.FailedBuild != nil {
		if event.Halt = e.stage.halt(*result.FailedBuild); built || len(result.Pairs) > 0 {
			event.Halt = &ledger.Halt{Reason: gate.NoRunner, Detail: "a runner could not repeat a build that had worked: " + event.Halt.Detail, Chancy: true}
		}
	} else if result.Error != "" {
		event.Halt = &ledger.Halt{Reason: gate.NoRunner, Detail: "the runner failed: " + result.Error}
	}
	if len(result.Pairs) > len(batch.Pairs) {
		return event, fmt.Errorf("job %s came back with more pairs than it had", batch.Job)
	}
	for i, got := range result.Pairs {
		p := batch.Pairs[i]
		p.Void, p.Seconds, p.Runner, p.Clocks = got.Void, got.Elapsed.Seconds(), got.Runner, got.Clocks
		if p.Void == "" {
			if p.HeadFirst {
				slices.Reverse(got.Outcomes[:])
			}
			for _, outcome := range got.Outcomes {
				for _, name := range slices.Sorted(maps.Keys(outcome)) {
					p.USD += outcome[name].Usage.USD
				}
			}
			if err := e.readOutcomes(&p, got.Outcomes); err != nil {
				return event, err
			}
		}
		event.Pairs = append(event.Pairs, p)
	}
	return event, nil
}

func (e *Experiment) readOutcomes(p *ledger.Pair, outcomes [2]plan.Outcome) (err error) {
	switch c := e.stage.cases[p.Case]; {
	case e.Purpose == ledger.ForAdvice:
		e.readAdvice(p, outcomes[0])
	case sat(e.Purpose):
		_, p.Head, err = e.readPair(c, [2]plan.Outcome{outcomes[1], outcomes[1]})
		p.Base = &ledger.Trial{}
	case e.Contest != nil:
		p.Base, p.Head, err = e.readPlay(c, outcomes)
	default:
		p.Base, p.Head, err = e.readPair(c, outcomes)
	}
	if why, void := errors.AsType[unjudged](err); void {
		p.Void, err = string(why), nil
	}
	return err
}

// unjudged says why a verifier that served the base could not begin on the head. As a
// fault, that would count against the head alone.
type unjudged string

func (u unjudged) Error() string { return string(u) }

func (s *stage) halt(failed runner.FailedBuild) *ledger.Halt {
	i := slices.IndexFunc(s.builds, func(b plan.Build) bool { return b.Key() == failed.Key })
	if i < 0 {
		return &ledger.Halt{Reason: gate.BaseBroken, Detail: "a case's setup " + failed.Result.Trouble(), Chancy: true}
	}
	online := s.builds[i].Network
	reason, side, step := gate.BaseBroken, "base", "build"
	if slices.Contains(s.headOnly, failed.Key) {
		reason, side = gate.BuildFailed, "head"
	}
	if online {
		step = "setup"
	}
	if s.builds[i].Tests {
		if step = "tests"; reason == gate.BuildFailed {
			reason = gate.WrongOutput
		}
	}
	return &ledger.Halt{Reason: reason, Detail: fmt.Sprintf("the %s's %s %s", side, step, failed.Result.Trouble()), Chancy: online || failed.Result.Limit != ""}
}

func (e *Experiment) readPair(c cases.Case, outcomes [2]plan.Outcome) (base, head *ledger.Trial, err error) {
	var trials [2]ledger.Trial
	for i, outcome := range outcomes {
		r, err := e.stage.recipe.Read(e.Goal, c, outcome)
		if err != nil {
			return nil, nil, err
		}
		if r.Early && i == 1 && trials[0].Gap == "" && e.Contest == nil && e.Purpose != ledger.ForSoundness {
			return nil, nil, unjudged(fmt.Sprintf("case %q: %s", c.ID, r.Detail))
		}
		trials[i] = ledger.Trial{Values: r.Values, Output: r.Output, Detail: r.Detail}
		if e.stage.split == "train" {
			const most = 1000
			trials[i].Said, trials[i].Why = strings.ToValidUTF8(r.Said[max(0, len(r.Said)-most):], ""), strings.ToValidUTF8(r.Why[:min(len(r.Why), most)], "")
		}
		if e.Purpose == ledger.ForTraining {
			trials[i].Trace = strings.ToValidUTF8(r.Trace, "")
		}
		switch r.Fault {
		case plan.RunFault:
			trials[i].Gap = gate.Crashed
		case plan.VerifyFault:
			trials[i].Gap = gate.NotVerified
		}
	}
	base, head = &trials[0], &trials[1]
	if e.Purpose == ledger.ForSoundness {
		ungraded(e.Goal, c, base)
		return base, head, nil
	}
	// Where the base's output is the answer, another output scores 0. That
	// matters when the score is a metric, and the gate compares no outputs.
	if base.Gap == "" && head.Gap == "" && base.Output != head.Output && slices.ContainsFunc(e.Goal.Metrics, func(m config.Metric) bool { return m.Name == score }) {
		head.Values[score] = 0
	}
	return base, head, nil
}
