package compound

import (
	"maps"
	"math"
	"slices"
	"sort"

	"ork/checks/gate"
)

// Reasons for which an improver is unmeasured, beside the gate's.
const (
	TooFewReplicates gate.Reason = "too_few_replicates" // no string of wins could have reached the bar
	UnequalSteps     gate.Reason = "unequal_steps"      // a longer search gains less for each step, whoever improves
)

// Claim is the verdict on one of the two.
type Claim struct {
	State  gate.State  `json:"state"`
	Reason gate.Reason `json:"reason"`
	// Effect is a gain in score for the solver, and one in efficiency for the improver.
	Effect *Estimate `json:"effect"`
	// More is the fewest further replicates that could pass it. MoreIfReal is how many
	// would settle it if they went as those so far, or 0 if no number would.
	More       int `json:"more_replicates,omitempty"`
	MoreIfReal int `json:"more_replicates_if_real,omitempty"`
}

// solver claims that the harnesses which the generations chose beat the baseline on
// the test cases. Each replicate is a round of fresh trials, as the gate has them.
func (r Run) solver() Claim {
	contrasts := make([][]contrast, len(r.Replicates))
	for i, rep := range r.Replicates {
		for _, chosen := range rep.Lineage {
			contrasts[i] = append(contrasts[i], contrast{chosen, rep.Baseline})
		}
	}
	if r.Replicates[0].Baseline.Test[0].Cases == nil { // a table may repeat one baseline's trials
		contrasts = [][]contrast{slices.Concat(contrasts...)}
	}
	switch gain := r.onCases(contrasts); {
	case *gain.Low > 0:
		return Claim{State: gate.Passed, Reason: gate.Improved, Effect: &gain}
	case *gain.High < 0:
		return Claim{State: gate.Failed, Reason: gate.NoGain, Effect: &gain}
	case gain.Value == 0:
		return Claim{State: gate.Unmeasured, Reason: gate.NoSign, Effect: &gain}
	default:
		return Claim{State: gate.Unmeasured, Reason: gate.TooFewCases, Effect: &gain}
	}
}

// matches pairs what promoted improvers chose with what the baseline chose in their
// place. With no control, the first generation stands in for that of the last.
func (rep Replicate) matches() (all []contrast) {
	for _, g := range slices.Sorted(maps.Keys(rep.Control)) {
		if g > 0 || len(rep.Control) == 1 { // the first improver was given, and says nothing of those that followed
			all = append(all, contrast{rep.Lineage[g], rep.Control[g]})
		}
	}
	if last := len(rep.Lineage) - 1; all == nil && last > 0 {
		return []contrast{{rep.Lineage[last], rep.Lineage[0]}}
	}
	return all
}

// lead is by how much the heads were the more efficient, at the least.
func (r Run) lead(all []contrast) float64 {
	var leads []float64
	for _, c := range all {
		if c.head.Test[0].Cases == nil {
			leads = append(leads, r.gains([][]contrast{{c}})[0]/float64(c.head.Steps))
			continue
		}
		gains := make([]Score, len(r.Benchmarks))
		for i, b := range r.Benchmarks {
			for _, gain := range caseGains([]contrast{c}, i, b.Cases) {
				gains[i].Mean += gain.X / float64(b.Cases)
			}
		}
		leads = append(leads, Mean(r.Benchmarks, gains)/float64(c.head.Steps))
	}
	return tidy(mean(leads))
}

// improver claims that promoted improvers are more efficient than the baseline. A search
// is the unit of luck, so there is one bet for each replicate, however many cases it has.
// If the improver makes no difference, the arms could have been swapped, and a lead is as
// likely as the same lag: the bet needs no more than that.
func (r Run) improver() Claim {
	var leads, lags []float64
	for _, rep := range r.Replicates {
		all := rep.matches()
		if all == nil {
			return Claim{State: gate.Unmeasured, Reason: gate.NotAsked}
		} else if slices.ContainsFunc(all, func(c contrast) bool { return c.head.Steps != c.base.Steps }) {
			return Claim{State: gate.Unmeasured, Reason: UnequalSteps}
		}
		leads, lags = append(leads, r.lead(all)), append(lags, r.lead(swapped(all)))
	}
	c := Claim{State: gate.Unmeasured, Reason: gate.NoSign, Effect: &Estimate{Value: tidy((mean(leads) - mean(lags)) / 2), Low: bound(leads, r.Bar)}}
	if low := bound(lags, gate.Bar(1, 0)); low != nil {
		c.Effect.High = new(0 - *low)
	}
	pro, con := bets(leads, 0), bets(lags, 0)
	toPass, toFail := reach(pro, r.Bar), reach(con, gate.Bar(1, 0))
	switch e := c.Effect; {
	case toFail > 0 && toPass == 0 && e.Value < 0:
		c.State, c.Reason = gate.Failed, gate.NoGain
	case toPass > 0 && toFail == 0 && e.Value > 0:
		c.State, c.Reason = gate.Passed, gate.Improved
	case toPass > 0 || toFail > 0: // the typical replicate says one thing, and their mean another
		e.Low, e.High, c.More = nil, nil, 1
	default:
		if len(leads) < Fewest(r.Bar) {
			c.Reason = TooFewReplicates
		}
		c.More, c.MoreIfReal = more(pro, []gate.Wager{{X: 1, Count: 1}}, r.Bar), max(more(pro, pro, r.Bar), more(con, con, gate.Bar(1, 0)))
	}
	return c
}

// Fewest is how many replicates it takes to reach a bar, if the improver wins them all.
func Fewest(bar float64) int { return more(nil, []gate.Wager{{X: 1, Count: 1}}, bar) }

// bets backs the leads being above m. Each is scaled by the median size of those before,
// so that one lucky search counts for no more than an ordinary one.
func bets(leads []float64, m float64) []gate.Wager {
	var sizes []float64
	wagers := make([]gate.Wager, len(leads))
	for i, lead := range leads {
		z := tidy(lead - m)
		size := math.Abs(z)
		if wagers[i].Count = 1; z == 0 {
			continue
		} else if n := len(sizes); n > 0 {
			size = max(size, sizes[(n-1)/2])
		}
		at, _ := slices.BinarySearch(sizes, math.Abs(z))
		wagers[i].X, sizes = z/size, slices.Insert(sizes, at, math.Abs(z))
	}
	return wagers
}

// reach returns after how many wagers the evidence first stood at the bar, or 0.
func reach(wagers []gate.Wager, bar float64) int {
	for n := range wagers {
		if gate.Evidence(wagers[:n+1]) >= bar {
			return n + 1
		}
	}
	return 0
}

// bound is the greatest lead that is ruled out as too low, if any is.
func bound(leads []float64, bar float64) *float64 {
	beaten := func(m float64) bool { return reach(bets(leads, m), bar) > 0 }
	const farthest = 2
	switch { // from 0 outward, so that it lies on the side that the verdict implies
	case beaten(0):
		return new(edge(0, farthest, beaten))
	case beaten(-farthest):
		return new(edge(-farthest, 0, beaten))
	}
	return nil
}

// more is how many further wagers, like some, would bring the evidence to the bar, or 0.
func more(so, like []gate.Wager, bar float64) int {
	const farthest = 1000
	all := slices.Concat(so, like)
	// The evidence is convex in their number, so it crosses the bar only once.
	return sort.Search(farthest, func(n int) bool {
		for i := len(so); i < len(all); i++ {
			all[i].Count = float64(n) / float64(len(like))
		}
		return gate.Evidence(all) >= bar
	}) % farthest
}
