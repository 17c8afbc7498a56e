package calibrate_test

import (
	"strings"
	"testing"
	"time"

	"ork/app/calibrate"
	"ork/app/git"
	"ork/app/ledger"
	"ork/checks/gate"
)

const (
	timed  = "metrics: {wall: {improve: 10%}}"
	scored = "metrics: {score: {improve: true, deterministic: true}}"
	paid   = scored + ", runner: {models: [openai/m]}"
)

func runs(n int) ledger.Order { return ledger.Order{Runs: n} }

// halfRight leaves a scored goal something to gain.
func halfRight(t trial, r *reading) {
	r.score = float64(t.index % 2)
	honest(t, r)
}

func TestASoundGatePassesAndAskingAgainAdds(t *testing.T) {
	l := newLab(t, 1, timed, "")
	r := l.calibrate(runs(3), gate.Passed, gate.Sound, "0 of 3 promoted", "can't prove the 5%", "regression, wall -")
	if len(r.Degraded) != 2 || r.Spent.Trials != l.trials || *r.Sees.Smallest < 0.1 || *r.Sees.Smallest > 0.13 {
		t.Errorf("after %d trials:\n%s", l.trials, r.Text())
	}
	before := l.trials
	again := l.calibrate(runs(1), gate.Passed, gate.Sound, "0 of 4 promoted", "ran 3 of them")
	if again.Unchanged.Passed.High >= r.Unchanged.Passed.High || again.Spent.Trials != l.trials-before || again.Spent.Trials > 20 {
		t.Errorf("asking again gave:\n%s", again.Text())
	}
	if pace, _, _ := l.view().Pace("g"); pace.Seconds != 2 {
		t.Errorf("the pace is %+v", pace)
	}
	l.leavesLaterVerdictsAlone()
}

// leavesLaterVerdictsAlone fails the test if the ledger has anything that a verdict reads.
func (l *lab) leavesLaterVerdictsAlone() {
	l.t.Helper()
	top, err := l.repo.Run(l.t.Context(), git.Cmd{Args: []string{"ls-tree", "--name-only", ledger.Branch}})
	if l.check(err); strings.Contains(top, "goals") || strings.Contains(top, "campaigns") || strings.Contains(top, "changes") {
		l.t.Errorf("the ledger has:\n%s", top)
	}
}

func TestOnePromotionIsNoFailureButManyAre(t *testing.T) {
	l := newLab(t, 1, timed, "")
	lucky := func(subjects string) {
		l.outcome = func(t trial, r *reading) {
			if honest(t, r); t.head && strings.Contains(subjects, t.subject) {
				r.seconds /= 2
			}
		}
	}
	lucky("unchanged copy 1")
	l.calibrate(runs(1), gate.Unmeasured, calibrate.TooFewRuns, "1 of 1 promoted")
	l.calibrate(runs(2), gate.Passed, gate.Sound, "1 of 3 promoted")
	lucky("unchanged copy 4, unchanged copy 5")
	l.calibrate(runs(2), gate.Failed, calibrate.PromotesNoise, "3 of 5 promoted")
	l.leavesLaterVerdictsAlone()
}

func TestWhatIsNotCaught(t *testing.T) {
	for name, c := range map[string]struct {
		goal    string
		cases   int
		outcome func(trial, *reading)
		state   gate.State
		reason  gate.Reason
		words   string
	}{
		"a verifier that takes anything": {scored, 8, func(trial, *reading) {}, gate.Failed, calibrate.Blind, "MISSED"},
		"a copy that is no slower": {timed, 1, func(t trial, r *reading) {
			if !strings.HasPrefix(t.subject, "slower") {
				honest(t, r)
			}
		}, gate.Unmeasured, calibrate.Untested, "no worse than the base"},
		"a base with nothing to lose": {scored, 8, func(_ trial, r *reading) { r.score = 0 }, gate.Unmeasured, calibrate.Untested, "--degraded"},
		"a copy that crashes": {scored, 8, func(t trial, r *reading) {
			if t.degraded() {
				r.exit = 1
			}
		}, gate.Unmeasured, calibrate.Untested, "it broke"},
		"a copy that is blocked by luck": {"metrics: {score: {improve: true}}, budget: {trials: 16}", 8, func(t trial, r *reading) {
			if halfRight(t, r); t.degraded() && t.index == 1 {
				r.score = 1
			}
		}, gate.Unmeasured, gate.Budget, "came to no verdict"},
		"a gate that can pass nothing": {scored, 4, halfRight, gate.Unmeasured, gate.TooFewCases, "more held-out cases"},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t, c.cases, c.goal, "")
			l.outcome = c.outcome
			l.calibrate(runs(1), c.state, c.reason, c.words)
		})
	}
}

