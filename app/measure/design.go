package measure

import (
	"slices"

	"ork/app/ledger"
	"ork/checks/gate"
	"ork/recipes"
	"ork/recipes/config"
	"ork/recipes/suite"
)

const score = "score"

// design turns the goal's metrics into claims, each at the lowest bar.
func (e *Experiment) design(view *ledger.View) (gate.Design, error) {
	if e.Contest != nil {
		return e.designContest(), nil
	}
	d := gate.Design{Cases: len(e.stage.cases), Correctness: gate.Checked, Identical: e.identical(), Claims: []gate.Claim{}}
	if e.Purpose == ledger.ForRepair || e.Purpose == ledger.ForAdvice || sat(e.Purpose) {
		return d, nil
	}
	for _, m := range e.Goal.Metrics {
		// The repository's code need not solve every case, but a case's own solution must.
		if m.Name == score && (e.Purpose != ledger.ForSoundness || !recipes.HasReference(e.Goal)) {
			d.Correctness = gate.Unchecked
		}
		if !e.claims(m) {
			continue
		}
		claim := gate.Claim{Metric: m.Name, Aim: gate.Guard, Higher: m.Higher, Margin: m.Tolerance, Absolute: m.Name == score, Bar: gate.Bar(1, 0)}
		if (m.Improve || m.Confirms) && e.Aim == gate.Improve {
			claim.Aim, claim.Margin = gate.Improve, m.Margin
		}
		if claim.Each = m.Each; m.Each && claim.Aim == gate.Improve {
			claim.Tolerance = m.Tolerance
		}
		if m.Deterministic {
			noisy, err := view.Noisy(e.Goal.Name, m.Name)
			if err != nil {
				return d, err
			}
			m.Deterministic = !noisy
		}
		claim.Kind = kind(m)
		d.Claims = append(d.Claims, claim)
	}
	if slices.ContainsFunc(d.Claims, func(c gate.Claim) bool { return c.Metric == score }) {
		for _, run := range suite.Runs(e.Goal, e.stage.cases) {
			d.Parts = append(d.Parts, gate.Part{Name: run.Part.Key, Weight: run.Part.Weight, Cases: run.Cases})
		}
	}
	return d, nil
}

// claims reports whether the experiment says anything of a metric.
func (e *Experiment) claims(m config.Metric) bool {
	switch e.Purpose {
	case ledger.ForSoundness:
		return false
	case ledger.ForTotals:
		return !m.Improve || m.Each
	case ledger.ForReserve: // the gain, and that it was not had by being wrong
		return m.Improve || m.Confirms || m.Name == score
	default:
		return true
	}
}

func kind(m config.Metric) gate.Kind {
	switch {
	case m.Name == score && !m.Deterministic:
		return gate.NoisyScore
	case m.Name == score && m.Generalize:
		return gate.FixedScore
	case m.Deterministic:
		return gate.Exact
	default:
		return gate.Noisy
	}
}

// timed reports whether a busy machine could sway some claim. A noisy number
// that the verifier prints may well be a rate.
func timed(d gate.Design) bool {
	return slices.ContainsFunc(d.Claims, func(c gate.Claim) bool {
		return c.Kind == gate.Noisy && c.Metric != "memory" && c.Metric != "tokens" && c.Metric != "usd"
	})
}
