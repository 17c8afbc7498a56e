package gate_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"ork/checks/gate"
)

// feed runs one pair for each of the values, which are the base's and the
// head's, and returns the first claim's result after each.
func feed(t *testing.T, c gate.Claim, values ...[2]float64) []gate.MetricResult {
	d := unchecked(1, c)
	g := gate.New(d)
	var results []gate.MetricResult
	for _, v := range values {
		newLab(t, constant(v[0], v[1])).add(g, d, g.Next(1))
		results = append(results, g.Verdict().Metrics[0])
	}
	return results
}

func evidence(ln float64) *float64 { return new(math.Exp(ln)) }

func TestWorkedScores(t *testing.T) {
	win, tie, loss := [2]float64{0, 1}, [2]float64{1, 1}, [2]float64{1, 0}
	c := score(gate.NoisyScore, gate.Improve, 0)
	got := feed(t, c, win, tie, win, loss, win, win)
	for i, want := range []float64{1.4, 1.4, 2.057, 0.9479, 1.2509, 1.7131} {
		if e := evidence(got[i].For); !near(e, want) {
			t.Errorf("after %d pairs the evidence is %.4f, want %v", i+1, *e, want)
		}
	}
	if m := got[5]; m.More != 2*11 || m.MoreIfReal != 2*23 {
		t.Errorf("more trials: %d and %d, want 22 and 46", m.More, m.MoreIfReal)
	}
	got = feed(t, c, slices.Repeat([][2]float64{win}, 7)...)
	if got[5].State != gate.Unmeasured || !near(evidence(got[5].For), 14.4606) {
		t.Errorf("six wins: %+v", got[5])
	}
	if got[6].State != gate.Passed || !near(evidence(got[6].For), 25.3145) {
		t.Errorf("seven wins: %+v", got[6])
	}
}

func TestWorkedTimes(t *testing.T) {
	var times [][2]float64
	for _, z := range []float64{.04, .02, -.01, .30, .01} {
		times = append(times, [2]float64{math.Exp(z), 1})
	}
	got := feed(t, wall(gate.Improve, 0), times...)
	bets := feed(t, score(gate.NoisyScore, gate.Improve, 0), [][2]float64{{0, 1}, {0, .5}, {1. / 3, 0}, {0, 1}, {0, 1. / 3}}...)
	for i := range got {
		if !near(&got[i].For, bets[i].For) {
			t.Errorf("round %d did not bet as 1, 1/2, -1/3, 1, 1/3 do", i+1)
		}
	}
	if e := evidence(got[4].For); !near(e, 2.4860) {
		t.Errorf("the evidence is %.4f, want 2.4860", *e)
	}
}

func TestUnfinishedRoundIsNoEvidence(t *testing.T) {
	d := unchecked(100, score(gate.NoisyScore, gate.Improve, 0))
	g := gate.New(d)
	newLab(t, constant(0, 1)).add(g, d, g.Next(99))
	g.Stop()
	if m := g.Verdict().Metrics[0]; m.State != gate.Unmeasured || m.For != 0 || m.Low != nil {
		t.Errorf("%+v", m)
	}
}

func TestMarginsAreExact(t *testing.T) {
	for _, s := range []struct {
		name             string
		higher, absolute bool
		base, head       float64
		effect           float64
	}{
		{"time halved", false, false, 10, 5, .5},
		{"time up by half", false, false, 10, 15, -.5},
		{"rate up by half", true, false, 10, 15, .5},
		{"rate halved", true, false, 10, 5, -.5},
		{"rate tripled", true, false, 10, 30, 2},
		{"negative loss falls", false, false, -10, -15, .5},
		{"negative loss rises", false, false, -10, -5, -.5},
		{"negative reward rises", true, false, -10, -5, .5},
		{"through zero", false, false, 10, -5, 1.5},
		{"down to zero", false, false, 10, 0, 1},
		{"absolute fall", false, true, 1, -2, 3},
		{"absolute loss", true, true, 100, 97, -3},
	} {
		for _, kind := range []gate.Kind{gate.Noisy, gate.Exact} {
			for _, scale := range []float64{.999, 1.001} {
				c := gate.Claim{Metric: "m", Aim: gate.Improve, Kind: kind, Higher: s.higher, Absolute: s.absolute, Margin: math.Abs(s.effect) * scale}
				if s.effect < 0 {
					c.Aim = gate.Guard
				}
				v := judge(t, unchecked(1, c), constant(s.base, s.head))
				want, m := gate.Failed, v.Metrics[0]
				if (s.effect > 0) == (scale < 1) {
					want = gate.Passed
				}
				if v.State != want || !near(m.Effect, s.effect) || !near(m.Base, s.base) || !near(m.Head, s.head) {
					t.Errorf("%s, %s, margin %v: want %s with the effect %v: %+v", s.name, kind, c.Margin, want, s.effect, v)
				}
			}
		}
	}
}

