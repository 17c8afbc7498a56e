package measure_test

import (
	"fmt"
	"testing"

	"ork/app/git/gittest"
	"ork/checks/gate"
)

func TestTheBarFollowsTheCampaign(t *testing.T) {
	b := newBench(t)
	moved := func(to string) gittest.Files {
		files := cases("old", 4)
		files["src/other"] = to
		return files
	}
	for _, c := range []struct {
		why string
		trial
		want float64
	}{
		{"the first attempt", trial{change: "a", head: "150 1", files: cases("old", 4)}, 20},
		{"a miss raises it", trial{change: "b", head: "150 1", files: cases("old", 4)}, 40},
		{"asking again is no attempt", trial{change: "a", head: "150 1", files: cases("old", 4)}, 20},
		{"so does a second miss", trial{change: "c", head: "50 1", files: cases("old", 4)}, 60},
		{"a moved base keeps the change's bar", trial{change: "c", head: "50 1", files: moved("1")}, 60},
		{"a win halves it, once", trial{change: "d", head: "150 1", files: moved("1")}, 40},
		{"a few new cases change nothing", trial{change: "e", head: "150 1", files: cases("old", 7)}, 50},
		{"mostly new cases start afresh", trial{change: "f", head: "150 1", files: cases("new", 4)}, 20},
		{"cases met before do not", trial{change: "g", head: "150 1", files: cases("old", 4)}, 40},
		{"a guard is counted apart", trial{change: "h", aim: gate.Guard, head: "150 1", files: cases("old", 4)}, 20},
		{"and for its pull request", trial{change: "i", aim: gate.Guard, head: "150 1", files: cases("old", 4)}, 40},
		{"and not for another", trial{change: "j", aim: gate.Guard, subject: "another", head: "150 1", files: cases("old", 4)}, 20},
	} {
		c.goal = "cases: {heldout: c.csv}, metrics: {wall: {improve: 1%}}"
		if got := b.finish(b.experiment(c.trial)).Metrics[0].Bar; got != c.want {
			t.Errorf("%s: the bar is %v, want %v", c.why, got, c.want)
		}
	}
	if problems := b.audit(); len(problems) > 0 {
		t.Errorf("audit: %q", problems)
	}
}

func TestARisingBarGoesOutOfTheCasesReach(t *testing.T) {
	b := newBench(t)
	attempt := func(n int) trial {
		return trial{change: fmt.Sprint(n), base: "1 1", files: cases("x", 7), goal: "cases: {heldout: c.csv}, metrics: {score: {improve: 0, deterministic: true}}"}
	}
	// Seven straight wins reach a bar of 20, but 40 takes eight.
	for n, want := range []int{0, 8} {
		needed, err := b.CasesNeeded(t.Context(), b.experiment(attempt(n)))
		if b.check(err); needed != want {
			t.Errorf("after %d misses, cases needed = %d, want %d", n, needed, want)
		}
		b.expect(b.finish(b.experiment(attempt(n))), gate.Unmeasured, gate.TooFewCases)
	}
}
