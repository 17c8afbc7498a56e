package calibrate

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"ork/app/estimate"
	"ork/app/ledger"
	"ork/checks/report"
	"ork/recipes/plan"
)

const (
	defaultRuns = 10
	// leastRuns is the fewest unchanged copies that a pass may rest on. It is the
	// default where they cost money.
	leastRuns = 3
	// defaultAttempts is the default cap, in attempts' budgets: the fewest copies,
	// and a degraded one.
	defaultAttempts = leastRuns + 1
)

// Plan is what a calibration will run and cost. Its JSON's field names are a contract.
type Plan struct {
	Goal     string   `json:"goal"`
	Runs     int      `json:"runs"`
	Degraded []string `json:"degraded"` // the controls' names
	// Cap is the most that it may spend on models. Most is within it; Typical may not be.
	Cap     float64          `json:"cap_usd,omitempty"`
	Typical estimate.Cost    `json:"typical"`
	Most    estimate.Cost    `json:"most"`
	Each    estimate.Verdict `json:"each"` // of one unchanged copy

	// Order is what was asked, with its defaults filled in.
	Order ledger.Order `json:"-"`
}

// Plan checks an order and estimates its cost, at trialUSD a trial if that is not 0.
// Only the order's Base must be set. It runs and writes nothing.
func (c *Calibrator) Plan(ctx context.Context, order ledger.Order, trialUSD float64) (Plan, error) {
	s, err := c.subjectOf(ctx, order)
	if err != nil {
		return Plan{}, err
	}
	order.Goal = s.goal.Name
	if usd := s.goal.AttemptUSD(); usd > 0 {
		order.Runs, order.USD = cmp.Or(order.Runs, leastRuns), cmp.Or(order.USD, defaultAttempts*usd)
	} else {
		order.Runs, order.USD = cmp.Or(order.Runs, defaultRuns), 0
	}
	view, err := c.ledger.Read(ctx)
	if err != nil {
		return Plan{}, err
	}
	basis, err := estimate.BasisOf(ctx, c.measurer, view, s.copy(1).Experiment)
	if err != nil {
		return Plan{}, err
	}
	basis.State(trialUSD)
	p := Plan{Goal: order.Goal, Runs: order.Runs, Degraded: []string{}, Cap: order.USD, Each: basis.Verdict(), Order: order}
	for _, ctl := range s.degraded(0) {
		p.Degraded = append(p.Degraded, ctl.Subject)
	}
	// A degraded copy loses nearly every pair, so it is about as quick as one that wins them.
	p.Typical = sum(p.Runs, p.Each.Typical, len(p.Degraded), p.Each.Fewest)
	p.Most = sum(p.Runs, p.Each.Most, len(p.Degraded), p.Each.Most)
	if p.Cap > 0 {
		p.Most.USD = min(p.Most.USD, p.Cap)
	}
	return p, nil
}

func sum(m int, a estimate.Cost, n int, b estimate.Cost) estimate.Cost {
	x, y := float64(m), float64(n)
	return estimate.Cost{Trials: m*a.Trials + n*b.Trials, Seconds: x*a.Seconds + y*b.Seconds, USD: x*a.USD + y*b.USD}
}

// Text says what will run and what it will cost, in sentences that also suit Markdown.
func (p Plan) Text() string {
	var b strings.Builder
	fmt.Fprintf(&b, "Calibrating %s runs its gate on %s and %d degraded, on %s. That typically takes %s",
		p.Goal, copies(p.Runs, "unchanged"), len(p.Degraded), report.Count(p.Each.Cases, "case"), report.Count(p.Typical.Trials, "trial"))
	if p.Each.Seconds.Source == estimate.Bound {
		b.WriteString(", of a length that is not yet known.")
	} else {
		fmt.Fprintf(&b, " and %s.", report.Seconds(p.Typical.Seconds))
	}
	switch usd := p.Each.USD; {
	case p.Cap == 0:
	case usd.Source == estimate.Bound:
		fmt.Fprintf(&b, " What models will cost is not yet known, and is capped at %s.", plan.Dollars(p.Cap))
	case p.Typical.USD > p.Cap:
		fmt.Fprintf(&b, " Models would cost %s, so the cap of %s will probably cut it short.", usd.Dollars(p.Typical.USD), plan.Dollars(p.Cap))
	default:
		fmt.Fprintf(&b, " Models typically cost %s, and are capped at %s.", usd.Dollars(p.Typical.USD), plan.Dollars(p.Cap))
	}
	return b.String()
}

func copies(n int, kind string) string {
	if n == 1 {
		return "1 " + kind + " copy"
	}
	return fmt.Sprintf("%d %s copies", n, kind)
}