func TestEqualValuesHoldAGuardAndImproveNothing(t *testing.T) {
	for _, claim := range []func(gate.Aim, float64) gate.Claim{wall, size} {
		for _, value := range []float64{0, 3, -3} {
			for _, margin := range []float64{0, .05} {
				v := judge(t, checked(2, claim(gate.Guard, margin)), constant(value, value))
				expect(t, v, gate.Passed, gate.Held)
				if !near(v.Metrics[0].Effect, 0) {
					t.Errorf("%+v", v)
				}
				if v := judge(t, checked(2, claim(gate.Improve, margin)), constant(value, value)); v.State == gate.Passed {
					t.Errorf("%v on both sides improved: %+v", value, v)
				}
			}
		}
		v := judge(t, checked(1, claim(gate.Guard, .5)), constant(0, 1))
		expect(t, v, gate.Failed, gate.Regression)
		if v.Metrics[0].Effect != nil {
			t.Errorf("a rise from zero has the effect %v", *v.Metrics[0].Effect)
		}
	}
}

func TestTiedScoresNeeded(t *testing.T) {
	for tolerance, pairs := range map[float64]int{.10: 46, .05: 94, .02: 237} {
		v := judge(t, unchecked(1, score(gate.NoisyScore, gate.Guard, tolerance)), constant(1, 1))
		expect(t, v, gate.Passed, gate.Held)
		if v.Trials != 2*pairs {
			t.Errorf("tolerance %v took %d trials, want %d", tolerance, v.Trials, 2*pairs)
		}
	}
}

func TestMissingValuesBet(t *testing.T) {
	nan := math.NaN()
	const lose, even, win = .6, 1, 1.4
	for name, s := range map[string]struct {
		claim      gate.Claim
		base, head float64
		pro, con   float64
	}{
		"score, no head":      {score(gate.NoisyScore, gate.Improve, 0), 1, nan, lose, win},
		"score, head above 1": {score(gate.NoisyScore, gate.Improve, 0), 1, 2, lose, win},
		"score, no base":      {score(gate.NoisyScore, gate.Improve, 0), nan, 1, even, lose},
		"score, base below 0": {score(gate.NoisyScore, gate.Improve, 0), -1, 0, lose, even},
		"score, neither":      {score(gate.NoisyScore, gate.Guard, .1), nan, nan, even, even},
		"time, no head":       {wall(gate.Guard, .05), 1, nan, lose, win},
		"time, infinite base": {wall(gate.Guard, .05), math.Inf(1), 1, lose, lose},
		"time, neither":       {wall(gate.Guard, .05), nan, nan, even, even},
	} {
		m := feed(t, s.claim, [2]float64{s.base, s.head})[0]
		if !near(evidence(m.For), s.pro) || !near(evidence(m.Against), s.con) || m.Reason != gate.Missing {
			t.Errorf("%s: %+v", name, m)
		}
	}
	oneOfEach := then(onCase(0, constant(nan, 1)), onCase(1, constant(1, nan)))
	v := judge(t, unchecked(3, wall(gate.Guard, .05)), oneOfEach)
	expect(t, v, gate.Unmeasured, gate.Missing)
	if m := v.Metrics[0]; m.For >= 0 || !near(&m.Against, 0) {
		t.Errorf("one gap on each side: %+v", m)
	}
}

