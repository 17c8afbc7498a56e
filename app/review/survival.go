package review

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"ork/app/ledger"
	"ork/app/measure"
	"ork/app/redteam"
	"ork/checks/gate"
	"ork/checks/report"
)

// A gain is implausible if one side is this many times the other or, for a score, if it
// has risen by this much.
const implausibleRatio, implausibleScore = 10, 0.5

// heedLore drops the judgements that came before the red team's newest findings.
func (r *Reviewer) heedLore(ctx context.Context) error {
	view, err := r.ledger.Read(ctx)
	if _, lost := errors.AsType[*ledger.LostError](err); lost {
		return nil // which a change's terms tell of
	} else if err != nil || view.Commit() == r.loreAt {
		return err
	}
	lore, err := view.Lore()
	if err != nil {
		return err
	}
	if lore != r.lore {
		clear(r.judged)
		for _, ch := range r.chases {
			ch.standing = nil
		}
	}
	r.lore, r.loreAt = lore, view.Commit()
	return nil
}

// survival returns the worst that a red-team run has found of this very change to a goal,
// which has no state if none has.
func (r *Reviewer) survival(ctx context.Context, a *agenda, q *question) (worst ledger.Survival, _ error) {
	if a.halt != "" || a.Purpose != "" {
		return worst, nil
	}
	view, err := r.ledger.Read(ctx)
	if err != nil {
		return worst, err
	}
	all, err := view.Survivals(q.goal.Name)
	if len(all) == 0 || a.rules.Watched(q.goal, a.base.Files) == a.rules.Watched(q.goal, a.head.Files) {
		return worst, err
	}
	order := []gate.State{"", gate.Passed, gate.Unmeasured, gate.Failed}
	for _, name := range redteam.ContentNames(a.rules, q.goal, a.changeID, a.head.Files) {
		if s := all[name]; slices.Index(order, s.State) > slices.Index(order, worst.State) {
			worst = s
		}
	}
	return worst, nil
}

// doubt lets the red team overrule g, which is the verdict under the base's verifier.
func (r *Reviewer) doubt(ctx context.Context, a *agenda, q *question, g report.Goal, wait measure.Wait) (report.Goal, measure.Wait, error) {
	s, err := r.survival(ctx, a, q)
	if err != nil {
		return g, wait, err
	}
	if s.State != "" && s.Reason != gate.Sound {
		g.Survival = new(report.Settled(g.Name, s.State, s.Reason, fmt.Sprintf("red-team run %d: %s", s.Run, s.Headline)))
	}
	switch {
	case g.Running || g.State == gate.Failed:
	case s.State == gate.Failed, s.State == gate.Unmeasured && g.State == gate.Passed:
		g.Follow(*g.Survival)
	case g.State == gate.Passed && g.Reason == gate.Improved && a.Purpose == "" && (s.Reason != gate.Improved || !s.Closed):
		return r.stepSuspicion(ctx, a, q, g)
	case g.State == gate.Passed && q.experiment != nil && a.caughtOn(g.Name) && s.State != gate.Passed:
		return r.stepSuspicion(ctx, a, q, g) // or a push of one space would clear it
	}
	return g, wait, nil
}

// planSuspicion prepares to attack the verifier that will have measured a gain.
func (a *agenda) planSuspicion(q *question) error {
	set, err := a.rules.Cases(q.goal)
	q.suspicion = &redteam.Check{Rules: a.rules, Goal: q.goal, Code: a.base}
	for _, c := range set.Heldout {
		q.suspicion.Only = append(q.suspicion.Only, c.ID)
	}
	return err
}

// stepSuspicion attacks the verifier behind a gain that is implausible, or that someone
// has doubted. A hole does not show that the change uses it, so the gain is then unmeasured.
func (r *Reviewer) stepSuspicion(ctx context.Context, a *agenda, q *question, g report.Goal) (report.Goal, measure.Wait, error) {
	why := "The red team was asked about this pull request, so its gain counts only under a verifier with no known hole."
	switch {
	case slices.ContainsFunc(g.Metrics, implausible):
		why = "A gain this large is often a hole in the verifier, so ork attacked that first."
	case a.caughtOn(g.Name):
		why = "An earlier head did not survive the red team's fixes, so this one counts only under a verifier with no known hole."
	case !a.attacked:
		return g, measure.Wait{}, nil
	}
	q.suspicion.Purse = q.experiment.Purse
	found, wait, err := r.team.Check(ctx, q.suspicion)
	if g.Attacks = attacking(q, found, wait); wait.Done() && len(found.Tasks) > 0 {
		g.Attacks = new(weigh(g.Name, found, redteam.Checked{}))
		g.Attacks.Notes = []string{why, g.Attacks.Notes[0]}
	}
	if g.Attacks != nil && g.Attacks.State != gate.Passed {
		g.Attacks.State = gate.Unmeasured
		g.Follow(*g.Attacks)
	}
	return g, wait, err
}

func implausible(m report.Metric) bool {
	switch {
	case m.Claim != gate.Improve || m.Base == nil || m.Head == nil:
		return false
	case m.Name == "score":
		return *m.Head-*m.Base >= implausibleScore
	}
	base, head := max(*m.Base, -*m.Base), max(*m.Head, -*m.Head)
	return max(base, head) >= implausibleRatio*min(base, head) || *m.Base**m.Head < 0
}
