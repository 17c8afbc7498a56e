package ledger_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"ork/app/git/gittest"
	"ork/app/ledger"
)

func TestAnIndexThatKeptUpIsAsOneMadeAfresh(t *testing.T) {
	c := gittest.New(t, nil)
	l, random := open(c), rand.New(rand.NewPCG(1, 2))
	var kept *ledger.Index
	var tips []string
	for step := range 20 {
		goal := []string{"a", "b"}[random.IntN(2)]
		err := l.Append(t.Context(), func(tx *ledger.Tx) error {
			latest, err := tx.Latest(goal)
			if random.IntN(2) == 0 {
				subject := []string{"", "pull/1", "x\n\nOrk-Goal: c\nOrk-Attempt: 1\n", "a/1: merged"}[random.IntN(4)]
				tx.Begin(ledger.Attempt{Key: ledger.Hash(fmt.Sprint(step)), Goal: goal, Purpose: ledger.ForGate, Subject: subject}, nil)
			} else {
				tx.PutIteration(ledger.Iteration{Goal: goal, Number: 1 + random.IntN(latest.Number+1), Stage: []ledger.Stage{ledger.Proposed, ledger.Merged, ledger.Reverted}[random.IntN(3)], Node: step})
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
		if tips = append(tips, read(t, l).Commit()); step == 12 {
			c.Git("branch", "--force", ledger.Branch, tips[4])
		}
		view := read(t, l)
		if kept, err = view.Index(t.Context(), kept); err != nil {
			t.Fatal(err)
		}
		if fresh, err := view.Index(t.Context(), nil); err != nil || !reflect.DeepEqual(kept, fresh) {
			t.Fatalf("after step %d: %v\n%+v\n%+v", step, err, kept, fresh)
		}
	}

	recent, err := read(t, l).Recent(t.Context(), "", 0)
	slices.Reverse(recent)
	if err != nil || len(recent) == 0 || !slices.EqualFunc(kept.Attempts, recent, func(a ledger.Listing, key string) bool { return a.Key == key }) {
		t.Errorf("the index has %v, and the ledger %v (%v)", kept.Attempts, recent, err)
	}
	for _, it := range slices.Concat(kept.Iterations["a"], kept.Iterations["b"]) {
		if it.Stage != ledger.Proposed && kept.Reached(it.Iteration, it.Stage).IsZero() {
			t.Errorf("it does not say when %s was %s", it.Name(), it.Stage)
		}
	}
}
