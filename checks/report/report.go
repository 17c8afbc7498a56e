// Package report holds a verdict as data, and writes it for a terminal, for a
// pull request and as JSON. The JSON's field names are a contract.
package report

import (
	"ork/checks/gate"
	"ork/recipes/plan"
)

// Review is the verdict on one change, over every goal.
type Review struct {
	State  gate.State  `json:"state"`
	Reason gate.Reason `json:"reason"`
	Base   string      `json:"base"`
	Head   string      `json:"head"`
	Trials int         `json:"trials"`
	Goals  []Goal      `json:"goals"`

	// Detail explains a verdict that no one goal gave, such as a conflict.
	Detail string   `json:"detail,omitempty"`
	Notes  []string `json:"notes,omitempty"`
	Next   string   `json:"next,omitempty"`
	// Critic has no part in State. It is nil where there is nothing to tell.
	Critic *Critic `json:"critic,omitempty"`
}

// Goal is the verdict on one goal.
type Goal struct {
	Name    string      `json:"name"`
	State   gate.State  `json:"state"`
	Reason  gate.Reason `json:"reason"`
	Metrics []Metric    `json:"metrics"`
	Figures []Figure    `json:"figures,omitempty"`

	Detail string   `json:"detail,omitempty"` // may quote a candidate's output
	Notes  []string `json:"notes,omitempty"`
	Wrong  []string `json:"wrong,omitempty"` // case ids
	Flaky  []string `json:"flaky,omitempty"`
	// Final is set if asking again can add nothing.
	Final    bool      `json:"final"`
	Evidence *Evidence `json:"evidence,omitempty"`
	// Totals holds the goal's guards against the start of its campaign.
	Totals *Goal `json:"totals,omitempty"`
	// Soundness is the check of a verifier or of cases that the change alters.
	Soundness *Goal `json:"soundness,omitempty"`
	// Attacks is the red team's check of a verifier: a changed one under Soundness, or
	// else the one behind a gain. Survival is the change under a hardened one.
	Attacks  *Goal   `json:"attacks,omitempty"`
	Survival *Goal   `json:"survival,omitempty"`
	Advice   *Advice `json:"advice,omitempty"`

	Running bool `json:"-"`
	// Chancy marks a verdict that may be down to a passing fault, such as a
	// download that failed once. Nothing is concluded from it until a re-run.
	Chancy bool `json:"-"`
}

// Evidence says where a goal's numbers come from.
type Evidence struct {
	Attempt string     `json:"attempt"` // its key in the ledger
	Base    string     `json:"base"`    // Base and Head were measured. Later commits may have the same content.
	Head    string     `json:"head"`
	Split   string     `json:"split"`
	Cases   int        `json:"cases"`
	Rounds  int        `json:"rounds"`
	Trials  int        `json:"trials"`
	Seconds float64    `json:"seconds"`
	Usage   plan.Usage `json:"usage,omitzero"` // of models
	Sandbox string     `json:"sandbox,omitempty"`
	Machine string     `json:"machine,omitempty"`
	Trust   plan.Trust `json:"trust,omitempty"`
}

// Metric is the verdict on one claim. Numbers are null where there are none.
type Metric struct {
	Name   string      `json:"name"`
	Claim  gate.Aim    `json:"claim"`
	State  gate.State  `json:"state"`
	Reason gate.Reason `json:"reason"`
	Base   *float64    `json:"base"`
	Head   *float64    `json:"head"`
	Effect *float64    `json:"effect"`
	Low    *float64    `json:"low"`
	High   *float64    `json:"high"`
	Pairs  int         `json:"pairs"`

	Margin   float64  `json:"margin"`
	Absolute bool     `json:"absolute"` // effect and margin are differences, not fractions
	Bar      float64  `json:"bar"`
	Worse    []string `json:"worse,omitempty"` // ids of cases proved worse on their own
	// More and MoreIfReal estimate the trials that would settle the claim.
	More       int `json:"more,omitempty"`
	MoreIfReal int `json:"more_if_real,omitempty"`

	// Each says that every case is judged, and the figures above are their mean's.
	// Beside a gain, no case may lose more than Tolerance.
	Each         bool    `json:"each,omitempty"`
	Tolerance    float64 `json:"tolerance,omitempty"`
	Cases        []Case  `json:"cases,omitempty"`
	CasesOmitted int     `json:"cases_omitted,omitempty"`
	Parts        []Part  `json:"parts,omitempty"`
}

