package none

import (
	"os/exec"
	"syscall"
	"time"

	"ork/runner/sandbox/rusage"
)

// endGroup kills the wrapper's process group, and returns what the processes
// that waiter waited for used.
func endGroup(cmd *exec.Cmd, waiter int) (cpu time.Duration, memory int64) {
	cpu, memory, _ = rusage.Of(waiter) // zero, which is no measurement, where tracing is forbidden
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
	_ = cmd.Wait()
	return cpu, memory
}
