// Package errand asks agents questions that are paid for once. An errand is in the
// ledger, with its allowance, before it is dispatched, and its answer after. So a loop
// can begin again from its top at every step, and be given the answers that it has had.
package errand

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"ork/app/ledger"
	"ork/app/measure"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/tree"
	"ork/runner"
	"ork/runner/agent"
)

const (
	mostSetbacks = 3
	// The ledger keeps this much of an answer.
	mostSaid, mostScript, mostFiles = 8 << 10, 100 << 10, 4 << 20
)

// Order is an errand to run.
type Order struct {
	// Name is a hash of all that the answer depends on. The rest is as in ledger.Errand.
	Scope, Name, About string
	// USD is the most that it may spend, and Cap the most for all of its scope. Both are
	// 0 for an agent that calls no model.
	USD, Cap float64
	Daily    config.DailyBudget
	// Whole has it wait for tomorrow, where the day has less than USD left.
	Whole bool
	// Job plans it with an allowance.
	Job func(usd float64) (runner.Job, tree.Set, error)
}

// Desk runs one repository's errands. It is not safe for concurrent use.
type Desk struct {
	ledger   *ledger.Ledger
	pool     measure.Pool
	measurer *measure.Measurer
	open     map[string]ledger.Errand // by job
}

// New returns a Desk.
func New(l *ledger.Ledger, pool measure.Pool, m *measure.Measurer) *Desk {
	return &Desk{ledger: l, pool: pool, measurer: m, open: map[string]ledger.Errand{}}
}

// Ask takes an errand as far as it can go without waiting. Once Wait is done, it has
// an answer or its Trouble.
func (d *Desk) Ask(ctx context.Context, o Order) (ledger.Errand, measure.Wait, error) {
	for {
		view, err := d.ledger.Read(ctx)
		if err != nil {
			return ledger.Errand{}, measure.Wait{}, err
		}
		e, err := view.Errand(o.Scope, o.Name)
		if err != nil || e.Done {
			return e, measure.Wait{}, err
		}
		var wait measure.Wait
		if e.About = o.About; e.Allowance == (ledger.Spend{}) {
			wait, err = d.dispatch(ctx, view, o, e)
		} else {
			wait, err = d.collect(ctx, e, false)
		}
		if !errors.Is(err, ledger.ErrBehind) && (err != nil || !wait.Done()) {
			return e, wait, err
		}
	}
}

func jobID(e ledger.Errand) string {
	return "errand-" + ledger.Hash(e.Scope, e.Name, e.Charged.String(), fmt.Sprint(e.Jobs))
}

func (d *Desk) dispatch(ctx context.Context, view *ledger.View, o Order, e ledger.Errand) (measure.Wait, error) {
	tab, err := view.Tab(o.Scope)
	if err != nil {
		return measure.Wait{}, err
	}
	// Half of what is left stays for others, and for another try if this job is lost.
	left := o.Cap - tab.Usage.USD - tab.Held
	usd := min(o.USD, left/2)
	switch crumbs := o.Cap / 50; {
	case o.USD == 0:
		usd = 0
	case tab.Held > crumbs/100 && usd < min(o.USD, o.Cap/8):
		return d.awaitOthers(o.Scope), nil
	case left < crumbs:
		e.Broke = true
		return measure.Wait{}, d.giveUp(ctx, e, "the cap of "+plan.Dollars(o.Cap)+" is spent")
	}
	usd, wait, err := d.measurer.Afford(ctx, o.Daily, usd/2, usd)
	if err != nil || !wait.Done() {
		return wait, err
	} else if o.Whole && usd < o.USD {
		return d.measurer.Tomorrow(), nil
	}
	job, trees, err := o.Job(usd)
	if err != nil {
		return measure.Wait{}, err
	}
	if wait, err := measure.AwaitMachine(ctx, d.pool, job.Needs); runner.Unavailable(err) {
		return measure.Wait{}, d.giveUp(ctx, e, err.Error())
	} else if err != nil || !wait.Done() {
		return wait, err
	}
	e.Revision, e.Jobs, e.Charged = e.Revision+1, e.Jobs+1, d.measurer.Now()
	e.Allowance = ledger.Spend{Seconds: max(1, job.Attempt.Boxes[0].Limits.Time.Seconds()), USD: usd}
	err = d.ledger.Append(ctx, func(tx *ledger.Tx) error {
		return errors.Join(tx.PutErrand(e, plan.Usage{}, nil), tx.Reserve(e.Charged, e.Allowance, o.Daily.USD))
	})
	if err != nil {
		return measure.Wait{}, err
	}
	job.ID, job.Background = jobID(e), true
	d.open[job.ID] = e
	return measure.Wait{Job: job.ID}, d.pool.Submit(ctx, job, trees)
}