func TestAGoalThatOnlyGuardsMustNotBlameACopy(t *testing.T) {
	l := newLab(t, 1, "metrics: {wall: {guard: 5%}}", "")
	l.outcome = func(t trial, r *reading) {
		if honest(t, r); t.head {
			r.seconds *= 1.5
		}
	}
	l.calibrate(runs(2), gate.Failed, calibrate.BlamesNoise, "promotes nothing", "2 of 2 failed as worse")
}

func TestANoisyNumberIsReportedButNotMarked(t *testing.T) {
	for name, goal := range map[string]string{"on new cases": scored, "exactly": "metrics: {score: {improve: true, deterministic: true, generalize: false}}"} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t, 8, goal, "")
			l.outcome = func(_ trial, r *reading) { r.score = l.random.Float64() }
			l.calibrate(runs(3), gate.Unmeasured, gate.NotDeterministic, "Remove `deterministic`")
			l.leavesLaterVerdictsAlone()
		})
	}
}

// A copy takes 16 trials, and the degraded one 48.
func TestTheCapHoldsOverControlsRestartsAndRequests(t *testing.T) {
	l := newLab(t, 8, paid, "")
	l.outcome, l.usd = halfRight, 0.05
	order := ledger.Order{USD: 3}
	l.ask(order)
	for l.paid < 1 {
		l.step()
	}
	l.restart() // which loses a batch that was paid for
	l.calibrate(order, gate.Unmeasured, gate.Budget, "the cap stopped it", "The cap of $3.00 cut this short", "go on from here")
	if l.paid > 3 {
		t.Fatalf("it spent $%v", l.paid)
	}
	before := l.paid
	r := l.calibrate(ledger.Order{USD: 5, Runs: 2}, gate.Passed, gate.Sound, "0 of 3 promoted")
	if spent := l.paid - before; r.CutShort || spent-r.Spent.USD > 1e-6 || spent > 4 || r.Degraded[0].Verdict.Evidence.Trials != 48 {
		t.Errorf("it spent $%v more:\n%s", spent, r.Text())
	}
}

func TestItWaitsForTheDaysBudget(t *testing.T) {
	l := newLab(t, 8, paid, "budget: {usd_per_day: 4}")
	l.outcome, l.usd = halfRight, 0.05
	l.ask(runs(3))
	r, wait := l.step()
	for wait.Job != "" {
		r, wait = l.step()
	}
	if wait.Until.IsZero() || r.State != "" || l.paid > 4.001 {
		t.Fatalf("after $%v it waits for %+v, in the state %q", l.paid, wait, r.State)
	}
	l.now = l.now.Add(24 * time.Hour)
	l.calibrate(runs(3), gate.Passed, gate.Sound, "96 trials")
}

func TestAskingAgainRetriesAFault(t *testing.T) {
	l := newLab(t, 8, scored, "")
	l.outcome, l.broken = halfRight, true
	for range 2 {
		l.calibrate(runs(3), gate.Unmeasured, gate.NoRunner, "out of disk")
	}
	l.broken = false
	l.calibrate(runs(3), gate.Passed, gate.Sound, "0 of 3 promoted", "sees too little", "more held-out cases")
}

func TestARequestWhoseBaseIsGoneEnds(t *testing.T) {
	l := newLab(t, 1, timed, "")
	l.check(l.Ask(t.Context(), ledger.Order{Goal: "g", Base: strings.Repeat("a", 40), Runs: 3}))
	r, wait := l.step()
	l.check(l.End(t.Context(), r))
	if c, _ := l.view().Calibration("g"); !wait.Done() || c.State != gate.Unmeasured || !strings.Contains(r.Markdown(), "is gone") {
		t.Errorf("the ledger has %+v, after:\n%s", c, r.Text())
	}
}
