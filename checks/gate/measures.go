package gate

import (
	"cmp"
	"math"
	"slices"
)

// measures bets once a round on a noisy number. A bet is the round's lead over
// the threshold, clipped at the median size of the earlier leads. It is fair
// whenever the lead is symmetric about zero, however wild the noise.
type measures struct {
	claim  Claim
	rounds []round
	next   round
	clip   clipper
}

// round sums one round's pairs that have both values.
type round struct {
	pairs              int
	base, head         float64
	baseSize, headSize float64 // of absolute values
	lnBase, lnHead     float64 // of the pairs with positive values
	flat               bool    // a tie at zero or below: a ratio of 1, but no logarithm
	signed             bool    // another pair with a value of zero or below: no ratio
	noBase, noHead     bool    // some pair lacks that side alone
}

func (r *round) add(o observation) {
	noBase, noHead := math.IsNaN(o.base), math.IsNaN(o.head)
	switch {
	case o.lost:
		r.noBase = true
		return
	case o.aside:
		return
	case noBase || noHead:
		r.noBase = r.noBase || !noHead
		r.noHead = r.noHead || !noBase
		return
	case o.base > 0 && o.head > 0:
		r.lnBase += math.Log(o.base)
		r.lnHead += math.Log(o.head)
	case o.base == o.head:
		r.flat = true
	default:
		r.signed = true
	}
	r.pairs++
	r.base += o.base
	r.head += o.head
	r.baseSize += math.Abs(o.base)
	r.headSize += math.Abs(o.head)
}

// hurdle is a threshold, as an effect and as the log of a ratio.
type hurdle struct{ effect, ln float64 }

func (m *measures) hurdle(threshold float64) hurdle {
	const (
		smallestRatio = 1e-12
		hair          = 1e-100 // so that a tie holds a guard with no tolerance
	)
	if m.claim.Aim == Guard && threshold == 0 {
		threshold = -hair
	}
	if m.claim.Higher {
		return hurdle{threshold, math.Log1p(max(threshold, smallestRatio-1))}
	}
	return hurdle{threshold, -math.Log1p(max(-threshold, smallestRatio-1))}
}

// lead is positive if the round beats the hurdle. At a hurdle of zero it only
// changes sign when the sides are swapped, which is what makes the bet fair.
func (m *measures) lead(r *round, h hurdle) float64 {
	c, n := m.claim, float64(r.pairs)
	switch {
	case c.Absolute:
		return c.gain(r.base, r.head)/n - h.effect
	case r.signed:
		return 2 * (c.gain(r.base, r.head) - h.effect*r.baseSize) / (r.baseSize + r.headSize)
	default:
		return c.gain(r.lnBase, r.lnHead)/n - h.ln
	}
}

func (m *measures) effect(r *round) float64 {
	c, n := m.claim, float64(r.pairs)
	switch {
	case c.Absolute:
		return c.gain(r.base, r.head) / n
	case r.signed:
		return c.effect(c.gain(r.base, r.head), r.baseSize)
	default:
		return c.gain(0, math.Expm1((r.lnHead-r.lnBase)/n))
	}
}

func (m *measures) bets(r *round, h hurdle, clip *clipper) (x, y float64) {
	switch {
	case r.noBase && r.noHead:
		return -1, 0
	case r.noHead:
		return -1, 1
	case r.noBase:
		return -1, -1
	case r.pairs == 0:
		return 0, 0
	}
	x = clip.next(m.lead(r, h))
	return x, -x
}

func (m *measures) observe(o observation) { m.next.add(o) }

func (m *measures) settle(pro, con *wealth) {
	x, y := m.bets(&m.next, m.hurdle(m.claim.threshold()), &m.clip)
	pro.bet(x)
	con.bet(y)
	m.rounds, m.next = append(m.rounds, m.next), round{}
}

func (m *measures) replay(threshold float64, bet func(x, y float64)) {
	h, clip := m.hurdle(threshold), clipper{sizes: make([]float64, 0, len(m.rounds))}
	for i := range m.rounds {
		bet(m.bets(&m.rounds[i], h, &clip))
	}
}

func (m *measures) best() (x, y float64) { return 1, 1 }

func (m *measures) estimate() estimate {
	var bases, heads, effects []float64
	var gain, size, pairs, spread float64
	c := m.claim
	for i := range m.rounds {
		r := &m.rounds[i]
		if r.pairs == 0 {
			continue
		}
		n := float64(r.pairs)
		base, head := r.base/n, r.head/n
		if !c.Absolute && !r.flat && !r.signed && r.pairs > 1 {
			base, head = math.Exp(r.lnBase/n), math.Exp(r.lnHead/n)
		}
		effect := m.effect(r)
		bases, heads, effects = append(bases, base), append(heads, head), append(effects, effect)
		gain, size, pairs = gain+c.gain(r.base, r.head), size+r.baseSize, pairs+n
		spread = max(spread, math.Abs(effect-c.threshold()))
	}
	if pairs == 0 {
		return estimate{effect: math.NaN()}
	}
	if !c.Absolute {
		spread = min(spread, 1)
	}
	return estimate{
		base:   median(sorted(bases)),
		head:   median(sorted(heads)),
		effect: median(sorted(effects)),
		summed: c.effect(gain/pairs, size/pairs),
		spread: cmp.Or(spread, 1e-9),
	}
}

// clipper scales leads into [-1, 1].
type clipper struct {
	sizes []float64 // of the earlier leads, in order of size
}

func (c *clipper) next(lead float64) float64 {
	size, scale := math.Abs(lead), median(c.sizes)
	at, _ := slices.BinarySearch(c.sizes, size)
	c.sizes = slices.Insert(c.sizes, at, size)
	if size == 0 {
		return 0
	}
	return lead / max(size, scale)
}

// median takes values in order. That of none is zero.
func median(values []float64) float64 {
	n := len(values)
	if n == 0 {
		return 0
	}
	return (values[(n-1)/2] + values[n/2]) / 2
}

// sorted returns a sorted copy with nil for none.
func sorted[T cmp.Ordered](values []T) []T { return slices.Sorted(slices.Values(values)) }
