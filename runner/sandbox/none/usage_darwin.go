package none

import (
	"os/exec"
	"syscall"
	"time"
)

// endGroup kills the wrapper's process group, and returns what the processes
// that waiter waited for used.
func endGroup(cmd *exec.Cmd, waiter int) (cpu time.Duration, memory int64) {
	// The wrapper takes on the waiter's figures by reaping it.
	if waiter > 0 {
		_ = syscall.Kill(waiter, syscall.SIGKILL)
	}
	_ = cmd.Wait()
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
	state := cmd.ProcessState
	return state.UserTime() + state.SystemTime(), state.SysUsage().(*syscall.Rusage).Maxrss
}
