package power

import (
	"math"
	"slices"

	"ork/checks/gate"
)

// Need is what it takes to see an effect with Chance.
type Need struct {
	Effect float64 // a gain or, for a guard, a loss
	Cases  int     // never fewer than there are
	Trials int     // the cap that allows it
}

// Needs returns what it would take to see up to two round effects below the
// smallest that an outlook sees. It leaves out those beyond all reach.
func Needs(s Setup, o Outlook) []Need {
	claim, has := Lead(s.Design)
	if !has || s.Design.Validate() != nil {
		return nil
	}
	if compared(claim) {
		if o.Possible {
			return nil
		}
		s.Cap = 0
		return []Need{{Effect: claim.Margin, Cases: s.Design.Cases, Trials: newWorld(s).attempt(0, flawless).trials}}
	}
	var needs []Need
	for _, size := range targets(claim.Margin, newWorld(s).widest(claim), o.Smallest) {
		need, reached := needFor(s, claim, size)
		if !reached {
			break
		}
		if last := len(needs) - 1; last >= 0 && need.Trials <= needs[last].Trials && need.Cases <= needs[last].Cases {
			needs = needs[:last] // the same price buys more
		}
		if needs = append(needs, need); len(needs) == 2 {
			break
		}
	}
	return needs
}

// targets lists the sizes of effect that would be a real step down from the smallest
// that is seen, or from the widest if none is.
func targets(margin, widest float64, smallest *float64) []float64 {
	below := widest
	if smallest != nil {
		below = 0.8 * *smallest
	}
	sizes := slices.DeleteFunc([]float64{0.5, 0.3, 0.2, 0.15, 0.1, 0.05, 0.03, 0.02, 0.01}, func(size float64) bool {
		return size >= below-1e-9 || size <= margin
	})
	if len(sizes) == 0 && smallest != nil && *smallest-margin >= 0.02 {
		return []float64{math.Round(100*(margin+*smallest)/2) / 100}
	}
	return sizes
}

// needFor lifts the cap, and adds cases only if that is not enough.
func needFor(s Setup, claim gate.Claim, size float64) (_ Need, reached bool) {
	const mostCases = 2000
	first, have := s.Design, s.Design.Cases
	try := func(cases int) (Need, bool) {
		s.Design, s.Cap = grown(s.Design.Claims, first, cases), 0
		trials, seen := newWorld(s).sample(signed(claim, size)).within(sought(claim))
		return Need{Effect: size, Cases: cases, Trials: trials}, seen
	}
	if claim.Kind == gate.FixedScore && len(first.Parts) == 0 {
		// It takes each case once, so its trials alone tell how many it needs.
		all := s.Design.Claims
		s.Design.Claims = []gate.Claim{claim}
		alone, seen := try(max(have, mostCases))
		if !seen {
			return Need{}, false
		}
		s.Design.Claims, s.Design.Cases = all, max(have, alone.Trials/2)
		return Need{Effect: size, Cases: s.Design.Cases, Trials: max(alone.Trials, newWorld(s).sample(size).median())}, true
	}
	few := have
	need, seen := try(have)
	for !seen {
		if few = need.Cases; few >= mostCases || claim.Each { // to which other cases add nothing
			return Need{}, false
		}
		need, seen = try(min(4*few, mostCases))
	}
	for need.Cases > few+max(1, few/4) {
		if fewer, seen := try((few + need.Cases) / 2); seen {
			need = fewer
		} else {
			few = fewer.Cases
		}
	}
	return need, true
}

// grown returns a design with these claims and no fewer cases. Its parts grow alike.
func grown(claims []gate.Claim, d gate.Design, cases int) gate.Design {
	had, added := d.Cases, cases-d.Cases
	d.Claims, d.Cases, d.Parts = claims, cases, slices.Clone(d.Parts)
	for i := range d.Parts {
		share := added * d.Parts[i].Cases / had
		had, added = had-d.Parts[i].Cases, added-share
		d.Parts[i].Cases += share
	}
	return d
}

// within returns the trials by which attempts have come to state with Chance.
func (s sample) within(state gate.State) (trials int, ever bool) {
	var taken []int
	for _, a := range s {
		if a.state == state {
			taken = append(taken, a.trials)
		}
	}
	slices.Sort(taken)
	if i := int(Chance * float64(len(s))); i < len(taken) {
		return taken[i], true
	}
	return 0, false
}
