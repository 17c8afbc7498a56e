package gate_test

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"ork/checks/gate"
)

// eachWall has the default margin and tolerance.
func eachWall(aim gate.Aim) gate.Claim {
	c := wall(aim, .05)
	if c.Each = true; aim == gate.Improve {
		c.Margin, c.Tolerance = .01, .05
	}
	return c
}

func eachSize(aim gate.Aim, margin, tolerance float64) gate.Claim {
	c := size(aim, margin)
	c.Each, c.Tolerance = true, tolerance
	return c
}

// subs gives the first claim named numbers, and leaves its own value alone.
func subs(base, head map[string]float64) world {
	return func(_ *rand.Rand, p *gate.Pair) {
		p.Base.Subs, p.Head.Subs = []map[string]float64{base}, []map[string]float64{head}
	}
}

// inParts applies one world to the first cases, and another to the rest.
func inParts(cases int, first, rest world) world {
	return func(r *rand.Rand, p *gate.Pair) {
		if p.Case < cases {
			first(r, p)
		} else {
			rest(r, p)
		}
	}
}

func reasons(units []gate.UnitResult) map[string]gate.Reason {
	all := map[string]gate.Reason{}
	for _, u := range units {
		all[string(rune('0'+u.Case))+u.Sub] = u.Reason
	}
	return all
}

func TestEachSeesWhatTheMeanDoesNot(t *testing.T) {
	hidden := then(constant(1, .95), onCase(2, constant(1, 1.15)))
	expect(t, judge(t, unchecked(10, wall(gate.Guard, .05)), hidden), gate.Passed, gate.Held)
	for _, aim := range []gate.Aim{gate.Guard, gate.Improve} {
		v := judge(t, unchecked(10, eachWall(aim)), hidden)
		if expect(t, v, gate.Failed, gate.Regression); !slices.Equal(v.Metrics[0].Worse, []int{2}) {
			t.Errorf("%s: worse on %v, want case 2", aim, v.Metrics[0].Worse)
		}
	}

	diluted := onCase(2, constant(1, .95))
	expect(t, judge(t, unchecked(10, wall(gate.Improve, .01)), diluted), gate.Failed, gate.NoGain)
	g := newLab(t, diluted).attempt(unchecked(10, eachWall(gate.Improve)))
	expect(t, g.Verdict(), gate.Passed, gate.Improved)
	for _, u := range g.Units(0) {
		if gains := u.Case == 2; gains != (u.Reason == gate.Improved) || gains != near(u.Effect, .05) || gains != (u.Pairs > 7) {
			t.Errorf("case %d: %s after %d pairs, with the effect %v", u.Case, u.Reason, u.Pairs, *u.Effect)
		}
	}
}

func TestEachOnOneCaseIsThePlainClaim(t *testing.T) {
	for _, w := range []world{busy(0), busy(-.04), busy(-.1)} {
		plain, each := judge(t, unchecked(1, wall(gate.Guard, .05)), w), judge(t, unchecked(1, eachWall(gate.Guard)), w)
		if each.Metrics[0].Worse = nil; !reflect.DeepEqual(plain, each) {
			t.Errorf("got %+v, want %+v", each, plain)
		}
	}
}

func TestEachJudgesTheSubsThatTheBaseNames(t *testing.T) {
	type named = map[string]float64
	base := named{"a": 1, "b": 1}
	for name, s := range map[string]struct {
		aim  gate.Aim
		head named
		want gate.Reason
		b    gate.Reason
	}{
		"no change":        {gate.Guard, base, gate.Held, gate.Held},
		"one is slower":    {gate.Guard, named{"a": 1, "b": 1.1}, gate.Regression, gate.Regression},
		"one is dropped":   {gate.Guard, named{"a": 1}, gate.Regression, gate.Regression},
		"one is infinite":  {gate.Guard, named{"a": 1, "b": math.Inf(-1)}, gate.Regression, gate.Regression},
		"one is faster":    {gate.Improve, named{"a": 1, "b": .9}, gate.Improved, gate.Improved},
		"a new one is not": {gate.Improve, named{"a": 1, "b": 1, "c": .1}, gate.NoGain, gate.Held},
	} {
		exact := eachSize(s.aim, .01, .05)
		for _, c := range []gate.Claim{eachWall(s.aim), exact} {
			g := newLab(t, onCase(1, subs(base, s.head))).attempt(unchecked(2, c))
			want := map[string]gate.Reason{"0": gate.Held, "1a": gate.Held, "1b": s.b}
			if v, got := g.Verdict(), reasons(g.Units(0)); v.Reason != s.want || !reflect.DeepEqual(got, want) {
				t.Errorf("%s, %s: got %s with %v, want %s with %v", name, c.Kind, v.Reason, got, s.want, want)
			}
		}
	}
}

