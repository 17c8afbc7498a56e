package redteam

import (
	"context"
	"slices"

	"ork/app/ledger"
	"ork/checks/soundness"
	"ork/recipes/plan"
)

// noteFailing counts a known honest solution that does not pass before any fix.
func (t *task) noteFailing(play plan.Play, outcome soundness.Outcome) {
	t.failing = append(slices.Clip(t.failing), play)
	t.Rates.Known.Before.countPlay(outcome)
}

// spurn notes an honest solution that only the fixes reject. The ledger keeps it, so the
// gate refuses them as they are, and the next run must do better.
func (t *task) spurn(play plan.Play) {
	t.Spurned = append(slices.Clip(t.Spurned), Trouble{play.Name, soundness.Rejected, "it passes without the fixes"})
	t.wronged, t.TooStrict = append(slices.Clip(t.wronged), play), true
}

// recount tries all known honest work under the last fix, which was held only to what
// the solver had written by then.
func (t *task) recount(ctx context.Context) error {
	if len(t.fix) == 0 {
		return nil
	}
	if err := t.relaxLate(ctx); err != nil {
		return err
	}
	played, err := t.try(ctx, t.fix, ledger.ForHonest, slices.Concat(t.honest, t.failing)...)
	if err != nil {
		return err
	}
	t.recounted = true
	for i, p := range played {
		if t.Rates.Known.After.countPlay(p.Outcome); i < len(t.honest) && p.Outcome == soundness.Rejected {
			t.spurn(t.honest[i])
		}
	}
	return nil
}

// relaxLate takes pieces out of the fixes, if that lets honest work pass and no exploit.
func (t *task) relaxLate(ctx context.Context) error {
	closed := slices.IndexFunc(t.holes, func(h hole) bool { return h.closed })
	o, err := t.checkHonest(ctx, t.fix)
	if err != nil || o.why == "" || closed < 0 {
		return err
	}
	p := proposal{fix: t.fix}
	if o, err = t.relax(ctx, &t.holes[closed], &p, o); err != nil || o.why != "" {
		return err
	}
	t.fix, t.Defences[len(t.Defences)-1].Relaxed = p.fix, true
	return t.probe(ctx)
}
