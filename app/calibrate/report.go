package calibrate

import (
	"context"
	"slices"
	"strings"

	"ork/app/estimate"
	"ork/app/ledger"
	"ork/checks/gate"
	"ork/checks/power"
	"ork/checks/report"
)

// allowed is how often a sound gate may give an unchanged copy a wrong verdict.
const allowed = 0.05

// A calibration's own reasons. It may also give any of the gate's.
const (
	PromotesNoise gate.Reason = "promotes_noise"
	BlamesNoise   gate.Reason = "blames_noise"
	Blind         gate.Reason = "missed_degradation"
	Untested      gate.Reason = "not_degraded"
	TooFewRuns    gate.Reason = "too_few_runs"
)

// Report is what a calibration found. Its JSON's field names are a contract.
type Report struct {
	State  gate.State  `json:"state"`
	Reason gate.Reason `json:"reason"`
	Goal   string      `json:"goal"`
	Base   string      `json:"base"`
	Split  string      `json:"split,omitempty"`

	Unchanged Unchanged  `json:"unchanged"`
	Degraded  []Degraded `json:"degraded"`
	// Sees is the estimate of the goal's next verdict, from the noise that was measured.
	Sees *estimate.Verdict `json:"sees"`

	// Spent is that of this request alone.
	Spent    estimate.Cost `json:"spent"`
	Unpriced bool          `json:"unpriced,omitempty"` // as in plan.Usage
	CutShort bool          `json:"cut_short"`          // by the request's cap
	Detail   string        `json:"detail,omitempty"`   // may quote a trial's output
	Next     string        `json:"next,omitempty"`     // set by Advise

	// Activity says what is being measured, until there is a state.
	Activity string `json:"-"`

	request ledger.Calibration
	noise   ledger.Noise
	cause   report.Goal // the verdict that Reason is from, if it is the gate's
}

// Unchanged is what the gate made of unchanged copies, over all requests.
type Unchanged struct {
	Claim gate.Aim `json:"claim"`
	Runs  int      `json:"runs"`
	// Earlier is how many of them were from earlier requests.
	Earlier int `json:"earlier"`
	// Passed is wrong under an improve claim, and right under guards.
	Passed Rate `json:"passed"`
	// Blamed were failed as worse than the base.
	Blamed   Rate     `json:"blamed"`
	Attempts []string `json:"attempts"`
}

