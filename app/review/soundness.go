package review

import (
	"context"
	"fmt"
	"slices"

	"ork/app/measure"
	"ork/checks/gate"
	"ork/checks/report"
	"ork/recipes/config"
)

// regrading is what is asked of a goal whose verifier, commands or cases change.
type regrading struct {
	measure.Regraded
	soundness *measure.Experiment // nil if withheld
	withheld  report.Goal
	attacks   attacks
	// kept compares the sides on the cases that the change leaves alone.
	kept *measure.Experiment
}

// askSoundness adds a check of each goal that a person's change grades anew.
func (a *agenda) askSoundness() error {
	if a.newRules == nil || a.Purpose != "" || !a.borrowed && !a.regrades() {
		return nil
	}
	old := a.rules
	if a.borrowed {
		old = nil
	}
	for i := range a.newRules.Config.Goals {
		goal := &a.newRules.Config.Goals[i]
		if a.Aim == gate.Guard && a.Goal != "" && a.Goal != goal.Name {
			continue
		}
		regraded, err := measure.Regrade(old, a.newRules, goal)
		if g, unreachable := measure.Unreachable(goal.Name, err); unreachable {
			if why, withheld := a.withheld(goal.Name); withheld {
				g = why
			}
			a.questionOf(goal).regrading = &regrading{withheld: g}
		} else if err != nil {
			return err
		}
		if len(regraded.Changed) > 0 {
			a.planRegrading(a.questionOf(goal), goal, regraded)
		}
	}
	return nil
}

// questionOf returns the question about a goal, which the change may be adding.
func (a *agenda) questionOf(goal *config.Goal) *question {
	if i := slices.IndexFunc(a.questions, func(q *question) bool { return q.goal.Name == goal.Name }); i >= 0 {
		return a.questions[i]
	}
	q := &question{goal: goal, settled: report.Settled(goal.Name, gate.Passed, gate.Unaffected, "")}
	a.questions = append(a.questions, q)
	return q
}

func (a *agenda) planRegrading(q *question, goal *config.Goal, regraded measure.Regraded) {
	q.regrading = &regrading{Regraded: regraded}
	if g, withheld := a.withheld(goal.Name); withheld {
		q.regrading.withheld = g
		return
	}
	q.regrading.soundness = measure.Soundness(a.newRules, goal, a.head, regraded.Changed, a.Subject)
	q.regrading.attacks = a.planAttacks(q)
	if q.experiment != nil && len(regraded.Kept) > 0 {
		kept := *q.experiment
		kept.Only = regraded.Kept
		q.regrading.kept = &kept
	}
}

// stepSoundness returns nil where the change leaves the goal's grading alone.
func (r *Reviewer) stepSoundness(ctx context.Context, q *question) (*report.Goal, measure.Wait, error) {
	switch {
	case q.regrading == nil:
		return nil, measure.Wait{}, nil
	case q.regrading.soundness == nil:
		return &q.regrading.withheld, measure.Wait{}, nil
	}
	g, wait, err := r.measurer.Step(ctx, q.regrading.soundness)
	if err != nil || !wait.Done() || g.State != gate.Passed {
		return &g, wait, err
	}
	if g.Attacks, wait, err = r.stepAttacks(ctx, q); g.Attacks != nil && g.Attacks.State != gate.Passed {
		g.Follow(*g.Attacks)
	}
	return &g, wait, err
}

// stepRegraded takes over from g, if the head failed only where its code and its
// answers change together. The head has passed its own cases by then.
func (r *Reviewer) stepRegraded(ctx context.Context, q *question, g report.Goal) (report.Goal, measure.Wait, error) {
	excused := func(g report.Goal) bool {
		return g.Reason == gate.WrongOutput || g.Reason == gate.BuildFailed && q.regrading.Wholly
	}
	if q.regrading == nil || q.experiment.Aim != gate.Guard || !excused(g) {
		return g, measure.Wait{}, nil
	}
	alone := report.Settled(g.Name, gate.Passed, gate.Sound, "")
	alone.Notes = []string{"Code and its grading change together, and the head fails the base's. It was checked under its own verifier and cases, and no metric was compared."}
	if q.regrading.kept == nil || g.Reason == gate.BuildFailed {
		return alone, measure.Wait{}, nil
	}
	kept, wait, err := r.measurer.Step(ctx, q.regrading.kept)
	if q.regrading.Wholly && excused(kept) {
		return alone, wait, err
	}
	kept.Notes = append(kept.Notes, fmt.Sprintf("Code and answers change together. The sides were compared on the %s that stay the same, and the head was checked on the others under its own answers.",
		report.Count(len(q.regrading.Kept), "held-out case")))
	return kept, wait, err
}
