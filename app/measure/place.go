package measure

import (
	"context"
	"errors"
	"fmt"
	"time"

	"ork/app/ledger"
	"ork/checks/gate"
	"ork/checks/report"
	"ork/recipes"
	"ork/runner"
)

// place describes an experiment's attempt, on the machine that is to run it.
func (m *Measurer) place(ctx context.Context, e *Experiment) (ledger.Attempt, error) {
	header, chosen, err := m.describe(ctx, e)
	if err == nil && !chosen && !e.identical() { // which takes no runner to decide
		header.Machine, err = m.pool.Machine(ctx, e.needs())
	}
	return header, err
}

// placeAnew is place for someone who asks again, and who may have mended an
// image since. If the class that was chosen is gone, another may take over.
func (m *Measurer) placeAnew(ctx context.Context, e *Experiment) (ledger.Attempt, error) {
	header, chosen, err := m.describe(ctx, e)
	if err != nil || !chosen {
		return m.place(ctx, e)
	}
	switch machine, err := m.pool.Machine(ctx, e.needsLike(header.Machine)); {
	case unserved(err):
		return header, nil
	case err != nil || machine.Class() == header.Machine.Class():
		return header, err
	default:
		moved, err := m.move(ctx, e, machine)
		if unserved(err) {
			return header, nil
		}
		return moved, err
	}
}

// move has an attempt on another class of machine take over, unless the present
// one has decided, or has something against the head: that must not be escaped
// by waiting for a runner to leave.
func (m *Measurer) move(ctx context.Context, e *Experiment, to runner.Machine) (ledger.Attempt, error) {
	header, _, err := m.describe(ctx, e)
	if err != nil {
		return header, err
	}
	view, err := m.ledger.Read(ctx)
	if err != nil {
		return header, err
	}
	was, _, err := e.find(view, header)
	if err != nil {
		return header, err
	}
	switch a, err := load(view, was.Key); {
	case err != nil:
		return header, err
	case a != nil && a.binding():
		return header, fmt.Errorf("%w of the class %s is online, and what the earlier pairs showed there must be settled there", runner.ErrNoRunner, a.Machine.Class())
	case a != nil && a.counted > 0:
		header.Follows = a.Key
	}
	header.Machine = to
	return header, m.begin(ctx, e, header)
}

// replace finds out why no runner took up an attempt's batch. It returns the
// same attempt if one would now, or else one on another class of machine.
func (m *Measurer) replace(ctx context.Context, e *Experiment, a *attempt) (*attempt, error) {
	machine, err := m.pool.Machine(ctx, e.needsLike(a.Machine))
	if err != nil || machine.Class() == a.Machine.Class() {
		return a, err
	}
	if _, err := m.move(ctx, e, machine); err != nil {
		return nil, err
	}
	return m.open(ctx, e)
}

// retryAfter is the first pause after runners have failed at a batch. It doubles
// at each failure, up to about a day.
const retryAfter = 10 * time.Minute

// dueAgain reports whether to give the runners another try. No person may be
// there to ask for one, as after a merge. Advice is not worth reopening a verdict's report for.
func (m *Measurer) dueAgain(a *attempt) bool {
	return m.opts.Roving && a.Purpose != ledger.ForAdvice && a.verdict != nil && a.verdict.Reason == gate.NoRunner && !a.verdict.Final &&
		!m.Now().Before(a.concluded.Add(retryAfter<<min(a.outages-1, 7)))
}

// describe fills in an attempt's header, but for its design and key. It has a
// machine only if one was chosen before.
func (m *Measurer) describe(ctx context.Context, e *Experiment) (_ ledger.Attempt, chosen bool, err error) {
	if err := e.prepare(); err != nil {
		return ledger.Attempt{}, false, err
	}
	a := ledger.Attempt{
		Goal: e.Goal.Name, Purpose: e.Purpose, Subject: e.Subject, Base: e.Base.Commit, Head: e.Head.Commit,
		Content: e.stage.content, Budget: e.budget(), Split: e.stage.split, Started: m.Now(),
		Trust: e.trust(),
	}
	if recipes.SummarizerOf(e.Goal.Recipe) != nil {
		a.Recipe = e.Goal.Recipe
	}
	if !m.opts.Roving || e.identical() {
		return a, false, nil
	}
	view, err := m.ledger.Read(ctx)
	if err != nil {
		return a, false, err
	}
	asked, _, err := e.find(view, a)
	if err != nil {
		return a, false, err
	}
	last, chosen, err := view.Answering(asked)
	a.Machine = last.Machine
	return a, chosen, err
}

// begin makes the attempt the experiment's, and writes it down if it is new.
func (m *Measurer) begin(ctx context.Context, e *Experiment, header ledger.Attempt) error {
	var key string
	err := m.ledger.Append(ctx, func(tx *ledger.Tx) error {
		a, known, err := e.find(tx.View, header)
		if key = a.Key; err == nil && !known {
			a.Design.Shuffle = m.opts.Draw() >> 11 // JSON readers keep 53 bits
			err = e.writeDown(tx, a)
		}
		if err != nil || !m.opts.Roving || e.identical() {
			return err
		}
		return tx.Choose(a)
	})
	if err == nil {
		e.key = key
	}
	return err
}

func (e *Experiment) writeDown(tx *ledger.Tx, a ledger.Attempt) error {
	if err := enter(tx, e, &a); err != nil {
		return err
	}
	ids := make([]string, len(e.stage.cases))
	for i, c := range e.stage.cases {
		ids[i] = e.stage.idOf(i, c)
	}
	tx.Begin(a, ids)
	return nil
}

// find completes an attempt's design and key, and says if the ledger has it.
func (e *Experiment) find(view *ledger.View, a ledger.Attempt) (_ ledger.Attempt, known bool, err error) {
	if a.Design, err = e.design(view); err != nil {
		return a, false, err
	}
	a.Key = a.DeriveKey()
	_, known, err = view.Attempt(a.Key)
	return a, known, err
}

func (e *Experiment) needsLike(m runner.Machine) runner.Needs {
	needs := e.needs()
	needs.Like = m.Class()
	return needs
}

// unserved reports whether an error says that the pool has no machine to name.
func unserved(err error) bool {
	_, describing := errors.AsType[*runner.Describing](err)
	return describing || runner.Unavailable(err)
}

// unplaced is a step's answer after an error. The lack of a runner is reported,
// and not recorded, so that it ends when one joins.
func unplaced(e *Experiment, err error) (report.Goal, Wait, error) {
	if describing, ok := errors.AsType[*runner.Describing](err); ok {
		g := report.Settled(e.Goal.Name, gate.Unmeasured, gate.Budget, "")
		g.Running, g.Final = true, false
		return g, Wait{Job: describing.Job}, nil
	}
	if unserved(err) {
		return report.Settled(e.Goal.Name, gate.Unmeasured, gate.NoRunner, err.Error()), Wait{}, nil
	}
	return report.Goal{}, Wait{}, err
}
