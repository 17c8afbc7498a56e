package compound

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"ork/checks/gate"
)

// world makes runs of two generations on 5 and 20 cases of mixed difficulty, which weigh the same.
type world struct {
	solves, improves float64 // what any search adds to the chance of solving, and a promoted improver to that
	luck             float64 // of a search, which mostly finds little and now and then much
	replicates       int
}

func (w world) run(seed uint64) Run {
	random := rand.New(rand.NewPCG(seed, 1))
	r := Run{Benchmarks: []Benchmark{{"a", 1, 5}, {"b", 1, 20}}, Bar: gate.Bar(1, 0)}
	var ease [2][]float64
	for i, b := range r.Benchmarks {
		for range b.Cases {
			ease[i] = append(ease[i], 0.1+0.3*random.Float64())
		}
	}
	test := func(gain, luck float64) Outcome {
		o := Outcome{Steps: 3}
		gain += luck * (min(random.ExpFloat64(), 4) - 0.9817) // which is 0 on average
		for _, own := range ease {
			scores := make([]float64, len(own))
			for i, chance := range own {
				if random.Float64() < chance+gain {
					scores[i] = 1
				}
			}
			o.Test = append(o.Test, ScoreOf(scores))
		}
		return o
	}
	for range w.replicates {
		r.Replicates = append(r.Replicates, Replicate{
			Baseline: test(0, 0), Lineage: []Outcome{test(w.solves, w.luck), test(w.solves+w.improves, w.luck)}, Control: map[int]Outcome{1: test(w.solves, w.luck)},
		})
	}
	return r
}

func TestTargetClaims(t *testing.T) {
	const runs = 200
	for name, c := range map[string]struct {
		world
		improver, solver [2]int // the fewest and most passes
	}{
		"no effect, 10 replicates":      {world{replicates: 10}, [2]int{0, 10}, [2]int{0, 10}},
		"only luck, 40 replicates":      {world{luck: 0.08, replicates: 40}, [2]int{0, 10}, [2]int{0, runs}}, // which may choose better harnesses
		"a solver, 10 replicates":       {world{solves: 0.35, luck: 0.08, replicates: 10}, [2]int{0, 10}, [2]int{190, runs}},
		"an improver, 1 replicate":      {world{solves: 0.1, improves: 0.4, replicates: 1}, [2]int{0, 0}, [2]int{0, runs}},
		"+0.3 an improver, 10 of them":  {world{solves: 0.1, improves: 0.3, luck: 0.08, replicates: 10}, [2]int{100, runs}, [2]int{0, runs}},
		"+0.15 an improver, 30 of them": {world{solves: 0.1, improves: 0.15, luck: 0.08, replicates: 30}, [2]int{100, runs}, [2]int{0, runs}},
	} {
		t.Run(name, func(t *testing.T) {
			var improver, solver, covered int
			for seed := range uint64(runs) {
				found := c.run(seed).Judge()
				if found.Improver.State == gate.Passed {
					improver++
				}
				if found.Solver.State == gate.Passed {
					solver++
				}
				if e := found.Generations[0].Efficiency; *e.Low <= c.solves/3 && c.solves/3 <= *e.High {
					covered++
				}
			}
			t.Logf("of %d runs, %d pass as an improver and %d as a solver, and %d intervals cover", runs, improver, solver, covered)
			if improver < c.improver[0] || improver > c.improver[1] || solver < c.solver[0] || solver > c.solver[1] || covered < 0.9*runs {
				t.Errorf("want %v and %v", c.improver, c.solver)
			}
		})
	}
}

// leading makes a run whose promoted improver leads by so much in each replicate.
func leading(leads ...float64) Run {
	r := Run{Benchmarks: []Benchmark{{"a", 1, 1}}, Bar: gate.Bar(1, 0)}
	scoring := func(score float64) Outcome { return Outcome{Test: []Score{ScoreOf([]float64{score})}, Steps: 1} }
	for _, lead := range leads {
		r.Replicates = append(r.Replicates, Replicate{Baseline: scoring(0.3), Lineage: []Outcome{scoring(0.3), scoring(0.3 + lead)}, Control: map[int]Outcome{1: scoring(0.3)}})
	}
	return r
}

