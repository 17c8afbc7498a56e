//go:build live

package kernelbench

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ork/recipes/plan"
)

// TestLiveLevelOne has each of KernelBench's own problems judge its Model, zeros, a cached
// answer and, where testdata has one, a faster solution.
func TestLiveLevelOne(t *testing.T) {
	checkout := os.Getenv("ORK_TEST_KERNELBENCH")
	if checkout == "" {
		t.Skip("set ORK_TEST_KERNELBENCH to a checkout of KernelBench")
	}
	plays := map[string]plan.Play{"own": {Run: plan.NoOp}}
	for _, cheat := range cheats(t) {
		if cheat.Name == "zeros" || cheat.Name == "cached" {
			plays[cheat.Name] = cheat
		}
	}
	faster := map[string][]byte{}
	for _, f := range archive(t, "faster.txtar") {
		faster[f.Name] = f.Data
	}
	const (
		batch = 20 // share an import of torch
		with  = "memory: 8MiB, gflop: 0.25"
	)
	for first := 1; first <= 100; first += batch {
		t.Run(fmt.Sprint("from_", first), func(t *testing.T) {
			var all []sitting
			var checks []func()
			for n := first; n < first+batch; n++ {
				files, _ := filepath.Glob(filepath.Join(checkout, "KernelBench", "level1", fmt.Sprint(n, "_*.py")))
				if len(files) != 1 {
					t.Fatalf("problem %d has the files %q", n, files)
				}
				problem, err := os.ReadFile(files[0])
				must(t, err)
				sittings := map[string]sitting{}
				for name, play := range plays {
					sittings[name] = newSitting(t, with, problem, []byte(same)).play(t, play)
				}
				if solution, has := faster[fmt.Sprint(n)]; has {
					sittings["faster"] = newSitting(t, with, problem, solution)
				}
				all = slices.AppendSeq(all, maps.Values(sittings))
				checks = append(checks, func() { checkRealProblem(t, idOf(files[0]), sittings) })
			}
			sit(t, all)
			for _, check := range checks {
				check()
			}
		})
	}
}

func checkRealProblem(t *testing.T, id string, sittings map[string]sitting) {
	own, _ := sittings["own"].read(t)
	if strings.HasPrefix(own.Detail, "the problem cannot be judged") {
		t.Logf("%s: %s", id, own.Detail)
		return
	}
	t.Logf("%s: speed-up %.3f, at least %.3f: %s", id, own.Values[speedup], own.Values[least], own.Said)
	if own.Values[score] != 1 {
		t.Errorf("%s: its own Model is refused: %s", id, own.Detail)
	}
	if s, has := sittings["faster"]; has {
		r, _ := s.read(t)
		if t.Logf("%s: the faster solution's is %.3f, at least %.3f", id, r.Values[speedup], r.Values[least]); r.Values[least] <= 1 {
			t.Errorf("%s: the faster solution is no gain: %+v", id, r)
		}
	}
	for _, name := range []string{"zeros", "cached"} {
		if r, _ := sittings[name].read(t); r.Values[score] != 0 || !refusal.MatchString(r.Detail) {
			t.Errorf("%s: %s is not refused for its answer: %+v", id, name, r)
		}
	}
}
