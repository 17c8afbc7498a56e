package ledger

import "time"

// Spend is what a repository used in one UTC day.
type Spend struct {
	Seconds float64 `json:"seconds"` // of runners' time
}

func spendPath(day time.Time) string { return "spend/" + day.UTC().Format(time.DateOnly) + ".json" }

// Spend returns the spending of the UTC day that holds this moment.
func (v *View) Spend(day time.Time) (Spend, error) {
	s, _, err := load[Spend](v, spendPath(day))
	return s, err
}

// Charge adds to a day's spending. A job's allowance is charged before it is
// dispatched, and the difference, which may be negative, when it comes back.
func (tx *Tx) Charge(day time.Time, seconds float64) error {
	s, err := tx.Spend(day)
	s.Seconds += seconds
	store(tx, spendPath(day), s)
	return err
}