// MetricOf gives a claim the figures that the gate has for it. It names no case.
func MetricOf(claim gate.Claim, r gate.MetricResult) Metric {
	return Metric{
		Name: claim.Metric, Claim: claim.Aim, State: r.State, Reason: r.Reason,
		Base: r.Base, Head: r.Head, Effect: r.Effect, Low: r.Low, High: r.High, Pairs: r.Pairs,
		Margin: claim.Margin, Absolute: claim.Absolute, Bar: claim.Bar, More: r.More, MoreIfReal: r.MoreIfReal,
		Each: claim.Each, Tolerance: claim.Tolerance,
	}
}

// Settled returns a goal's verdict that took no trial.
func Settled(name string, state gate.State, reason gate.Reason, detail string) Goal {
	return Goal{Name: name, State: state, Reason: reason, Detail: detail, Metrics: []Metric{}}
}

// Running reports whether some goal is still being measured.
func (r Review) Running() bool {
	for _, g := range r.Goals {
		if g.Running {
			return true
		}
	}
	return false
}

// Conclude sets the review's state, reason and trials from its goals.
func (r *Review) Conclude() {
	verdicts := make([]gate.Verdict, len(r.Goals))
	r.Trials = 0
	for i, g := range r.Goals {
		verdicts[i] = gate.Verdict{State: g.State, Reason: g.Reason}
		for _, e := range g.evidence() {
			r.Trials += e.Trials
		}
	}
	r.State, r.Reason = gate.Combine(verdicts...)
}

// Attempts lists the keys of the attempts behind the review.
func (r Review) Attempts() []string {
	var keys []string
	for _, g := range r.Goals {
		for _, e := range g.evidence() {
			keys = append(keys, e.Attempt)
		}
	}
	return keys
}

func (g Goal) evidence() []Evidence {
	var all []Evidence
	if g.Evidence != nil {
		all = append(all, *g.Evidence)
	}
	for _, part := range g.parts() {
		all = append(all, part.evidence()...)
	}
	return all
}

// Deciding returns the key of the attempt that gave the goal its verdict, or "" if none did.
func (g Goal) Deciding() string {
	for _, part := range g.parts() {
		if g.State != gate.Passed && part.State == g.State && part.Reason == g.Reason {
			return part.Deciding()
		}
	}
	if all := g.evidence(); len(all) > 0 {
		return all[0].Attempt
	}
	return ""
}

// parts returns the further checks of a goal, each named for what it checks.
func (g Goal) parts() []Goal {
	var parts []Goal
	if g.Totals != nil {
		parts = append(parts, *g.Totals)
		parts[0].Name += ", since the campaign's start"
	}
	if g.Soundness != nil {
		parts = append(parts, *g.Soundness)
		parts[len(parts)-1].Name += ", under its new verifier and cases"
	}
	if g.Attacks != nil {
		parts = append(parts, *g.Attacks)
		parts[len(parts)-1].Name += ", under attack"
	}
	if g.Survival != nil {
		parts = append(parts, *g.Survival)
		parts[len(parts)-1].Name += ", under the hardened verifier"
	}
	return parts
}

// Seconds is the runners' time behind the review.
func (r Review) Seconds() (seconds float64) {
	for _, g := range r.Goals {
		for _, e := range g.evidence() {
			seconds += e.Seconds
		}
		if g.Advice != nil {
			seconds += g.Advice.Seconds
		}
	}
	return seconds
}

// Usage is what the review's trials and advice took of models.
func (r Review) Usage() (usage plan.Usage) {
	for _, g := range r.Goals {
		for _, e := range g.evidence() {
			usage = usage.Plus(e.Usage)
		}
		if g.Advice != nil {
			usage = usage.Plus(g.Advice.Usage)
		}
	}
	return usage
}

// Gain gives the effect on the metric to improve, with its interval, or "".
func (g Goal) Gain() string {
	for _, m := range g.Metrics {
		if m.Claim == gate.Improve && m.Effect != nil {
			return m.Summary()
		}
	}
	return ""
}

// Follow gives the goal the verdict of one of its parts.
func (g *Goal) Follow(part Goal) {
	g.State, g.Reason, g.Final, g.Running, g.Chancy = part.State, part.Reason, part.Final, part.Running, part.Chancy
}

// Decider returns the goal that gave the review its verdict.
func (r Review) Decider() Goal {
	for _, g := range r.Goals {
		if g.State == r.State && g.Reason == r.Reason {
			return g
		}
	}
	return Goal{State: r.State, Reason: r.Reason}
}

// decider returns the metric that gave the goal its verdict.
func (g Goal) decider() (Metric, bool) {
	for _, m := range g.Metrics {
		if m.State == g.State && m.Reason == g.Reason {
			return m, true
		}
	}
	return Metric{}, false
}