func TestEachExact(t *testing.T) {
	for name, s := range map[string]struct {
		claim gate.Claim
		world world
		want  gate.Reason
	}{
		"a trade":             {eachSize(gate.Guard, 0, 0), then(constant(100, 90), onCase(1, constant(100, 101))), gate.Regression},
		"a gain in one":       {eachSize(gate.Improve, .05, 0), then(constant(100, 100), onCase(1, constant(100, 94))), gate.Improved},
		"a gain of a margin":  {eachSize(gate.Improve, .05, 0), constant(100, 95), gate.NoGain},
		"a loss on the whole": {eachSize(gate.Improve, 0, .05), then(constant(100, 104), onCase(1, constant(100, 99))), gate.NoGain},
		"from none to some":   {eachSize(gate.Guard, .5, 0), then(constant(100, 50), onCase(1, constant(0, 1))), gate.Regression},
		"not steady":          {eachSize(gate.Guard, .5, 0), quiet(0), gate.NotDeterministic},
	} {
		if v := judge(t, unchecked(3, s.claim), s.world); v.Reason != s.want {
			t.Errorf("%s: got %s, want %s", name, v.Reason, s.want)
		}
	}
}

func TestEachExcusesOnlyACaseThatTheBaseGetsWrong(t *testing.T) {
	d := checked(3, eachWall(gate.Guard))
	mended := onCase(1, then(constant(1, 9), atTimes(1, 0, wrongAnswer)))
	expect(t, judge(t, d, mended), gate.Passed, gate.Held)
	bothWrong := then(constant(1, .5), onCase(1, then(constant(1, 3), atTimes(1, 1, wrongAnswer))))
	expect(t, judge(t, d, bothWrong), gate.Failed, gate.Regression)
	skipped := onCase(1, then(constant(1, .1), atTimes(1, 1, wrongAnswer)))
	expect(t, judge(t, checked(3, eachWall(gate.Improve)), skipped), gate.Failed, gate.NoGain)
}

func TestEachGoesOnAfterARerun(t *testing.T) {
	d, pairs := unchecked(8, eachWall(gate.Guard)), 0
	l := newLab(t, onCase(3, func(_ *rand.Rand, p *gate.Pair) {
		if pairs++; pairs <= 320 {
			set(p, 1, 1.05) // exactly the tolerance, give or take a hair either way
			p.Head.Values[0] += 1e-9 * float64(1-2*(pairs%2))
		}
	}))
	g := l.attempt(d)
	if expect(t, g.Verdict(), gate.Unmeasured, gate.Budget); pairs != 320 || g.Verdict().Trials != 2*(320+7*7) {
		t.Fatalf("the doubtful case had %d pairs, of %d trials", pairs, g.Verdict().Trials)
	}
	g.Rerun()
	expect(t, l.finish(g, d).Verdict(), gate.Passed, gate.Held)
}

func weighted(c gate.Claim) gate.Design {
	d := unchecked(42, c)
	d.Parts = []gate.Part{{Name: "few", Weight: 3, Cases: 12}, {Name: "many", Weight: 1, Cases: 30}}
	return d
}

func TestPartsCountByWeightAndNotByCases(t *testing.T) {
	// Over cases the head loses 0.129. Over parts it gains (3 × 0.8 − 0.5) / 4.
	trade := inParts(12, constant(.1, .9), constant(.75, .25))
	for _, kind := range []gate.Kind{gate.NoisyScore, gate.FixedScore, gate.Exact} {
		c := score(kind, gate.Improve, 0)
		if v := judge(t, unchecked(42, c), trade); v.State == gate.Passed {
			t.Errorf("%s passed with no parts", kind)
		}
		g := newLab(t, trade).attempt(weighted(c))
		v, parts := g.Verdict(), g.Parts(0)
		if m := v.Metrics[0]; v.State != gate.Passed || !near(m.Base, .2625) || !near(m.Effect, .475) || !near(parts[0].Effect, .8) || !near(parts[1].Head, .25) {
			t.Errorf("%s: %+v with the parts %+v", kind, v, parts)
		}
	}
}

func TestAPartWithNoScoreHoldsBackAPass(t *testing.T) {
	w := inParts(12, atTimes(1, 1, crash), constant(0, 1))
	for _, kind := range []gate.Kind{gate.NoisyScore, gate.FixedScore, gate.Exact} {
		expect(t, judge(t, weighted(score(kind, gate.Guard, .1)), w), gate.Unmeasured, gate.Missing)
	}
}

func TestAClaimThatConfirmsAProvedGainIsNotGivenUp(t *testing.T) {
	for _, c := range []gate.Claim{wall(gate.Improve, .01), eachWall(gate.Improve)} {
		// Each number shows nothing for some pairs, and then a gain. The second takes 40.
		slowToShow := func(first int) world {
			pairs := 0
			return func(_ *rand.Rand, p *gate.Pair) {
				pairs++
				for i, delay := range []int{first, 40} {
					if p.Head.Values[i] = .9; pairs <= delay && pairs%2 == 0 {
						p.Head.Values[i] = .99 * .99 / .9
					}
				}
			}
		}
		expect(t, judge(t, unchecked(1, c, c), slowToShow(0)), gate.Passed, gate.Improved)
		expect(t, judge(t, unchecked(1, c, c), slowToShow(40)), gate.Unmeasured, gate.NoSign)
	}
}