func TestTheImproversVerdict(t *testing.T) {
	times := func(n int, lead float64) []float64 { return slices.Repeat([]float64{lead}, n) }
	for name, c := range map[string]struct {
		leads  []float64
		reason gate.Reason
		more   int
	}{
		"six wins":                 {times(6, 0.1), TooFewReplicates, 1},
		"seven wins":               {times(7, 0.1), gate.Improved, 0},
		"seven losses":             {times(7, -0.1), gate.NoGain, 0},
		"ties":                     {times(9, 0), gate.NoSign, 7},
		"rounding":                 {times(9, 1e-16), gate.NoSign, 7},
		"no score":                 {times(9, math.NaN()), gate.NoSign, 26},
		"one stroke of luck":       {append(times(6, 0), 0.7), gate.NoSign, 6},
		"small wins, large losses": {append(times(7, 0.01), times(3, -0.2)...), gate.NoSign, 1},
		"losses after a verdict":   {append(times(7, 0.1), times(3, -0.1)...), gate.Improved, 0},
	} {
		found := leading(c.leads...).Judge()
		got := found.Improver
		if _, err := json.Marshal(found); err != nil || got.Reason != c.reason || got.More != c.more {
			t.Errorf("%s: %+v, %v", name, got, err)
		}
		if low := got.Effect.Low; (low != nil && *low > 0) != (got.State == gate.Passed) {
			t.Errorf("%s: the interval disagrees:\n%s", name, found.Text())
		}
	}
}

func TestOnlyLikeIsComparedWithLike(t *testing.T) {
	longer, given := leading(slices.Repeat([]float64{0.1}, 7)...), leading(slices.Repeat([]float64{-0.1}, 7)...)
	for i := range 7 {
		longer.Replicates[i].Lineage[1].Steps = 2
		given.Replicates[i].Control[0] = Outcome{Test: []Score{ScoreOf([]float64{0})}, Steps: 1}
	}
	if found := longer.Judge(); found.Reason != UnequalSteps {
		t.Errorf("with more steps than its control:\n%s", found.Text())
	}
	if found := given.Judge(); found.State != gate.Failed {
		t.Errorf("a good first improver must not carry those after it:\n%s", found.Text())
	}
}

func TestMeansAloneNeverGiveANarrowerInterval(t *testing.T) {
	for seed := range uint64(20) {
		r := world{solves: 0.3, replicates: 1}.run(seed)
		exact := r.Judge().Generations[0].Efficiency
		rep := r.Replicates[0]
		for _, o := range []Outcome{rep.Baseline, rep.Lineage[0], rep.Lineage[1], rep.Control[1]} {
			for i := range o.Test {
				o.Test[i].Cases = nil
			}
		}
		if rough := r.Judge().Generations[0].Efficiency; *rough.Low > *exact.Low+1e-6 || *rough.High < *exact.High-1e-6 {
			t.Errorf("seed %d: [%v, %v] from means, and [%v, %v] from cases", seed, *rough.Low, *rough.High, *exact.Low, *exact.High)
		}
	}
}

func TestOthersTextStaysText(t *testing.T) {
	const hostile = "a | b\n# @all ``` \x1b[2J"
	r := leading(0.1)
	r.Benchmarks[0].Name = hostile
	found := r.Judge()
	found.Searches = []Search{{Versions: []Version{{Version: 1, Commit: "abc", Files: []string{hostile}, Hypothesis: hostile}}}}
	if text := found.Markdown(); strings.Contains(text, "\n# ") || strings.Contains(text, "@all") || strings.Count(text, "a ¦ b") != 2 || strings.Contains(text+found.Text(), "\x1b") {
		t.Error(text)
	}
}
