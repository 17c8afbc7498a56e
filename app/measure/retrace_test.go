package measure_test

import (
	"math"
	"testing"

	"ork/app/measure"
)

func TestARetracedAttemptEndsAsItsVerdictDid(t *testing.T) {
	b := newBench(t)
	g := b.finish(b.experiment(trial{head: "80 1"}))
	for _, most := range []int{1, 3, 1000} {
		trace, err := measure.Retrace(b.view(), g.Evidence.Attempt, most)
		b.check(err)
		if len(trace.Looks) != min(most, g.Evidence.Rounds) || trace.Report.Text() != g.Text() {
			t.Fatalf("%d looks at %d rounds, of at most %d:\n%s", len(trace.Looks), g.Evidence.Rounds, most, trace.Report.Text())
		}
		for i, look := range trace.Looks {
			last := i == len(trace.Looks)-1
			if reached := math.Exp(look.Metrics[0].For) >= g.Metrics[0].Bar; last && !reached || i == 0 && !last && reached {
				t.Errorf("look %d, of %d, has the evidence %v", i, len(trace.Looks), math.Exp(look.Metrics[0].For))
			}
			if most == 1000 && (look.Rounds != i+1 || look.Trials != 2*g.Evidence.Cases*(i+1)) {
				t.Errorf("look %d is after %d rounds and %d trials", i, look.Rounds, look.Trials)
			}
		}
	}
}
