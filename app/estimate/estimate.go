// Package estimate says what a verdict will cost and what it can show, before
// anything is spent on it.
package estimate

import (
	"context"
	"math"
	"slices"

	"ork/app/ledger"
	"ork/app/measure"
	"ork/checks/gate"
	"ork/checks/power"
	"ork/recipes"
	"ork/recipes/config"
)

// Source says where the time or the price of a trial comes from.
type Source string

// The sources. Their values are part of ork's JSON.
const (
	Free     Source = "none"     // the goal calls no model
	Measured Source = "measured" // in the goal's latest attempt
	Stated   Source = "stated"   // by the user
	Expected Source = "expected" // by the goal's recipe, before any trial
	Budgeted Source = "budgeted" // the time that the goal gives each trial to use
	Tried    Source = "tried"    // in the one trial of ork doctor
	Unpriced Source = "unpriced" // measured, but counted at the highest known price for lack of its own
	Bound    Source = "bound"    // unknown, so the trial's cap stands in
)

// Rate is what one trial takes, in seconds or in dollars.
type Rate struct {
	Each   float64 `json:"each"`
	Source Source  `json:"source"`
}

// known reports whether the rate tells when a cap will be reached.
func (r Rate) known() bool { return r.Source != Bound && r.Each > 0 }

// Basis is all that an estimate is made from. A caller who knows better, as by
// a stated price or measured noise, may change it first.
type Basis struct {
	Goal         string
	Design       gate.Design
	Budget       ledger.Budget
	Daily        config.DailyBudget
	USDKey       string // the key or flag that sets Budget.USD
	Seconds, USD Rate
	Noise        power.Noise
	AdviceUSD    float64
}

// Of estimates the experiment's verdict, as if its sides differed. It runs and
// writes nothing.
func Of(ctx context.Context, m *measure.Measurer, view *ledger.View, e *measure.Experiment) (Verdict, error) {
	b, err := BasisOf(ctx, m, view, e)
	if err != nil {
		return Verdict{}, err
	}
	return b.Verdict(), nil
}

// BasisOf gathers what the config and the ledger say of an experiment.
func BasisOf(ctx context.Context, m *measure.Measurer, view *ledger.View, e *measure.Experiment) (Basis, error) {
	design, budget, err := m.Foresee(ctx, e)
	if err != nil {
		return Basis{}, err
	}
	b := Basis{
		Goal: e.Goal.Name, Design: design, Budget: budget, Daily: e.Rules.Config.Budget, USDKey: "budget.usd",
		Seconds: Rate{e.Goal.Runner.Timeout.Seconds(), Bound}, USD: Rate{e.Goal.Runner.TrialUSD(), Bound},
	}
	if slices.ContainsFunc(e.Goal.Graded(), func(g *config.Goal) bool { return g.Verify != "" }) {
		b.Seconds.Each *= 2 // each step has the time limit to itself
	}
	b.Assume(Budgeted, recipes.TrialTime(e.Goal).Seconds(), 0)
	pair, _, err := view.Pace(e.Goal.Name)
	if err != nil {
		return Basis{}, err
	}
	if pair.Seconds > 0 {
		b.Seconds = Rate{pair.Seconds / 2, Measured}
	}
	switch {
	case b.USD.Each == 0:
		b.USD.Source = Free
	case pair.USD == 0: // which may date from before the goal had a model
	case pair.Unpriced:
		b.USD = Rate{pair.USD / 2, Unpriced}
	default:
		b.USD = Rate{pair.USD / 2, Measured}
	}
	if b.AdviceUSD, err = e.AdviceUSD(); err != nil {
		return Basis{}, err
	}
	b.Noise, err = knownNoise(view, e)
	return b, err
}

// State takes the user's word for what a trial costs, if they gave one.
func (b *Basis) State(trialUSD float64) {
	if trialUSD > 0 {
		b.USD = Rate{trialUSD, Stated}
	}
}

// Assume takes a trial's time and price from source, where they are above 0.
func (b *Basis) Assume(source Source, seconds, usd float64) {
	if seconds > 0 {
		b.Seconds = Rate{seconds, source}
	}
	if usd > 0 && b.USD.Source != Free {
		b.USD = Rate{usd, source}
	}
}

// Imagined returns the experiment on a change to a goal that is not yet written.
// It claims a gain, if the goal can show one.
func Imagined(rules *measure.Rules, goal *config.Goal, commit string) *measure.Experiment {
	side := measure.Side{Commit: commit, Files: rules.Files}
	e := &measure.Experiment{Rules: rules, Goal: goal, Base: side, Head: side, Aim: gate.Guard, Purpose: ledger.ForGate}
	if _, improves := goal.Improves(); improves {
		e.Aim = gate.Improve
	}
	return e
}

// Ahead is the basis for a goal's next change, for a caller that measures nothing.
func Ahead(ctx context.Context, l *ledger.Ledger, rules *measure.Rules, goal *config.Goal) (Basis, error) {
	view, err := l.Read(ctx)
	if err != nil {
		return Basis{}, err
	}
	return BasisOf(ctx, measure.New(l, nil, measure.Options{}), view, Imagined(rules, goal, ""))
}

