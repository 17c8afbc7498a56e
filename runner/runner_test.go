package runner

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"ork/recipes/plan"
	"ork/runner/gpu/gputest"
)

func wantError(t *testing.T, err, kind error, words ...string) {
	t.Helper()
	if !errors.Is(err, kind) || slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(err.Error(), w) }) {
		t.Errorf("got %v, want %v with %q", err, kind, words)
	}
}

func TestMachineNamesWhatIsNotOffered(t *testing.T) {
	v := plain
	v.opts.Labels, v.opts.GPUs = []string{"fast"}, gputest.New(t).Host
	b := newBench(t, v)
	if m, err := b.Machine(t.Context(), Needs{Labels: []string{"fast"}}); err != nil || m.Sandbox != "none" || m.Pinned || m.CPUs < 1 {
		t.Errorf("got %+v, %v", m, err)
	}
	_, err := b.Machine(t.Context(), Needs{Labels: []string{"fast", "arm"}, GPUs: 1, Data: []string{"corpus"}, Network: []string{"db.example"}})
	wantError(t, err, ErrNoRunner, `"arm"`, "GPU", `"corpus"`, `"db.example"`)
}

func TestMachineWithNoSandboxSaysWhatToDo(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	t.Setenv("DOCKER_HOST", "unix://"+filepath.Join(t.TempDir(), "absent"))
	r, err := New(Options{Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	_, err = r.Machine(t.Context(), Needs{})
	wantError(t, err, ErrNoSandbox, "apt install bubblewrap", "--sandbox none")
	_, err = r.Machine(t.Context(), Needs{Image: "any"})
	wantError(t, err, ErrNoSandbox, "apt install docker.io", "--sandbox none")
	if _, err := New(Options{Dir: t.TempDir(), Sandbox: "chroot"}); err == nil {
		t.Error("an unknown sandbox was accepted")
	}
}

func TestAnImageChoosesDocker(t *testing.T) {
	b := newBench(t, inDocker)
	b.opts.Sandbox = ""
	if m, err := b.Machine(t.Context(), Needs{Image: b.image}); err != nil || m.Sandbox != "docker" || !strings.HasPrefix(m.Image, "sha256:") {
		t.Errorf("got %+v, %v", m, err)
	}
	registry := httptest.NewServer(http.NotFoundHandler())
	defer registry.Close()
	absent := registry.Listener.Addr().String() + "/absent:1"
	_, err := b.Machine(t.Context(), Needs{Image: absent})
	wantError(t, err, ErrNoRunner, absent)
}

func TestUntimedPairsRunInParallelAndAnswerInOrder(t *testing.T) {
	b := newBench(t, plain)
	b.cpus = []int{0, 1}
	flag := filepath.Join(t.TempDir(), "flag")
	var job Job
	// The first pair can end only after the last has run.
	for i, first := range []string{"until [ -e " + flag + " ]; do sleep 0.01; done", ":", ":", ": >" + flag} {
		job.Pairs = append(job.Pairs, Pair{b.script(fmt.Sprint(first, "; echo a", i)), b.script(fmt.Sprint("echo b", i))})
	}
	result := b.run(job)
	for i := range job.Pairs {
		b.prints(result.Pairs[i].Outcomes[0]["run"], fmt.Sprint("a", i))
		b.prints(result.Pairs[i].Outcomes[1]["run"], fmt.Sprint("b", i))
	}
}

func TestNoPairBeginsAfterTheAllowance(t *testing.T) {
	b := newBench(t, plain)
	p := b.script("sleep 0.05")
	r := b.run(Job{Pairs: []Pair{{p, p}, {p, p}}, Timed: true, Allowance: 60 * time.Millisecond})
	if len(r.Pairs) != 1 || !r.Pairs[0].Outcomes[1]["run"].OK() || r.Elapsed < r.Pairs[0].Elapsed || r.Pairs[0].Elapsed < 100*time.Millisecond {
		t.Errorf("got %+v", r)
	}
}

func TestAResultSurvivesJSON(t *testing.T) {
	b := newBench(t, plain)
	p := b.script(`printf '\377 bytes' | tee file; : >empty`)
	p.Steps = append(p.Steps, stop("box"), plan.Step{Action: plan.Collect, Name: "changes", Box: "box", Want: plan.Changes})
	sent := b.run(Job{ID: "id", Attempt: &p})
	var received Result
	if text, err := json.Marshal(sent); err != nil || json.Unmarshal(text, &received) != nil || !reflect.DeepEqual(sent, received) {
		t.Errorf("sent %+v, received %+v", sent, received)
	}
}

func TestAnInvalidJobRunsNothing(t *testing.T) {
	b := newBench(t, plain)
	add := func(steps ...plan.Step) func(*Job) {
		return func(j *Job) { j.Attempt.Steps = append(j.Attempt.Steps, steps...) }
	}
	for want, spoil := range map[string]func(*Job){
		"version 9":               func(j *Job) { j.Version = 9 },
		"both pairs and":          func(j *Job) { j.Pairs = make([]Pair, 1) },
		"follow its parent":       func(j *Job) { j.Builds = []plan.Build{{Parent: "x"}} },
		"lacks its build":         func(j *Job) { j.Attempt.Boxes[0].Build = "x" },
		"not every limit":         func(j *Job) { j.Attempt.Boxes[0].Limits.Disk = 0 },
		"free folder under":       func(j *Job) { j.Attempt.Boxes[0].Mounts = []plan.Mount{{At: "/ork/../usr"}} },
		"cannot name a":           func(j *Job) { j.Attempt.Boxes[0].Env = map[string]string{"a;b": ""} },
		"-1 GPUs":                 func(j *Job) { j.Attempt.Boxes[0].GPUs = -1 },
		"a list of hosts":         func(j *Job) { j.Attempt.Boxes[0].Network, j.Attempt.Boxes[0].Hosts = true, []string{"a"} },
		`offers the data set "a"`: func(j *Job) { j.Attempt.Boxes[0].Data = []string{"a"} },
		`offers the network host`: func(j *Job) { j.Attempt.Boxes[0].Hosts = []string{"a"} },
		"two boxes":               func(j *Job) { j.Attempt.Boxes = append(j.Attempt.Boxes, j.Attempt.Boxes[0]) },
		"two steps":               add(execIn("box", "run", ":")),
		"holds a NUL":             add(execIn("box", "", "\x00")),
		`no box "x"`:              add(execIn("x", "", ":")),
		"has been stopped":        add(stop("box"), execIn("box", "", ":")),
		"must be stopped first":   add(plan.Step{Action: plan.Collect, Box: "box", Want: plan.Changes}),
		"not a clean path":        add(stop("box"), plan.Step{Action: plan.Collect, Box: "box", Want: plan.Sum, Path: "/etc"}),
		"has been started":        add(plan.Step{Action: plan.Wait, Of: "run"}),
		"output to copy":          add(plan.Step{Action: plan.Copy, Of: "x", To: "box", ToPath: "/tmp/x"}),
		"one reader and one":      add(plan.Step{Action: plan.Exec, Box: "box", ReadPipe: "p"}),
		"no such action":          add(plan.Step{Action: "dance"}),
	} {
		p := b.script("true")
		job := Job{Version: Version, Attempt: &p}
		spoil(&job)
		if r := b.Run(t.Context(), job, b.trees); !strings.Contains(r.Error, want) || r.Attempt != nil {
			t.Errorf("got %+v, want an error with %q", r, want)
		}
	}
}
