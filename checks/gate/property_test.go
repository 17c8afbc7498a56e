package gate_test

import (
	"encoding/json"
	"flag"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"ork/checks/gate"

	"pgregory.net/rapid"
)

// check runs a property on fixed seeds, unless rapid's own flags say otherwise.
func check(t *testing.T, property func(*rapid.T)) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "400"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			if err := f.Value.Set(value); err != nil {
				t.Fatal(err)
			}
		}
	}
	rapid.Check(t, property)
}

func drawDesign(t *rapid.T) gate.Design {
	claim := rapid.Custom(func(t *rapid.T) gate.Claim {
		return gate.Claim{
			Aim:      rapid.SampledFrom([]gate.Aim{gate.Improve, gate.Guard}).Draw(t, "aim"),
			Kind:     rapid.SampledFrom([]gate.Kind{gate.Noisy, gate.NoisyScore, gate.FixedScore, gate.Exact}).Draw(t, "kind"),
			Higher:   rapid.Bool().Draw(t, "higher"),
			Absolute: rapid.Bool().Draw(t, "absolute"),
			Margin:   rapid.SampledFrom([]float64{0, .01, .1, .5, 1, 3}).Draw(t, "margin"),
			Bar:      rapid.SampledFrom([]float64{20, 400}).Draw(t, "bar"),
		}
	})
	return gate.Design{
		Cases:       rapid.IntRange(1, 12).Draw(t, "cases"),
		Claims:      rapid.SliceOfN(claim, 0, 3).Draw(t, "claims"),
		Correctness: rapid.SampledFrom([]gate.Correctness{gate.Checked, gate.Unchecked}).Draw(t, "correctness"),
		Shuffle:     rapid.Uint64().Draw(t, "shuffle"),
	}
}

// drawFiner may judge a design's numbers on each case, and give its score parts.
func drawFiner(t *rapid.T, d gate.Design) gate.Design {
	for i := range d.Claims {
		if c := &d.Claims[i]; c.Kind == gate.Noisy || c.Kind == gate.Exact {
			c.Each = rapid.Bool().Draw(t, "each")
			c.Tolerance = rapid.SampledFrom([]float64{0, .05, .5}).Draw(t, "tolerance")
		}
	}
	if first := rapid.IntRange(0, d.Cases-1).Draw(t, "first part"); first > 0 {
		d.Parts = []gate.Part{{Weight: 1, Cases: first}, {Weight: 2, Cases: d.Cases - first}}
	}
	return d
}

// withSubs splits the values of every third case in two, one of which a side lacks at times.
func withSubs(r *rand.Rand, p *gate.Pair) {
	for _, side := range []*gate.Trial{&p.Base, &p.Head} {
		for i := 0; p.Case%3 == 0 && i < len(side.Values); i++ {
			side.Subs = append(side.Subs, map[string]float64{"a": side.Values[i], "b": 2 * side.Values[i]})
			if r.IntN(50) == 0 {
				delete(side.Subs[i], "b")
			}
		}
	}
}

// drawValues returns a world in which a pair's values depend on its slot alone.
func drawValues(t *rapid.T) world {
	seed := rapid.Uint64().Draw(t, "seed")
	level := rapid.SampledFrom([]float64{.5, 0, -2}).Draw(t, "level")
	shift := rapid.SampledFrom([]float64{0, .02, -.02, .3, -.3}).Draw(t, "shift")
	noise := rapid.SampledFrom([]float64{0, .01, .1}).Draw(t, "noise")
	odd := rapid.SampledFrom([]float64{0, 0, .02, .3}).Draw(t, "odd")
	oddities := []float64{math.NaN(), math.Inf(1), 0, 1, -1, 1e99, 5e-324, math.MaxFloat64}
	return func(_ *rand.Rand, p *gate.Pair) {
		r := rand.New(rand.NewPCG(seed, uint64(p.Round)<<32|uint64(p.Case)))
		for side, values := range [][]float64{p.Base.Values, p.Head.Values} {
			for i := range values {
				values[i] = level + float64(side)*shift + noise*r.NormFloat64()
				if r.Float64() < odd {
					values[i] = oddities[r.IntN(len(oddities))]
				}
			}
		}
	}
}

// drawTrouble returns a world of voids and faults.
func drawTrouble(t *rapid.T) world {
	rate := rapid.SampledFrom([]float64{0, 0, 0, .02, .3})
	voids := rate.Draw(t, "voids")
	worlds := []world{outputs, func(r *rand.Rand, p *gate.Pair) { p.Void = r.Float64() < 2*voids }}
	for _, fault := range []func(*gate.Trial){wrongAnswer, otherOutput, crash} {
		p := rate.Draw(t, "faults")
		worlds = append(worlds, atTimes(p*float64(rapid.IntRange(0, 1).Draw(t, "shared")), p, fault))
	}
	return then(worlds...)
}

// consistent checks what must hold of any verdict.
func consistent(t *rapid.T, d gate.Design, v gate.Verdict) {
	if _, err := json.Marshal(v); err != nil {
		t.Fatalf("%v: %+v", err, v)
	}
	if v.State != gate.Unmeasured && !v.Final || v.State == gate.Passed && v.Wrong != nil {
		t.Fatalf("%+v", v)
	}
	for i, m := range v.Metrics {
		if v.State == gate.Passed && m.State != gate.Passed {
			t.Fatalf("passed without claim %d: %+v", i, v)
		}
		if !d.Claims[i].Each && !agrees(d.Claims[i], m) { // or else the interval is only the mean's
			text, _ := json.Marshal(m)
			t.Fatalf("the interval contradicts the verdict on %+v: %s", d.Claims[i], text)
		}
	}
}

