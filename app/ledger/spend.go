package ledger

import (
	"time"

	"ork/recipes/plan"
)

// Spend is what a repository used in one UTC day, or a part of that.
type Spend struct {
	Seconds float64 `json:"seconds"` // of runners' time
	// USD and Unpriced are as in plan.Usage.
	USD      float64 `json:"usd,omitempty"`
	Unpriced bool    `json:"unpriced,omitempty"`
}

// Overrun is what a job took beyond this allowance, and is negative where it took less.
func (s Spend) Overrun(seconds float64, usage plan.Usage) Spend {
	return Spend{Seconds: seconds - s.Seconds, USD: usage.USD - s.USD, Unpriced: usage.Unpriced}
}

func spendPath(day time.Time) string { return "spend/" + day.UTC().Format(time.DateOnly) + ".json" }

// Spend returns the spending of the UTC day that holds this moment.
func (v *View) Spend(day time.Time) (Spend, error) {
	s, _, err := load[Spend](v, spendPath(day))
	return s, err
}

// Reserve charges a job's allowance, before it is dispatched. It gives ErrBehind
// if another writer has taken the dollars meanwhile. A cap of 0 is none.
func (tx *Tx) Reserve(day time.Time, allowance Spend, capUSD float64) error {
	s, err := tx.Spend(day)
	if err != nil {
		return err
	}
	if allowance.USD > 0 && capUSD > 0 && allowance.USD > capUSD-s.USD {
		return ErrBehind
	}
	return tx.Charge(day, allowance)
}

// Charge adds to a day's spending. When a job comes back, that is how it differs
// from its allowance, which may be negative.
func (tx *Tx) Charge(day time.Time, more Spend) error {
	s, err := tx.Spend(day)
	store(tx, spendPath(day), Spend{Seconds: s.Seconds + more.Seconds, USD: max(0, s.USD+more.USD), Unpriced: s.Unpriced || more.Unpriced})
	return err
}

func pacePath(goal string) string { return "paces/" + goal + ".json" }

// Pace returns what a pair took, on average, in a goal's latest attempt.
func (v *View) Pace(goal string) (_ Spend, known bool, _ error) {
	return load[Spend](v, pacePath(goal))
}

// PutPace records what Pace returns.
func (tx *Tx) PutPace(goal string, pair Spend) { store(tx, pacePath(goal), pair) }
