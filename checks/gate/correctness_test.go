package gate_test

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"ork/checks/gate"
)

type faultKind struct {
	start world
	fault func(*gate.Trial)
}

func faultKinds() map[string]faultKind {
	plain := func(*rand.Rand, *gate.Pair) {}
	return map[string]faultKind{
		"crash":        {plain, crash},
		"verifier":     {plain, breakVerifier},
		"wrong answer": {plain, wrongAnswer},
		"lower score":  {plain, func(t *gate.Trial) { t.Score = .5 }},
		"other output": {outputs, otherOutput},
	}
}

func wrongAnswer(t *gate.Trial)   { t.Score = 0 }
func breakVerifier(t *gate.Trial) { *t = gate.Trial{Gap: gate.NotVerified} }
func otherOutput(t *gate.Trial)   { t.Output += "!" }

// outputs depend on the seed, and on nothing else.
func outputs(_ *rand.Rand, p *gate.Pair) {
	p.Base.Output = strconv.FormatInt(p.Seed, 36)
	p.Head.Output = p.Base.Output
}

func timestamps(r *rand.Rand, p *gate.Pair) {
	p.Base.Output, p.Head.Output = strconv.Itoa(r.Int()), strconv.Itoa(r.Int())
}

// inRound applies a world to one round's pairs only.
func inRound(round int, w world) world {
	return func(r *rand.Rand, p *gate.Pair) {
		if p.Round == round {
			w(r, p)
		}
	}
}

func TestPersistentFaultFailsWithinFiveRepeats(t *testing.T) {
	for name, s := range faultKinds() {
		for speed, times := range map[string]world{"faster": constant(2, 1), "slower": constant(1, 2)} {
			t.Run(name+", "+speed, func(t *testing.T) {
				v := judge(t, checked(4, wall(gate.Improve, .01)), then(times, s.start, onCase(2, atTimes(0, 1, s.fault))))
				expect(t, v, gate.Failed, gate.WrongOutput)
				if !slices.Equal(v.Wrong, []int{2}) || v.Flaky != nil || v.Trials != 2*(7*4+5) || !v.Final {
					t.Errorf("%+v", v)
				}
			})
		}
	}
}

func TestFaultOnOneSeedFails(t *testing.T) {
	for name, s := range faultKinds() {
		t.Run(name, func(t *testing.T) {
			var unlucky int64
			v := judge(t, checked(1), then(s.start, func(_ *rand.Rand, p *gate.Pair) {
				if p.Round == 2 {
					unlucky = p.Seed
				}
				if p.Seed == unlucky {
					s.fault(&p.Head)
				}
			}))
			expect(t, v, gate.Failed, gate.WrongOutput)
		})
	}
}

func TestRepeatsMoveOnToFreshSeeds(t *testing.T) {
	d := checked(1)
	g, l := gate.New(d), newLab(t, inRound(1, atTimes(0, 1, crash)))
	l.add(g, d, g.Next(100))
	for _, seed := range []int64{l.pairs[0].Seed, 0} {
		slots := g.Next(100)
		if want := slices.Repeat([]gate.Slot{{Purpose: gate.Repeat, Seed: seed}}, 5); !slices.Equal(slots, want) {
			t.Fatalf("got %v, want %v", slots, want)
		}
		l.add(g, d, slots)
	}
}

func TestWrongEverywhereCostsOneBatch(t *testing.T) {
	for name, s := range faultKinds() {
		v := judge(t, checked(10_000, wall(gate.Guard, .05)), then(s.start, atTimes(0, 1, s.fault)))
		expect(t, v, gate.Failed, gate.WrongOutput)
		if v.Trials > 2*(256+20) {
			t.Errorf("%s took %d trials", name, v.Trials)
		}
	}
}

func TestOnlyALoneCrashIsForgiven(t *testing.T) {
	for name, s := range faultKinds() {
		t.Run(name, func(t *testing.T) {
			d := checked(2, wall(gate.Guard, .05))
			l := newLab(t, then(s.start, onCase(1, inRound(3, atTimes(0, 1, s.fault)))))
			g := l.attempt(d)
			v := g.Verdict()
			if name == "crash" {
				expect(t, v, gate.Passed, gate.Held)
				return
			}
			expect(t, v, gate.Unmeasured, gate.Flaky)
			if !slices.Equal(v.Wrong, []int{1}) || v.Final {
				t.Errorf("%+v", v)
			}
			l.world = then(s.start, onCase(1, atTimes(.3, .3, s.fault)))
			g.Rerun()
			expect(t, l.finish(g, d).Verdict(), gate.Passed, gate.Held)
		})
	}
}

func TestPassNeverOverlooksAFault(t *testing.T) {
	late := inRound(30, atTimes(0, 1, wrongAnswer))
	void := inRound(20, func(_ *rand.Rand, p *gate.Pair) { p.Void = true })
	for name, w := range map[string]world{"past the decision": late, "behind a void": then(void, late)} {
		t.Run(name, func(t *testing.T) {
			d := checked(1, wall(gate.Improve, .01))
			g := gate.New(d)
			newLab(t, then(constant(2, 1), w)).add(g, d, g.Ahead(40, 40))
			g.Stop()
			expect(t, g.Verdict(), gate.Unmeasured, gate.Flaky)
		})
	}
}

func TestFlakyCaseIsReported(t *testing.T) {
	for name, s := range faultKinds() {
		t.Run(name, func(t *testing.T) {
			w := then(constant(2, 1), s.start, onCase(1, atTimes(.5, .5, s.fault)))
			v := judge(t, checked(3, wall(gate.Improve, .01)), w)
			expect(t, v, gate.Passed, gate.Improved)
			if !slices.Equal(v.Flaky, []int{1}) || v.Wrong != nil {
				t.Errorf("%+v", v)
			}
		})
	}
}

