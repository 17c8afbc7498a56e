package gate

import (
	"maps"
	"math"
	"slices"
)

// voidRetries is how often a void pair is asked for again.
const voidRetries = 2

// entry is a pair in the backlog.
type entry struct {
	pair  Pair
	voids int
}

// hole reports whether the pair is still to be run.
func (e *entry) hole() bool { return e.pair.Void && e.voids <= voidRetries }

// offer is every slot that the gate would take now, in order: those listed,
// then the rounds from pair number next. Any batch is a prefix of it.
type offer struct {
	listed []Slot
	spare  int // how many of those, at the end, only pad a batch
	order  []int
	next   int
	extent int  // how many pairs of rounds could be of use
	urgent bool // the listed slots may settle the attempt on their own
}

func (o *offer) at(i int) (Slot, bool) {
	if i < len(o.listed) {
		return o.listed[i], true
	}
	i -= len(o.listed)
	if i >= o.extent {
		return Slot{}, false
	}
	i += o.next
	return Slot{Purpose: InRound, Round: i/len(o.order) + 1, Case: o.order[i%len(o.order)]}, true
}

// Next returns the pairs to run now, in order and no more than most, which
// must be positive. It returns only as many as it takes for a decision to be
// possible, and none once the verdict is reached. It changes nothing.
func (g *Gate) Next(most int) []Slot { return g.Ahead(0, most) }

// Ahead is like Next, but pads the batch up to least slots with further
// rounds, as far as an undecided claim could use them.
func (g *Gate) Ahead(least, most int) []Slot {
	most = max(most, 1)
	o := g.offer(most)
	n := len(o.listed) - o.spare
	if o.extent > 0 && !o.urgent {
		n += max(g.read+g.needed()-g.scheduled, 0)
	}
	n = min(max(n, least), most, len(o.listed)+o.extent)
	if n == 0 {
		return nil
	}
	slots := make([]Slot, n)
	for i := range slots {
		slots[i], _ = o.at(i)
	}
	return slots
}

// offer lists no more than most slots.
func (g *Gate) offer(most int) offer {
	if !g.status().running {
		return offer{}
	}
	o := offer{order: g.order, next: g.scheduled, extent: max(g.read+g.useful()-g.scheduled, 0)}
	extra, spare := g.extra(most)
	o.urgent = len(extra) > 0
	if len(g.backlog) == 0 {
		o.listed, o.spare = extra[:min(len(extra), most)], spare
		return o
	}
	for i := 0; i < len(g.backlog) && len(o.listed) < most; i++ {
		if e := &g.backlog[i]; e.hole() {
			o.listed = append(o.listed, e.pair.Slot)
		}
	}
	return o
}

// extra returns the slots wanted outside the rounds, of which the last spare only pad.
func (g *Gate) extra(most int) (_ []Slot, spare int) {
	if slots := g.right.repeats(); len(slots) > 0 || g.failed() != nil {
		return slots, 0
	}
	for _, c := range g.claims {
		if slots := c.focusSlots(); len(slots) > 0 {
			return slots, 0
		}
	}
	// While another claim has rounds run, a narrowed one gets its pairs from those.
	if i := slices.IndexFunc(g.claims, (*claim).narrowed); i >= 0 && !slices.ContainsFunc(g.claims, (*claim).open) {
		return g.claims[i].each.slots(most)
	}
	return nil, 0
}

// owed is how many more pairs of rounds correctness wants.
func (g *Gate) owed() int {
	if g.right.blind() == "" && (!g.right.checked || g.failed() != nil) {
		return 0
	}
	return max(g.floor*g.design.Cases-g.read, 0)
}

// useful is how many more pairs of rounds could be read before every budget ends.
func (g *Gate) useful() int {
	n := g.owed()
	if g.failed() != nil {
		return n
	}
	for _, c := range g.claims {
		if c.open() {
			n = max(n, g.wait(c)+c.test.left(c.progress(g.pace())))
		}
	}
	return n
}

// needed is how many more pairs of rounds it takes before a claim can fail or
// all can be decided.
func (g *Gate) needed() int {
	all, fail := g.owed(), math.MaxInt
	if g.failed() != nil {
		return all
	}
	for _, c := range g.claims {
		if c.open() {
			toFail, toDecide := c.test.soonest(c.progress(g.pace()))
			fail = min(fail, g.wait(c)+toFail)
			all = max(all, g.wait(c)+toDecide)
		}
	}
	return min(all, fail)
}

// wait is how many pairs go by before the claim reads one.
func (g *Gate) wait(c *claim) int {
	n := g.design.Cases
	return (c.at - g.read%n + n) % n
}

// enqueue fills the backlog's holes, appends the other pairs, and reads up to
// the first hole left. Reading past it would favour whatever finishes first.
func (g *Gate) enqueue(pairs []Pair) {
	for i := 0; i < len(g.backlog) && len(pairs) > 0; i++ {
		if e := &g.backlog[i]; e.hole() {
			e.fill(&pairs[0])
			pairs = pairs[1:]
		}
	}
	for len(g.backlog) > 0 && !g.backlog[0].hole() {
		g.take(&g.backlog[0].pair)
		g.backlog = g.backlog[1:]
	}
	if len(g.backlog) == 0 {
		g.backlog = nil
	}
	for i := range pairs {
		p := &pairs[i]
		if p.Purpose == InRound {
			g.scheduled++
		}
		if g.backlog == nil && !p.Void {
			g.take(p)
			continue
		}
		var e entry
		e.fill(p)
		g.backlog = append(g.backlog, e)
	}
}

func (e *entry) fill(p *Pair) {
	e.pair = *p
	e.pair.Base, e.pair.Head = p.Base.clone(), p.Head.clone()
	if p.Void {
		e.voids++
	}
}

func (t *Trial) clone() Trial {
	c := *t
	c.Values, c.Subs = slices.Clone(t.Values), slices.Clone(t.Subs)
	for i, subs := range c.Subs {
		c.Subs[i] = maps.Clone(subs)
	}
	return c
}

// shuffled returns 0 to n-1 in the order that a Fisher-Yates shuffle driven by
// SplitMix64 gives. Ledgers depend on that order, so it is written out here,
// where no Go release can change it.
func shuffled(n int, seed uint64) []int {
	order := make([]int, n)
	for i := range order {
		seed += 0x9e3779b97f4a7c15
		z := (seed ^ seed>>30) * 0xbf58476d1ce4e5b9
		z = (z ^ z>>27) * 0x94d049bb133111eb
		j := (z ^ z>>31) % uint64(i+1)
		order[i] = order[j]
		order[j] = i
	}
	return order
}