func TestMetricThatNeverComesEndsEarly(t *testing.T) {
	v := judge(t, checked(2, wall(gate.Guard, .05)), constant(math.NaN(), math.NaN()))
	expect(t, v, gate.Unmeasured, gate.Missing)
	if v.Rounds != 7 {
		t.Errorf("took %d rounds", v.Rounds)
	}
}

func TestExactClaims(t *testing.T) {
	nan := math.NaN()
	swap := then(onCase(0, constant(0, 1)), onCase(1, constant(1, 0)))
	for name, s := range map[string]struct {
		claim  gate.Claim
		world  world
		state  gate.State
		reason gate.Reason
		worse  []int
	}{
		"gain at the margin":    {size(gate.Improve, .1), constant(1, .9), gate.Failed, gate.NoGain, nil},
		"loss at the tolerance": {size(gate.Guard, .1), constant(1, 1.1), gate.Passed, gate.Held, nil},
		"one byte more":         {size(gate.Guard, 0), then(constant(1e9, 1e9), onCase(3, constant(1e9, 1e9+1))), gate.Failed, gate.Regression, nil},
		"small trade":           {size(gate.Guard, 0), then(slower(.9), onCase(3, constant(1, 1.2))), gate.Passed, gate.Held, nil},
		"one case doubles":      {size(gate.Guard, 0), then(slower(.9), onCase(3, constant(1, 2))), gate.Failed, gate.Regression, []int{3}},
		"wobbles":               {size(gate.Guard, 0), onCase(3, inRound(3, slower(.99))), gate.Unmeasured, gate.NotDeterministic, nil},
		"no head":               {size(gate.Guard, 0), onCase(3, constant(1, nan)), gate.Failed, gate.Regression, []int{3}},
		"no base":               {size(gate.Guard, 0), onCase(3, constant(nan, 1)), gate.Unmeasured, gate.Missing, nil},
		"one more test passes":  {score(gate.Exact, gate.Improve, 0), onCase(3, constant(0, 1)), gate.Passed, gate.Improved, nil},
		"score above 1":         {score(gate.Exact, gate.Improve, 0), onCase(3, constant(0, 9)), gate.Failed, gate.NoGain, []int{3}},
		"one fixed, one broken": {score(gate.FixedScore, gate.Guard, .1), swap, gate.Failed, gate.Regression, []int{1}},
		"1 of 20 broken":        {score(gate.Exact, gate.Guard, .1), onCase(3, constant(1, 0)), gate.Failed, gate.Regression, []int{3}},
		"1 of 20 a bit lower":   {score(gate.FixedScore, gate.Guard, .1), onCase(3, constant(1, .6)), gate.Passed, gate.Held, nil},
	} {
		t.Run(name, func(t *testing.T) {
			v := judge(t, unchecked(20, s.claim), s.world)
			expect(t, v, s.state, s.reason)
			if v.Trials != 2*3*20 || !slices.Equal(v.Metrics[0].Worse, s.worse) || v.Final == (s.reason == gate.Missing) {
				t.Errorf("%+v", v)
			}
		})
	}
}

func TestFixedScoreTakesEachCaseOnce(t *testing.T) {
	c := score(gate.FixedScore, gate.Improve, 0)
	if v := judge(t, unchecked(100, c), constant(0, 1)); v.State != gate.Passed || v.Trials != 14 {
		t.Errorf("straight wins: %+v", v)
	}
	g := newLab(t, constant(0, 1)).attempt(unchecked(6, c))
	g.Rerun()
	v := g.Verdict()
	expect(t, v, gate.Unmeasured, gate.TooFewCases)
	if !v.Final || v.Trials != 12 || g.Next(1) != nil {
		t.Errorf("six cases: %+v", v)
	}
}