func unitsConsistent(t *rapid.T, g *gate.Gate, v gate.Verdict) {
	for i, m := range v.Metrics {
		units := g.Units(i)
		if _, err := json.Marshal([]any{units, g.Parts(i)}); err != nil {
			t.Fatal(err)
		}
		for _, u := range units {
			if u.State == gate.Failed && m.State != gate.Failed || m.State == gate.Passed && u.Reason == gate.Budget {
				t.Fatalf("claim %d is %+v, but one of its units is %+v", i, m, u)
			}
		}
	}
}

func agrees(c gate.Claim, m gate.MetricResult) bool {
	low, high, threshold := math.Inf(-1), math.Inf(1), c.Margin
	if m.Low != nil {
		low = *m.Low
	}
	if m.High != nil {
		high = *m.High
	}
	if c.Aim == gate.Guard {
		threshold = -threshold
	}
	if c.Kind == gate.NoisyScore || c.Kind == gate.FixedScore {
		threshold = min(max(threshold, -1), 1)
	}
	switch {
	case m.Effect == nil:
		return true
	case *m.Effect < low || *m.Effect > high:
		return false
	case m.State == gate.Passed:
		return low >= threshold
	case m.Worse != nil || m.State == gate.Unmeasured && m.For >= math.Log(c.Bar):
		return true // a single case holds it back, and the interval is the mean's
	case m.State == gate.Failed:
		return high <= threshold
	default:
		return low <= threshold && threshold <= high
	}
}

func TestAnyHistoryIsConsistentAndReplays(t *testing.T) {
	check(t, func(rt *rapid.T) {
		d := drawFiner(rt, drawDesign(rt))
		l := newLab(t, then(drawValues(rt), withSubs, drawTrouble(rt)))
		g, replay := gate.New(d), gate.New(d)
		for presses := rapid.IntRange(0, 2).Draw(rt, "presses"); ; {
			least, most := l.rand.IntN(2)*l.rand.IntN(60), 1+l.rand.IntN(100)
			slots := g.Ahead(least, most)
			if len(slots) > most || (len(slots) == 0) != (len(g.Next(1)) == 0) {
				rt.Fatalf("Ahead(%d, %d) gave %d slots, and Next %d", least, most, len(slots), len(g.Next(1)))
			}
			switch state, _ := g.Outcome(); {
			case len(slots) > 0 && state != gate.Unmeasured:
				rt.Fatalf("%s, yet it asks for %v", state, slots)
			case len(slots) > 0 && l.rand.IntN(50) == 0:
				g.Stop()
				replay.Stop()
			case len(slots) > 0:
				pairs := l.run(slots[:1+l.rand.IntN(len(slots))], len(d.Claims))
				if err, again := g.Add(pairs), replay.Add(pairs); err != nil || again != nil {
					rt.Fatalf("%v, and in replay %v", err, again)
				}
			default:
				v := g.Verdict()
				consistent(rt, d, v)
				unitsConsistent(rt, g, v)
				if got := replay.Verdict(); !reflect.DeepEqual(got, v) {
					rt.Fatalf("replay gave %+v, want %+v", got, v)
				}
				g.Rerun()
				replay.Rerun()
				if v.Final != (len(g.Next(1)) == 0) {
					rt.Fatalf("a re-run asks for %v after %+v", g.Next(1), v)
				}
				if presses--; presses < 0 {
					return
				}
			}
		}
	})
}

func TestBatchesAndVoidsChangeNoResult(t *testing.T) {
	check(t, func(rt *rapid.T) {
		d, values := drawDesign(rt), drawValues(rt)
		run := func(w world, least, most int) gate.Verdict {
			g, l := gate.New(d), newLab(t, w)
			for slots := g.Ahead(least, most); len(slots) > 0; slots = g.Ahead(least, most) {
				l.add(g, d, slots)
			}
			return g.Verdict()
		}
		voided := map[int64]bool{}
		once := func(r *rand.Rand, p *gate.Pair) {
			p.Void = !voided[p.Seed] && r.IntN(4) == 0
			voided[p.Seed] = true
		}
		want := run(values, 0, 1)
		least := rapid.IntRange(0, 200).Draw(rt, "least")
		for _, got := range []gate.Verdict{run(values, least, 256), run(then(values, once), least, 256)} {
			// Padding may carry a claim further before a single case fails another.
			if got.State != want.State || !slices.ContainsFunc(want.Metrics, func(m gate.MetricResult) bool { return m.Worse != nil }) &&
				(got.Reason != want.Reason || !reflect.DeepEqual(got.Metrics, want.Metrics)) {
				rt.Fatalf("got %+v, want %+v", got, want)
			}
		}
	})
}

func TestNextWastesNoTrial(t *testing.T) {
	l := newLab(t, nil)
	for i := range 300 {
		d := checked(1+i%3, wall(gate.Improve, 0), wall(gate.Guard, .05))
		l.world = func(r *rand.Rand, p *gate.Pair) {
			busy(float64(i%5-2)/50)(r, p)
			p.Head.Values[1] += r.NormFloat64() / 20
		}
		if i%2 == 0 {
			d, l.world = unchecked(1+i%7, score(gate.NoisyScore, gate.Improve, .05)), tasks(float64(i%5-1)/10)
		}
		v := l.attempt(d).Verdict()
		if read := max(v.Metrics[0].Pairs, v.Metrics[len(v.Metrics)-1].Pairs); read != v.Rounds*d.Cases {
			t.Fatalf("ran %d rounds of %d cases, but read %d pairs: %+v", v.Rounds, d.Cases, read, v)
		}
	}
}
