package measure

import (
	"context"
	"time"

	"ork/app/ledger"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/runner"
)

// crumb is less than any call to a model costs.
const crumb = 1e-6

// Afford returns as many of the dollars wanted as the day's budget has left. If
// that is less than least, or the day's hours are spent, it says until when to
// wait. The caller then has the ledger Reserve them.
func (m *Measurer) Afford(ctx context.Context, budget config.DailyBudget, least, wanted float64) (usd float64, _ Wait, _ error) {
	if budget == (config.DailyBudget{}) {
		return wanted, Wait{}, nil
	}
	view, err := m.ledger.Read(ctx)
	if err != nil {
		return 0, Wait{}, err
	}
	spend, err := view.Spend(m.Now())
	if usd = wanted; budget.USD > 0 {
		usd = min(wanted, budget.USD-spend.USD)
		least = min(least, budget.USD/2) // or else no day would do
	}
	if err == nil && (budget.Hours > 0 && spend.Seconds >= budget.Hours*3600 || wanted > 0 && usd < min(wanted, max(least, crumb))) {
		return 0, m.Tomorrow(), nil
	}
	return max(usd, 0), Wait{}, err
}

// Tomorrow is the wait for the next day's budget.
func (m *Measurer) Tomorrow() Wait {
	const day = 24 * time.Hour
	return Wait{Until: m.Now().Truncate(day).Add(day)}
}

// UsageOf is what an attempt has spent on models, with any that it took over from.
func UsageOf(view *ledger.View, key string) (sum plan.Usage, _ error) {
	for key != "" {
		a, err := load(view, key)
		if a == nil || err != nil {
			return sum, err
		}
		sum, key = sum.Plus(a.usage), a.Follows
	}
	return sum, nil
}

// pairUSD is what a pair has cost so far, on average.
func (a *attempt) pairUSD() float64 {
	if a.counted == 0 {
		return 0
	}
	return a.countedUSD / float64(a.counted)
}

// wantUSD is the allowance for a job of pairs. A lost job is charged all of it, so
// it follows what pairs have cost, with room for one that runs to its caps.
func (a *attempt) wantUSD(job runner.Job) float64 {
	var caps float64
	for p := range job.Plans() {
		for _, box := range p.Boxes {
			caps += box.USD
		}
	}
	if n := float64(len(job.Pairs)); a.counted > 0 && n > 0 {
		caps = min(caps, 2*n*a.pairUSD()+caps/n)
	}
	if a.allowed.USD > 0 {
		caps = min(caps, a.allowed.USD-a.used.USD)
	}
	return caps
}

// outOfMoney reports whether what is left would not pay for another pair.
func (a *attempt) outOfMoney() bool {
	return a.allowed.USD > 0 && a.allowed.USD-a.used.USD+crumb/2 < max(a.pairUSD(), crumb)
}

// typical is what one of its pairs has taken.
func (a *attempt) typical() ledger.Spend {
	return ledger.Spend{Seconds: a.pace, USD: a.pairUSD(), Unpriced: a.usage.Unpriced}
}
