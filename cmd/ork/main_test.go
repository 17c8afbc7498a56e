package main

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"ork/app/git/gittest"
	"ork/checks/gate"
	"ork/checks/report"
	"ork/runner/gpu/gputest"
)

// TestMain puts this binary on PATH as ork.
func TestMain(m *testing.M) {
	// By default the race detector sleeps for a second at each exit.
	_ = os.Setenv("GORACE", "atexit_sleep_ms=0")
	testscript.Main(m, map[string]func(){"ork": func() { mainOn(gputest.FromEnv()) }})
}

// TestScripts runs testdata/script, which is what a person would type. The
// scripts use no sandbox, so they need only git.
func TestScripts(t *testing.T) { runScripts(t, "testdata/script") }

func runScripts(t *testing.T, dir string) {
	testscript.Run(t, testscript.Params{
		Dir: dir,
		Setup: func(env *testscript.Env) error {
			env.Setenv("ORK_CACHE_DIR", t.TempDir())
			env.Setenv("GIT_CONFIG_GLOBAL", filepath.Join(t.TempDir(), "config"))
			return os.WriteFile(env.Getenv("GIT_CONFIG_GLOBAL"),
				[]byte("[user]\nname = test\nemail = test@example.com\n[init]\ndefaultBranch = main\n[gc]\nauto = 0\n"), 0o644)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// exits CODE ARG... runs ork, and checks its exit code.
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				code := "0"
				var exit *exec.ExitError
				if err := ts.Exec("ork", args[1:]...); errors.As(err, &exit) {
					code = strings.TrimPrefix(exit.String(), "exit status ")
				} else {
					ts.Check(err)
				}
				if code != args[0] {
					ts.Fatalf("ork exited with %s, want %s", code, args[0])
				}
			},
			// commit BRANCH SCRIPT commits what a shell script does on a branch,
			// which starts from main if it is new, and switches back to main.
			"commit": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Check(ts.Exec("sh", "-ec", `
					if test -d .git; then git switch -q "$1" || git switch -qc "$1"; else git init -q; fi
					eval "$2"
					git add -A
					git commit -q --allow-empty -m "$2" --allow-empty-message
					git switch -q main`, "commit", args[0], args[1]))
			},
		},
	})
}

// project is a scratch clone, with a cache of its own.
type project struct {
	*gittest.Clone
	t     testing.TB
	cache string
	env   []string
}

func newProject(t testing.TB, files gittest.Files) *project {
	return &project{Clone: gittest.New(t, files), t: t, cache: removable(t)}
}

// removable returns a temporary folder that may come to hold read-only ones.
func removable(t testing.TB) string {
	dir := t.TempDir()
	t.Cleanup(func() { _ = exec.Command("chmod", "-R", "u+rwX", dir).Run() })
	return dir
}

// process is one run of ork.
type process struct {
	*exec.Cmd
	stdout, stderr syncBuffer
}

func (p *project) start(args ...string) *process {
	p.t.Helper()
	proc := &process{Cmd: exec.CommandContext(p.t.Context(), "ork", args...)}
	proc.Dir, proc.Stdout, proc.Stderr = p.Dir, &proc.stdout, &proc.stderr
	proc.Env = append(append(os.Environ(), "ORK_CACHE_DIR="+p.cache), p.env...)
	if err := proc.Start(); err != nil {
		p.t.Fatal(err)
	}
	return proc
}

func (proc *process) exitCode() int {
	_ = proc.Wait() // the exit code says it all
	return proc.ProcessState.ExitCode()
}

// gate runs ork gate, and checks that its exit code is that of its verdict.
func (p *project) gate(args ...string) report.Review {
	p.t.Helper()
	return p.verdict(p.start(append([]string{"gate", "--json"}, args...)...))
}

func (p *project) verdict(proc *process) report.Review {
	p.t.Helper()
	code := proc.exitCode()
	var r report.Review
	if err := json.Unmarshal([]byte(proc.stdout.String()), &r); err != nil || code != map[gate.State]int{gate.Passed: 0, gate.Failed: 1, gate.Unmeasured: 3}[r.State] {
		p.t.Fatalf("ork exited with %d:\n%s%s", code, proc.stdout.String(), proc.stderr.String())
	}
	return r
}

func expect(t testing.TB, r report.Review, state gate.State, reason gate.Reason) {
	t.Helper()
	if r.State != state || r.Reason != reason {
		t.Fatalf("want %s (%s), got:\n%s", state, reason, r.Text())
	}
}

func (p *project) audit() {
	p.t.Helper()
	if proc := p.start("audit"); proc.exitCode() != 0 {
		p.t.Errorf("ork audit:\n%s%s", proc.stdout.String(), proc.stderr.String())
	}
}

// eventually waits for something that another process does.
func eventually(t testing.TB, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !happened(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

type syncBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *syncBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *syncBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}
