// Package gputest stands in for a machine with NVIDIA GPUs: an nvidia-smi on
// PATH that answers from files, and plain files in place of the devices.
package gputest

import (
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"ork/runner/gpu"
)

//go:embed nvidia-smi.sh
var script string

// Machine is a stand-in. The fields of its i'th GPU are the files of Dir(i).
// Beside those that --query-gpu has, "pids" lists its processes, and "lost", if
// it is there, says that it has fallen off the bus.
type Machine struct {
	gpu.Host
	t testing.TB
}

// UUID names the i'th GPU.
func UUID(i int) string { return fmt.Sprintf("GPU-%d0c0ffee-dba7-029e-ce44-7b51417131df", i) }

// New makes a machine with an idle GPU of each model, for this process. Their
// minor numbers run the other way from their indexes.
func New(t testing.TB, models ...string) *Machine {
	m := NewApart(t, models...)
	t.Setenv("PATH", m.path())
	t.Setenv("CUDA_VISIBLE_DEVICES", "") // to have it restored
	os.Unsetenv("CUDA_VISIBLE_DEVICES")
	return m
}

// NewApart is New for other processes, which are given Env and call FromEnv.
func NewApart(t testing.TB, models ...string) *Machine {
	m := &Machine{hostAt(t.TempDir()), t}
	m.Write("bin/nvidia-smi", script)
	for _, name := range []string{"dev/shm/.keep", "dev/nvidiactl", "dev/nvidia-uvm", "dev/nvidia-uvm-tools", "sys/fs/cgroup/tasks"} {
		m.Write(name, "")
	}
	m.Write("sys/module/nvidia/initstate", "live")
	for i, model := range models {
		minor := len(models) - 1 - i
		m.Write(fmt.Sprint("dev/nvidia", minor), UUID(i))
		m.Write(fmt.Sprintf("proc/driver/nvidia/gpus/0000:%da:00.0/information", i), fmt.Sprintf("Model: \t\t %s\nDevice Minor: \t %d", model, minor))
		for field, value := range map[string]string{
			"uuid": UUID(i), "index": fmt.Sprint(i), "name": model, "pci.bus_id": fmt.Sprintf("00000000:%dA:00.0", i),
			"driver_version": "570.148.08", "memory.total": "81559", "clocks.max.sm": "1980", "clocks.max.memory": "2619",
			"clocks.current.sm": "345", "clocks.current.memory": "2619", "utilization.gpu": "0", "pstate": "P0",
			"temperature.gpu": "31", "ecc.errors.uncorrected.volatile.total": "0", "mig.mode.current": "Disabled", "pids": "",
		} {
			m.Set(i, field, value)
		}
	}
	return m
}

func hostAt(root string) gpu.Host {
	return gpu.Host{Root: root, Timeout: time.Minute, Patience: time.Minute, Lag: 20 * time.Millisecond, Poll: time.Millisecond}
}

const rootVariable = "ORK_TEST_GPU_ROOT"

// Env returns the variables, as NAME=VALUE, that lead a process to this machine.
func (m *Machine) Env() []string { return []string{"PATH=" + m.path(), rootVariable + "=" + m.Root} }

// FromEnv returns the machine whose Env this process has, or else the real one.
func FromEnv() gpu.Host {
	if root := os.Getenv(rootVariable); root != "" {
		return hostAt(root)
	}
	return gpu.Local()
}

func (m *Machine) path() string { return filepath.Join(m.Root, "bin") + ":" + os.Getenv("PATH") }

// fields is under share, which a box is shown with bin, so nvidia-smi works there too.
const fields = "share"

// Dir holds the fields of the i'th GPU.
func (m *Machine) Dir(i int) string { return filepath.Join(m.Root, fields, UUID(i)) }

// Set changes a field of the i'th GPU.
func (m *Machine) Set(i int, field, value string) {
	m.Write(filepath.Join(fields, UUID(i), field), value)
}

// Write puts a file under Root, in one step, that anyone may use.
func (m *Machine) Write(name, text string) {
	m.t.Helper()
	path := filepath.Join(m.Root, name)
	check := func(err error) {
		if err != nil {
			m.t.Fatal(err)
		}
	}
	check(os.MkdirAll(filepath.Dir(path), 0o755))
	check(os.WriteFile(path+".new", []byte(text+"\n"), 0o600))
	check(os.Chmod(path+".new", 0o777))
	check(os.Rename(path+".new", path))
}
