package gate

import (
	"maps"
	"math"
	"slices"
)

// leastSlack keeps a gain in one unit provable where the margin is 0.
const leastSlack = 0.01

// unitID names what a claim with Each judges: a case, or one of its Subs.
type unitID struct {
	index int
	sub   string
}

// roster knows which cases have had their units named.
type roster []bool

// enrol returns the units of a case, the first time that the base gets it right,
// and otherwise none. The head has no say in them, so it can't drop a slow one.
func (r roster) enrol(o observation) []unitID {
	if r[o.index] || o.baseWrong || math.IsNaN(o.base) {
		return nil
	}
	r[o.index] = true
	if len(o.baseSubs) == 0 {
		return []unitID{{index: o.index}}
	}
	var ids []unitID
	for _, sub := range slices.Sorted(maps.Keys(o.baseSubs)) {
		ids = append(ids, unitID{o.index, sub})
	}
	return ids
}

// of narrows a pair to one unit, for a test that knows no other.
func (o observation) of(id unitID) observation {
	if o.index = 0; id.sub != "" {
		o.base, o.head = subValue(o.baseSubs, id.sub), subValue(o.headSubs, id.sub)
	}
	return o
}

func subValue(subs map[string]float64, name string) float64 {
	if v, has := subs[name]; has && math.Abs(v) <= maxValue {
		return v
	}
	return math.NaN()
}

// unitGuard is the guard that a claim with Each holds every unit to.
func (c Claim) unitGuard() Claim {
	if c.Aim == Improve {
		c.Aim, c.Margin, c.Bar = Guard, c.Tolerance, baseBar
	}
	return c
}

// meanGuard is the one that it holds their mean to. Beside a gain it is tight, or
// else a small gain in one unit would carry a loss in all the others.
func (c Claim) meanGuard() Claim {
	guard := c.unitGuard()
	if c.Aim == Improve {
		guard.Margin = min(c.Tolerance, max(c.Margin, leastSlack))
	}
	return guard
}

// Units returns the figures of each unit of a claim with Each, in the order of
// their cases. It returns none for any other claim, or for a case that the base
// has never got right.
func (g *Gate) Units(claim int) []UnitResult {
	if g.inert() || g.right.blind() != "" {
		return nil
	}
	if t, ok := g.claims[claim].test.(interface{ results() []UnitResult }); ok {
		return t.results()
	}
	return nil
}

// unitStanding words what is known of a unit.
func unitStanding(worse, better, held bool) decision {
	switch {
	case worse:
		return decision{Failed, Regression}
	case better:
		return decision{Passed, Improved}
	case held:
		return decision{Passed, Held}
	}
	return unmeasured(Budget)
}
