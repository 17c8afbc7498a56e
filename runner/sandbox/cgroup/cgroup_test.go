//go:build linux

package cgroup

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"
)

func folder(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestLocate(t *testing.T) {
	const (
		v1 = "37 36 0:33 / /sys/fs/cgroup/cpu,cpuacct rw shared:9 - cgroup cgroup rw,cpu,cpuacct\n" +
			"40 36 0:36 /docker/c1 /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory\n"
		v2 = "30 24 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"
	)
	for _, test := range []struct{ membership, mounts, controller, want string }{
		{"3:cpu,cpuacct:/a\n4:memory:/docker/c1/b\n", v1, "cpuacct", "/sys/fs/cgroup/cpu,cpuacct/a"},
		{"3:cpu,cpuacct:/a\n4:memory:/docker/c1/b\n", v1, "memory", "/sys/fs/cgroup/memory/b"},
		{"4:memory:/elsewhere\n", v1, "memory", ""},
		{"0::/user.slice/a:b.scope\n", v2, "", "/sys/fs/cgroup/user.slice/a:b.scope"},
		{"0::/user.slice\n", v2, "memory", ""},
	} {
		if got := locate(test.membership, test.mounts, test.controller); got != test.want {
			t.Errorf("%+v: got %q", test, got)
		}
	}
}

func TestDelegate(t *testing.T) {
	self := strconv.Itoa(os.Getpid()) + "\n"
	for name, test := range map[string]struct{ above, procs, want string }{
		"alone":               {"", self, "own"},
		"in company":          {"cpu memory pids\n", self + "1\n", "."},
		"with nothing to use": {"pids\n", self + "1\n", ""},
	} {
		dir := folder(t, map[string]string{
			"cgroup.subtree_control": test.above, "own/cgroup.subtree_control": "", "own/cgroup.procs": test.procs, "own/ork/cgroup.procs": "",
		})
		got, err := delegate(filepath.Join(dir, "own"))
		if (err != nil) != (test.want == "") || err == nil && got != filepath.Join(dir, test.want) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestMeterReadsVersion2(t *testing.T) {
	dir := folder(t, map[string]string{
		"cgroup.controllers": "memory pids\n",
		"cpu.stat":           "usage_usec 1500\nuser_usec 1000\n",
		"memory.current":     "900\n",
		"memory.peak":        "1000\n",
		"memory.stat":        "anon 100\nfile 700\nfile_mapped 5\nshmem 200\nshmem_thp 0\n",
		"memory.events":      "low 0\nmax 9\noom 3\noom_kill 2\noom_group_kill 0\n",
		"pids.current":       "4\n",
		"pids.events":        "max 6\n",
	})
	m, err := OpenMeter(Mounted(dir))
	if err != nil {
		t.Fatal(err)
	}
	defer m.Close()
	want := Usage{CPU: 1500 * time.Microsecond, Memory: 900, Peak: 1000, Cache: 500, Tasks: 4, OOMKills: 2, RefusedForks: 6}
	if got, err := m.Read(); got != want || err != nil {
		t.Errorf("got %+v, %v", got, err)
	}
	if err := os.WriteFile(filepath.Join(dir, "cpu.stat"), nil, 0o644); err != nil {
		t.Fatal(err)
	}
	if _, err := m.Read(); err == nil {
		t.Error("a missing figure was read as zero")
	}
}
