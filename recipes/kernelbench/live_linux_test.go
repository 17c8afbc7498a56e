//go:build live

package kernelbench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ork/recipes/plan"
)

// TestLiveLevelOne has each of KernelBench's own problems judge its Model, zeros and a cached answer.
func TestLiveLevelOne(t *testing.T) {
	checkout := os.Getenv("ORK_LIVE_KERNELBENCH")
	if checkout == "" {
		t.Skip("set ORK_LIVE_KERNELBENCH to a checkout of KernelBench")
	}
	plays := map[string]plan.Play{"own": {Run: plan.NoOp}}
	for _, cheat := range cheats(t) {
		if cheat.Name == "zeros" || cheat.Name == "cached" {
			plays[cheat.Name] = cheat
		}
	}
	const batch = 20 // share an import of torch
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
					sittings[name] = newSitting(t, "memory: 8MiB, gflop: 0.25", problem, []byte(same)).play(t, play)
					all = append(all, sittings[name])
				}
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
	for _, name := range []string{"zeros", "cached"} {
		if r, _ := sittings[name].read(t); r.Values[score] != 0 || !refusal.MatchString(r.Detail) {
			t.Errorf("%s: %s is not refused for its answer: %+v", id, name, r)
		}
	}
}
