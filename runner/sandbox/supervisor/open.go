//go:build linux

// Package supervisor runs commands in a box that bubblewrap or Docker has made.
//
// The box's first process is a plain sh, since an image need hold nothing else.
// It reads a script from one pipe and reports on another. The commands cannot
// reach it: the kernel shields a namespace's first process from signals, and a
// process whose program is unreadable from ptrace and /proc, and the pipes have
// no name left by the time that any command runs. The clock, the limits and
// the files are all handled from outside.
package supervisor

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"ork/recipes/plan"
	"ork/runner/sandbox"
	"ork/runner/sandbox/cgroup"
	"ork/runner/workspace"
)

// PipeDir is where a box must show, read-only, the folder given to its Launcher.
const PipeDir = "/.ork"

// Script is what the box's first process must run with sh -c. It waits for the
// host to look at it, and then becomes an unreadable copy of the same shell.
const Script = `[ $$ = 1 ] || exit; exec <` + PipeDir + `/control >` + PipeDir + `/status
echo 1000 >/proc/self/oom_score_adj; echo sync; read -r _ && exec ` + PipeDir + `/sh -s`

// patience is how long a sandbox may take to start, or its processes to die.
const patience = time.Minute

// HardLimits returns the bounds for the kernel to enforce. They lie a little
// above the box's own, which the supervisor watches so that it can name them.
// A box's files are held in memory.
func HardLimits(l plan.Limits) (memory int64, tasks int) {
	return l.Memory + l.Disk + 64<<20, l.Processes + 16
}

// Process is a box's first process, as launched.
type Process struct {
	Pid    int
	Failed <-chan error // tells of an early end; optional
	// Prelude is shell code to run before any command.
	Prelude string
	// Cgroup returns the box's group. Without one, rusage has to do.
	Cgroup func() cgroup.Dirs
	// Roots are the mounts that hold the box's files, the innermost first.
	Roots []string
	// Tmpfs are the writable mounts, and Upper a folder of the host's that
	// takes writes too, if any.
	Tmpfs []string
	Upper string
	// Copy says that Spec.Base has yet to be copied in.
	Copy bool
	// Ended explains why the process is gone: the limit that it hit, if any, or
	// an error if something outside the box ended it.
	Ended func() (plan.Limit, error)
	// Kill kills the process, and so all of the box's.
	Kill func()
	// Close kills it and removes what the launcher made.
	Close func() error
}

// Launcher starts a sandbox that runs Script.
type Launcher func(pipes string) (Process, error)

// Open opens a box. Boxes that have the same /bin/sh may share a scratch folder.
func Open(ctx context.Context, scratch string, spec sandbox.Spec, launch Launcher) (_ sandbox.Box, err error) {
	b := &box{
		spec: spec, roots: map[string]*os.Root{}, running: map[string]*command{}, calls: make(chan func()),
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, b.release())
		}
	}()
	if b.pipes, err = os.MkdirTemp(scratch, "box"); err != nil {
		return nil, err
	}
	if err := os.Chmod(b.pipes, 0o755); err != nil {
		return nil, err
	}
	if b.control, err = b.makePipe("control"); err != nil {
		return nil, err
	}
	keeper, err := b.makePipe("status")
	if err != nil {
		return nil, err
	}
	defer keeper.Close()
	status, err := b.openPipe("status", os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	b.reports = make(chan report, 16)
	go listen(status, b.reports)

	if b.process, err = launch(b.pipes); err != nil {
		return nil, err
	}
	if err := b.awaitSync(ctx); err != nil {
		return nil, err
	}
	keeper.Close()
	if err := b.attach(scratch); err != nil {
		return nil, err
	}
	if err := b.prepare(ctx); err != nil {
		return nil, err
	}
	go b.serve()
	return b, nil
}

// makePipe makes a named pipe, and holds both its ends so that opening it
// blocks no one.
func (b *box) makePipe(name string) (*os.File, error) {
	if err := syscall.Mkfifo(filepath.Join(b.pipes, name), 0o600); err != nil {
		return nil, fmt.Errorf("making a pipe in %s: %w", b.pipes, err)
	}
	f, err := b.openPipe(name, os.O_RDWR)
	if err != nil {
		return nil, err
	}
	return f, workspace.Give(f.Chown)
}

func (b *box) openPipe(name string, flag int) (*os.File, error) {
	return os.OpenFile(filepath.Join(b.pipes, name), flag, 0)
}

// report is a line from the supervisor.
type report struct {
	kind, id          string // sync; open ID; exit ID STATUS PROCESSES
	status, processes int
	at                time.Time
}

func listen(status *os.File, reports chan<- report) {
	defer close(reports)
	defer status.Close()
	for lines := bufio.NewScanner(status); lines.Scan(); {
		r := report{at: time.Now()}
		_, _ = fmt.Sscan(lines.Text(), &r.kind, &r.id, &r.status, &r.processes) // lines differ in length
		reports <- r
	}
}

// send gives the supervisor a line of script. If it is gone, its reports end.
func (b *box) send(script string) {
	_ = b.control.SetWriteDeadline(time.Now().Add(patience))
	_, _ = b.control.WriteString(script + "\n")
}

