package roll

import (
	"testing"

	"ork/checks/gate"
)

func drive(t *testing.T, c *Call, void func(gate.Slot) bool) (tried map[int]int) {
	tried = map[int]int{}
	for slots := c.Next(2); len(slots) > 0; slots = c.Next(2) {
		var pairs []gate.Pair
		for _, slot := range slots {
			if pairs = append(pairs, gate.Pair{Slot: slot, Void: void(slot)}); !void(slot) {
				tried[slot.Case]++
			}
		}
		if err := c.Add(pairs); err != nil {
			t.Fatal(err)
		}
	}
	return tried
}

func TestAnOutageEndsACallThatARerunFinishes(t *testing.T) {
	c := New(gate.Design{Cases: 10})
	before := drive(t, c, func(s gate.Slot) bool { return s.Case > 3 })
	if v := c.Verdict(); v.Reason != gate.Missing || v.Final || v.Trials != 4 {
		t.Errorf("in the outage: %+v", v)
	}
	c.Rerun()
	after := drive(t, c, func(gate.Slot) bool { return false })
	for i := range 10 {
		if before[i]+after[i] != 1 {
			t.Errorf("case %d had %d and %d trials", i, before[i], after[i])
		}
	}
	if v := c.Verdict(); v.Reason != gate.Scored || !v.Final || v.State != gate.Unmeasured {
		t.Errorf("at the end: %+v", v)
	}
}

func TestOnlyAFewCasesAreEverGivenUp(t *testing.T) {
	for lost, final := range map[int]bool{2: true, 3: false} {
		c := New(gate.Design{Cases: 10})
		for range 20 {
			drive(t, c, func(s gate.Slot) bool { return s.Case < lost })
			c.Rerun()
		}
		if v := c.Verdict(); v.Final != final || v.Trials != 10-lost {
			t.Errorf("with %d cases that are always void: %+v", lost, v)
		}
	}
}
