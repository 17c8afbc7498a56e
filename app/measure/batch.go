package measure

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"ork/app/ledger"
	"ork/checks/gate"
	"ork/recipes"
	"ork/recipes/cases"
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
