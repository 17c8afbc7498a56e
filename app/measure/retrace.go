package measure

import (
	"slices"

	"ork/app/ledger"
	"ork/checks/gate"
	"ork/checks/report"
)

// Trace is an attempt from its first event to its last.
type Trace struct {
	ledger.Attempt
	Report  report.Goal
	CaseIDs []string
	Events  []ledger.Event
	// Looks are what the gate made of the evidence at the ends of some rounds, and last, of
	// all of it. An attempt that judges no claim has none.
	Looks []gate.Verdict
}

// Retrace reads an attempt as Read does, and takes at most so many Looks at it.
func Retrace(view *ledger.View, key string, looks int) (Trace, error) {
	a, err := loadHeader(view, key)
	if a == nil {
		return Trace{}, lostAttempt(key, err)
	}
	t := Trace{Attempt: a.Attempt, CaseIDs: a.caseIDs}
	err = view.Events(key, 0, func(event ledger.Event) error {
		t.Events = append(t.Events, event)
		return a.recall(event)
	})
	if err != nil {
		return Trace{}, err
	}
	t.Report = a.report()
	if _, judged := a.gate.(*gate.Gate); !judged || len(a.Design.Claims) == 0 || a.counted == 0 {
		return t, nil
	}
	err = t.look(looks, a.gate.Verdict())
	return t, err
}

func (t *Trace) look(most int, last gate.Verdict) error {
	ends := t.roundEnds()
	if cheap := slices.DeleteFunc(slices.Clone(ends), t.splits); len(cheap) >= most {
		ends = cheap
	}
	var a *attempt
	for i, n := 1, min(most, len(ends)); i <= n && i < most; i++ {
		if a == nil {
			a = newAttempt(t.Attempt, t.CaseIDs)
		}
		m := ends[i*len(ends)/n-1]
		for a.events <= m.event {
			event := t.Events[a.events]
			if a.events == m.event {
				event.Pairs = event.Pairs[:m.pairs]
			}
			if err := a.apply(event); err != nil {
				return err
			}
		}
		if v := a.gate.Verdict(); v.Trials < last.Trials {
			t.Looks = append(t.Looks, v)
		}
		if t.splits(m) { // a gate that has taken part of a batch may no longer want the rest
			a = nil
		}
	}
	t.Looks = append(t.Looks, last)
	return nil
}

// moment is after so many pairs of the event with this index.
type moment struct{ event, pairs int }

// roundEnds also has a moment after each round's worth of pairs that were run alone.
func (t *Trace) roundEnds() (ends []moment) {
	counted := map[gate.Purpose]int{}
	for i, event := range t.Events {
		for j, p := range event.Pairs {
			if event.Kind != ledger.Results || p.Purpose == gate.Repeat || p.Void != "" {
				continue
			}
			if counted[p.Purpose]++; counted[p.Purpose]%t.Design.Cases == 0 {
				ends = append(ends, moment{i, j + 1})
			}
		}
	}
	return ends
}

func (t *Trace) splits(m moment) bool { return m.pairs < len(t.Events[m.event].Pairs) }