// Rate is a count, with bounds on how often it happens in the long run.
type Rate struct {
	Count int     `json:"count"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}

// Outcome says whether a degraded copy was caught. The values are part of ork's JSON.
type Outcome string

// The outcomes. Only the first two say anything of the gate.
const (
	Caught      Outcome = "caught"
	Missed      Outcome = "missed"
	Undecided   Outcome = "undecided"    // it is blocked, but so would a good change be
	NotDegraded Outcome = "not_degraded" // it turned out no worse
	Broken      Outcome = "broken"       // it failed for some cause other than its damage
)

// Degraded is what the gate made of one degraded copy.
type Degraded struct {
	Name    string      `json:"name"`
	How     string      `json:"how"`
	Outcome Outcome     `json:"outcome"`
	Verdict report.Goal `json:"verdict"`

	cut bool
}

// report is of the controls so far.
func (w *walk) report() Report {
	r := Report{
		Goal: w.goal.Name, Base: w.base.Commit, Degraded: []Degraded{}, request: w.request,
		Unchanged: Unchanged{Claim: w.aim(), Runs: len(w.copies), Attempts: []string{}},
		Spent:     estimate.Cost(w.spent), Unpriced: w.unpriced, CutShort: w.stuck != nil && w.stuck.cut,
	}
	u := &r.Unchanged
	for _, got := range w.copies {
		r.Split, u.Attempts = got.Evidence.Split, append(u.Attempts, got.Evidence.Attempt)
		if got.old {
			u.Earlier++
		}
		if got.State == gate.Passed {
			u.Passed.Count++
		} else if worse(got.Goal) {
			u.Blamed.Count++
		}
	}
	for _, rate := range []*Rate{&u.Passed, &u.Blamed} {
		rate.Low, rate.High = power.Rate(rate.Count, u.Runs)
	}
	for _, got := range w.degraded {
		r.Degraded = append(r.Degraded, Degraded{Name: got.Subject, How: got.damage.How, Outcome: w.outcome(got), Verdict: got.Goal, cut: got.cut})
		r.CutShort = r.CutShort || got.cut
	}
	return r
}

func worse(g report.Goal) bool { return g.Reason == gate.Regression || g.Reason == gate.WrongOutput }

func (w *walk) outcome(got result) Outcome {
	aimed := got.damage.Metric
	switch {
	case got.State == gate.Unmeasured:
		return Undecided
	case got.State == gate.Failed && (!worse(got.Goal) || got.crashes && w.named == nil):
		return Broken
	case got.State == gate.Failed && aimed != "" && !slices.ContainsFunc(got.Metrics, func(m report.Metric) bool { return m.Name == aimed && m.State == gate.Failed }):
		return Broken
	case got.State == gate.Failed:
		return Caught
	case aimed != "": // ork measures that number itself, so there was nothing to see
		return NotDegraded
	case w.named == nil && slices.ContainsFunc(got.Metrics, nothingToLose):
		return NotDegraded
	default:
		return Missed
	}
}

// nothingToLose reports whether the base scores so little that 0 is within the tolerance.
func nothingToLose(m report.Metric) bool {
	return m.Name == score && m.Base != nil && *m.Base <= m.Margin
}

// conclude is the final report.
func (c *Calibrator) conclude(ctx context.Context, w *walk) (Report, error) {
	r := w.report()
	if len(w.copies) > 0 {
		view, err := c.ledger.Read(ctx)
		if err != nil {
			return r, err
		}
		next := w.experiment("") // as a real change would meet it, at the campaign's bar
		next.Purpose, next.Control = ledger.ForGate, ""
		basis, err := estimate.BasisOf(ctx, c.measurer, view, next)
		if err != nil {
			return r, err
		}
		if r.noise.Of, err = estimate.Subject(next); err != nil {
			return r, err
		}
		r.noise.Noise = w.seen.noise()
		basis.Noise = r.noise.Noise
		r.Sees = new(basis.Verdict())
	}
	r.State, r.Reason = r.judge(w.stuck)
	if r.Detail = r.cause.Detail; r.Reason == gate.Ungraded {
		r.Detail = strings.Join(r.cause.Notes, "\n")
	}
	return r, nil
}

// judge gives the first verdict that fits.
func (r *Report) judge(stuck *result) (gate.State, gate.Reason) {
	u := r.Unchanged
	uncaught := slices.IndexFunc(r.Degraded, func(d Degraded) bool { return d.Outcome != Caught })
	switch {
	case slices.ContainsFunc(r.Degraded, func(d Degraded) bool { return d.Outcome == Missed }):
		return gate.Failed, Blind
	case u.Claim == gate.Improve && u.Passed.Low > allowed:
		return gate.Failed, PromotesNoise
	case u.Blamed.Low > allowed:
		return gate.Failed, BlamesNoise
	case stuck != nil && !stuck.cut:
		r.cause = stuck.Goal
		return gate.Unmeasured, stuck.Reason
	case u.Runs == 0:
		return gate.Unmeasured, gate.Budget
	case !r.Sees.Possible && r.Sees.Stop == nil: // a gate that can pass nothing promotes nothing
		return gate.Unmeasured, gate.TooFewCases
	case !r.Sees.Possible, u.Claim == gate.Guard && 2*u.Passed.Count < u.Runs:
		return gate.Unmeasured, gate.Budget
	case uncaught >= 0 && r.Degraded[uncaught].Outcome == Undecided:
		r.cause = r.Degraded[uncaught].Verdict
		return gate.Unmeasured, r.cause.Reason
	case uncaught >= 0:
		r.cause = r.Degraded[uncaught].Verdict
		return gate.Unmeasured, Untested
	case len(r.Degraded) == 0:
		return gate.Unmeasured, Untested
	case r.CutShort && u.Runs < max(r.request.Runs, leastRuns):
		return gate.Unmeasured, gate.Budget
	case u.Runs < leastRuns:
		return gate.Unmeasured, TooFewRuns
	default:
		return gate.Passed, gate.Sound
	}
}
