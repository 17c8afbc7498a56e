// Package measure runs one Experiment to a verdict. It knows no forge.
//
// Step reads what the ledger has of the experiment's attempt, submits what is
// missing, and returns. A batch of pairs is written down before it is
// dispatched and its results after, so whoever steps next can carry on.
package measure

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"ork/app/ledger"
	"ork/checks/gate"
	"ork/checks/report"
)

// Options tune a Measurer.
type Options struct {
	// Batch is about how long a batch runs, and so the most that a crash loses.
	Batch time.Duration
	// Fill pads batches of cheap pairs to that length. It suits a ledger whose
	// every write is a push, at the price of a few trials past the verdict.
	Fill bool
	// Roving suits a pool whose runners come and go. A question then keeps the
	// class of machine that it began on, and its verdict, whoever is online.
	Roving bool
	// Concluded, if set, hears of each verdict that is written down.
	Concluded func(ledger.Purpose, gate.Verdict)
	// Now and Draw default to the clock and to chance.
	Now  func() time.Time
	Draw func() uint64
}

// Measurer measures one repository's experiments. It is not safe for
// concurrent use.
type Measurer struct {
	ledger *ledger.Ledger
	pool   Pool
	opts   Options

	// attempts saves replaying the ledger at each step. stepped holds the keys
	// that were asked for since the last Release.
	attempts map[string]*attempt
	stepped  map[string]bool
	waiting  map[string]*Experiment // by key: those with a job in the pool
}

// New returns a Measurer that records in l and runs jobs in pool.
func New(l *ledger.Ledger, pool Pool, opts Options) *Measurer {
	if opts.Now == nil {
		opts.Now = time.Now
	}
	if opts.Draw == nil {
		opts.Draw = rand.Uint64
	}
	return &Measurer{ledger: l, pool: pool, opts: opts,
		attempts: map[string]*attempt{}, stepped: map[string]bool{}, waiting: map[string]*Experiment{}}
}

// Step takes the experiment as far as it can go without waiting, and reports
// on it. Until Wait is done, the report is of the evidence so far.
func (m *Measurer) Step(ctx context.Context, e *Experiment) (report.Goal, Wait, error) {
	if err := e.prepare(); err != nil {
		return report.Goal{}, Wait{}, err
	}
	g, ungraded, err := e.Rules.Ungraded(e.Goal)
	var wait Wait
	if !ungraded || len(e.stage.cases) > 0 {
		g, wait, err = m.step(ctx, e)
		e.noteUngraded(&g)
	}
	if err != nil || !wait.Done() {
		return g, wait, err
	}
	return m.stepAdvice(ctx, e, g)
}

func (m *Measurer) step(ctx context.Context, e *Experiment) (report.Goal, Wait, error) {
	for {
		a, err := m.open(ctx, e)
		if err == nil && a.stranded && m.opts.Roving {
			a, err = m.replace(ctx, e, a)
		}
		if err != nil {
			return unplaced(e, err)
		}
		if a.verdict != nil && !m.dueAgain(a) {
			return a.report(), Wait{}, nil
		}
		switch wait, err := m.advance(ctx, e, a); {
		case errors.Is(err, errPurseEmpty):
			return a.suspended(), Wait{}, nil
		case err != nil:
			delete(m.attempts, a.Key) // only the ledger is sure to be right now
			if !errors.Is(err, ledger.ErrBehind) {
				return report.Goal{}, Wait{}, err
			}
		case !wait.Done():
			return a.report(), wait, nil
		}
	}
}

// advance adds one event to an attempt, or says what it is waiting for.
func (m *Measurer) advance(ctx context.Context, e *Experiment, a *attempt) (Wait, error) {
	switch {
	case a.verdict != nil:
		return Wait{}, m.record(ctx, a, ledger.Event{Kind: ledger.Rerun, Budget: new(e.budget())}, nil)
	case a.batch != nil:
		defer e.Purse.pay(a, a.used.USD)
		return m.collect(ctx, e, a)
	case a.halt != nil || len(a.gate.Next(1)) == 0:
		return Wait{}, m.conclude(ctx, e, a, false)
	case a.spent():
		return Wait{}, m.conclude(ctx, e, a, true)
	default:
		return m.dispatch(ctx, e, a)
	}
}

// open returns the experiment's attempt, writing it down first if it is new.
func (m *Measurer) open(ctx context.Context, e *Experiment) (*attempt, error) {
	if e.key == "" {
		header, err := m.place(ctx, e)
		if err == nil {
			err = m.begin(ctx, e, header)
		}
		if err != nil {
			return nil, err
		}
	}
	m.stepped[e.key] = true
	if a := m.attempts[e.key]; a != nil {
		return a, nil
	}
	view, err := m.ledger.Read(ctx)
	if err != nil {
		return nil, err
	}
	a, err := load(view, e.key)
	if err != nil {
		return nil, err
	}
	if a == nil {
		return nil, errors.New("the branch " + ledger.Branch + " has lost an attempt; restore it to its newest commit")
	}
	m.attempts[e.key] = a
	return a, nil
}

