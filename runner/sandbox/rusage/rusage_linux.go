// Package rusage reads what the children of a living process have used.
package rusage

import (
	"errors"
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

// Of returns the cpu time of a descendant and of all that it has waited for,
// and the peak resident bytes of the largest of them.
//
// Waiting for a child of our own would not do: Linux counts the memory that a
// process had before exec, so each would seem at least as large as ork. Only
// a parent or a tracer is told these figures, hence the brief trace.
func Of(pid int) (cpu time.Duration, peak int64, err error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := unix.PtraceSeize(pid); err != nil {
		return 0, 0, err
	}
	if err := unix.PtraceInterrupt(pid); err != nil && !errors.Is(err, unix.ESRCH) {
		return 0, 0, err
	}
	var usage unix.Rusage
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		_, err = unix.Wait4(pid, nil, unix.WALL, &usage)
	}
	if errors.Is(unix.PtraceDetach(pid), unix.ESRCH) {
		// It was killed meanwhile, and its parent cannot reap it before we do.
		_, _ = unix.Wait4(pid, nil, unix.WALL, nil)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()), usage.Maxrss << 10, err
}
