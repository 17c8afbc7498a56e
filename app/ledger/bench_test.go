package ledger_test

import (
	"testing"

	"ork/app/git/gittest"
	"ork/app/ledger"
	"ork/checks/gate"
)

// Measuring, `ork log` and `ork audit` all begin by reading an attempt's events.
func BenchmarkRead5000Pairs(b *testing.B) {
	trial := &ledger.Trial{Values: map[string]float64{"wall": 0.0584, "cpu": 0.0571, "memory": 3 << 20, "score": 1}}
	event := ledger.Event{Kind: ledger.Results, Time: day()}
	for i := range 5000 {
		event.Pairs = append(event.Pairs, ledger.Pair{Slot: gate.Slot{Purpose: gate.InRound, Round: 1, Case: i, Seed: int64(i) << 32}, Base: trial, Head: trial, Seconds: 0.12})
	}
	l := open(gittest.New(b, nil))
	if err := l.Append(b.Context(), func(tx *ledger.Tx) error { return tx.AddEvent(&ledger.Attempt{Key: "key"}, 0, event) }); err != nil {
		b.Fatal(err)
	}
	view := read(b, l)
	for b.Loop() {
		if got, err := events(view, "key"); err != nil || len(got[0].Pairs) != len(event.Pairs) {
			b.Fatalf("read %d events: %v", len(got), err)
		}
	}
}
