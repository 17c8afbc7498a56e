package report_test

import (
	"testing"

	"ork/checks/gate"
	"ork/checks/report"
)

func TestTheDecidingAttemptIsTheOneThatGaveTheVerdict(t *testing.T) {
	part := func(key string, state gate.State, reason gate.Reason) *report.Goal {
		return &report.Goal{State: state, Reason: reason, Evidence: &report.Evidence{Attempt: key}}
	}
	won, held := part("own", gate.Passed, gate.Improved).Evidence, part("totals", gate.Passed, gate.Held)
	for want, g := range map[string]report.Goal{
		"":        {State: gate.Failed, Reason: gate.Hackable, Evidence: won, Attacks: &report.Goal{State: gate.Failed, Reason: gate.Hackable}},
		"own":     {State: gate.Passed, Reason: gate.Held, Evidence: won, Totals: held},
		"drift":   {State: gate.Failed, Reason: gate.Regression, Evidence: won, Totals: part("drift", gate.Failed, gate.Regression)},
		"sound":   {State: gate.Passed, Reason: gate.Sound, Soundness: part("sound", gate.Passed, gate.Sound)},
		"exploit": {State: gate.Failed, Reason: gate.Hackable, Evidence: won, Totals: held, Soundness: &report.Goal{State: gate.Failed, Reason: gate.Hackable, Attacks: part("exploit", gate.Failed, gate.Hackable)}},
	} {
		if got := g.Deciding(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
