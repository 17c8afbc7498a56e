package runner

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"ork/recipes/plan"
	"ork/recipes/tree"
	"ork/runner/runnertest"
)

// variant is a sandbox, perhaps as a lesser machine would have it.
type variant struct {
	name string
	opts Options
}

var (
	bwrap       = variant{"bubblewrap", Options{Sandbox: "bubblewrap"}}
	bwrapLesser = variant{"bubblewrap-copy-rusage", Options{Sandbox: "bubblewrap", noOverlay: true, noCgroup: true}}
	inDocker    = variant{"docker", Options{Sandbox: "docker"}}
	dockerCopy  = variant{"docker-copy", Options{Sandbox: "docker", noOverlay: true}}
	plain       = variant{"none", Options{Sandbox: "none"}}

	isolated = []variant{bwrap, bwrapLesser, inDocker}
	all      = []variant{bwrap, bwrapLesser, inDocker, plain}
)

var usualLimits = plan.Limits{Time: 2 * time.Minute, CPUs: 1, Memory: 256 << 20, Processes: 64, Disk: 32 << 20, Output: 4 << 20}

// bench is a runner with a store of trees.
type bench struct {
	testing.TB
	*Runner
	image  string
	limits plan.Limits
	trees  *store
}

type store struct {
	sync.Mutex
	trees map[tree.Digest]tree.Tree
}

func newStore() *store { return &store{trees: map[tree.Digest]tree.Tree{}} }

func (s *store) WriteTar(_ context.Context, w io.Writer, digest tree.Digest) error {
	s.Lock()
	t, ok := s.trees[digest]
	s.Unlock()
	if !ok {
		return fmt.Errorf("no tree %s", digest)
	}
	return t.WriteTar(w)
}

func newBench(t testing.TB, v variant) *bench {
	t.Helper()
	image := runnertest.Sandbox(t, v.opts.Sandbox)
	if v.opts.Dir == "" {
		v.opts.Dir = t.TempDir()
	}
	r, err := New(v.opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := r.Close(); err != nil {
			t.Error(err)
		}
	})
	return &bench{t, r, image, usualLimits, newStore()}
}

func each(t *testing.T, variants []variant, test func(t *testing.T, b *bench)) {
	t.Helper()
	for _, v := range variants {
		t.Run(v.name, func(t *testing.T) { test(t, newBench(t, v)) })
	}
}

// in returns the same bench for a subtest.
func (b *bench) in(t testing.TB) *bench {
	c := *b
	c.TB = t
	return &c
}

// tree stores a tree, given as paths and contents. A content of "-> x" is a link.
func (b *bench) tree(pathsAndContents ...string) tree.Digest {
	var files []tree.File
	for i := 0; i < len(pathsAndContents); i += 2 {
		content, isLink := strings.CutPrefix(pathsAndContents[i+1], "-> ")
		f := tree.Text(pathsAndContents[i], []byte(content))
		if isLink {
			f.Kind = tree.Symlink
		}
		files = append(files, f)
	}
	return b.add(files...)
}

func (b *bench) add(files ...tree.File) tree.Digest {
	t := tree.New(files...)
	b.trees.Lock()
	defer b.trees.Unlock()
	b.trees.trees[t.Digest()] = t
	return t.Digest()
}

func (b *bench) build(parent string, t tree.Digest, command string) plan.Build {
	return plan.Build{Parent: parent, Tree: t, Command: command, Image: b.image, Limits: b.limits}
}

func (b *bench) box(name string, build ...plan.Build) plan.Box {
	box := plan.Box{Name: name, Image: b.image, Limits: b.limits}
	if len(build) > 0 {
		box.Build = build[len(build)-1].Key()
	}
	return box
}

func execIn(box, name, command string) plan.Step {
	return plan.Step{Action: plan.Exec, Box: box, Name: name, Command: command}
}

func stop(box string) plan.Step { return plan.Step{Action: plan.Stop, Box: box} }

// script is a plan of one command, named "run", in the last of the builds.
func (b *bench) script(command string, builds ...plan.Build) plan.Plan {
	return plan.Plan{Boxes: []plan.Box{b.box("box", builds...)}, Steps: []plan.Step{execIn("box", "run", command)}}
}

func (b *bench) run(job Job) Result {
	b.Helper()
	job.Version = Version
	result := b.Run(b.Context(), job, b.trees)
	if result.Error != "" {
		b.Fatalf("the runner failed: %s", result.Error)
	}
	for _, pair := range result.Pairs {
		if pair.Void != "" {
			b.Fatalf("a pair is void: %s", pair.Void)
		}
	}
	return result
}

func (b *bench) attempt(p plan.Plan, builds ...plan.Build) plan.Outcome {
	b.Helper()
	result := b.run(Job{Builds: builds, Attempt: &p})
	if result.FailedBuild != nil {
		b.Fatalf("a build failed: %+v", result.FailedBuild.Result)
	}
	return result.Attempt
}

func (b *bench) sh(command string, builds ...plan.Build) plan.StepResult {
	b.Helper()
	return b.attempt(b.script(command, builds...), builds...)["run"]
}

// prints checks that a step ended well and printed this, white space aside.
func (b *bench) prints(r plan.StepResult, want string) {
	b.Helper()
	if got := strings.Join(strings.Fields(r.Stdout), " "); !r.OK() || got != want || r.Wall == 0 {
		b.Errorf("printed %q, want %q: %+v", got, want, r)
	}
}

var compileCandidate = sync.OnceValues(func() ([]byte, error) {
	dir, err := os.MkdirTemp("", "candidate")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	cmd := exec.Command("go", "build", "-ldflags=-s", "-o", dir, "./testdata/candidate")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%w: %s", err, out)
	}
	return os.ReadFile(filepath.Join(dir, "candidate"))
})

// candidate returns a build that holds testdata/candidate as ./candidate.
func (b *bench) candidate() plan.Build {
	b.Helper()
	program, err := compileCandidate()
	if err != nil {
		b.Fatal(err)
	}
	f := tree.Text("candidate", program)
	f.Kind = tree.Executable
	return b.build("", b.add(f), "")
}

// eventually waits for a condition that nothing announces.
func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
