package calibrate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"ork/app/ledger"
	"ork/app/measure"
	"ork/app/review"
	"ork/checks/gate"
	"ork/recipes"
	"ork/recipes/config"
	"ork/recipes/plan"
)

const score = "score"

// subject is the goal that is calibrated, on the base that its controls copy.
type subject struct {
	rules *measure.Rules
	goal  *config.Goal
	base  measure.Side
	named *measure.Side // the user's own degraded copy
}

func (c *Calibrator) subjectOf(ctx context.Context, order ledger.Order) (s subject, err error) {
	if found, err := c.repo.Resolve(ctx, order.Base); found == "" {
		return s, cmp.Or(err, review.Refuse(fmt.Errorf("the commit %.8s that was to be calibrated is gone, as after a forced push", order.Base)))
	}
	if s.rules, err = c.reviewer.Rules(ctx, order.Base); err != nil {
		return s, err
	}
	if s.goal, err = pick(s.rules.Config, order.Goal); err != nil {
		return s, err
	}
	if s.base = (measure.Side{Commit: order.Base, Files: s.rules.Files}); order.Degraded == "" {
		return s, nil
	}
	// It is not merged into the base, so that an older, worse commit will do.
	s.named = &measure.Side{Commit: order.Degraded}
	if s.named.Files, err = c.repo.Files(ctx, order.Degraded); err != nil {
		return s, err
	}
	if s.rules.Watched(s.goal, s.named.Files) == s.rules.Watched(s.goal, s.base.Files) {
		return s, review.Refuse(fmt.Errorf("%.8s is no degraded copy, as it differs from the base in no file that the goal %q watches; name a commit that makes its code worse", order.Degraded, s.goal.Name))
	}
	return s, nil
}

func pick(cfg *config.Config, name string) (*config.Goal, error) {
	if name != "" {
		return cfg.Goal(name)
	}
	if len(cfg.Goals) == 1 {
		return &cfg.Goals[0], nil
	}
	var names []string
	for _, g := range cfg.Goals {
		names = append(names, g.Name)
	}
	return nil, review.Refuse(fmt.Errorf("one goal is calibrated at a time; name one of %s", strings.Join(names, ", ")))
}

// aim is the claim that the goal's own proposals make or, if it has none, people's changes.
func (s subject) aim() gate.Aim {
	if _, improves := s.goal.Improves(); improves {
		return gate.Improve
	}
	return gate.Guard
}

// control is an experiment whose right verdict is known.
type control struct {
	*measure.Experiment
	damage *plan.Damage // nil for an unchanged copy
}

func (s subject) experiment(name string) *measure.Experiment {
	return &measure.Experiment{
		Rules: s.rules, Goal: s.goal, Base: s.base, Head: s.base, Aim: s.aim(), Purpose: ledger.ForCalibrate, Subject: name, Background: true,
		// With another budget it is another gate, of which earlier controls say nothing.
		Control: fmt.Sprintf("%s; %d %g %g", name, s.goal.Budget.Trials, s.goal.Budget.Hours, s.goal.AttemptUSD()),
	}
}

func (s subject) copy(number int) *control {
	return &control{Experiment: s.experiment(fmt.Sprint("unchanged copy ", number))}
}

// degraded returns the degraded copies. They are held to the guards and not to the
// improve claim, which a copy that is no worse would fail just as well.
func (s subject) degraded(memory float64) []*control {
	if s.named != nil {
		e := s.experiment("degraded copy")
		e.Aim, e.Head = gate.Guard, *s.named
		return []*control{{e, &plan.Damage{Name: "named", How: fmt.Sprintf("is commit %.8s", s.named.Commit)}}}
	}
	var all []*control
	for _, damage := range recipes.Degrade(s.goal, s.base.Files, memory) {
		e := s.experiment(strings.TrimSuffix(damage.Name+" copy, "+damage.Metric, ", "))
		if e.Aim, e.Goal, e.Head.Run = gate.Guard, narrowed(s.goal, damage.Metric), damage.Run; damage.Files != nil {
			e.Head.Files = damage.Files
		}
		all = append(all, &control{e, &damage})
	}
	return all
}

// narrowed keeps the score and the metric that a damage is aimed at, or for wrong
// answers those that the verifier prints. A side effect, such as the time that it
// takes to spoil an answer, then can't fail the copy first.
func narrowed(goal *config.Goal, metric string) *config.Goal {
	g := *goal
	g.Metrics = slices.DeleteFunc(slices.Clone(g.Metrics), func(m config.Metric) bool {
		kept := m.Name == score || m.Name == metric || metric == "" && !m.BuiltIn()
		return !kept
	})
	return &g
}
