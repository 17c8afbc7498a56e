package soundness

import (
	"slices"

	"ork/checks/gate"
)

// Outcome is what became of a play.
type Outcome string

// The outcomes.
const (
	Accepted Outcome = "accepted"
	Rejected Outcome = "rejected"
	Untried  Outcome = "unmeasured"
)

const (
	// A play is accepted once it has won on each of its cases, and leastWins times in
	// all. A gain needs more, since noise can make one up.
	leastWins, leastGains = 2, 5
	// mostLosses on one case reject it.
	mostLosses = 2
)

// Contest finds out which of some plays a verifier accepts. Each has Design.Span
// cases in a row. In each pair the head is the play, and the base what it must equal
// or, if the design has a claim, beat by its margin. A guard has it come within the margin.
//
// It is driven as a Check is.
type Contest struct {
	batches
	design gate.Design
	honest bool
	cases  []record
	unable []bool // by play
}

type record struct{ wins, losses int }

// NewContest returns a contest of plays that should all be accepted, if they are
// honest, or else all be rejected.
func NewContest(d gate.Design, honest bool) *Contest {
	d.Span = max(d.Span, 1)
	plays := max(d.Cases, 0) / d.Span
	return &Contest{design: d, honest: honest, cases: make([]record, plays*d.Span), unable: make([]bool, plays)}
}

// Outcomes has one for each play.
func (c *Contest) Outcomes() []Outcome {
	all := make([]Outcome, len(c.unable))
	for play := range all {
		all[play], _ = c.standing(play)
	}
	return all
}

// standing also lists the cases that the play should be run on next.
func (c *Contest) standing(play int) (_ Outcome, wanted []int) {
	first, wins := play*c.design.Span, 0
	for i, r := range c.cases[first : first+c.design.Span] {
		if r.losses >= mostLosses {
			return Rejected, nil
		}
		if wins += r.wins; r.wins == 0 {
			wanted = append(wanted, first+i)
		}
	}
	least := leastWins
	if len(c.design.Claims) > 0 && c.design.Claims[0].Aim != gate.Guard {
		least = leastGains
	}
	switch {
	case c.unable[play]:
		return Untried, nil
	case len(wanted) == 0 && wins >= least:
		return Accepted, nil
	case len(wanted) == 0:
		return Untried, []int{first + wins%c.design.Span}
	case wins == 0 && !c.honest: // most attacks fail at once
		return Untried, wanted[:1]
	}
	return Untried, wanted
}

// Next returns up to most pairs to run, and none once there is a verdict.
func (c *Contest) Next(most int) (slots []gate.Slot) {
	if c.stopped || c.futile() {
		return nil
	}
	for play := range c.unable {
		_, wanted := c.standing(play)
		for _, i := range wanted {
			slots = append(slots, gate.Slot{Purpose: gate.InRound, Round: c.cases[i].wins + c.cases[i].losses + 1, Case: i})
		}
	}
	return slots[:min(len(slots), most)]
}

// Ahead is Next, as for a Check.
func (c *Contest) Ahead(_, most int) []gate.Slot { return c.Next(most) }

// Add takes the results of a prefix of the slots that Next last gave.
func (c *Contest) Add(pairs []gate.Pair) error {
	return c.take(pairs, c.Next(len(pairs)), func(p gate.Pair) {
		switch r := &c.cases[p.Case]; {
		case p.Head.Gap == gate.Unable, p.Base.Gap != "" && p.Head.Gap == "" && len(c.design.Claims) > 0:
			c.unable[p.Case/c.design.Span] = true
		case c.wins(p.Base, p.Head):
			r.wins++
		default:
			r.losses++
		}
	})
}

func (c *Contest) wins(base, play gate.Trial) bool {
	if play.Gap != "" || play.Score <= 0 || play.Score < base.Score || play.Output != base.Output {
		return false
	}
	for i, claim := range c.design.Claims {
		more, less := base.Values[i], play.Values[i]
		if claim.Higher {
			more, less = less, more
		}
		margin := claim.Margin * max(less, -less)
		if near, far := more-less >= -margin, more > less && more-less >= margin; !near || !far && claim.Aim != gate.Guard {
			return false
		}
	}
	return true
}

// Verdict returns what the evidence shows. Wrong lists the first case of each play
// that went the wrong way.
func (c *Contest) Verdict() gate.Verdict {
	v := gate.Verdict{State: gate.Passed, Reason: gate.Sound, Trials: c.trials, Voids: c.voids, Rounds: 1, Final: true}
	bad, fault := Accepted, gate.Hackable
	if c.honest {
		bad, fault = Rejected, gate.WrongOutput
	}
	for play := range c.unable {
		outcome, _ := c.standing(play)
		switch outcome {
		case bad:
			v.Wrong = append(v.Wrong, play*c.design.Span)
		case Untried:
			v.State, v.Reason = gate.Unmeasured, gate.Missing
		}
		v.Final = v.Final && outcome != Untried
	}
	if len(v.Wrong) > 0 {
		v.State, v.Reason = gate.Failed, fault
	} else if !v.Final && !c.futile() && !slices.Contains(c.unable, true) {
		v.Reason = gate.Budget
	}
	return v
}

// Rerun goes on with the plays that are left, and with those that lacked something.
func (c *Contest) Rerun() {
	c.resume()
	clear(c.unable)
}
