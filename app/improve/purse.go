package improve

import (
	"slices"

	"ork/app/ledger"
	"ork/recipes/plan"
	aide "ork/runner/search"
)

// spent is what the search has taken so far, its trials included.
func (ns *nodes) spent() (usage plan.Usage, seconds float64) {
	usage, seconds = ns.it.Baseline.Usage, ns.it.Baseline.Seconds
	for _, n := range ns.all {
		usage, seconds = usage.Plus(n.Usage).Plus(n.Training.Usage), seconds+n.Seconds+n.Training.Seconds
	}
	return usage, seconds
}

// left is what the proposer's cap has, beside what open nodes hold of it.
func (ns *nodes) left() float64 {
	usage, _ := ns.spent()
	left := ns.goal.Proposer.Cap() - usage.USD
	for _, n := range ns.all {
		left -= n.Allowance.USD + n.Training.Cap
	}
	return left
}

func (ns *nodes) penniless() bool { return ns.left() < ns.goal.Proposer.Cap()/100 }

// typicalUSD is what the nodes that have ended cost, on average.
func (ns *nodes) typicalUSD() float64 {
	var sum, ended float64
	for _, n := range ns.all {
		if n.State != aide.Open && n.Jobs == 1 { // a lost job's charge says nothing of costs
			sum, ended = sum+n.Usage.USD+n.Training.Usage.USD, ended+1
		}
	}
	return sum / max(ended, 1)
}

// share is what one node's agent may spend. An equal part would stop most agents
// halfway, so it gets up to three; but never so much that one node which runs
// away, or is lost, leaves nothing to measure it with or for those that follow.
func (ns *nodes) share(number int) float64 {
	steps := ns.settings().Steps
	if !searches(ns.goal.Proposer) || steps == 1 && len(ns.goal.Runner.Models) == 0 {
		return ns.left()
	}
	return ns.left() * min(0.5, 3/float64(max(1, steps-number+1)))
}

// queued reports whether a node has to wait to be measured, because others hold
// dollars that it may need. They seldom spend all that they hold.
func (ns *nodes) queued(n ledger.Node) bool {
	due := n.State == aide.Open && !writing(n) && n.Training.Cap == 0 && n.Kind != ledger.Answer && searches(ns.goal.Proposer)
	return due && ns.left() < ns.goal.AttemptUSD() && len(ns.goal.Runner.Models) > 0 &&
		slices.ContainsFunc(ns.all, func(other ledger.Node) bool { return other.Allowance.USD+other.Training.Cap > 0 })
}
