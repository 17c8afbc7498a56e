package measure

import (
	"errors"

	"ork/app/ledger"
	"ork/checks/report"
)

// Purse is what one command may spend on models, over any number of attempts. An
// attempt that empties it gets no verdict and no further budget, so with another
// purse it goes on as if it had never stopped. A nil Purse bounds nothing.
type Purse struct {
	Left float64 // dollars; may be infinite
	// Pair is what a pair is expected to cost in an attempt that has had none, or 0.
	Pair float64
	// Opening, if set, is called before each batch of trials.
	Opening func(*Experiment)
	// Emptied is set once an attempt has had to stop.
	Emptied bool

	holder, job string // the attempt whose batch is drawing on it, and that batch
}

var errPurseEmpty = errors.New("the purse is empty")

// open cuts a batch down to the pairs that the purse can pay for. Batches take
// turns, since only when one is back is it known what it has left.
func (p *Purse) open(e *Experiment, a *attempt, size *batchSize) (Wait, error) {
	if p == nil {
		return Wait{}, nil
	}
	if e.budget().USD == 0 {
		p.announce(e)
		return Wait{}, nil
	}
	if p.holder != "" && p.holder != a.Key {
		return Wait{Job: p.job}, nil
	}
	pair := p.Pair
	if a.counted > 0 {
		pair = a.pairUSD()
	}
	pairs := (p.Left + crumb/2) / max(pair, crumb)
	if pairs < 1 {
		p.Emptied = true
		return Wait{}, errPurseEmpty
	}
	size.most = int(min(float64(size.most), pairs))
	p.announce(e)
	return Wait{}, nil
}

func (p *Purse) announce(e *Experiment) {
	if p.Opening != nil && e.Purpose != ledger.ForAdvice {
		p.Opening(e)
	}
}

// lend returns as many of the dollars wanted as there are.
func (p *Purse) lend(wanted float64) float64 {
	if p == nil {
		return wanted
	}
	return min(wanted, max(p.Left, 0))
}

func (p *Purse) hold(a *attempt) {
	if p != nil && a.batch.USD > 0 {
		p.holder, p.job = a.Key, a.batch.Job
	}
}

// pay takes out what the attempt has spent since it stood at before.
func (p *Purse) pay(a *attempt, before float64) {
	if p == nil {
		return
	}
	if p.Left -= a.used.USD - before; p.holder == a.Key && a.batch == nil {
		p.holder = ""
	}
}

// suspended reports on an attempt whose purse is empty.
func (a *attempt) suspended() report.Goal {
	g := a.report()
	g.Running = false
	g.Notes = append(g.Notes, "The cap on this run's spending cut this short. Another run goes on from here.")
	return g
}
