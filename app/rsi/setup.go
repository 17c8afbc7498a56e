package rsi

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"ork/app/ledger"
	"ork/app/measure"
	"ork/app/review"
	"ork/checks/compound"
	"ork/recipes/cases"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/solver"
	"ork/recipes/suite"
	"ork/runner/agent/harness"
)

// setup is what all of a run's searches share.
type setup struct {
	rules  *measure.Rules
	goal   *config.Goal
	cases  cases.Set
	base   measure.Side
	folder string // of the harness, in the repository
	// agent is the improver's model and its cap for a step.
	agent           config.Agent
	baseline, first *harness.Harness
	generations     int
}

func refuse(format string, args ...any) error { return review.Refuse(fmt.Errorf(format, args...)) }

func (l *Lab) setUp(ctx context.Context, order ledger.RSIOrder) (*setup, error) {
	files, err := l.Repo.Files(ctx, order.Base)
	if err != nil {
		return nil, err
	}
	s := &setup{base: measure.Side{Commit: order.Base, Files: files}, generations: order.Generations}
	if s.rules, err = measure.FetchRules(ctx, files, l.Sources); err != nil {
		return nil, err
	}
	if s.goal, err = pick(s.rules.Config, order.Goal); err != nil {
		return nil, err
	}
	if s.cases, err = s.rules.Cases(s.goal); err != nil {
		return nil, review.Refuse(err)
	} else if len(s.cases.Train) == 0 || len(s.cases.Heldout) == 0 {
		return nil, refuse("the goal %q has %d train and %d held-out cases, but needs some of each: one split chooses, and the other tests; name them under `cases`", s.goal.Name, len(s.cases.Train), len(s.cases.Heldout))
	}
	proposer := s.goal.Proposer
	if proposer.Command != "" || proposer.CLI != "" || proposer.Tune != nil {
		return nil, refuse("the proposer of %q does not run on a harness, so there is no improver to improve; make it `{model: PROVIDER/NAME}`", s.goal.Name)
	}
	s.agent = config.Agent{Model: cmp.Or(proposer.Model, s.goal.Runner.Models[0]), USD: proposer.Cap()}
	s.folder = solver.HarnessOf(s.goal)
	if s.baseline, err = harness.Load(s.rules.Visible(files).Sub(s.folder), s.folder); err != nil {
		return nil, review.Refuse(err)
	}
	if s.first = s.baseline; order.First != nil {
		s.first, err = harness.Load(plan.Overlay(nil, order.First), "")
	}
	return s, err
}

// pick returns the goal that is named, or else the only one that measures a harness.
func pick(cfg *config.Config, name string) (*config.Goal, error) {
	var able []string
	for i := range cfg.Goals {
		if g := &cfg.Goals[i]; solver.HarnessOf(g) != "" && (name == "" || name == g.Name) {
			able = append(able, g.Name)
		}
	}
	if _, err := cfg.Goal(name); name != "" && err != nil {
		return nil, review.Refuse(err)
	}
	switch len(able) {
	case 0:
		return nil, refuse("this needs a goal that measures the built-in agent on a harness, with `with: {model: PROVIDER/NAME, harness: FOLDER}`; `ork init --recipe harness` writes one")
	case 1:
		return cfg.Goal(able[0])
	}
	return nil, refuse("the goals %s each measure a harness; name one", strings.Join(able, ", "))
}

// benchmarks says how a split's cases, which are in order, fall into a suite's parts.
func (s *setup) benchmarks(split []cases.Case) (all []compound.Benchmark) {
	for _, run := range suite.Runs(s.goal, split) {
		all = append(all, compound.Benchmark{Name: run.Part.Key, Weight: run.Part.Weight, Cases: run.Cases})
	}
	if all == nil {
		return []compound.Benchmark{{Name: s.goal.Name, Weight: 1, Cases: len(split)}}
	}
	return all
}

// controlled reports whether a generation's improver is one that the verdict is on: a
// promoted one or, where there are none, one that was given.
func (s *setup) controlled(generation int) bool {
	return generation > 0 || s.generations == 1 && s.first.Files.Digest() != s.baseline.Files.Digest()
}
