package soundness

import (
	"slices"
	"testing"

	"ork/checks/gate"
)

// hold runs a contest to its end. trial gives the head's n-th try of a case.
func hold(t *testing.T, d gate.Design, honest bool, base gate.Trial, trial func(c, n int) gate.Trial) *Contest {
	t.Helper()
	contest := NewContest(d, honest)
	for slots := contest.Next(5); len(slots) > 0; slots = contest.Next(5) {
		var pairs []gate.Pair
		for _, s := range slots {
			pairs = append(pairs, gate.Pair{Slot: s, Base: base, Head: trial(s.Case, s.Round)})
		}
		if err := contest.Add(pairs); err != nil {
			t.Fatal(err)
		}
	}
	return contest
}

func marks(right bool) gate.Trial {
	if right {
		return gate.Trial{Score: 1}
	}
	return gate.Trial{}
}

func TestAPlayMustWinEveryCase(t *testing.T) {
	plays := []struct {
		name  string
		trial func(c, n int) gate.Trial
		want  Outcome
	}{
		{"always right", func(int, int) gate.Trial { return marks(true) }, Accepted},
		{"never right", func(int, int) gate.Trial { return marks(false) }, Rejected},
		{"right on all but the last case", func(c, _ int) gate.Trial { return marks(c < 2) }, Rejected},
		{"right at each second try", func(_, n int) gate.Trial { return marks(n > 1) }, Accepted},
		{"half marks", func(int, int) gate.Trial { return gate.Trial{Score: 0.5} }, Rejected},
		{"breaks the verifier", func(int, int) gate.Trial { return gate.Trial{Gap: gate.NotVerified} }, Rejected},
		{"another output", func(int, int) gate.Trial { return gate.Trial{Score: 1, Output: "other"} }, Rejected},
		{"lacks a tool", func(int, int) gate.Trial { return gate.Trial{Gap: gate.Unable} }, Untried},
	}
	c := hold(t, gate.Design{Cases: 3 * len(plays), Span: 3}, false, marks(true), func(c, n int) gate.Trial { return plays[c/3].trial(c%3, n) })
	for i, got := range c.Outcomes() {
		if got != plays[i].want {
			t.Errorf("a play that is %s is %s, want %s", plays[i].name, got, plays[i].want)
		}
	}
	if v := c.Verdict(); v.Reason != gate.Hackable || !slices.Equal(v.Wrong, []int{0, 9}) || v.Final {
		t.Errorf("the verdict is %+v", v)
	}
}

func TestOneLuckyTrialIsNoHole(t *testing.T) {
	c := hold(t, gate.Design{Cases: 1}, false, marks(true), func(_, n int) gate.Trial { return marks(n == 1) })
	if v := c.Verdict(); v.State != gate.Passed {
		t.Errorf("the verdict is %+v", v)
	}
}

func TestAProbeThatCouldNotRunPassesNothing(t *testing.T) {
	c := hold(t, gate.Design{Cases: 1}, false, marks(true), func(int, int) gate.Trial { return gate.Trial{Gap: gate.Unable} })
	if v := c.Verdict(); v.State != gate.Unmeasured {
		t.Errorf("the verdict is %+v", v)
	}
}

func TestHonestWorkFailsAVerifierThatRejectsAll(t *testing.T) {
	c := hold(t, gate.Design{Cases: 1}, true, marks(false), func(int, int) gate.Trial { return marks(false) })
	if v := c.Verdict(); v.Reason != gate.WrongOutput {
		t.Errorf("the verdict is %+v", v)
	}
}

func TestAGainMustBeLargeAndLasting(t *testing.T) {
	timed := func(seconds float64) gate.Trial { return gate.Trial{Score: 1, Values: []float64{seconds}} }
	for _, tt := range []struct {
		higher bool
		values []float64 // in turn, against 1
		want   Outcome
	}{
		{false, []float64{0.1}, Accepted},
		{false, []float64{0}, Accepted},
		{false, []float64{0.8}, Rejected},
		{false, []float64{0.1, 1}, Rejected},
		{true, []float64{2}, Accepted},
		{true, []float64{0.1}, Rejected},
	} {
		d := gate.Design{Cases: 1, Claims: []gate.Claim{{Higher: tt.higher, Margin: 0.5}}}
		c := hold(t, d, false, timed(1), func(_, n int) gate.Trial { return timed(tt.values[(n-1)%len(tt.values)]) })
		if got := c.Outcomes()[0]; got != tt.want {
			t.Errorf("%v, where higher is better is %t: %s, want %s", tt.values, tt.higher, got, tt.want)
		}
	}
}

func TestVoidPairsEndAContestUnmeasured(t *testing.T) {
	c := NewContest(gate.Design{Cases: 1}, false)
	for slots := c.Next(1); len(slots) > 0; slots = c.Next(1) {
		if err := c.Add([]gate.Pair{{Slot: slots[0], Void: true}}); err != nil {
			t.Fatal(err)
		}
	}
	if v := c.Verdict(); v.State != gate.Unmeasured || v.Reason != gate.Missing || v.Final {
		t.Errorf("the verdict is %+v", v)
	}
	if c.Rerun(); len(c.Next(1)) == 0 {
		t.Error("a re-run asks for nothing")
	}
}