// conclude records the verdict, and what follows from it.
func (m *Measurer) conclude(ctx context.Context, e *Experiment, a *attempt, outOfBudget bool) error {
	if outOfBudget {
		a.gate.Stop()
	}
	v := a.decide()
	err := m.record(ctx, a, ledger.Event{Kind: ledger.Verdict, Verdict: &v, OutOfBudget: outOfBudget}, func(tx *ledger.Tx) error {
		for i, result := range v.Metrics {
			if result.Reason == gate.NotDeterministic && e.Control == "" { // a control changes no later verdict
				tx.MarkNoisy(&a.Attempt, a.Design.Claims[i].Metric)
			}
		}
		if a.counted > 0 && !alone(a.Purpose) && a.Purpose != ledger.ForAdvice && (e.Control == "" || e.alike()) { // a degraded copy's pace is not the goal's
			tx.PutPace(a.Goal, a.typical())
		}
		if v.State == gate.Passed {
			return countPass(tx, &a.Attempt)
		}
		return nil
	})
	if err == nil && m.opts.Concluded != nil {
		m.opts.Concluded(a.Purpose, v)
	}
	return err
}

// record appends an event, with whatever else also writes, and then applies it.
func (m *Measurer) record(ctx context.Context, a *attempt, event ledger.Event, also func(*ledger.Tx) error) error {
	event.Time = m.Now()
	err := m.ledger.Append(ctx, func(tx *ledger.Tx) error {
		if err := tx.AddEvent(&a.Attempt, a.events, event); err != nil || also == nil {
			return err
		}
		return also(tx)
	})
	if err != nil {
		return err
	}
	return a.apply(event)
}

// Roving reports whether runners may join the pool later.
func (m *Measurer) Roving() bool { return m.opts.Roving }

// Now is the time, as the ledger records it.
func (m *Measurer) Now() time.Time { return m.opts.Now().UTC().Truncate(time.Second) }

// Rerun asks for more evidence on an experiment whose verdict is not final. It
// does nothing to one that is final, under way, or not yet begun.
func (m *Measurer) Rerun(ctx context.Context, e *Experiment) error {
	if err := m.rerun(ctx, e); err != nil {
		return err
	}
	advice, err := e.advice()
	if advice == nil {
		return err
	}
	return m.rerun(ctx, advice)
}

func (m *Measurer) rerun(ctx context.Context, e *Experiment) error {
	header, err := m.placeAnew(ctx, e)
	if unserved(err) {
		return nil // Step says so
	} else if err != nil {
		return err
	}
	e.key = "" // a metric may since have been found noisy, which is another attempt
	view, err := m.ledger.Read(ctx)
	if err != nil {
		return err
	}
	header, known, err := e.find(view, header)
	if !known {
		return err
	}
	e.key = header.Key
	a, err := m.open(ctx, e)
	if err != nil || a.verdict == nil || a.verdict.Final {
		return err
	}
	budget := e.budget()
	if err = m.record(ctx, a, ledger.Event{Kind: ledger.Rerun, Budget: &budget}, nil); errors.Is(err, ledger.ErrBehind) {
		delete(m.attempts, a.Key)
		return nil // another writer has asked already
	}
	return err
}

// Release lets go of every attempt that was not stepped since the last
// Release, stopping its job and recording the pairs that had finished.
func (m *Measurer) Release(ctx context.Context) error {
	var errs error
	for key, e := range m.waiting {
		if !m.stepped[key] {
			errs = errors.Join(errs, m.stop(ctx, e))
			delete(m.stepped, key)
		}
	}
	for key := range m.attempts {
		if !m.stepped[key] {
			delete(m.attempts, key)
		}
	}
	clear(m.stepped)
	return errs
}

// Drop forgets an experiment that has its verdict, for a caller with thousands of them.
func (m *Measurer) Drop(e *Experiment) {
	delete(m.attempts, e.key)
	delete(m.stepped, e.key)
}

// Suspend releases every attempt, as before an exit.
func (m *Measurer) Suspend(ctx context.Context) error {
	clear(m.stepped)
	return m.Release(ctx)
}

func (m *Measurer) stop(ctx context.Context, e *Experiment) error {
	defer delete(m.waiting, e.key)
	a, err := m.open(ctx, e)
	if err != nil || a.batch == nil {
		return err
	}
	if err := m.pool.Cancel(ctx, a.batch.Job); err != nil {
		return err
	}
	_, err = m.collect(ctx, e, a)
	return err
}
