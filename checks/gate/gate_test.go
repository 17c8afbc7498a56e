package gate_test

import (
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"ork/checks/gate"
)

func void(_ *rand.Rand, p *gate.Pair) { p.Void = true }

func TestIdenticalSidesRunNothing(t *testing.T) {
	d := checked(3, wall(gate.Guard, .05))
	d.Identical = true
	expect(t, judge(t, d, nil), gate.Passed, gate.Identical)
	d.Claims = append(d.Claims, size(gate.Improve, 0))
	v := judge(t, d, nil)
	expect(t, v, gate.Failed, gate.Identical)
	if !v.Final || v.Metrics[0].State != gate.Passed || v.Metrics[1].State != gate.Failed {
		t.Errorf("%+v", v)
	}
}

func TestOneFailedClaimEndsTheAttempt(t *testing.T) {
	d := checked(2, size(gate.Guard, 0), wall(gate.Improve, .01))
	v := judge(t, d, slower(1.1))
	expect(t, v, gate.Failed, gate.Regression)
	if v.Rounds != 3 || v.Metrics[1].State != gate.Unmeasured {
		t.Errorf("%+v", v)
	}
}

func TestClaimKeepsItsFirstDecision(t *testing.T) {
	d := checked(1, wall(gate.Improve, .01), wall(gate.Guard, .05))
	v := judge(t, d, func(_ *rand.Rand, p *gate.Pair) {
		if set(p, 2, 1); p.Round > 7 {
			set(p, 1, 2)
		}
		if p.Round <= 4 {
			p.Head.Values[1] = 1.1
		}
	})
	expect(t, v, gate.Passed, gate.Improved)
	if v.Metrics[0].Pairs != 7 || v.Metrics[1].Pairs != v.Rounds || v.Rounds < 15 {
		t.Errorf("%+v", v)
	}
}

func TestBatchSizes(t *testing.T) {
	timing, exact := gate.New(checked(3, wall(gate.Improve, .01))), gate.New(checked(3, size(gate.Guard, 0)))
	for name, s := range map[string]struct {
		slots []gate.Slot
		want  int
	}{
		"seven rounds":       {timing.Next(1000), 21},
		"cut":                {timing.Next(4), 4},
		"padded":             {timing.Ahead(50, 1000), 50},
		"padded and cut":     {timing.Ahead(50, 30), 30},
		"padded to budget":   {timing.Ahead(1000, 1000), 240},
		"nothing to pad for": {exact.Ahead(50, 1000), 9},
	} {
		if len(s.slots) != s.want {
			t.Errorf("%s: %d slots, want %d", name, len(s.slots), s.want)
		}
	}
}

