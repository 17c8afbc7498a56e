//go:build live

package runner

import (
	"os"
	"strings"
	"testing"

	"ork/recipes/plan"
)

// TestLiveGPU runs kernels on a real GPU. docs/gpus.md says what it needs.
func TestLiveGPU(t *testing.T) {
	program, err := os.ReadFile("testdata/kernel.py")
	if err != nil {
		t.Fatal(err)
	}
	variants, image := []variant{bwrap, bwrapLesser}, os.Getenv("ORK_LIVE_GPU_IMAGE")
	if image != "" {
		variants = append(variants, inDocker)
	}
	each(t, variants, func(t *testing.T, b *bench) {
		if b.limits.Memory, b.limits.Processes = 4<<30, 512; b.image != "" {
			b.image = image
		}
		build := b.build("", b.tree("kernel.py", string(program)), "")
		good, crash := b.onGPU("python3 kernel.py", build), b.onGPU("python3 kernel.py crash", build)
		job := Job{Builds: []plan.Build{build}, Timed: true, Pairs: []Pair{{good, crash}, {good, b.script("python3 kernel.py", build)}}}
		r, log := b.logged(job)
		t.Logf("%+v\n%s", r.Machine, log)
		if len(r.Pairs) != 2 || r.Pairs[0].Void != "" || r.Pairs[1].Void != "" {
			t.Fatalf("got %+v", r)
		}
		for _, pair := range r.Pairs {
			b.prints(pair.Outcomes[0]["run"], "1 device, 42")
			t.Logf("clocks: %+v", pair.Clocks)
		}
		if crashed := r.Pairs[0].Outcomes[1]["run"]; !strings.Contains(crashed.Stderr, "cuCtxSynchronize: 700") {
			t.Errorf("want an illegal access, got %+v", crashed)
		}
		if without := r.Pairs[1].Outcomes[1]["run"]; without.OK() {
			t.Errorf("a box with no GPU computed on one: %+v", without)
		}
	})
}
