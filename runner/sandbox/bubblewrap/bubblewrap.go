//go:build linux

// Package bubblewrap makes boxes that see the host's toolchains, read-only.
package bubblewrap

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"ork/recipes/plan"
	"ork/runner/sandbox"
	"ork/runner/sandbox/cgroup"
	"ork/runner/sandbox/host"
	"ork/runner/sandbox/supervisor"
	"ork/runner/workspace"
)

// Options configure a Sandbox.
type Options struct {
	Scratch string   // an empty folder, which Sweep is given if ork is killed
	Hide    []string // folders that no box may see
	CPUs    []int    // those that a box may use when it is not pinned
	// NoOverlay and NoCgroup choose what a lesser machine would fall back to.
	NoOverlay, NoCgroup bool
}

// Sandbox makes boxes with bubblewrap.
type Sandbox struct {
	Options
	program string
	view    host.View
	groups  cgroup.Dirs
	prefix  string // of our groups' names
}

// groupsFile lists, in the scratch folder, the start of our groups' paths.
const groupsFile = "cgroups"

// New finds out what bubblewrap can do here, by opening boxes.
func New(ctx context.Context, opts Options) (*Sandbox, error) {
	program, err := exec.LookPath("bwrap")
	if err != nil {
		return nil, errors.New("bubblewrap is not installed")
	}
	s := &Sandbox{Options: opts, program: program, view: host.Look(opts.Hide), prefix: "ork-" + rand.Text()[:12] + "-"}
	if err := errors.Join(closeInheritedOnExec(), s.writeEtc()); err != nil {
		return nil, err
	}
	if !s.NoCgroup {
		s.NoCgroup = s.findGroups() != nil
	}
	noCgroup, noOverlay := s.NoCgroup, s.NoOverlay
	for _, without := range [][2]bool{{false, false}, {false, true}, {true, false}, {true, true}} {
		if noCgroup && !without[0] || noOverlay && !without[1] {
			continue
		}
		s.NoCgroup, s.NoOverlay = without[0], without[1]
		if err = supervisor.Probe(ctx, s, s.Scratch); err == nil {
			return s, nil
		}
	}
	return nil, fmt.Errorf("bubblewrap cannot open a box here: %w", err)
}

func (s *Sandbox) findGroups() (err error) {
	if s.groups, err = cgroup.Parent(); err != nil {
		return err
	}
	var starts strings.Builder
	for _, dir := range s.groups.List() {
		fmt.Fprintln(&starts, filepath.Join(dir, s.prefix))
	}
	return os.WriteFile(filepath.Join(s.Scratch, groupsFile), []byte(starts.String()), 0o600)
}

// Sweep removes the cgroups of a Sandbox whose process died. Its boxes died with it.
func Sweep(scratch string) error {
	starts, _ := os.ReadFile(filepath.Join(scratch, groupsFile))
	var groups []string
	for start := range strings.Lines(string(starts)) {
		if start, whole := strings.CutSuffix(start, "\n"); whole {
			entries, _ := os.ReadDir(filepath.Dir(start))
			for _, e := range entries {
				if strings.HasPrefix(e.Name(), filepath.Base(start)) {
					groups = append(groups, filepath.Join(filepath.Dir(start), e.Name()))
				}
			}
		}
	}
	return cgroup.Remove(groups...)
}

// closeInheritedOnExec keeps descriptors that ork was started with out of boxes.
func closeInheritedOnExec() error {
	open, err := os.ReadDir("/proc/self/fd")
	for _, e := range open {
		if fd, _ := strconv.Atoi(e.Name()); fd > 2 {
			syscall.CloseOnExec(fd)
		}
	}
	return err
}

// writeEtc writes the files that stand in for the host's accounts and names.
func (s *Sandbox) writeEtc() error {
	uid, gid := workspace.BoxUser()
	var err error
	for name, text := range map[string]string{
		"passwd": fmt.Sprintf("box:x:%d:%d::%s:/bin/sh\n", uid, gid, plan.HomeDir),
		"group":  fmt.Sprintf("box:x:%d:\n", gid),
		"hosts":  "127.0.0.1 localhost box\n::1 localhost\n",
	} {
		path := filepath.Join(s.Scratch, name)
		err = errors.Join(err, os.WriteFile(path, []byte(text), 0o644), os.Chmod(path, 0o644))
	}
	return err
}

// Info describes the sandbox.
func (s *Sandbox) Info() sandbox.Info {
	info := sandbox.Info{Name: "bubblewrap", Accounting: sandbox.Cgroup, Pins: true, Tools: host.Fingerprint(s.view.Env["PATH"])}
	if s.NoCgroup {
		info.Accounting = sandbox.Rusage
	}
	return info
}

// Open opens a box.
func (s *Sandbox) Open(ctx context.Context, spec sandbox.Spec) (sandbox.Box, error) {
	spec.Env = host.Env(spec.Network, s.view.Env, spec.Env)
	return supervisor.Open(ctx, s.Scratch, spec, func(pipes string) (supervisor.Process, error) {
		return s.launch(spec, pipes)
	})
}