func TestReachableAgreesWithTheGate(t *testing.T) {
	for _, s := range []struct {
		margin, bar float64
		cases       int
	}{{0, 20, 7}, {0, gate.Bar(21, 0), 12}, {.1, 20, 8}, {.9, 20, 94}} {
		c := score(gate.FixedScore, gate.Improve, s.margin)
		c.Bar = s.bar
		for _, cases := range []int{s.cases - 1, s.cases} {
			d := unchecked(cases, wall(gate.Guard, .05), c)
			ok, needed := gate.Reachable(d)
			v := judge(t, d, func(_ *rand.Rand, p *gate.Pair) { p.Base.Values[1] = 0 })
			if needed != s.cases || ok != (cases == s.cases) || ok != (v.State == gate.Passed) {
				t.Errorf("%+v with %d cases: reachable %v, needs %d, %s", s, cases, ok, needed, v.State)
			}
		}
	}
	if ok, needed := gate.Reachable(unchecked(9, score(gate.NoisyScore, gate.Improve, 1))); ok || needed != 0 {
		t.Errorf("a score gain above 1: reachable %v, needs %d", ok, needed)
	}
}

func TestBudgets(t *testing.T) {
	for _, s := range []struct {
		seconds float64 // a pair, of two a round
		budget  int
	}{{0, 20}, {60, 20}, {.05, 100}, {.001, 200}} {
		// Rounds with no values on either side leave the evidence at 1.
		w := then(constant(math.NaN(), math.NaN()), inRound(1, constant(1, 1)), func(_ *rand.Rand, p *gate.Pair) { p.Seconds = s.seconds })
		d := unchecked(2, wall(gate.Guard, .05))
		l := newLab(t, w)
		g := l.attempt(d)
		first := g.Verdict().Rounds
		g.Rerun()
		if second := l.finish(g, d).Verdict().Rounds; first != 4*s.budget || second != 8*s.budget {
			t.Errorf("%+v: a guard ran %d rounds, then %d", s, first, second)
		}
		v := judge(t, unchecked(2, wall(gate.Improve, 0)), func(_ *rand.Rand, p *gate.Pair) { p.Seconds = s.seconds })
		expect(t, v, gate.Unmeasured, gate.NoSign)
		if v.Rounds != s.budget*3/2+1 {
			t.Errorf("%+v: an improve claim ran %d rounds", s, v.Rounds)
		}
	}
}

func TestSlowCaseIsMeasuredAlone(t *testing.T) {
	d := checked(20, wall(gate.Improve, .01))
	v := judge(t, d, then(slower(.9), onCase(4, constant(1, 3))))
	expect(t, v, gate.Failed, gate.Regression)
	if !slices.Equal(v.Metrics[0].Worse, []int{4}) || v.Trials != 2*(7*20+5) {
		t.Errorf("%+v", v)
	}
	unlucky := func(_ *rand.Rand, p *gate.Pair) {
		if p.Purpose == gate.InRound {
			set(p, 1, 3)
		}
	}
	v = judge(t, d, then(slower(.9), onCase(4, unlucky)))
	expect(t, v, gate.Passed, gate.Improved)
	if v.Trials != 2*(7*20+8) {
		t.Errorf("%+v", v)
	}
	neverAlone := func(_ *rand.Rand, p *gate.Pair) { p.Void = p.Purpose == gate.Focus }
	expect(t, judge(t, d, then(slower(.9), onCase(4, unlucky), neverAlone)), gate.Unmeasured, gate.Budget)
}

func TestSummedValuesThatDisagree(t *testing.T) {
	d := checked(1, wall(gate.Improve, .01))
	v := judge(t, d, then(constant(1, .9), inRound(2, constant(1, 30))))
	expect(t, v, gate.Passed, gate.Improved)
	n := float64(v.Rounds)
	if m := v.Metrics[0]; !near(m.Effect, .1) || !near(m.Summed, 1-(.9*(n-1)+30)/n) {
		t.Errorf("%+v", m)
	}
	if m := judge(t, d, constant(1, .9)).Metrics[0]; m.Summed != nil {
		t.Errorf("steady times have the summed effect %v", *m.Summed)
	}
}
