//go:build linux

package bubblewrap

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"ork/runner/sandbox"
	"ork/runner/sandbox/host"
	"ork/runner/sandbox/supervisor"
)

// stage is where root puts what it wants an unprivileged bubblewrap to reach.
const stage = "/tmp"

// arguments is a command line in the making.
type arguments struct {
	list    []string
	staging bool
	staged  []string // the sources, which appear in stage under their index
	shown   []string
	covered []string
}

func (a *arguments) add(args ...string) { a.list = append(a.list, args...) }

// source returns the path by which bubblewrap reaches a file of the host.
func (a *arguments) source(path string) string {
	if !a.staging || !host.Within(path, stage) && blockedAt(path, "/") == "" {
		return path
	}
	a.staged = append(a.staged, path)
	return filepath.Join(stage, strconv.Itoa(len(a.staged)-1))
}

// blockedAt returns the outermost folder between top and path that not everyone
// may enter, if any.
func blockedAt(path, top string) (blocked string) {
	for _, resolved := range host.Resolve(path) {
		for dir := filepath.Dir(resolved); dir != top && dir != "/"; dir = filepath.Dir(dir) {
			if info, err := os.Stat(dir); err != nil || info.Mode()&0o001 == 0 {
				blocked = dir
			}
		}
	}
	return blocked
}

// show mounts paths of the host at the same paths, and covers what must not be
// seen within them.
func (a *arguments) show(paths, hide []string) {
	for _, path := range paths {
		a.add("--ro-bind", a.source(path), path)
		a.shown = append(a.shown, path)
		for _, at := range a.covers(path, hide) {
			if info, err := os.Stat(at); err == nil && !info.IsDir() {
				a.add("--ro-bind", os.DevNull, at)
				continue
			}
			a.add("--tmpfs", at)
			a.covered = append(a.covered, at)
		}
	}
}

func (a *arguments) showGPUs(gpus sandbox.GPUs) error {
	if len(gpus.UUIDs) == 0 {
		return nil
	}
	files, err := gpus.Files()
	for _, f := range files {
		if f.Device {
			a.add("--dev-bind", a.source(f.Source), f.At)
		} else {
			a.add("--ro-bind", a.source(f.Source), f.At)
		}
	}
	return err
}

// covers returns the folders and files to cover in the mount of path.
func (a *arguments) covers(path string, hide []string) []string {
	var covers []string
	for _, source := range host.Resolve(path) {
		for _, hidden := range hide {
			if !host.Within(hidden, source) || len(host.Resolve(hidden)) == 0 {
				continue
			}
			if blocked := blockedAt(hidden, source); a.staging && blocked != "" && hidden != source {
				hidden = blocked // bubblewrap could not get any further
			}
			rel, _ := filepath.Rel(source, hidden)
			covers = append(covers, filepath.Join(path, rel))
		}
	}
	return host.Outermost(covers)
}

// CommandLine returns what makes a box's namespaces and mounts, and no more.
// It is the floor that a box's cost is measured against.
func (s *Sandbox) CommandLine(spec sandbox.Spec, pipes string) []string {
	return append([]string{s.program}, s.arguments(spec, pipes, false).list...)
}

func (s *Sandbox) arguments(spec sandbox.Spec, pipes string, staging bool) *arguments {
	a := &arguments{staging: staging}
	a.add("--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try",
		"--hostname", "box", "--as-pid-1", "--new-session", "--die-with-parent", "--cap-drop", "ALL", "--chdir", "/",
		"--proc", "/proc", "--dev", "/dev", "--dir", "/tmp")

	private := slices.Concat(s.view.Hidden, s.view.Homes)
	for _, path := range s.view.System {
		if target, err := os.Readlink(path); err == nil && filepath.Dir(path) == "/" {
			a.add("--symlink", target, path)
		} else {
			a.show([]string{path}, private)
		}
	}
	a.show(s.view.Toolchains, s.view.Hidden)

	own := []string{"passwd", "group"}
	var optional []string
	if spec.Network || spec.Certificates {
		optional = certificates()
	}
	if spec.Network {
		optional = slices.Concat(optional, networkEtc(), host.NetworkFiles(s.Hide))
	} else {
		a.add("--unshare-net")
		own = append(own, "hosts")
	}
	for _, path := range optional {
		if _, err := os.Stat(path); err == nil && !host.Within(path, a.shown...) {
			a.show([]string{path}, private)
		}
	}
	for _, name := range own {
		a.add("--ro-bind", a.source(filepath.Join(s.Scratch, name)), "/etc/"+name)
	}
	for _, at := range a.covered {
		a.add("--remount-ro", at)
	}

	if s.overlays(spec) {
		a.add("--overlay-src", a.source(spec.Base), "--tmp-overlay", sandbox.BoxDir)
	}
	for _, m := range spec.Mounts {
		a.add("--ro-bind", a.source(m.Folder), m.At)
	}
	a.add("--ro-bind", a.source(pipes), supervisor.PipeDir)
	return a
}

func (s *Sandbox) overlays(spec sandbox.Spec) bool { return spec.Base != "" && !s.NoOverlay }

// networkEtc are the settings that reaching a registry takes.
func networkEtc() []string {
	return []string{"/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf", "/etc/services", "/etc/pip.conf", "/etc/maven"}
}

func certificates() []string {
	return []string{
		"/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/ssl/openssl.cnf", "/etc/ca-certificates",
		"/etc/pki/ca-trust", "/etc/pki/tls/certs", "/etc/pki/tls/cert.pem",
	}
}