// awaitOthers waits for a job that holds some of a scope's dollars.
func (d *Desk) awaitOthers(scope string) measure.Wait {
	for id, e := range d.open {
		if e.Scope == scope {
			return measure.Wait{Job: id}
		}
	}
	return measure.Wait{Until: d.measurer.Now().Add(time.Second)} // it was begun before a restart
}

func (d *Desk) giveUp(ctx context.Context, e ledger.Errand, why string) error {
	e.Revision, e.Done, e.Void, e.Trouble = e.Revision+1, true, true, why
	return d.ledger.Append(ctx, func(tx *ledger.Tx) error { return tx.PutErrand(e, plan.Usage{}, nil) })
}

// collect records what became of an errand's job, or waits for it.
func (d *Desk) collect(ctx context.Context, e ledger.Errand, recalled bool) (measure.Wait, error) {
	id := jobID(e)
	result, status, err := d.pool.Result(ctx, id)
	if err != nil || status == runner.Pending {
		d.open[id] = e
		return measure.Wait{Job: id}, err
	}
	answer := agent.Read(result)
	if status == runner.Unknown {
		answer = agent.Answer{Seconds: e.Allowance.Seconds, Usage: plan.Usage{USD: e.Allowance.USD}, Void: true, Trouble: "its job was lost"}
	}
	if answer.Void && !recalled {
		e.Setbacks++
	}
	if e.Done = !answer.Void || e.Setbacks >= mostSetbacks; e.Done {
		take(&e, answer)
	}
	rest := e.Allowance.Overrun(answer.Seconds, answer.Usage)
	e.Revision, e.Allowance, e.Usage = e.Revision+1, ledger.Spend{}, e.Usage.Plus(answer.Usage)
	err = d.ledger.Append(ctx, func(tx *ledger.Tx) error {
		return errors.Join(tx.PutErrand(e, answer.Usage, answer.ShortTrajectory()), tx.Charge(e.Charged, rest))
	})
	if err == nil {
		d.pool.Forget(id)
		delete(d.open, id)
	}
	return measure.Wait{}, err
}

func take(e *ledger.Errand, answer agent.Answer) {
	e.Said, e.Trouble = strings.ToValidUTF8(answer.Said[max(0, len(answer.Said)-mostSaid):], ""), answer.Trouble
	if e.Void, e.Cost = answer.Void, answer.Usage; e.Trouble == "" && answer.Unfinished() {
		e.Trouble = "the agent did not finish"
	}
	size := 0
	for _, f := range answer.Files {
		size += len(f.Content)
	}
	switch {
	case size > mostFiles:
		e.Trouble = "the agent changed more than 4 MiB of files"
	case len(answer.Script) > mostScript || strings.ContainsRune(answer.Script, 0):
		e.Trouble = "the agent's script is over 100 KiB, or is not text"
	default:
		e.Files, e.Script = answer.Files, strings.ToValidUTF8(answer.Script, "")
	}
}

// Recall stops the jobs of a scope, or of all if that is empty, as before an exit.
// What they have spent is recorded, where a lost job would be charged in full.
func (d *Desk) Recall(ctx context.Context, scope string) (errs error) {
	for id, e := range d.open {
		if scope != "" && e.Scope != scope {
			continue
		}
		err := d.pool.Cancel(ctx, id)
		if err == nil {
			_, err = d.collect(ctx, e, true)
		}
		errs = errors.Join(errs, err)
	}
	return errs
}
