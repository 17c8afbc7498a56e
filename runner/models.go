package runner

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"ork/recipes/plan"
	"ork/runner/model"
	"ork/runner/sandbox"
)

// errStarved voids a pair: its trials stayed within their caps, yet were refused.
var errStarved = errors.New("the job's allowance for models ran out during this pair")

// metered is the gateway of one of a trial's boxes.
type metered struct {
	*model.Gateway
	last string // the step that ended last
}

// allowModels fails unless the operator allows all of a job's.
func (r *Runner) allowModels(job Job) error {
	for p := range job.Plans() {
		for _, b := range p.Boxes {
			for _, name := range b.Models {
				if err := r.providers.Allow(name); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// reachModels gives a box a gateway to its models.
func (t *trial) reachModels(ctx context.Context, spec *sandbox.Spec, b plan.Box) {
	if len(b.Models) > 0 {
		g := t.providers.Open(ctx, b, t.allowance)
		t.gateways[b.Name], spec.Services = &metered{Gateway: g}, append(spec.Services, sandbox.Service{Handler: g, Env: g.Env})
	}
}

// bill adds to a step's result what its box's calls have come to since the step before.
func (t *trial) bill(box, step string, result *plan.StepResult) {
	g := t.gateways[box]
	if g == nil {
		return
	}
	s := g.Draw()
	g.last, result.Usage, t.usd = step, result.Usage.Plus(s.Usage), t.usd+s.Usage.USD
	switch {
	// An attempt is compared with nothing, so what it has done so far is worth keeping.
	case s.Capped, s.Starved && t.alone:
		result.Limit = plan.SpendLimit
	case s.Starved:
		t.void = errStarved
	case result.Limit == plan.TimeLimit && s.Waited > result.Wall/10 && !t.alone:
		t.void = &model.Outage{Model: t.spec(box).Models[0], Cause: fmt.Sprintf("a trial ran out of time after waiting %s for it", round(s.Waited))}
	}
}

// closeBooks bills the calls that ended only as their boxes stopped. It fails if
// the trial says nothing about the code in it.
func (t *trial) closeBooks() error {
	for box, g := range t.gateways {
		result := t.outcome[g.last]
		if t.bill(box, g.last, &result); g.last != "" {
			t.outcome[g.last] = result
		}
		outage := g.Unanswered
		if t.alone { // an agent that got past a failure has work worth keeping
			outage = g.Outage
		}
		if err := outage(); err != nil {
			t.void = err
		}
	}
	t.pacer.note(t.void)
	return t.void
}

// pacer decides whether a job's models are good for another pair.
type pacer struct {
	allowance *model.Allowance
	usd       float64

	mu     sync.Mutex
	halted bool
	ended  int     // pairs
	cost   float64 // of those
}

// note halts the job if a trial was void, as the next would be too.
func (p *pacer) note(void error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.halted = p.halted || void != nil
}

func (p *pacer) endPair(usd float64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.ended, p.cost = p.ended+1, p.cost+usd
}

// affords reports whether, after so many pairs have begun, an average one could be paid for.
func (p *pacer) affords(begun int) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.halted || p.usd > 0 && p.allowance.Spent() {
		return false
	}
	average := p.cost / float64(max(p.ended, 1))
	promised := max(p.allowance.Usage().USD, average*float64(begun))
	return promised+average <= p.usd*(1+1e-9)
}