// Ledgers record slots in this order, so it may never change.
func TestShuffleIsFixed(t *testing.T) {
	d := checked(10)
	d.Shuffle = 1234567
	var got []int
	for _, s := range gate.New(d).Next(10) {
		got = append(got, s.Case)
	}
	if want := []int{5, 7, 0, 8, 1, 6, 9, 4, 3, 2}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestVoidIsAskedForAgainTwice(t *testing.T) {
	d := checked(1, wall(gate.Improve, .01))
	g, l := gate.New(d), newLab(t, then(constant(2, 1), inRound(3, void)))
	l.add(g, d, g.Next(100))
	again := []gate.Slot{l.pairs[2].Slot}
	for range 2 {
		if v := g.Verdict(); v.Rounds != 2 || !slices.Equal(g.Next(100), again) {
			t.Fatalf("asks for %v, want %v: %+v", g.Next(100), again, v)
		}
		l.add(g, d, again)
	}
	if v := g.Verdict(); v.Rounds != 7 || v.Voids != 3 || v.Trials != 12 || v.State != gate.Unmeasured {
		t.Fatalf("a lost pair must count against passing: %+v", v)
	}
	expect(t, l.finish(g, d).Verdict(), gate.Passed, gate.Improved)
}

func TestLostPairsNeverFail(t *testing.T) {
	for _, c := range []gate.Claim{
		wall(gate.Improve, .01), size(gate.Guard, 0),
		score(gate.NoisyScore, gate.Improve, .5), score(gate.FixedScore, gate.Improve, .5),
	} {
		mostly := func(_ *rand.Rand, p *gate.Pair) { p.Void = p.Case > 0 }
		for _, w := range []world{void, mostly} {
			expect(t, judge(t, unchecked(10, c), w), gate.Unmeasured, gate.Missing)
		}
	}
}

func TestRerunAfterAnOutage(t *testing.T) {
	for _, d := range []gate.Design{checked(2), checked(2, wall(gate.Guard, .05)), checked(2, size(gate.Guard, 0))} {
		l := newLab(t, void)
		g := l.attempt(d)
		l.world = outputs
		g.Rerun()
		expect(t, l.finish(g, d).Verdict(), gate.Passed, gate.Held)
	}
}

func TestStopAndRerun(t *testing.T) {
	d := checked(2, wall(gate.Improve, .01))
	g, l := gate.New(d), newLab(t, constant(2, 1))
	l.add(g, d, g.Next(9))
	g.Stop()
	v := g.Verdict()
	expect(t, v, gate.Unmeasured, gate.Budget)
	if v.Final || g.Next(1) != nil || v.Metrics[0].More == 0 {
		t.Errorf("%+v", v)
	}
	g.Rerun()
	v = l.finish(g, d).Verdict()
	if want := judge(t, d, l.world); !reflect.DeepEqual(v, want) {
		t.Errorf("got %+v, want %+v", v, want)
	}
	g.Rerun()
	g.Stop()
	if !reflect.DeepEqual(g.Verdict(), v) || g.Next(1) != nil {
		t.Errorf("a final verdict changed: %+v", g.Verdict())
	}
}

func TestAddRefusesWhatWasNotAskedFor(t *testing.T) {
	d := checked(3, size(gate.Guard, 0))
	for name, s := range map[string]struct {
		tamper func([]gate.Pair) []gate.Pair
		want   string
	}{
		"dropped":      {func(p []gate.Pair) []gate.Pair { return p[1:] }, "asked for"},
		"too many":     {func(p []gate.Pair) []gate.Pair { return append(p, p[0]) }, "at most 9"},
		"unknown case": {func(p []gate.Pair) []gate.Pair { p[4].Case = -1; return p }, "pair 5"},
		"purpose":      {func(p []gate.Pair) []gate.Pair { p[4].Purpose = gate.Focus; return p }, "pair 5"},
		"no seed":      {func(p []gate.Pair) []gate.Pair { p[4].Seed = 0; return p }, "no seed"},
		"no values":    {func(p []gate.Pair) []gate.Pair { p[4].Head.Values = nil; return p }, "one value for each"},
	} {
		g := gate.New(d)
		err := g.Add(s.tamper(newLab(t, outputs).run(g.Next(100), 1)))
		if err == nil || !strings.Contains(err.Error(), s.want) || g.Verdict().Trials != 0 {
			t.Errorf("%s: error %v, want %q, after %d trials", name, err, s.want, g.Verdict().Trials)
		}
	}
	g, l := gate.New(d), newLab(t, void)
	l.add(g, d, g.Next(1))
	redrawn := l.run(g.Next(1), 1)
	redrawn[0].Seed++
	if g.Add(redrawn) == nil {
		t.Error("a void pair came back with another seed")
	}
}

func TestInvalidDesignIsUnmeasured(t *testing.T) {
	for want, d := range map[string]gate.Design{
		"0 cases":          checked(0),
		"2147483647 cases": checked(math.MaxInt32),
		"the claim":        checked(1, wall("hope", 0)),
		"the kind":         checked(1, score("vibes", gate.Guard, 0)),
		"the margin":       checked(1, wall(gate.Improve, -1)),
		"the bar":          checked(1, gate.Claim{Aim: gate.Guard, Kind: gate.Noisy, Bar: math.NaN()}),
	} {
		g := gate.New(d)
		g.Rerun()
		err := g.Add(make([]gate.Pair, 1))
		if v := g.Verdict(); err == nil || !strings.Contains(err.Error(), want) || v.State != gate.Unmeasured || g.Next(1) != nil {
			t.Errorf("want an error about %s, got %v: %+v", want, err, v)
		}
	}
}

func TestBar(t *testing.T) {
	for _, s := range []struct {
		attempts, passes int
		want             float64
	}{{1, 0, 20}, {21, 0, 420}, {10, 3, 50}, {5, 4, 20}, {0, 0, 20}, {2, -1, 40}} {
		if got := gate.Bar(s.attempts, s.passes); got != s.want {
			t.Errorf("%+v: got %v", s, got)
		}
	}
}

func TestCombine(t *testing.T) {
	if state, reason := gate.Combine(); state != gate.Passed || reason != gate.Unaffected {
		t.Errorf("no verdicts: %s (%s)", state, reason)
	}
	if state, _ := gate.Combine(gate.Verdict{}); state != gate.Unmeasured {
		t.Errorf("an empty verdict is %s", state)
	}
	rising := []gate.Verdict{
		{State: gate.Passed, Reason: gate.Unaffected},
		{State: gate.Passed, Reason: gate.Identical},
		{State: gate.Passed, Reason: gate.Held},
		{State: gate.Passed, Reason: gate.Improved},
		{State: gate.Unmeasured, Reason: gate.NoSign},
		{State: gate.Failed, Reason: gate.Identical},
	}
	for i, want := range rising {
		for _, other := range rising[:i] {
			for _, both := range [][]gate.Verdict{{want, other}, {other, want}} {
				if state, reason := gate.Combine(both...); state != want.State || reason != want.Reason {
					t.Errorf("%v: got %s (%s)", both, state, reason)
				}
			}
		}
	}
}

// twentyRounds is an attempt that has read 20 rounds and is still undecided.
func twentyRounds(tb testing.TB, cases int) *gate.Gate {
	d := checked(cases, wall(gate.Improve, 0), size(gate.Guard, 0), score(gate.NoisyScore, gate.Guard, .1))
	g, l := gate.New(d), newLab(tb, outputs)
	for l.trials < 2*20*cases {
		l.add(g, d, g.Ahead(256, 256))
	}
	return g
}

func TestManyCasesStaySmall(t *testing.T) {
	heap := func() float64 {
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		return float64(m.HeapAlloc) / 1e6
	}
	before := heap()
	g := twentyRounds(t, 10_000)
	held := heap() - before
	t.Logf("%d rounds of 10,000 cases hold %.1f MB", g.Verdict().Rounds, held)
	if held > 10 {
		t.Error("want at most 10 MB")
	}
}

// The time for a pair should not grow with the number of cases.
func BenchmarkPair(b *testing.B) {
	for name, cases := range map[string]int{"100 cases": 100, "10000 cases": 10_000} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				twentyRounds(b, cases)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*20*cases), "ns/pair")
		})
	}
}

func BenchmarkVerdict(b *testing.B) {
	g := twentyRounds(b, 10_000)
	for b.Loop() {
		g.Verdict()
	}
}
