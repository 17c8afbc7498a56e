// Package none runs commands as plain processes. It isolates nothing: a box is
// a folder and a clean environment, and its limits hold only for honest code.
package none

import (
	"context"
	"errors"
	"maps"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"ork/recipes/plan"
	"ork/runner/sandbox"
	"ork/runner/sandbox/host"
	"ork/runner/workspace"
)

// Sandbox makes boxes in numbered folders, always the first that is free. So a
// trial mostly has the paths that its build had, and compilers' caches hit.
type Sandbox struct {
	dir string
	env map[string]string
}

// New returns a Sandbox that keeps its boxes in dir, which processes may share.
func New(dir string, hide []string) *Sandbox {
	env := host.Look(hide).Env
	// Nothing is out of sight here, so the rest of PATH may as well be of use.
	for _, bin := range filepath.SplitList(os.Getenv("PATH")) {
		if filepath.IsAbs(bin) && !host.Within(bin, hide...) {
			env["PATH"] += ":" + bin
		}
	}
	return &Sandbox{dir, env}
}

// Sweep removes the boxes in dir that no living process has open.
func Sweep(dir string) error {
	entries, _ := os.ReadDir(dir)
	var err error
	for _, e := range entries {
		if slot := filepath.Join(dir, e.Name()); e.IsDir() {
			if lock, busy := workspace.TryLock(slot+".lock", workspace.Exclusive); busy == nil {
				err = errors.Join(err, workspace.Remove(slot))
				lock.Release()
			}
		}
	}
	return err
}

// Info describes the sandbox.
func (s *Sandbox) Info() sandbox.Info {
	return sandbox.Info{Name: "none", Accounting: sandbox.Rusage, Tools: host.Fingerprint(s.env["PATH"])}
}

// Open opens a box.
func (s *Sandbox) Open(ctx context.Context, spec sandbox.Spec) (sandbox.Box, error) {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return nil, err
	}
	const patience = 16 // folders that daemons still write to
	for slot, passed := 0, 0; ; slot++ {
		b, err := s.openIn(ctx, filepath.Join(s.dir, strconv.Itoa(slot)), spec)
		if inUse(err) && passed < patience {
			passed++
		} else if !errors.Is(err, workspace.ErrLocked) {
			return b, err
		}
	}
}

func (s *Sandbox) openIn(ctx context.Context, dir string, spec sandbox.Spec) (sandbox.Box, error) {
	lock, err := workspace.TryLock(dir+".lock", workspace.Exclusive)
	if err != nil {
		return nil, err
	}
	b := &box{dir: dir, lock: lock, limits: spec.Limits}
	b.stopped, b.stop = context.WithCancel(context.Background())
	own := map[string]string{"TMPDIR": "/tmp", "CUDA_VISIBLE_DEVICES": strings.Join(spec.GPUs.UUIDs, ",")}
	for _, service := range spec.Services {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, errors.Join(err, b.Close())
		}
		b.services = append(b.services, service.Serve(listener))
		maps.Copy(own, service.Env(listener.Addr().String()))
	}
	for name, value := range host.Env(spec.Network, s.env, own, spec.Env) {
		if name == "TMPDIR" || strings.HasPrefix(value, "/") && host.Within(value, sandbox.BoxDir, "/ork") {
			value = filepath.Join(b.dir, value)
		}
		b.env = append(b.env, name+"="+value)
	}
	if err := b.fill(ctx, spec); err != nil {
		return nil, errors.Join(err, b.Close())
	}
	return b, nil
}

// immutable picks out Go's caches, which are most of a build's bytes and whose
// files are named by their content.
func immutable(path string) bool {
	module := strings.HasPrefix(path, "home/go/pkg/mod/") && !strings.HasPrefix(path, "home/go/pkg/mod/cache/")
	compiled := strings.HasPrefix(path, "home/") && strings.Contains(path, "/go-build/") && strings.HasSuffix(path, "-d")
	return module || compiled
}

func (b *box) fill(ctx context.Context, spec sandbox.Spec) (err error) {
	if err := errors.Join(workspace.Remove(b.dir), os.Mkdir(b.dir, 0o700)); err != nil {
		return err
	}
	if b.root, err = os.OpenRoot(b.dir); err != nil {
		return err
	}
	if err := workspace.Folders(b.root, plan.WorkDir[1:], plan.HomeDir[1:], plan.OutputDir[1:], "tmp"); err != nil {
		return err
	}
	for _, m := range append([]sandbox.Mount{{At: sandbox.BoxDir, Folder: spec.Base}}, spec.Mounts...) {
		if at := m.At[1:]; m.Large {
			err = errors.Join(b.root.MkdirAll(filepath.Dir(at), 0o755), b.root.Symlink(m.Folder, at))
		} else if m.Folder != "" {
			err = workspace.Clone(ctx, m.Folder, workspace.Place{Root: b.root, Path: at}, immutable)
		}
		if err != nil {
			return err
		}
	}
	b.exempted.Store(workspace.Size(b.dir))
	return nil
}
