package web

import (
	"testing"
	"time"

	"ork/app/ledger"
	"ork/checks/gate"
)

func TestGainsCompoundAndRevertsTakeTheirsOut(t *testing.T) {
	merge := func(claim gate.Claim, stage ledger.Stage, effect float64, low, high *float64) ledger.Indexed {
		return ledger.Indexed{Iteration: ledger.Iteration{Stage: stage, State: gate.Passed}, Gain: &ledger.Gain{Claim: claim, MetricResult: gate.MetricResult{Effect: &effect, Low: low, High: high}}}
	}
	wall, speed := gate.Claim{Metric: "wall"}, gate.Claim{Metric: "speed", Higher: true}
	score, size := gate.Claim{Metric: "score", Higher: true, Absolute: true}, gate.Claim{Metric: "size", Kind: gate.Exact}
	half := merge(wall, ledger.Merged, 0.5, new(0.4), new(0.6))
	wrong, forced := half, half
	wrong.Recheck, forced.State = &ledger.Outcome{State: gate.Failed, Reason: gate.WrongOutput}, gate.Failed
	for want, iterations := range map[string][]ledger.Indexed{
		"wall +75.0% [+64.0%, +84.0%]":  {half, {}, half},
		"wall +50.0% [+40.0%, +60.0%]":  {merge(wall, ledger.Reverted, 0.9, nil, nil), half, wrong, forced},
		"wall +0.0%":                    {merge(wall, ledger.Reverted, 0.9, nil, nil)},
		"wall +55.0% [-inf, +68.0%]":    {half, merge(wall, ledger.Merged, 0.1, nil, new(0.2))},
		"speed +125.0% [+96.0%, +inf]":  {merge(speed, ledger.Merged, 0.5, new(0.4), nil), half, merge(speed, ledger.Merged, 0.5, new(0.4), new(0.6))},
		"score +0.300 [+0.100, +0.500]": {merge(score, ledger.Merged, 0.1, new(0.0), new(0.2)), merge(score, ledger.Merged, 0.2, new(0.1), new(0.3))},
		"size +19.0%":                   {merge(size, ledger.Merged, 0.1, nil, nil), merge(size, ledger.Merged, 0.1, nil, nil)},
	} {
		for i := range iterations {
			iterations[i].Started = time.Unix(int64(i), 0)
		}
		gains := (&request{sight: sight{index: &ledger.Index{}}}).gainsOf(iterations)
		if got := gains.now().Summary(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
