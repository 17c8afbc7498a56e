package ledger

import "ork/runner"

// answer points from a question, which is an attempt less its machine, to
// the attempt that answers it.
type answer struct {
	Attempt string `json:"attempt"`
}

func questionPath(a Attempt) string {
	a.Machine = runner.Machine{}
	return sharded("questions", a.DeriveKey()) + ".json"
}

// Answering returns the attempt that was last chosen for what a asks, on
// whichever machine.
func (v *View) Answering(a Attempt) (Attempt, bool, error) {
	s, found, err := load[answer](v, questionPath(a))
	if !found {
		return Attempt{}, false, err
	}
	return v.Attempt(s.Attempt)
}

// Choose makes a the attempt that Answering returns.
func (tx *Tx) Choose(a Attempt) error {
	s, _, err := load[answer](tx.View, questionPath(a))
	if err != nil || s.Attempt == a.Key {
		return err
	}
	store(tx, questionPath(a), answer{a.Key})
	if tx.message == "" {
		tx.Describe(a.Goal + " " + a.Key[:8] + ": take up again")
	}
	return nil
}
