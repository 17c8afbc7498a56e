package gate

import "slices"

// eachExact tests a claim with Each on a deterministic number, by comparing.
type eachExact struct {
	claim  Claim
	roster roster
	mean   *exact
	units  [][]*exactUnit // by case
}

type exactUnit struct {
	unitID
	guard    *exact
	pairs    int
	standing decision
}

func newEachExact(c Claim, cases int) *eachExact {
	return &eachExact{claim: c, roster: make(roster, cases), mean: newExact(c.meanGuard(), cases), units: make([][]*exactUnit, cases)}
}

func (e *eachExact) observe(o observation, p progress) decision {
	for _, id := range e.roster.enrol(o) {
		e.units[o.index] = append(e.units[o.index], &exactUnit{unitID: id, guard: newExact(e.claim.unitGuard(), 1), standing: unmeasured(Budget)})
	}
	for _, u := range e.units[o.index] {
		u.pairs++
		u.guard.record(o.of(u.unitID))
	}
	d := e.mean.observe(o, p)
	if d.state == "" {
		return d
	}
	if d.state == Failed && len(e.mean.worse) == 0 {
		d = e.claim.fail()
	}
	return e.decide(d)
}

// decide adds the units to what the mean's guard gave.
func (e *eachExact) decide(d decision) decision {
	gained, units := e.claim.Aim == Guard, decision{Passed, Held}
	for _, u := range slices.Concat(e.units...) {
		if u.standing = u.guard.decide(); u.standing.state == Passed && e.gains(u.guard) {
			u.standing, gained = e.claim.pass(), true
		}
		units = graver(units, u.standing)
	}
	switch d = graver(units, d); {
	case d.state != Passed:
		return d
	case gained:
		return e.claim.pass()
	}
	return e.claim.fail()
}

func (e *eachExact) gains(unit *exact) bool {
	m, _ := unit.means()
	return e.claim.Aim == Improve && (&exact{claim: e.claim}).lead(m) > 0
}

func (e *eachExact) left(p progress) int { return e.mean.left(p) }

func (e *eachExact) soonest(p progress) (toFail, toDecide int) { return e.mean.soonest(p) }

func (e *eachExact) describe(r *MetricResult) {
	e.mean.describe(r)
	for _, u := range slices.Concat(e.units...) {
		if u.standing.state == Failed {
			r.Worse = append(r.Worse, u.index)
		}
	}
}

func (e *eachExact) results() []UnitResult {
	var all []UnitResult
	for _, u := range slices.Concat(e.units...) {
		r := MetricResult{State: u.standing.state, Reason: u.standing.reason, Pairs: u.pairs}
		u.guard.describe(&r)
		r.Worse = nil
		all = append(all, UnitResult{Case: u.index, Sub: u.sub, MetricResult: r})
	}
	return all
}
