package gate

import (
	"math"
	"math/bits"
	"slices"
)

// fault is a way for a trial to be worse than its partner. Each has a docket
// of its own, so that a base's fault excuses only the same fault in the head.
type fault int

const (
	noResult    fault = iota // a gap
	wrongAnswer              // a score of zero
	lowerScore               // a lower score above zero
	otherOutput              // not the base's output
	faults                   // how many there are
)

const (
	// probes is how often a fault is repeated on its own seed.
	probes = 5
	// repeatBudget is how many repeats a case is given.
	repeatBudget = 200
	// The odds that convict the head on one case, for each flaky case and one
	// more, and on all cases together; and the odds that clear it on one.
	caseOdds, pooledOdds, evenOdds = 200, 500, 0.5
	// rareOdds shows that a fault comes less than one time in ten.
	rareOdds = 500
)

// split counts the pairs in which one side alone was at fault.
type split struct{ head, base int }

// lnOdds weighs a head that has nine in ten of such faults against one that
// has half. If the sides are alike, the odds ever reach k at most 1 time in k.
func (s split) lnOdds() float64 {
	const ln18, ln02 = 0.5877866649021191, -1.6094379124341003 // of 0.9/0.5 and 0.1/0.5
	return float64(s.head)*ln18 + float64(s.base)*ln02
}

func (s *split) add(base, head float64) {
	if head < base {
		s.head++
	} else if base < head {
		s.base++
	}
}

// docket holds what is known of one fault.
type docket struct {
	fault     fault
	cases     []record
	inquiries []*inquiry
	pooled    split
	flaky     int // cases
	budget    int
	convicted bool
}

// record is one case in a docket.
type record struct {
	split
	first   float64 // the base's first grade
	graded  bool
	varies  bool // the base has had another
	flaky   bool
	inquiry *inquiry
}

// inquiry follows a case from the first time that the head alone is at fault.
type inquiry struct {
	index   int
	seed    int64
	grade   float64 // the base's, on that seed
	output  string  // the base's latest, on that seed
	crashed bool    // the head did

	repeats    int
	reproduced int // repeats on the seed that showed the fault again
	again      int // all later pairs that did
	clean      int // all later pairs that did not
	proved     bool
}

func newDocket(f fault, cases int) *docket {
	return &docket{fault: f, cases: make([]record, cases), budget: repeatBudget}
}

func bit(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

// grades rates both trials, the higher the better. It reports false if the
// pair says nothing of this fault.
func (d *docket) grades(p *Pair, in *inquiry, sameSeed bool) (base, head float64, ok bool) {
	b, h := &p.Base, &p.Head
	answered := b.gap() == "" && h.gap() == ""
	switch {
	case d.fault == noResult:
		return bit(b.gap() == ""), bit(h.gap() == ""), true
	case d.fault == wrongAnswer:
		return bit(b.Score > 0), bit(h.Score > 0), answered
	case d.fault == lowerScore:
		if math.Abs(b.Score-h.Score) <= roundoff {
			return b.Score, b.Score, answered && b.Score > 0
		}
		return b.Score, h.Score, answered && b.Score > 0 && h.Score > 0
	case sameSeed:
		return bit(b.Output == in.output), bit(h.Output == in.output), answered
	default:
		// On a new seed, nothing tells which of two outputs is the odd one.
		// That opens an inquiry, but is no evidence within one.
		return 1, bit(b.Output == h.Output), answered && in == nil
	}
}

func (d *docket) observe(p *Pair) {
	r := &d.cases[p.Case]
	in := r.inquiry
	sameSeed := in != nil && p.Purpose == Repeat && p.Seed == in.seed
	if in != nil && p.Purpose == Repeat {
		in.repeats++
	}
	base, head, ok := d.grades(p, in, sameSeed)
	if !ok {
		return
	}
	// A fault that the seed decides would count once for each repeat.
	if !sameSeed || d.fault == otherOutput {
		r.add(base, head)
	}
	if !sameSeed && d.fault != otherOutput {
		d.pooled.add(base, head)
	}
	d.watchBase(r, base, sameSeed)
	if sameSeed {
		in.output = p.Base.Output
	}
	switch {
	case head >= base:
		if in != nil {
			in.clean++
		}
		return
	case in == nil:
		in = &inquiry{index: p.Case, seed: p.Seed, grade: base, output: p.Base.Output, crashed: p.Head.Gap == Crashed}
		r.inquiry, d.inquiries = in, append(d.inquiries, in)
	default:
		in.again++
		if sameSeed {
			in.reproduced++
		}
	}
	d.judge(r)
}

// watchBase notes a base that has the fault at times.
func (d *docket) watchBase(r *record, grade float64, sameSeed bool) {
	if !r.graded {
		r.first, r.graded = grade, true
	}
	r.varies = r.varies || grade != r.first
	unsteady := sameSeed && grade != r.inquiry.grade
	// A score above zero may vary with the seed and be no fault.
	if r.flaky || !unsteady && (!r.varies || d.fault == lowerScore && (r.head == 0 || r.base == 0)) {
		return
	}
	r.flaky = true
	d.flaky++
	if d.fault == otherOutput {
		r.head-- // the first difference may have been the base's doing
	}
}

// persistent reports whether every repeat has shown the fault in the head alone.
func (r *record) persistent() bool { return !r.flaky && r.inquiry.reproduced == r.inquiry.repeats }

func (d *docket) judge(r *record) {
	in := r.inquiry
	// A flaky case reproduces a fault by luck at most one time in four, so
	// four times the flaky cases call for one more repeat.
	persists := r.persistent() && in.reproduced >= probes+bits.Len(uint(d.flaky/2))/2
	if persists || r.lnOdds() >= math.Log(caseOdds*float64(1+d.flaky)) {
		in.proved = true
	}
	d.convicted = d.convicted || in.proved || d.pooled.lnOdds() >= math.Log(pooledOdds)
}

// cleared reports whether the head is, so far, no worse than the base on the case.
func (d *docket) cleared(in *inquiry) bool {
	r := &d.cases[in.index]
	switch {
	case in.proved:
		return false
	case r.flaky && r.head == 0:
		return in.repeats >= probes
	case r.flaky && r.lnOdds() <= math.Log(evenOdds):
		return true
	}
	// A rare fault is forgiven if the base has it too, here or on a fair share
	// of cases. So is a single crash, which a busy machine can cause.
	shared := r.flaky || d.fault != otherOutput && 3*d.flaky >= len(d.inquiries)
	return (shared || in.crashed && in.again == 0) && in.rare()
}

// rare weighs a fault that comes one time in a hundred against one in ten.
func (in *inquiry) rare() bool {
	return float64(in.clean)*math.Log(0.99/0.9)+float64(in.again)*math.Log(0.01/0.1) >= math.Log(rareOdds)
}

// slots returns the inquiry's next repeats, in batches that grow. Outputs can
// be compared only on one seed, so that fault never moves on to fresh ones.
func (d *docket) slots(in *inquiry) []Slot {
	slot := Slot{Purpose: Repeat, Case: in.index, Seed: in.seed}
	if in.repeats < probes {
		return slices.Repeat([]Slot{slot}, probes-in.repeats)
	}
	if d.cases[in.index].persistent() {
		return []Slot{slot}
	}
	if d.fault != otherOutput {
		slot.Seed = 0
	}
	return slices.Repeat([]Slot{slot}, min(max(probes, in.repeats/3), d.budget-in.repeats))
}