// Verdict is the estimate of one verdict. Its JSON's field names are a contract.
type Verdict struct {
	Goal  string `json:"goal"`
	Cases int    `json:"cases"`
	// Metric is the one that Smallest speaks of. A goal with no metrics has none.
	Metric   string   `json:"metric,omitempty"`
	Claim    gate.Aim `json:"claim,omitempty"`
	Bar      float64  `json:"bar,omitempty"`
	Absolute bool     `json:"absolute"` // effects are differences, not fractions

	// These three are as in power.Outlook.
	Fewest  Cost `json:"fewest"`
	Typical Cost `json:"typical"`
	Most    Cost `json:"most"`
	// Seconds and USD are those of one trial. If one is a bound, so are the costs.
	Seconds Rate `json:"trial_seconds"`
	USD     Rate `json:"trial_usd"`
	// AdviceUSD caps a model's advice, which comes on top of those costs.
	AdviceUSD float64 `json:"advice_usd,omitempty"`
	// Stop is the cap that sets Most. It is nil if the gate gives up first.
	Stop *Cap `json:"stop"`
	// Risks are caps that may come sooner, at a time or price that is not yet known.
	Risks []Cap `json:"risks,omitempty"`

	// Possible is set if any head could pass, and Unchanged is how often one that
	// changes nothing does.
	Possible  bool    `json:"possible"`
	Unchanged float64 `json:"unchanged_passes"`
	// Smallest is the least gain that passes, or for a guard the least loss that
	// fails, with power.Chance. It is nil if none does.
	Smallest *float64 `json:"smallest"`
	Help     []Help   `json:"help"`
	Assumes  []string `json:"assumes"`

	exact              bool     // any effect past the margin is seen
	largest, atLargest float64  // as in power.Outlook
	baseScore          *float64 // if it was measured
}

// Cost is what some trials take.
type Cost struct {
	Trials  int     `json:"trials"`
	Seconds float64 `json:"seconds"`
	USD     float64 `json:"usd"`
}

// Cap is a bound on an attempt.
type Cap struct {
	Key   string  `json:"key"`
	Limit float64 `json:"limit"` // in the key's unit
	// Trials is how many it pays for: at least so many, for a risk.
	Trials int `json:"trials"`
}

// Help is what it would take to see a smaller effect.
type Help struct {
	Effect    float64 `json:"effect"`
	MoreCases int     `json:"more_cases"`
	Cost
	// Raise names the caps that are too low for it.
	Raise []string `json:"raise,omitempty"`
}

const (
	trialsKey = "budget.trials"
	hoursKey  = "budget.hours"
)

// caps lists the attempt's bounds: those whose trials are known, and the rest.
func (b Basis) caps() (sure, unsure []Cap) {
	add := func(key string, limit, total float64, rate Rate) {
		if total <= 0 || rate.Each <= 0 {
			return
		}
		pairs := math.Floor(total/(2*rate.Each) + 1e-6)
		c := Cap{Key: key, Limit: limit, Trials: 2 * int(min(pairs, math.MaxInt32))}
		if rate.known() {
			c.Trials = max(c.Trials, 2) // the first pair is always begun
			sure = append(sure, c)
		} else {
			unsure = append(unsure, c)
		}
	}
	add(trialsKey, float64(b.Budget.Trials), float64(b.Budget.Trials), Rate{1, Stated})
	add(b.USDKey, b.Budget.USD, b.Budget.USD, b.USD)
	add(hoursKey, b.Budget.Seconds/3600, b.Budget.Seconds, b.Seconds)
	return sure, unsure
}

// Verdict makes the estimate.
func (b Basis) Verdict() Verdict {
	setup := power.Setup{Design: b.Design, Noise: b.Noise}
	if b.Seconds.known() {
		setup.PairSeconds = 2 * b.Seconds.Each
	}
	sure, unsure := b.caps()
	var stop *Cap
	for _, c := range sure {
		if stop == nil || c.Trials < stop.Trials {
			stop, setup.Cap = &c, c.Trials
		}
	}
	o := power.Foresee(setup)
	claim, _ := power.Lead(b.Design)
	v := Verdict{
		Goal: b.Goal, Cases: b.Design.Cases, Metric: claim.Metric, Claim: claim.Aim, Bar: claim.Bar, Absolute: claim.Absolute,
		Fewest: b.capped(o.Fewest), Typical: b.capped(o.Typical), Most: b.capped(o.Most), Seconds: b.Seconds, USD: b.USD, AdviceUSD: b.AdviceUSD,
		Possible: o.Possible, Unchanged: o.Unchanged, Smallest: o.Smallest, Help: []Help{},
		exact: o.Smallest != nil && *o.Smallest == claim.Margin, largest: o.Largest, atLargest: o.AtLargest,
	}
	v.Assumes = b.assumptions(claim, v.Most)
	if len(b.Noise.Scores) > 0 && claim.Absolute {
		v.baseScore = new(b.Noise.MeanScore())
	}
	if o.Capped {
		v.Stop = stop
	}
	for _, c := range unsure {
		if c.Trials < o.Most {
			v.Risks = append(v.Risks, c)
		}
	}
	for _, need := range power.Needs(setup, o) {
		h := Help{Effect: need.Effect, MoreCases: need.Cases - b.Design.Cases, Cost: b.cost(need.Trials)}
		for _, c := range sure {
			if c.Trials < need.Trials {
				h.Raise = append(h.Raise, c.Key)
			}
		}
		v.Help = append(v.Help, h)
	}
	return v
}

func (b Basis) cost(trials int) Cost {
	// Rounding keeps sums such as 24 × 0.2 free of stray digits.
	times := func(r Rate) float64 { return math.Round(float64(trials)*r.Each*1e9) / 1e9 }
	return Cost{Trials: trials, Seconds: times(b.Seconds), USD: times(b.USD)}
}

// capped is cost, but an upper bound is no higher than the attempt's cap.
func (b Basis) capped(trials int) Cost {
	c := b.cost(trials)
	if b.Seconds.Source == Bound && b.Budget.Seconds > 0 {
		c.Seconds = min(c.Seconds, b.Budget.Seconds)
	}
	if b.USD.Source == Bound && b.Budget.USD > 0 {
		c.USD = min(c.USD, b.Budget.USD)
	}
	return c
}
