package gate

import "slices"

// decision is a state with its reason. The zero value is no decision yet.
type decision struct {
	state  State
	reason Reason
}

func unmeasured(r Reason) decision { return decision{Unmeasured, r} }

// status is where the attempt as a whole stands.
type status struct {
	decision
	running bool
	final   bool
}

// Outcome returns the verdict's state and reason without working out its figures.
func (g *Gate) Outcome() (State, Reason) {
	s := g.status()
	return s.state, s.reason
}

// Verdict returns what the evidence shows. Until Next returns nothing it is
// unmeasured, as is each claim that is undecided.
func (g *Gate) Verdict() Verdict {
	s := g.status()
	v := Verdict{State: s.state, Reason: s.reason, Trials: g.trials, Voids: g.voids, Final: s.final}
	if g.inert() {
		for _, c := range g.design.Claims {
			d := s.decision
			if g.design.Identical {
				d = identical(c)
			}
			v.Metrics = append(v.Metrics, MetricResult{State: d.state, Reason: d.reason})
		}
		return v
	}
	v.Rounds = g.rounds()
	v.Wrong, v.Flaky = g.right.report()
	for _, c := range g.claims {
		r := c.result()
		if g.right.blind() != "" {
			// With no working base there was nothing to compare with.
			r = MetricResult{State: Unmeasured, Reason: s.reason, Pairs: r.Pairs}
		}
		v.Metrics = append(v.Metrics, r)
	}
	return v
}

// identical judges claims when both sides have the same content.
func identical(claims ...Claim) decision {
	if slices.ContainsFunc(claims, func(c Claim) bool { return c.Aim != Guard }) {
		return decision{Failed, Identical}
	}
	return decision{Passed, Identical}
}

func (g *Gate) status() status {
	switch {
	case g.design.Identical:
		return status{decision: identical(g.design.Claims...), final: true}
	case g.design.Cases < 1:
		return status{decision: unmeasured(TooFewCases), final: true}
	case g.invalid != nil:
		return status{decision: unmeasured(Missing), final: true}
	}
	if reason := g.right.blind(); reason != "" {
		if g.owed() == 0 {
			return status{decision: unmeasured(reason), final: g.right.hopeless()}
		}
		if g.stopped && g.trials == 0 && g.voids > 0 {
			return status{decision: unmeasured(Missing)}
		}
		if !g.stopped || g.rounds() == 0 {
			reason = Budget
		}
		return status{decision: unmeasured(reason), running: !g.stopped}
	}
	if g.right.convicted() {
		return status{decision: decision{Failed, WrongOutput}, final: true}
	}
	if c := g.failed(); c != nil {
		// A wrong output is the more useful reason, and worth a few more pairs.
		if !g.stopped && g.right.unprobed() {
			return status{decision: unmeasured(Budget), running: true}
		}
		return status{decision: c.standing(), final: true}
	}
	return g.standing()
}

// standing is the status of an attempt with a working base and no failure.
func (g *Gate) standing() status {
	doubted, busy := g.right.doubts()
	busy = busy || g.owed() > 0
	d := decision{Passed, Held}
	spent := false // some claim can never pass
	for _, c := range g.claims {
		busy = busy || c.busy()
		if c.spent() && !spent {
			d, spent = c.standing(), true
		}
		d = graver(d, c.standing())
	}
	switch {
	case busy && !g.stopped:
		return status{decision: unmeasured(Budget), running: true}
	case doubted:
		d = unmeasured(Flaky)
	case g.owed() > 0:
		d = graver(d, unmeasured(Budget))
	case g.right.incomplete():
		d = graver(d, unmeasured(Missing))
	}
	return status{decision: d, final: d.state == Passed || spent && !busy}
}

// Combine returns the outcome of several verdicts that must all pass. Failed
// beats unmeasured, which beats passed, and the first of equals gives the
// reason. Among passes, Improved beats Held, Identical and Unaffected, in that
// order. No verdicts make a pass, Unaffected.
func Combine(verdicts ...Verdict) (State, Reason) {
	d := decision{Passed, Unaffected}
	for _, v := range verdicts {
		if v.State != Passed && v.State != Failed {
			v.State = Unmeasured
		}
		d = graver(d, decision{v.State, v.Reason})
	}
	return d.state, d.reason
}

func graver(a, b decision) decision {
	if b.rank() > a.rank() {
		return b
	}
	return a
}

func (d decision) rank() int {
	switch {
	case d.state == Failed:
		return 6
	case d.state != Passed:
		return 5
	case d.reason == Improved:
		return 4
	case d.reason == Held:
		return 2
	case d.reason == Identical:
		return 1
	case d.reason == Unaffected:
		return 0
	default: // a caller's own reason, such as a waiver, should stay in sight
		return 3
	}
}
