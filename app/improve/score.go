package improve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"ork/app/ledger"
	"ork/app/measure"
	"ork/checks/gate"
	"ork/checks/report"
	"ork/recipes/config"
	aide "ork/runner/search"
)

// A search only ranks candidates, and proves nothing, so a few rounds will do.
const (
	searchRounds = 3
	searchTrials = 20 // at least
)

// trialsFor is how many a candidate gets on train cases. Where they cost money,
// that is one round.
func trialsFor(goal *config.Goal, cases int) int {
	if len(goal.Runner.Models) > 0 {
		return 2 * cases
	}
	return max(searchTrials, 2*searchRounds*cases)
}

// onTrain returns an experiment that measures head against the base on train cases.
func (s *search) onTrain(subject string, head measure.Side) *measure.Experiment {
	set, _ := s.rules.Cases(s.goal) // they have been read before
	return &measure.Experiment{
		Rules: s.rules, Goal: s.goal, Base: s.base, Head: head, Aim: gate.Improve,
		Purpose: ledger.ForSearch, Subject: subject, Trials: trialsFor(s.goal, len(set.Train)), Background: true,
	}
}

// hasBaseline reports whether a search first finds the cases that the base fails.
func hasBaseline(goal *config.Goal) bool {
	metric, _ := goal.Improves()
	return searches(goal.Proposer) && metric.Name == "score"
}

// baseline runs the base against itself for one round. Later iterations on the
// same content find that attempt, and pay nothing.
func (ns *nodes) baseline(ctx context.Context) (measure.Wait, error) {
	if !hasBaseline(ns.goal) || ns.it.Baseline.Attempt != "" || len(ns.all) > 0 {
		return measure.Wait{}, nil
	}
	const name = "base"
	if ns.trials[name] == nil {
		set, _ := ns.rules.Cases(ns.goal)
		e := ns.onTrain(ns.it.Name()+" "+name, ns.base)
		e.Control, e.Trials, e.USD = name, 2*len(set.Train), ns.goal.Proposer.Cap()/2
		ns.trials[name] = e
	}
	_, training, wait, err := ns.train(ctx, ns.trials[name])
	if err != nil || !wait.Done() {
		return wait, err
	}
	return wait, ns.update(ctx, ns.it, func(it *ledger.Iteration) { it.Baseline = training }, nil)
}

// train steps an experiment, and once it is done says what it has cost this search.
func (ns *nodes) train(ctx context.Context, e *measure.Experiment) (_ report.Goal, t ledger.Training, _ measure.Wait, _ error) {
	g, own, wait, err := ns.try(ctx, ns.search, e)
	if err != nil || !wait.Done() {
		return g, t, wait, err
	} else if g.Evidence == nil {
		return g, t, wait, noRunner{errors.New(cmp.Or(g.Detail, g.Headline()))}
	}
	if t.Attempt = g.Evidence.Attempt; own {
		t.Usage, t.Seconds = g.Evidence.Usage, g.Evidence.Seconds
	}
	return g, t, wait, nil
}

// score measures a node against the base.
func (ns *nodes) score(ctx context.Context, n ledger.Node) (measure.Wait, error) {
	if n.Training.Cap == 0 && len(ns.goal.Runner.Models) > 0 {
		if n.Training.Cap = min(ns.left(), ns.goal.AttemptUSD()); n.Training.Cap <= 0 {
			n.Training.Cap, n.State, n.Capped, n.Problem = 0, aide.Barren, true, "nothing was left to measure it with"
		}
		if err := ns.put(ctx, n, nil); err != nil || n.State != aide.Open {
			return measure.Wait{}, err
		}
		n = ns.all[n.Number-1]
	}
	name := fmt.Sprint("node ", n.Number)
	if ns.trials[name] == nil {
		head, err := ns.side(ctx, n)
		if err != nil {
			return measure.Wait{}, err
		}
		ns.trials[name] = ns.onTrain(ns.it.Name()+" "+name, head)
		ns.trials[name].USD = n.Training.Cap
	}
	e := ns.trials[name]
	g, training, wait, err := ns.train(ctx, e)
	if err != nil || !wait.Done() {
		return wait, err
	}
	delete(ns.trials, name)
	delete(ns.retried, e)
	n.Training = training
	switch effect := effectOf(g); {
	case notItsFault(g):
		n.State, n.Void, n.Problem = aide.Barren, true, strings.TrimSuffix("it could not be measured: "+g.Headline()+": "+g.Detail, ": ")
	case g.Reason == gate.BuildFailed || g.FailsTests():
		n.State, n.Problem = aide.Broken, g.Detail
	case g.State == gate.Failed && g.Reason != gate.NoGain || g.Reason == gate.Missing:
		n.State, n.Problem = aide.Broken, g.Headline()
	case effect == nil || unfinished(g):
		n.State, n.Capped, n.Problem = aide.Barren, e.USD > 0, "its budget ran out before every train case had been tried"
	default:
		n.State, n.Score = aide.Scored, *effect
	}
	return wait, ns.put(ctx, n, nil)
}

// try steps one of a search's experiments, and says whether its attempt is this
// search's own. An earlier one's is used only if it came to something.
func (im *Improver) try(ctx context.Context, s *search, e *measure.Experiment) (g report.Goal, own bool, wait measure.Wait, err error) {
	if g, wait, err = im.Measurer.Step(ctx, e); err != nil || !wait.Done() || g.Evidence == nil {
		return g, false, wait, err
	}
	view, err := im.Ledger.Read(ctx)
	if err != nil {
		return g, false, wait, err
	}
	attempt, _, err := view.Attempt(g.Evidence.Attempt)
	switch own = attempt.Subject == e.Subject; {
	case err != nil:
		return g, own, wait, err
	case !own && (notItsFault(g) || unfinished(g)) && e.Control != e.Subject:
		anew := s.onTrain(e.Subject, e.Head)
		anew.Control, anew.Trials, anew.USD = e.Subject, e.Trials, e.USD
		*e = *anew
	case notItsFault(g) && !s.retried[e] && g.Evidence.Usage.USD == 0: // a second try would have a second cap
		s.retried[e] = true
		if err := im.Measurer.Rerun(ctx, e); err != nil {
			return g, own, wait, err
		}
	default:
		return g, own, wait, nil
	}
	return im.try(ctx, s, e)
}

// unfinished reports whether a budget ran out before every case had been tried.
func unfinished(g report.Goal) bool { return g.Reason == gate.Budget && g.Evidence.Rounds == 0 }

// effectOf is the effect on the metric to improve, if the evidence gives one.
func effectOf(g report.Goal) *float64 {
	for _, m := range g.Metrics {
		if m.Claim == gate.Improve {
			return m.Effect
		}
	}
	return nil
}
