package measure

import (
	"slices"

	"ork/app/ledger"
	"ork/checks/gate"
)

// Case is what an attempt's trials gave on one case.
type Case struct {
	ID         string
	Base, Head Tries
}

// Tries is one side's trials of a case.
type Tries struct {
	Count int
	Score float64 // their mean, with a missing one as 0
	// Worst is the one with the lowest score.
	Worst ledger.Trial
}

func (t *Tries) add(trial ledger.Trial) {
	if trial.Gap == gate.NotVerified {
		trial.Detail = "" // it may quote the verifier
	}
	if t.Count++; t.Count == 1 || trial.Values[score] < t.Worst.Values[score] {
		t.Worst = trial
	}
	t.Score += (trial.Values[score] - t.Score) / float64(t.Count)
}

// ReadCases returns what an attempt gave on each case that it ran. It holds
// nothing of the verifier, so for train cases a proposer may see it.
func ReadCases(view *ledger.View, key string) ([]Case, error) {
	ids, err := view.CaseIDs(key)
	if err != nil {
		return nil, err
	}
	all := make([]Case, len(ids))
	err = view.Events(key, 0, func(event ledger.Event) error {
		for _, p := range event.Pairs {
			if p.Base != nil && p.Head != nil && p.Case >= 0 && p.Case < len(ids) {
				c := &all[p.Case]
				c.ID = ids[p.Case]
				c.Base.add(*p.Base)
				c.Head.add(*p.Head)
			}
		}
		return nil
	})
	return slices.DeleteFunc(all, func(c Case) bool { return c.ID == "" }), err
}
