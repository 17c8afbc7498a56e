//go:build linux

// Package cgroup makes and reads control groups, of version 1 or 2.
package cgroup

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// Dirs are the folders of one group. Under version 2 they are all the same.
type Dirs struct {
	Memory, Pids, CPU string
}

// Mounted returns the group that is mounted at dir, as in a container.
func Mounted(dir string) Dirs {
	if _, err := os.Stat(filepath.Join(dir, "cgroup.controllers")); err == nil {
		return Dirs{dir, dir, dir}
	}
	return Dirs{filepath.Join(dir, "memory"), filepath.Join(dir, "pids"), filepath.Join(dir, "cpuacct")}
}

func (d Dirs) unified() bool { return d.Memory == d.Pids }

// Usage is a reading of a group.
type Usage struct {
	CPU time.Duration
	// Memory and Peak include Cache: the pages of files on disk that this
	// group happened to be the first to read.
	Memory, Peak, Cache int64
	Tasks               int64
	OOMKills            int64
	RefusedForks        int64
}

// Meter reads a group through files that it keeps open.
type Meter struct {
	unified bool
	files   map[string]*os.File
	buf     []byte
}

// OpenMeter opens the group's files.
func OpenMeter(d Dirs) (*Meter, error) {
	m := &Meter{unified: d.unified(), files: map[string]*os.File{}, buf: make([]byte, 8<<10)}
	names := []string{"cpuacct.usage", "memory.usage_in_bytes", "memory.max_usage_in_bytes", "memory.oom_control"}
	if m.unified {
		names = []string{"cpu.stat", "memory.current", "memory.peak", "memory.events"}
	}
	dirs := map[string]string{"cpuacct": d.CPU, "cpu": d.CPU, "memory": d.Memory, "pids": d.Pids}
	for _, name := range append(names, "memory.stat", "pids.current", "pids.events") {
		controller, _, _ := strings.Cut(name, ".")
		f, err := os.Open(filepath.Join(dirs[controller], name))
		if err != nil {
			m.Close()
			if name == "memory.peak" && errors.Is(err, fs.ErrNotExist) {
				return nil, fmt.Errorf("cgroup v2 tells peak memory only from Linux 5.19 on: %w", err)
			}
			return nil, err
		}
		m.files[name] = f
	}
	return m, nil
}

// Read takes a reading.
func (m *Meter) Read() (Usage, error) {
	var failed error
	// read returns the number in a file or, given keys, the first less the rest.
	read := func(name string, keys ...string) int64 {
		n, err := m.files[name].ReadAt(m.buf, 0)
		if err != nil && !errors.Is(err, io.EOF) {
			failed = err
			return 0
		}
		value, err := parse(string(m.buf[:n]), keys)
		if err != nil {
			failed = fmt.Errorf("reading %s: %w", name, err)
		}
		return value
	}
	// The cache only grows, so reading it last never makes it seem too small.
	u := Usage{Tasks: read("pids.current"), RefusedForks: read("pids.events", "max")}
	if m.unified {
		u.CPU = time.Duration(read("cpu.stat", "usage_usec")) * time.Microsecond
		u.Memory, u.Peak = read("memory.current"), read("memory.peak")
		u.Cache, u.OOMKills = read("memory.stat", "file", "shmem"), read("memory.events", "oom_kill")
	} else {
		u.CPU = time.Duration(read("cpuacct.usage"))
		u.Memory, u.Peak = read("memory.usage_in_bytes"), read("memory.max_usage_in_bytes")
		u.Cache, u.OOMKills = read("memory.stat", "cache", "shmem"), read("memory.oom_control", "oom_kill")
	}
	u.Cache = max(u.Cache, 0)
	return u, failed
}

func parse(text string, keys []string) (int64, error) {
	if len(keys) == 0 {
		return strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	}
	var total int64
	for i, key := range keys {
		_, rest, _ := strings.Cut("\n"+text, "\n"+key+" ")
		field, _, _ := strings.Cut(rest, "\n")
		value, err := strconv.ParseInt(field, 10, 64)
		if err != nil {
			return 0, fmt.Errorf("no number for %q", key)
		}
		if i > 0 {
			value = -value
		}
		total += value
	}
	return total, nil
}

// Close closes the files.
func (m *Meter) Close() {
	for _, f := range m.files {
		f.Close()
	}
}