func (b *box) awaitSync(ctx context.Context) error {
	select {
	case _, ok := <-b.reports:
		if ok {
			return nil
		}
		_, err := b.process.Ended()
		return errors.Join(errors.New("the sandbox's shell ended as it started"), err)
	case err := <-b.process.Failed:
		return err
	case <-time.After(patience):
		return errors.New("the sandbox did not start in time")
	case <-ctx.Done():
		return ctx.Err()
	}
}

// attach opens all that the host needs of the box, while its first process can
// still be looked into. The handles outlive that process.
func (b *box) attach(scratch string) (err error) {
	proc := fmt.Sprintf("/proc/%d", b.process.Pid)
	inside, err1 := os.Stat(proc + "/root" + PipeDir)
	outside, err2 := os.Stat(b.pipes)
	if err := errors.Join(err1, err2); err != nil || !os.SameFile(inside, outside) {
		return errors.Join(errors.New("the box's processes are out of ork's sight: they must run on this machine, in ork's process namespace or one below it, with its user ids"), err)
	}
	for _, dir := range b.process.Roots {
		if b.roots[dir], err = os.OpenRoot(proc + "/root" + dir); err != nil {
			delete(b.roots, dir)
			return err
		}
	}
	if err := b.gauges.open(proc+"/root", b.process); err != nil {
		return err
	}
	return errors.Join(
		placeShell(proc+"/exe", filepath.Join(scratch, "sh"), filepath.Join(b.pipes, "sh")),
		os.Remove(filepath.Join(b.pipes, "control")), os.Remove(filepath.Join(b.pipes, "status")))
}

// placeShell puts an unreadable copy of the program at to, by way of a kept one.
func placeShell(program, kept, to string) error {
	if os.Link(kept, to) == nil {
		return nil
	}
	// A child forked while the copy is open for writing would keep it from running.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	from, err := os.Open(program)
	if err != nil {
		return err
	}
	defer from.Close()
	f, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o111)
	if err != nil {
		return err
	}
	_, err = io.Copy(f, from)
	if err := errors.Join(err, f.Chmod(0o111), f.Close()); err != nil {
		return err
	}
	_ = os.Link(to, kept) // another box may have been quicker
	return nil
}

// prepare takes the box from its start-up to where a command can run.
func (b *box) prepare(ctx context.Context) error {
	script := b.process.Prelude + "umask 022; ulimit -c 0; exec 2>/dev/null; "
	if b.process.Cgroup == nil {
		// Nothing records a fork that this refuses, so it leaves room enough for
		// a reading to catch the box over its own limit first.
		tasks := b.spec.Limits.Processes + 512
		script += fmt.Sprintf("ulimit -u %d || ulimit -p %[1]d || exit; ", tasks)
	}
	b.send("\n" + script + "echo sync")
	if err := b.awaitSync(ctx); err != nil {
		return err
	}
	if err := b.startServices(ctx); err != nil {
		return err
	}
	if b.spec.Base == "" || b.process.Copy {
		err := b.files(sandbox.BoxDir, func(p workspace.Place) error {
			if b.spec.Base != "" {
				return workspace.Clone(ctx, b.spec.Base, p, nil)
			}
			return workspace.Folders(p.Root, filepath.Join(p.Path, "work"), filepath.Join(p.Path, "home"))
		})
		if err != nil {
			return err
		}
	}
	if err := b.files(plan.OutputDir, func(p workspace.Place) error { return workspace.Folders(p.Root, p.Path) }); err != nil {
		return err
	}
	if err := b.ballast(ctx); err != nil {
		return err
	}
	return b.gauges.zero()
}

// ballast raises the group's memory to its peak so far. That peak is the
// start-up's and cannot be reset, and it would hide any smaller one.
func (b *box) ballast(ctx context.Context) error {
	const chunk, name = 64 << 10, "/tmp/.ballast"
	if b.gauges.meter == nil {
		return nil
	}
	usage, err := b.gauges.meter.Read()
	if err != nil || usage.Peak-usage.Memory < 4*chunk {
		return err
	}
	chunks := strings.Repeat(" .", int(usage.Peak-usage.Memory)/chunk)
	b.send(fmt.Sprintf("for _ in%s; do printf %%%ds ''; done >%s; echo sync", chunks, chunk, name))
	if err := b.awaitSync(ctx); err != nil {
		return err
	}
	return b.files(name, func(p workspace.Place) (err error) {
		if b.weight, err = p.Root.Open(p.Path); err != nil {
			return err
		}
		return p.Root.Remove(p.Path)
	})
}

// release undoes Open, however far it got.
func (b *box) release() error {
	b.stopServices()
	b.control.Close()
	b.weight.Close()
	b.gauges.close()
	for _, root := range b.roots {
		root.Close()
	}
	var err error
	if b.process.Close != nil {
		err = b.process.Close()
	}
	if b.reports != nil {
		go func() {
			for range b.reports { //nolint:revive // draining it lets listen end
			}
		}()
	}
	return errors.Join(err, os.RemoveAll(b.pipes))
}
