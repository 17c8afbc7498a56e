package gate

// unit is the evidence on one unit of a noisy number. Each of its pairs is a bet.
// What has once been proved of it stays proved.
type unit struct {
	unitID
	// share is its part of the one chance in 20 of being wrong about any unit.
	// Cases get equal shares, since those are known before their units are.
	share float64
	pairs int

	guard       *sequential
	held, worse bool

	gain            *sequential // nil for a guard
	better, refuted bool
	backing         float64 // the evidence for its gain
}

func newUnit(id unitID, c Claim, share float64) *unit {
	u := &unit{unitID: id, share: share, guard: newNoisy(c.unitGuard(), 1), backing: 1}
	if c.Aim == Improve {
		u.gain = newNoisy(c, 1)
	}
	return u
}

func (u *unit) observe(o observation) {
	o = o.of(u.unitID)
	u.pairs++
	pro, con := u.guard.betOn(o)
	u.held = u.held || pro >= u.guard.claim.bar()
	u.worse = u.worse || con*u.share >= baseBar
	if u.gain != nil {
		u.backing, con = u.gain.betOn(o)
		u.better = u.better || u.backing*u.share >= baseBar
		u.refuted = u.refuted || con >= baseBar
	}
}

// betOn settles one pair at once, and returns the evidence for and against.
func (s *sequential) betOn(o observation) (pro, con float64) {
	s.bettor.observe(o)
	s.bettor.settle(&s.pro, &s.con)
	return s.pro.evidence(), s.con.evidence()
}

// promising reports whether the unit's gain has earned another pair.
func (u *unit) promising(budget int) bool { return u.backing >= promise(u.pairs, budget) }

// soonest is the fewest pairs, up to most, that could hold or break its guard.
func (u *unit) soonest(most int) int {
	win := growth(1, 1)
	return u.guard.pro.reach(u.guard.claim.bar(), win, u.guard.con.reach(baseBar/u.share, win, most))
}

func (u *unit) result() UnitResult {
	d := unitStanding(u.worse, u.better, u.held)
	r := UnitResult{Case: u.index, Sub: u.sub, MetricResult: MetricResult{State: d.state, Reason: d.reason, Pairs: u.pairs}}
	u.guard.describe(&r.MetricResult)
	// A unit goes on betting after it has held, and may since have lost some of its winnings.
	if floor := u.guard.claim.threshold(); u.held && r.Effect != nil && *r.Effect >= floor && (r.Low == nil || *r.Low < floor) {
		r.Low = &floor
	}
	return r
}