func TestFlakinessExcusesOnlyItsLike(t *testing.T) {
	for name, w := range map[string]world{
		"a flaky case broken outright": onCase(1, atTimes(.3, 1, wrongAnswer)),
		"another case":                 then(onCase(0, atTimes(.5, .5, crash)), onCase(1, atTimes(0, .3, crash))),
		"another fault":                onCase(1, then(atTimes(.5, 0, wrongAnswer), atTimes(0, .5, crash))),
		"a case fixed, a case broken":  then(onCase(0, atTimes(1, 0, wrongAnswer)), onCase(1, atTimes(0, 1, wrongAnswer))),
		"an output never matched":      then(outputs, onCase(1, atTimes(.1, 0, otherOutput)), onCase(1, func(_ *rand.Rand, p *gate.Pair) { p.Head.Output = "?" })),
	} {
		t.Run(name, func(t *testing.T) {
			v := judge(t, checked(3, wall(gate.Guard, .05)), w)
			expect(t, v, gate.Failed, gate.WrongOutput)
			if !slices.Equal(v.Wrong, []int{1}) {
				t.Errorf("%+v", v)
			}
		})
	}
}

func TestNothingToCompareWith(t *testing.T) {
	gain := wall(gate.Improve, .01)
	for name, s := range map[string]struct {
		design gate.Design
		world  world
		reason gate.Reason
	}{
		"base wrong":              {checked(3, gain), atTimes(1, 0, wrongAnswer), gate.BaseBroken},
		"both wrong":              {checked(3, gain), atTimes(1, 1, wrongAnswer), gate.BaseBroken},
		"both crash":              {checked(3, size(gate.Guard, 0)), atTimes(1, 1, crash), gate.BaseBroken},
		"no claims":               {checked(3), atTimes(1, 1, crash), gate.BaseBroken},
		"verifier fails":          {checked(3, gain), atTimes(1, 1, breakVerifier), gate.VerifierError},
		"score out of range":      {checked(3, gain), atTimes(1, 1, func(t *gate.Trial) { t.Score = 7 }), gate.VerifierError},
		"unchecked, base crashes": {unchecked(3, score(gate.NoisyScore, gate.Improve, .5)), then(constant(0, 0), atTimes(1, 0, crash)), gate.BaseBroken},
		"unchecked, verifier":     {unchecked(3, gain), atTimes(1, 1, breakVerifier), gate.VerifierError},
		"outputs never repeat":    {checked(3, gain), timestamps, gate.Flaky},
	} {
		t.Run(name, func(t *testing.T) {
			v := judge(t, s.design, s.world)
			expect(t, v, gate.Unmeasured, s.reason)
			for _, m := range v.Metrics {
				if m.State != gate.Unmeasured || m.Reason != s.reason {
					t.Errorf("%+v", m)
				}
			}
		})
	}
}

func TestBaseIsNotCalledBrokenOnAFewCases(t *testing.T) {
	d := checked(100)
	g := gate.New(d)
	newLab(t, atTimes(1, 1, crash)).add(g, d, g.Next(2))
	g.Stop()
	expect(t, g.Verdict(), gate.Unmeasured, gate.Budget)
}

func TestRerunAfterABrokenBase(t *testing.T) {
	d := checked(2, wall(gate.Guard, .05))
	l := newLab(t, atTimes(1, 1, breakVerifier))
	g := l.attempt(d)
	l.world = constant(1, 1)
	g.Rerun()
	expect(t, l.finish(g, d).Verdict(), gate.Passed, gate.Held)
}

func TestNoGainFromCasesThatAreNotRight(t *testing.T) {
	for name, w := range map[string]world{
		"both score 0":   atTimes(1, 1, wrongAnswer),
		"both crash":     atTimes(1, 1, crash),
		"base scores 0":  atTimes(1, 0, wrongAnswer),
		"outputs differ": timestamps,
	} {
		for _, c := range []gate.Claim{wall(gate.Improve, .01), size(gate.Improve, .01)} {
			t.Run(name+", "+c.Metric, func(t *testing.T) {
				expect(t, judge(t, checked(3, c), onCase(0, then(constant(100, 1), w))), gate.Failed, gate.NoGain)
			})
		}
	}
}

func TestCaseThatIsNotRightCanStillBeWorse(t *testing.T) {
	d := checked(3, wall(gate.Guard, .05))
	expect(t, judge(t, d, onCase(0, then(slower(10), timestamps))), gate.Failed, gate.Regression)
	// A base that gave up early sets no time to keep.
	expect(t, judge(t, d, onCase(0, then(slower(10), atTimes(1, 0, wrongAnswer)))), gate.Passed, gate.Held)
}

func TestCorrectnessAlone(t *testing.T) {
	for cases, rounds := range map[int]int{1: 3, 20: 3, 30: 2, 60: 1, 1000: 1} {
		v := judge(t, checked(cases), outputs)
		expect(t, v, gate.Passed, gate.Held)
		if v.Rounds != rounds || v.Trials != 2*rounds*cases {
			t.Errorf("%d cases: %+v, want %d rounds", cases, v, rounds)
		}
	}
	expect(t, judge(t, unchecked(3), atTimes(0, 1, crash)), gate.Failed, gate.WrongOutput)
	neverRun := onCase(1, func(_ *rand.Rand, p *gate.Pair) { p.Void = true })
	expect(t, judge(t, checked(3), neverRun), gate.Unmeasured, gate.Missing)
}
