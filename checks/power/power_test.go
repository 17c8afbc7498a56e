package power_test

import (
	"math"
	"testing"

	"ork/checks/gate"
	"ork/checks/power"
)

func score(aim gate.Aim, kind gate.Kind, margin float64) gate.Claim {
	return gate.Claim{Metric: "score", Aim: aim, Kind: kind, Higher: true, Absolute: true, Margin: margin, Bar: 20}
}

func wall() gate.Claim {
	return gate.Claim{Metric: "wall", Aim: gate.Improve, Kind: gate.Noisy, Bar: 20}
}

func setup(cases, limit int, claims ...gate.Claim) power.Setup {
	s := power.Setup{Design: gate.Design{Cases: cases, Claims: claims, Correctness: gate.Checked}, Cap: limit}
	if len(claims) > 0 && claims[0].Metric == "score" { // which then stands in for correctness
		s.Design.Correctness = gate.Unchecked
	}
	return s
}

func smallest(t *testing.T, s power.Setup) float64 {
	t.Helper()
	o := power.Foresee(s)
	if o.Smallest == nil {
		t.Fatalf("it sees nothing: %+v", o)
	}
	return *o.Smallest
}

// The figures are those of docs/gate.md, which another simulation gave.
func TestAgreesWithTheGatesTargets(t *testing.T) {
	quiet := setup(1, 0, wall())
	quiet.Noise.Ratios = map[string][]float64{"wall": {0.004, 0.014, 0.025, 0.046}} // 2% a trial
	for name, c := range map[string]struct {
		setup     power.Setup
		low, high float64
	}{
		"a gain of 0.10 on 20 scores passes 85% of the time": {setup(20, 0, score(gate.Improve, gate.NoisyScore, 0)), 0.08, 0.12},
		"a loss of 0.20 fails their guard 98% of the time":   {setup(20, 0, score(gate.Guard, gate.NoisyScore, 0.1)), 0.15, 0.20},
		"2% on a quiet machine passes 97% of the time":       {quiet, 0.01, 0.02},
	} {
		if got := smallest(t, c.setup); got < c.low || got > c.high {
			t.Errorf("%s, but the smallest effect is %.3f", name, got)
		}
	}
}

func TestTrials(t *testing.T) {
	size := gate.Claim{Metric: "size", Aim: gate.Improve, Kind: gate.Exact, Margin: 0.01, Bar: 20}
	cheap := setup(1, 0, wall())
	cheap.PairSeconds = 0.1
	for name, c := range map[string]struct {
		setup            power.Setup
		fewest, most     int
		possible, capped bool
	}{
		"seven straight wins, or four budgets": {setup(3, 0, wall()), 2 * 7 * 3, 2 * 80 * 3, true, false},
		"cheap rounds run longer":              {cheap, 14, 2 * 4 * 100, true, false},
		"a cap below seven rounds":             {setup(3, 41, wall()), 40, 40, false, true},
		"three rounds of an exact number":      {setup(5, 0, size), 30, 30, true, false},
		"six deterministic cases":              {setup(6, 0, score(gate.Improve, gate.FixedScore, 0)), 12, 12, false, false},
		"correctness alone":                    {setup(60, 0), 120, 120, true, false},
		"no cases":                             {setup(0, 0, wall()), 0, 0, false, false},
	} {
		o := power.Foresee(c.setup)
		if o.Fewest != c.fewest || o.Most != c.most || o.Possible != c.possible || o.Capped != c.capped || o.Typical > o.Most || !o.Possible && o.Smallest != nil {
			t.Errorf("%s: got %+v", name, o)
		}
	}
}

func TestAHigherBarSeesLess(t *testing.T) {
	claim := score(gate.Improve, gate.FixedScore, 0)
	fresh := smallest(t, setup(100, 0, claim))
	claim.Bar = gate.Bar(21, 0)
	if worn := smallest(t, setup(100, 0, claim)); worn < 1.3*fresh {
		t.Errorf("it sees %.3f at first, and %.3f after 20 misses", fresh, worn)
	}
}

func TestAPerfectBaseLeavesNoGainToSee(t *testing.T) {
	s := setup(10, 0, score(gate.Improve, gate.NoisyScore, 0))
	s.Noise.Scores = [][]float64{{1, 1}}
	if o := power.Foresee(s); o.Smallest != nil || len(power.Needs(s, o)) > 0 {
		t.Errorf("got %+v, and the needs %+v", o, power.Needs(s, o))
	}
}

func TestWhatIsNeededSuffices(t *testing.T) {
	for name, s := range map[string]power.Setup{
		"a cap":                 setup(10, 24, score(gate.Improve, gate.NoisyScore, 0)),
		"deterministic cases":   setup(5, 0, score(gate.Improve, gate.FixedScore, 0)),
		"the same, and a guard": setup(5, 0, score(gate.Improve, gate.FixedScore, 0), gate.Claim{Metric: "memory", Aim: gate.Guard, Kind: gate.Noisy, Margin: 0.2, Bar: 20}),
		"a wide margin":         setup(1, 0, gate.Claim{Metric: "wall", Aim: gate.Improve, Kind: gate.Noisy, Margin: 0.2, Bar: 20}),
		"noisy times":           setup(1, 0, wall()),
	} {
		needs := power.Needs(s, power.Foresee(s))
		if len(needs) == 0 {
			t.Fatalf("%s: nothing would help", name)
		}
		need := needs[0]
		if more := need.Cases > s.Design.Cases; more != (s.Cap == 0) {
			t.Errorf("%s: it asks for %+v", name, need)
		}
		s.Design.Cases, s.Cap = need.Cases, need.Trials
		if got := smallest(t, s); math.Abs(got/need.Effect-1) > 0.25 {
			t.Errorf("%s: %+v sees %.3f", name, need, got)
		}
	}
}

func TestEachCaseIsSimulatedOnItsOwn(t *testing.T) {
	guard := gate.Claim{Metric: "wall", Aim: gate.Guard, Kind: gate.Noisy, Margin: 0.05, Bar: 20, Each: true}
	// docs/gate.md has 1,393 trials for 30 such cases, where their mean would take 420.
	o := power.Foresee(setup(30, 0, guard))
	if o.Fewest != 420 || o.Typical < 1250 || o.Typical > 1550 || o.Most != 4800 || o.Unchanged < 0.95 || *o.Smallest < 0.06 || *o.Smallest > 0.1 {
		t.Errorf("%+v, and it sees %v", o, *o.Smallest)
	}
}

func TestPartsGrowAlike(t *testing.T) {
	s := setup(12, 0, score(gate.Improve, gate.FixedScore, 0))
	s.Design.Parts = []gate.Part{{Weight: 1, Cases: 2}, {Weight: 1, Cases: 10}}
	if o := power.Foresee(s); o.Possible {
		t.Errorf("two heavy cases and ten light ones can pass: %+v", o)
	} else if needs := power.Needs(s, o); len(needs) == 0 || needs[0].Cases <= 12 {
		t.Errorf("it needs %+v", needs)
	}
}
