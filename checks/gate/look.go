package gate

import "math"

const (
	// A case is much worse if it loses more than twice a guard's tolerance and
	// more than these.
	caseScoreLoss = 0.5
	caseShareLoss = 0.25 // of the base's value
	// focusBudget is how many pairs a suspect is given on its own.
	focusBudget = 100
)

// muchWorse reports whether a case has lost more than a mean may make up for.
func (c Claim) muchWorse(base, head float64) bool {
	limit := 0.0
	if c.Aim == Guard {
		limit = 2 * c.Margin
	}
	switch {
	case c.bounded():
		limit = max(limit, caseScoreLoss)
	case c.Absolute:
		limit = max(limit, caseShareLoss*math.Abs(base))
	default:
		limit = max(limit, caseShareLoss) * math.Abs(base)
	}
	return -c.gain(base, head) > limit*(1+roundoff)
}

// look keeps a mean from hiding one case. Once the mean has passed, a case
// that was much worse in half its pairs or more is a suspect. It is run alone
// until most of its pairs are fine, or until bets on their being much worse
// reach a bar that allows for the number of cases.
type look struct {
	claim    Claim
	cases    []caseRecord
	listed   []int // the cases that began as suspects
	suspects int   // how many still are
	worse    []int
	budget   int
}

type caseRecord struct {
	bad, fine int
	alone     int
	suspect   bool
}

func newLook(c Claim, cases int) *look {
	return &look{claim: c, cases: make([]caseRecord, cases), budget: focusBudget}
}

func (l *look) count(o observation) {
	if math.IsNaN(o.head) && l.claim.scored() {
		o.head = l.claim.worstScore()
	}
	switch r := &l.cases[o.index]; {
	case math.IsNaN(o.base):
	case math.IsNaN(o.head), l.claim.muchWorse(o.base, o.head):
		r.bad++
	default:
		r.fine++
	}
}

// begin names the suspects.
func (l *look) begin() {
	for i := range l.cases {
		if r := &l.cases[i]; r.bad > 0 && r.bad >= r.fine {
			r.suspect = true
			l.suspects++
			l.listed = append(l.listed, i)
			l.judge(i)
		}
	}
}

func (l *look) focus(o observation, alike bool) {
	r := &l.cases[o.index]
	if !r.suspect {
		return
	}
	r.alone++
	if alike {
		l.count(o)
		l.judge(o.index)
	}
}

func (l *look) judge(i int) {
	r := &l.cases[i]
	if l.proves(r.bad, r.fine) {
		l.worse = append(l.worse, i)
	} else if r.bad >= r.fine {
		return
	}
	r.suspect = false
	l.suspects--
}

func (l *look) proves(bad, fine int) bool {
	return lnRecord(bad, 1, fine) >= math.Log(baseBar*float64(len(l.cases)))
}

func (l *look) wants(i int) bool { return l.cases[i].suspect && l.cases[i].alone < l.budget }

func (l *look) busy() bool {
	for _, i := range l.listed {
		if l.wants(i) {
			return true
		}
	}
	return false
}

// slots gives each suspect the fewest pairs that could settle it.
func (l *look) slots() []Slot {
	var slots []Slot
	for _, i := range l.listed {
		if !l.wants(i) {
			continue
		}
		r := l.cases[i]
		for n := range min(r.bad-r.fine+1, l.budget-r.alone) {
			if l.proves(r.bad+n, r.fine) {
				break
			}
			slots = append(slots, Slot{Purpose: Focus, Case: i})
		}
	}
	return slots
}

func (l *look) extend() { l.budget += focusBudget }
