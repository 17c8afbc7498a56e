//go:build linux

package cgroup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// Parent returns the group under which this process can hope to make others.
func Parent() (Dirs, error) {
	membership, err1 := os.ReadFile("/proc/self/cgroup")
	mounts, err2 := os.ReadFile("/proc/self/mountinfo")
	if err := errors.Join(err1, err2); err != nil {
		return Dirs{}, err
	}
	find := func(controller string) string { return locate(string(membership), string(mounts), controller) }
	if d := (Dirs{find("memory"), find("pids"), find("cpuacct")}); d.Memory != "" && d.Pids != "" && d.CPU != "" {
		return d, nil
	}
	own := find("")
	if own == "" {
		return Dirs{}, errors.New("no cgroup hierarchy is mounted")
	}
	dir, err := delegate(own)
	return Dirs{dir, dir, dir}, err
}

// locate returns the folder of our group for a version 1 controller or, given
// none, for version 2.
func locate(membership, mounts, controller string) string {
	has := func(list string) bool { return slices.Contains(strings.Split(list, ","), controller) }
	var group string
	for line := range strings.Lines(membership) {
		if f := strings.SplitN(strings.TrimSpace(line), ":", 3); len(f) == 3 && has(f[1]) {
			group = f[2]
		}
	}
	for line := range strings.Lines(mounts) {
		left, right, _ := strings.Cut(line, " - ")
		mount, source := strings.Fields(left), strings.Fields(right)
		if group == "" || len(mount) < 5 || len(source) < 3 {
			continue
		}
		if source[0] == "cgroup" && has(source[2]) || source[0] == "cgroup2" && controller == "" {
			if rel, err := filepath.Rel(mount[3], group); err == nil && filepath.IsLocal(rel) {
				return filepath.Join(mount[4], rel)
			}
		}
	}
	return ""
}

// delegate finds a version 2 group whose children get the memory and pids
// controllers. A group with processes cannot be one, so ork steps down into a
// leaf if it is alone in its own, and otherwise uses the group above.
func delegate(own string) (string, error) {
	if delegates(own) {
		return own, nil
	}
	self := strconv.Itoa(os.Getpid())
	if procs, _ := os.ReadFile(filepath.Join(own, "cgroup.procs")); strings.TrimSpace(string(procs)) == self && filepath.Base(own) != "ork" {
		leaf := filepath.Join(own, "ork")
		if os.MkdirAll(leaf, 0o755) == nil && write(leaf, "cgroup.procs", self) == nil && write(own, "cgroup.subtree_control", "+memory +pids") == nil {
			return own, nil
		}
	}
	if above := filepath.Dir(own); delegates(above) {
		return above, nil
	}
	return "", fmt.Errorf("%s is not delegated", own)
}

func delegates(dir string) bool {
	text, _ := os.ReadFile(filepath.Join(dir, "cgroup.subtree_control"))
	enabled := strings.Fields(string(text))
	return slices.Contains(enabled, "memory") && slices.Contains(enabled, "pids")
}

// List returns the group's distinct folders.
func (d Dirs) List() []string { return slices.Compact([]string{d.Memory, d.Pids, d.CPU}) }

// Create makes a group under d, with hard limits and no swap.
func (d Dirs) Create(name string, memory int64, tasks int) (Dirs, error) {
	g := Dirs{filepath.Join(d.Memory, name), filepath.Join(d.Pids, name), filepath.Join(d.CPU, name)}
	var err error
	for _, dir := range g.List() {
		err = errors.Join(err, os.Mkdir(dir, 0o755))
	}
	bytes := strconv.FormatInt(memory, 10)
	limit, swap := "memory.limit_in_bytes", "memory.swappiness"
	if g.unified() {
		limit, swap = "memory.max", "memory.swap.max"
	}
	if err == nil {
		err = errors.Join(write(g.Memory, limit, bytes), write(g.Pids, "pids.max", strconv.Itoa(tasks)))
		_ = write(g.Memory, swap, "0") // missing where the kernel has no swap
	}
	if err != nil {
		return Dirs{}, errors.Join(err, Remove(g.List()...))
	}
	return g, nil
}

// Enter arranges for cmd to run in the group. It returns shell code that the
// process must run before all else, and files to close once it has started.
//
// Moving another process takes a lock that costs the kernel many milliseconds.
// So under version 2 the process is born in the group, and under version 1 its
// one thread moves itself.
func (d Dirs) Enter(cmd *exec.Cmd) (script string, files []*os.File, err error) {
	if d.unified() {
		dir, err := os.Open(d.Memory)
		if err != nil {
			return "", nil, err
		}
		cmd.SysProcAttr.UseCgroupFD, cmd.SysProcAttr.CgroupFD = true, int(dir.Fd())
		return "", []*os.File{dir}, nil
	}
	for _, dir := range d.List() {
		tasks, err := os.OpenFile(filepath.Join(dir, "tasks"), os.O_WRONLY, 0)
		if err != nil {
			return "", files, err
		}
		script += fmt.Sprintf("echo 0 >&%d || exit; exec %[1]d>&-; ", 3+len(cmd.ExtraFiles))
		cmd.ExtraFiles, files = append(cmd.ExtraFiles, tasks), append(files, tasks)
	}
	return script, files, nil
}

// Remove removes groups whose processes are dead or dying.
func Remove(dirs ...string) error {
	var failed error
	for _, dir := range dirs {
		err := syscall.Rmdir(dir)
		for pause := time.Millisecond; errors.Is(err, syscall.EBUSY) && pause < 5*time.Second; pause *= 2 {
			time.Sleep(pause)
			err = syscall.Rmdir(dir)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			failed = errors.Join(failed, fmt.Errorf("removing %s: %w", dir, err))
		}
	}
	return failed
}

func write(dir, name, value string) error {
	f, err := os.OpenFile(filepath.Join(dir, name), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = f.WriteString(value)
	return errors.Join(err, f.Close())
}
