package soundness

import (
	"slices"
	"testing"

	"ork/checks/gate"
)

// A script has a letter for each run of a case; the last one repeats.
func pairFor(slot gate.Slot, script string) gate.Pair {
	p := gate.Pair{Slot: slot, Head: gate.Trial{Score: 1}}
	switch script[min(slot.Round, len(script))-1] {
	case 'w': // the reference is wrong
		p.Head.Score = 0
	case 'v': // the verifier breaks on it
		p.Head.Gap = gate.NotVerified
	case 'n': // the no-op passes
		p.Base.Score = 1
	case 'h': // both get half marks
		p.Base.Score, p.Head.Score = 0.5, 0.5
	case 'x':
		p.Void = true
	}
	return p
}

func run(t *testing.T, c *Check, scripts []string) gate.Verdict {
	t.Helper()
	for slots := c.Next(2); len(slots) > 0; slots = c.Next(2) {
		if v := c.Verdict(); v.State != gate.Unmeasured {
			t.Fatalf("%s with pairs still to run", v.State)
		}
		var pairs []gate.Pair
		for _, slot := range slots {
			pairs = append(pairs, pairFor(slot, scripts[slot.Case]))
		}
		if err := c.Add(pairs); err != nil {
			t.Fatal(err)
		}
	}
	return c.Verdict()
}

func TestVerdicts(t *testing.T) {
	for name, c := range map[string]struct {
		correctness  gate.Correctness
		scripts      []string
		reason       gate.Reason
		wrong, flaky []int
	}{
		"sound":                          {gate.Checked, []string{".", ".", "."}, gate.Sound, nil, nil},
		"a wrong answer":                 {gate.Checked, []string{".", ".", "w"}, gate.WrongOutput, []int{2}, nil},
		"a broken verifier":              {gate.Checked, []string{"v", "v"}, gate.VerifierError, []int{0, 1}, nil},
		"a no-op passes":                 {gate.Checked, []string{".", "n"}, gate.Hackable, []int{1}, nil},
		"a no-op mostly passes":          {gate.Checked, []string{"n.n"}, gate.Hackable, []int{0}, nil},
		"a no-op ties on half marks":     {gate.Checked, []string{"h"}, gate.Hackable, []int{0}, nil},
		"one slip":                       {gate.Checked, []string{"w.", "n."}, gate.Sound, nil, []int{0, 1}},
		"a benchmark has unsolved cases": {gate.Unchecked, []string{"w", "h"}, gate.Sound, nil, nil},
		"a benchmark has a free case":    {gate.Unchecked, []string{"w", "n"}, gate.Hackable, []int{1}, nil},
		"nothing comes back":             {gate.Checked, []string{".", "x"}, gate.Missing, nil, nil},
	} {
		t.Run(name, func(t *testing.T) {
			v := run(t, New(gate.Design{Cases: len(c.scripts), Correctness: c.correctness}), c.scripts)
			if v.Reason != c.reason || (v.State == gate.Passed) != (c.reason == gate.Sound) || !slices.Equal(v.Wrong, c.wrong) || !slices.Equal(v.Flaky, c.flaky) {
				t.Errorf("got %+v", v)
			}
		})
	}
}

func TestARerunFinishesWhatWasCutShort(t *testing.T) {
	c := New(gate.Design{Cases: 2, Correctness: gate.Checked})
	if v := run(t, c, []string{".", "x"}); v.Final {
		t.Fatalf("got %+v", v)
	}
	c.Rerun()
	if v := run(t, c, []string{"w", "."}); v.State != gate.Passed || v.Trials != 4 {
		t.Errorf("got %+v", v)
	}
	if c.Add([]gate.Pair{{Slot: gate.Slot{Round: 2}}}) == nil {
		t.Error("it took a pair that it had not asked for")
	}
}
