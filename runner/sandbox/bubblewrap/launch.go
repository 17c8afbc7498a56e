//go:build linux

package bubblewrap

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"ork/recipes/plan"
	"ork/runner/sandbox"
	"ork/runner/sandbox/cgroup"
	"ork/runner/sandbox/supervisor"
	"ork/runner/workspace"
)

// child is a running bubblewrap.
type child struct {
	cmd    *exec.Cmd
	first  *os.Process // in the box
	stderr bytes.Buffer
	exited chan struct{}
	failed chan error
	group  []string
}

// command returns bubblewrap's command for a box, up to the program to run. Its
// descriptor 3 is a pipe, for the caller to close, that holds the seccomp filter.
func (s *Sandbox) command(spec sandbox.Spec, pipes string) (cmd *exec.Cmd, staged []string, err error) {
	a := s.arguments(spec, pipes, os.Geteuid() == 0)
	if err := a.showGPUs(spec.GPUs); err != nil {
		return nil, nil, err
	}
	rules, err := filterPipe(s.NoCgroup, len(spec.GPUs.UUIDs) > 0)
	if err != nil {
		return nil, nil, err
	}
	cmd = &exec.Cmd{
		Path: a.source(s.program), Args: append([]string{"bwrap", "--seccomp", "3"}, a.list...),
		Env: []string{}, Dir: "/", ExtraFiles: []*os.File{rules},
		// In a session of its own it does not get the terminal's Ctrl-C.
		SysProcAttr: &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL},
	}
	if a.staging {
		uid, gid := workspace.BoxUser()
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	}
	return cmd, a.staged, nil
}

func (s *Sandbox) launch(spec sandbox.Spec, pipes string) (supervisor.Process, error) {
	cmd, staged, err := s.command(spec, pipes)
	if err != nil {
		return supervisor.Process{}, err
	}
	defer cmd.ExtraFiles[0].Close()
	info, infoEnd, err := os.Pipe()
	if err != nil {
		return supervisor.Process{}, err
	}
	defer info.Close()
	defer infoEnd.Close()
	cmd.ExtraFiles = append(cmd.ExtraFiles, infoEnd)
	cmd.Args = append(cmd.Args, "--info-fd", "4", "/bin/sh", "-c", supervisor.Script)

	c := &child{cmd: cmd, exited: make(chan struct{}), failed: make(chan error, 1)}
	// An overlay's writes go to the same tmpfs as the box's root.
	p := supervisor.Process{
		Roots: []string{"/"}, Tmpfs: []string{"/", "/dev"}, Copy: !s.overlays(spec),
		Failed: c.failed, Ended: c.ended, Kill: c.kill, Close: c.close,
	}
	if !p.Copy {
		p.Roots = []string{sandbox.BoxDir, "/"}
	}
	if !s.NoCgroup {
		memory, tasks := supervisor.HardLimits(spec.Limits)
		group, err := s.groups.Create(s.prefix+rand.Text()[:8], memory, tasks)
		if err != nil {
			return p, err
		}
		c.group, p.Cgroup = group.List(), func() cgroup.Dirs { return group }
		var files []*os.File
		p.Prelude, files, err = group.Enter(cmd)
		for _, f := range files {
			defer f.Close()
		}
		if err != nil {
			return p, err
		}
	}
	cpus := spec.CPUs
	if len(cpus) == 0 {
		cpus = s.CPUs
	}
	if err := c.start(staged, cpus); err != nil {
		return p, err
	}
	infoEnd.Close()
	var status struct {
		Pid int `json:"child-pid"`
	}
	if json.NewDecoder(info).Decode(&status) != nil {
		return p, <-c.failed
	}
	p.Pid = status.Pid
	c.first, err = os.FindProcess(p.Pid)
	return p, err
}

// start starts bubblewrap from a thread of its own, from which it inherits its
// CPUs and mounts. The thread lives as long as the child, which dies with it.
func (c *child) start(staged []string, cpus []int) error {
	c.cmd.Stderr = &c.stderr
	started := make(chan error)
	onSpareThread(func() {
		err := errors.Join(pinThread(cpus), stageMounts(staged))
		if err == nil {
			err = c.cmd.Start()
		}
		started <- err
		if err == nil {
			err = c.cmd.Wait()
			c.failed <- fmt.Errorf("%s (%w)", strings.TrimSpace(c.stderr.String()), err)
			close(c.exited)
		}
	})
	return <-started
}

// onSpareThread starts f on a thread that ends with it. That cannot be the main
// thread, which never ends and stands for the process in /proc.
func onSpareThread(f func()) {
	locked := make(chan struct{})
	go func() {
		runtime.LockOSThread()
		if unix.Gettid() == os.Getpid() {
			onSpareThread(f)
			runtime.UnlockOSThread()
			close(locked)
			return
		}
		close(locked)
		f()
	}()
	<-locked
}

func pinThread(cpus []int) error {
	if len(cpus) == 0 {
		return nil
	}
	var set unix.CPUSet
	for _, cpu := range cpus {
		set.Set(cpu)
	}
	return unix.SchedSetaffinity(0, &set)
}

// stageMounts gives this thread mounts of its own, in which anyone can reach
// the sources.
func stageMounts(sources []string) (err error) {
	if len(sources) == 0 {
		return nil
	}
	defer func() {
		if err != nil {
			err = fmt.Errorf("handing a box to an unprivileged user (without CAP_SYS_ADMIN, run ork as an ordinary user): %w", err)
		}
	}()
	if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
		return err
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil {
		return err
	}
	files := make([]*os.File, len(sources))
	for i, source := range sources {
		if files[i], err = os.OpenFile(source, unix.O_PATH, 0); err != nil {
			return err
		}
		defer files[i].Close()
	}
	if err := unix.Mount("tmpfs", stage, "tmpfs", 0, "mode=755"); err != nil {
		return err
	}
	for i, f := range files {
		at := filepath.Join(stage, strconv.Itoa(i))
		info, err := f.Stat()
		if err != nil {
			return err
		}
		if info.IsDir() {
			err = os.Mkdir(at, 0o755)
		} else {
			err = unix.Mknod(at, unix.S_IFREG, 0)
		}
		if err = errors.Join(err, unix.Mount(fmt.Sprintf("/proc/self/fd/%d", f.Fd()), at, "", unix.MS_BIND|unix.MS_REC, "")); err != nil {
			return err
		}
	}
	return nil
}

// ended blames the outside only for SIGKILL, which nothing in the box can send
// to its first process.
func (c *child) ended() (plan.Limit, error) {
	<-c.exited
	if code := c.cmd.ProcessState.ExitCode(); code == -1 || code == sandbox.Killed {
		return "", errors.New("the box was killed from outside")
	}
	if text := strings.TrimSpace(c.stderr.String()); text != "" {
		return "", errors.New(text) // only the start-up writes there
	}
	return "", nil
}

// kill kills the box's first process, and leaves bubblewrap to reap it.
func (c *child) kill() {
	if c.first != nil {
		_ = c.first.Kill() // it may be dead already
	}
}

func (c *child) close() error {
	if c.kill(); c.first != nil {
		<-c.exited
		_ = c.first.Release()
	}
	return cgroup.Remove(c.group...)
}
