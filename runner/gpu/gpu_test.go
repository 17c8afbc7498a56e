package gpu_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"ork/runner/gpu"
	"ork/runner/gpu/gputest"
)

// indexes names devices by the digit that gputest.UUID puts first.
func indexes(devices []gpu.Device) (digits string) {
	for _, d := range devices {
		digits += d.UUID[4:5]
	}
	return digits
}

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if (err == nil) != (words == "") || !strings.Contains(fmt.Sprint(err), words) {
		t.Errorf("got %v, want an error with %q", err, words)
	}
}

func list(t *testing.T, m *gputest.Machine) []gpu.Device {
	t.Helper()
	devices, err := m.List(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return devices
}

func acquire(t *testing.T, m *gputest.Machine) *gpu.Lease {
	t.Helper()
	lease, err := m.Acquire(t.Context(), list(t, m), 1, func(why string) { t.Fatal("waiting: ", why) })
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(lease.Release)
	return lease
}

func TestListReadsWhatTheDriverKnows(t *testing.T) {
	m := gputest.New(t, "NVIDIA H100 80GB HBM3", "Odd, Inc. X1")
	for _, field := range []string{"memory.total", "clocks.max.sm", "mig.mode.current", "ecc.errors.uncorrected.volatile.total"} {
		m.Set(1, field, "[N/A]")
	}
	var got []string
	for _, d := range list(t, m) {
		got = append(got, fmt.Sprintf("%s|%s|%d|%v", d.Model, d.Driver, d.Memory>>20, d.Max))
	}
	if want := []string{"NVIDIA H100 80GB HBM3|570.148.08|81559|{1980 2619}", "Odd, Inc. X1|570.148.08|0|{0 2619}"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestListLeavesOutWhatIsUnfit(t *testing.T) {
	for _, c := range []struct{ hook, want, why string }{
		{"echo Enabled >$0/mig.mode.current", "1", "MIG mode"},
		{"echo '[GPU requires reset]' >$0/pstate", "1", "--gpu-reset"},
		{"echo '[GPU is lost]' >$0/temperature.gpu", "1", "reboot"},
		{": >$0/lost", "1", "Unable to determine the device handle"},
		{"echo 'WARNING: infoROM is corrupted'", "01", "infoROM"},
		{"echo 'Failed to initialize NVML: Driver/library version mismatch'; exit 18", "", "version mismatch"},
	} {
		m := gputest.New(t, "A", "A")
		m.Write("hook", strings.ReplaceAll(c.hook, "$0", gputest.UUID(0)))
		devices, err := m.List(t.Context())
		if wantError(t, err, c.why); indexes(devices) != c.want {
			t.Errorf("%s: got %q, want %q", c.hook, indexes(devices), c.want)
		}
	}
}

func TestListSurvivesAHungOrMissingProgram(t *testing.T) {
	m := gputest.New(t, "A")
	m.Write("hook", "exec sleep 60")
	m.Timeout = 20 * time.Millisecond
	_, err := m.List(t.Context())
	wantError(t, err, "no answer in 20ms")
	t.Setenv("PATH", t.TempDir())
	_, err = gpu.Local().List(t.Context())
	wantError(t, err, "nvidia-smi is not on PATH")
}

func TestListHonoursCUDAVisibleDevices(t *testing.T) {
	m := gputest.New(t, "A", "A", "A")
	for setting, want := range map[string]string{
		"": "", "-1": "", "GPU-": "", "2, 0": "20", "1,7,0": "1", "0,0": "0", gputest.UUID(1) + ",GPU-20c": "12",
	} {
		t.Setenv("CUDA_VISIBLE_DEVICES", setting)
		devices, err := m.List(t.Context())
		if wantError(t, err, "CUDA_VISIBLE_DEVICES"); indexes(devices) != want {
			t.Errorf("%q: got %q, want %q", setting, indexes(devices), want)
		}
	}
}

func TestAGPUIsLentOnce(t *testing.T) {
	m := gputest.New(t, "A", "A", "A")
	m.Set(0, "pids", "4242")
	first := acquire(t, m)
	if got := indexes(first.Devices()); got != "1" {
		t.Fatalf("got %q, want the first that is idle", got)
	}
	m.Patience = 0 // which does not bound the wait for a job of ork's
	both, err := m.Acquire(t.Context(), list(t, m), 2, func(string) {
		acquire(t, m).Release() // a job that waits holds nothing
		first.Release()
	})
	if err != nil || indexes(both.Devices()) != "12" {
		t.Fatalf("got %+v, %v", both, err)
	}
	defer both.Release()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if _, err := m.Acquire(ctx, list(t, m), 1, func(string) { cancel() }); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestWaitingForAnotherProgramIsBounded(t *testing.T) {
	m := gputest.New(t, "A")
	lease := acquire(t, m)
	m.Set(0, "pids", "4242")
	var said string
	wantError(t, lease.AwaitIdle(t.Context(), func(why string) { said = why; m.Set(0, "pids", "") }), "")
	if !strings.Contains(said, "process 4242") {
		t.Errorf("said %q", said)
	}
	lease.Release()
	m.Set(0, "pids", "4242")
	m.Patience = 10 * time.Millisecond
	_, err := m.Acquire(t.Context(), list(t, m), 1, func(string) {})
	wantError(t, err, "process 4242, and still was after 10ms")
}

func TestCheck(t *testing.T) {
	const ecc = "ecc.errors.uncorrected.volatile.total"
	// lingers has a field show the pair's own work for the first few calls.
	lingers := func(field, busy, idle string) string {
		return fmt.Sprintf("echo >>../calls; if [ $(wc -l <../calls) -le 4 ]; then echo %s; else echo %s; fi >$0/%s", busy, idle, field)
	}
	for name, c := range map[string]struct {
		hook, want string
		onHost     bool
		lag        time.Duration
	}{
		"old memory errors":     {},
		"new memory errors":     {hook: "echo 3 >$0/" + ecc, want: "3, up from 2"},
		"needs a reset":         {hook: "echo '[GPU requires reset]' >$0/pstate", want: "needs a reset"},
		"lost":                  {hook: ": >$0/lost", want: "Unable to determine"},
		"vanished":              {hook: "exit 0", want: "has vanished"},
		"another is lost":       {hook: ": >" + gputest.UUID(1) + "/lost"},
		"a process came":        {hook: "echo 7 8 >$0/pids", want: "process 7, 8, which began during the pair"},
		"an unseen one came":    {hook: "echo 90 >$0/utilization.gpu", want: "outside ork's container"},
		"none can be unseen":    {hook: "echo 90 >$0/utilization.gpu", onHost: true},
		"our process lingers":   {hook: lingers("pids", "7", ""), lag: time.Minute},
		"our utilisation lasts": {hook: lingers("utilization.gpu", "90", "0"), lag: time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			m := gputest.New(t, "A", "A")
			m.Lag = c.lag
			m.Set(0, ecc, "2")
			if link := filepath.Join(m.Root, "proc/self/ns/pid"); c.onHost {
				wantError(t, errors.Join(os.MkdirAll(filepath.Dir(link), 0o755), os.Symlink("pid:[4026531836]", link)), "")
			}
			lease := acquire(t, m)
			m.Set(0, "clocks.current.sm", "1755")
			m.Write("hook", strings.ReplaceAll(c.hook, "$0", gputest.UUID(0)))
			clocks, err := lease.Check(t.Context())
			if wantError(t, err, c.want); err == nil && !slices.Equal(clocks, []gpu.Clocks{{SM: 1755, Memory: 2619}}) {
				t.Errorf("got %v", clocks)
			}
		})
	}
}

func TestFilesNamesAMissingOrClosedDevice(t *testing.T) {
	m := gputest.New(t, "A")
	devices, uvm := list(t, m), filepath.Join(m.Root, "dev/nvidia-uvm")
	wantError(t, os.Remove(uvm), "")
	for _, c := range [][2]string{
		{"exit 1", "nvidia-modprobe -u -c=0"},
		{"umask 777; : >" + uvm, "may not open " + uvm},
	} {
		m.Write("bin/nvidia-modprobe", "#!/bin/sh\n"+c[0])
		_, err := m.Files(t.Context(), devices)
		wantError(t, err, c[1])
	}
}
