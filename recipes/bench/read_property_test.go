package bench_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"ork/recipes/bench"
	"ork/recipes/plan"
)

func FuzzResults(f *testing.F) {
	const end = "BenchmarkOrkEnd 10 1 ns/op 1234 seal\n"
	for _, seed := range []string{
		"BenchmarkA 10 5 ns/op 8 B/op 1 allocs/op\n" + end, "BenchmarkA/x 10 5 ns/op\nBenchmarkA/y 10 0 B/op\n" + end,
		"BenchmarkA 10 NaN ns/op\n" + end, "BenchmarkA 10 -1 ns/op\n" + end, "BenchmarkA 10 1e300 B/op\n" + end, end, "BenchmarkA 10 5 ns/op\n",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		outcome := plan.Outcome{"run": {Wall: 2 * time.Second}, "output": {Files: []plan.File{{Path: "results", Content: []byte(text)}}}}
		r, err := bench.Read(outcome, bench.ParseText)
		if err != nil || r.Fault != plan.NoFault {
			if err != nil || r.Fault != plan.RunFault || r.Values != nil || r.Detail == "" {
				t.Fatalf("a fault must be the candidate's, with a cause and no number: %+v, %v", r, err)
			}
			return
		}
		if _, timed := r.Values[bench.Time]; !timed || r.Values[bench.Wall] != 2 || !strings.Contains(text, "BenchmarkOrkEnd") {
			t.Fatalf("got %v", r.Values)
		}
		for name, value := range r.Values {
			if !(value >= 0) || math.IsInf(value, 0) {
				t.Fatalf("%s is %v", name, value)
			}
		}
	})
}
