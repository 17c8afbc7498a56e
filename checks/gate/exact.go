package gate

import (
	"math"
	"slices"
)

const (
	// exactRounds is how often a number must repeat to count as deterministic.
	exactRounds = 3
	// roundoff is the relative difference below which two numbers are the same.
	roundoff = 1e-12
)

// exact tests a claim on a deterministic number by comparing the sides' means.
type exact struct {
	claim    Claim
	cases    []exactCase
	weights  *weights
	unsteady bool
	worse    []int
	settled  bool // the means decided it
}

type exactCase struct {
	base, head     float64 // NaN until known
	compared       bool    // some pair had both values, from trials that were right
	noBase, noHead bool    // some pair since the last decision lacked that side alone
}

func newExact(c Claim, cases int) *exact {
	return &exact{claim: c, cases: slices.Repeat([]exactCase{{base: math.NaN(), head: math.NaN()}}, cases)}
}

func (e *exact) observe(o observation, p progress) decision {
	e.record(o)
	if p.at != 0 || p.rounds%exactRounds != 0 {
		return decision{}
	}
	return e.decide()
}

func (e *exact) record(o observation) {
	if c := &e.cases[o.index]; !o.aside {
		noBase, noHead := math.IsNaN(o.base), math.IsNaN(o.head)
		c.compared = c.compared || !noBase && !noHead
		c.noBase = c.noBase || noBase && !noHead || o.lost
		c.noHead = c.noHead || noHead && !noBase
		e.note(&c.base, o.base)
		e.note(&c.head, o.head)
	}
}

func (e *exact) note(known *float64, v float64) {
	if math.IsNaN(*known) {
		*known = v
	} else if math.Abs(v-*known) > roundoff*math.Abs(v) {
		e.unsteady = true
	}
}

func (e *exact) decide() decision {
	noBase := false
	for i := range e.cases {
		c := &e.cases[i]
		if c.noHead && !c.noBase {
			e.worse = append(e.worse, i)
		}
		noBase = noBase || c.noBase
		c.noBase, c.noHead = false, false
	}
	m, ok := e.means()
	switch {
	case len(e.worse) > 0:
		return e.claim.fail()
	case e.unsteady:
		return unmeasured(NotDeterministic)
	case noBase || !ok:
		return unmeasured(Missing)
	}
	e.settled = true
	if e.claim.Aim == Improve {
		if e.lead(m) > 0 {
			return e.claim.pass()
		}
		return e.claim.fail()
	}
	for i, c := range e.cases {
		if len(e.cases) > 1 && c.compared && e.claim.muchWorse(c.base, c.head) {
			e.worse = append(e.worse, i)
		}
	}
	if e.lead(m) < 0 || len(e.worse) > 0 {
		return e.claim.fail()
	}
	return e.claim.pass()
}

// means are taken over the cases that were compared.
type means struct{ base, head, gain, size float64 }

func (e *exact) means() (m means, ok bool) {
	n := 0.0
	for i, c := range e.cases {
		if c.compared {
			_, weight := e.weights.of(i)
			base, head := float64(weight*c.base), float64(weight*c.head)
			n += weight
			m.base += base
			m.head += head
			m.gain += e.claim.gain(base, head)
			m.size += math.Abs(base)
		}
	}
	return means{m.base / n, m.head / n, m.gain / n, m.size / n}, n > 0
}

// lead is the gain beyond the threshold, and zero if only roundoff parts them.
func (e *exact) lead(m means) float64 {
	needed := e.claim.threshold()
	if !e.claim.absolute() {
		needed *= m.size
	}
	if math.Abs(m.gain-needed) <= roundoff*m.size {
		return 0
	}
	return m.gain - needed
}

func (e *exact) left(p progress) int {
	return (exactRounds-p.rounds%exactRounds)*len(e.cases) - p.at
}

func (e *exact) soonest(p progress) (toFail, toDecide int) { return e.left(p), e.left(p) }

func (e *exact) describe(r *MetricResult) {
	r.Worse = slices.Clone(e.worse)
	m, ok := e.means()
	if !ok {
		return
	}
	effect := e.claim.effect(m.gain, m.size)
	if e.lead(m) == 0 && m.size > 0 {
		effect = e.claim.threshold()
	}
	r.Base, r.Head, r.Effect = number(m.base), number(m.head), number(effect)
	if e.settled {
		r.Low, r.High = number(effect), number(effect)
	}
}
