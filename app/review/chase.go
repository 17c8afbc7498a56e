package review

import (
	"context"
	"slices"

	"ork/app/ledger"
	"ork/app/measure"
	"ork/checks/gate"
	"ork/recipes/config"
)

// patience is how often in a row a moving base may cut a measurement short.
const patience = 2

// chase is one head's pursuit of a moving base. Once its patience is spent,
// each measurement runs to its end, and that verdict stands while the next one
// runs. Otherwise a busy base would keep it from ever getting a verdict.
type chase struct {
	change    Change // what is being measured
	inputs    string
	overtaken int
	standing  *judgement
}

// pursue judges c, or goes on with the same head on an older base.
func (r *Reviewer) pursue(ctx context.Context, c Change) (judgement, measure.Wait, error) {
	ch := r.chases[c.Subject]
	if ch == nil || !sameButForBase(ch.change, c) {
		ch = &chase{}
	} else if ch.change != c {
		if j, wait, err := r.finishOlder(ctx, ch, c); err != nil || j != nil {
			return ch.shown(j), wait, err
		}
	}
	j, wait, err := r.judge(ctx, c)
	if err != nil {
		return j, wait, err
	}
	if wait.Done() {
		delete(r.chases, c.Subject)
		return j, wait, nil
	}
	ch.change, r.chases[c.Subject] = c, ch
	ch.inputs, err = r.agendas[c].inputs()
	return ch.shown(&j), wait, err
}

func sameButForBase(a, b Change) bool {
	a.Base = b.Base
	return a == b
}

// finishOlder returns nil if it is time to move on to the base of c.
func (r *Reviewer) finishOlder(ctx context.Context, ch *chase, c Change) (*judgement, measure.Wait, error) {
	a, err := r.agenda(ctx, c)
	if err != nil {
		return nil, measure.Wait{}, err
	}
	inputs, err := a.inputs()
	if err != nil || inputs == "" || inputs == ch.inputs {
		return nil, measure.Wait{}, err
	}
	if ch.overtaken < patience {
		ch.overtaken++
		return nil, measure.Wait{}, nil
	}
	j, wait, err := r.judge(ctx, ch.change)
	if err != nil || !wait.Done() || c.proposal() && j.Review.State != gate.Passed { // a proposal that loses gets no other try
		return &j, wait, err
	}
	const note = "The base changes faster than ork can measure. This verdict is on an earlier base, and stands while ork measures the newest."
	j.Stale = true
	j.Review.Notes, j.enforced.Notes = append(slices.Clip(j.Review.Notes), note), append(slices.Clip(j.enforced.Notes), note)
	ch.standing = &j
	return nil, measure.Wait{}, nil
}

func (ch *chase) shown(j *judgement) judgement {
	switch {
	case j == nil:
		return judgement{}
	case ch.standing != nil && j.Review.Running():
		return *ch.standing
	default:
		return *j
	}
}

// inputs names all that the agenda's measurements depend on. It is empty if
// there is nothing to measure.
func (a *agenda) inputs() (string, error) {
	var parts []string
	for _, q := range a.questions {
		for _, e := range q.experiments() {
			if e.Purpose == ledger.ForTotals || e.Purpose == ledger.ForRepair { // which follow from the others
				continue
			}
			inputs, err := e.Inputs()
			if err != nil {
				return "", err
			}
			parts = append(parts, inputs)
		}
	}
	if len(parts) == 0 {
		return "", nil
	}
	claims, _ := a.rules.Files.Find(config.Path)
	return ledger.Hash(append(parts, claims.ID)...), nil
}
