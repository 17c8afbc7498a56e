package runner

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"ork/recipes/plan"
	"ork/runner/gpu/gputest"
)

func withGPUs(v variant, m *gputest.Machine) variant {
	v.opts.GPUs = m.Host
	return v
}

// onGPU is a script whose box has a GPU.
func (b *bench) onGPU(command string, builds ...plan.Build) plan.Plan {
	p := b.script(command, builds...)
	p.Boxes[0].GPUs = 1
	return p
}

// logFunc is a log that a test acts on.
type logFunc func(line string)

func (f logFunc) Write(p []byte) (int, error) {
	f(string(p))
	return len(p), nil
}

func TestGPUsAreOfferedByModel(t *testing.T) {
	m := gputest.New(t, "A", "B", "B", "B")
	m.Set(3, "mig.mode.current", "Enabled")
	b := newBench(t, withGPUs(plain, m))
	b.opts.Sandbox = "bubblewrap" // so that Offer asks no Docker
	if got := b.Offer(t.Context()).Machine.GPUs; len(got) != 3 {
		t.Errorf("offered %+v", got)
	}
	b.opts.Sandbox = "none"
	if got, err := b.Machine(t.Context(), Needs{GPUs: 2}); err != nil || len(got.GPUs) != 2 || got.Class().GPU != "B" {
		t.Errorf("got %+v, %v", got, err)
	}
	_, err := b.Machine(t.Context(), Needs{GPUs: 3})
	wantError(t, err, ErrNoRunner, "3 GPUs of one model", "MIG mode")
}

func TestAJobRecordsTheGPUThatItGot(t *testing.T) {
	m := gputest.New(t, "A", "B", "B")
	m.Set(1, "pids", "4242")
	b := newBench(t, withGPUs(plain, m))
	const show = "echo [${CUDA_VISIBLE_DEVICES-all}]"
	build := b.build("", b.tree(), show+" >seen")
	r := b.run(Job{Builds: []plan.Build{build}, Needs: Needs{Like: Class{GPU: "B"}}, Pairs: []Pair{{b.onGPU("cat seen; "+show, build), b.script(show)}}})
	want := GPU{UUID: gputest.UUID(2), Model: "B", Driver: "570.148.08", Memory: 81559 << 20, Max: Clocks{1980, 2619}}
	if !slices.Equal(r.Machine.GPUs, []GPU{want}) || !slices.Equal(r.Pairs[0].Clocks, []Clocks{{345, 2619}}) {
		t.Errorf("got %+v", r)
	}
	b.prints(r.Pairs[0].Outcomes[0]["run"], "[] ["+want.UUID+"]")
	b.prints(r.Pairs[0].Outcomes[1]["run"], "[]")
}

func TestAGPUServesOneTrialAtATime(t *testing.T) {
	m := gputest.New(t, "A")
	alone := fmt.Sprintf("mkdir %s/in-use && sleep 0.02 && rmdir %[1]s/in-use", t.TempDir())
	results := make(chan Result)
	for range 2 {
		b := newBench(t, withGPUs(plain, m)) // with a cache folder of its own
		b.cpus = []int{0, 1}
		p := b.onGPU(alone)
		go func() { results <- b.Run(t.Context(), Job{Version: Version, Pairs: []Pair{{p, p}, {p, p}}}, b.trees) }()
	}
	for range 2 {
		r := <-results
		if len(r.Pairs) != 2 || slices.ContainsFunc(r.Pairs, func(p PairResult) bool {
			return p.Void != "" || !p.Outcomes[0]["run"].OK() || !p.Outcomes[1]["run"].OK()
		}) {
			t.Errorf("got %+v", r)
		}
	}
}

func TestWaitingForAGPUIsNotTheJobsTime(t *testing.T) {
	m := gputest.New(t, "A")
	b := newBench(t, withGPUs(plain, m))
	p := b.onGPU("true")
	const wait = 500 * time.Millisecond
	began := time.Now()
	r := b.RunLogged(t.Context(), Job{Version: Version, Pairs: []Pair{{p, p}, {p, p}, {p, p}}, Allowance: wait}, b.trees, logFunc(func(line string) {
		if strings.HasPrefix(line, "pair 1/3") {
			m.Set(0, "pids", "4242")
		} else if strings.HasPrefix(line, "waiting for a GPU") {
			time.Sleep(wait)
			m.Set(0, "pids", "")
		}
	}))
	// On a slow machine the pairs themselves may use the allowance up.
	if len(r.Pairs) < 3 && r.Elapsed < wait || len(r.Pairs) > 1 && (r.Pairs[1].Void != "" || r.Elapsed > time.Since(began)-wait) {
		t.Errorf("got %+v", r)
	}
}

func TestAnUnfitGPUVoidsThePairAndEndsTheJob(t *testing.T) {
	for name, c := range map[string]struct{ users, command, void string }{
		"busy":        {users: "4242", void: "still was after"},
		"taken":       {command: "echo 4242 >pids", void: "began during the pair"},
		"broken":      {command: ": >lost; exit 1", void: "does not answer"},
		"own mistake": {command: "echo 'CUDA error: an illegal memory access was encountered' >&2; exit 1"},
	} {
		t.Run(name, func(t *testing.T) {
			m := gputest.New(t, "A")
			m.Patience = 0
			m.Set(0, "pids", c.users)
			b := newBench(t, withGPUs(plain, m))
			pair := Pair{b.onGPU("true"), b.onGPU("cd " + m.Dir(0) + "; " + c.command)}
			r, log := b.logged(Job{Pairs: []Pair{pair, pair}})
			if c.void == "" {
				if len(r.Pairs) != 2 || r.Pairs[0].Void != "" || r.Pairs[0].Outcomes[1]["run"].Exit != 1 {
					t.Errorf("got %+v", r)
				}
			} else if len(r.Pairs) != 1 || !strings.Contains(r.Pairs[0].Void, c.void) || r.Pairs[0].Outcomes[0] != nil || r.Error != "" || !strings.Contains(log, c.void) {
				t.Errorf("got %+v\n%s", r, log)
			}
		})
	}
}
