//go:build linux

package bubblewrap

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// Offsets in the kernel's struct seccomp_data, on a little-endian machine.
const (
	offsetCall = 0
	offsetArch = 4
	offsetArg0 = 16
)

// filter returns the seccomp program for a box.
func filter(noCgroup, cuda bool) ([]unix.SockFilter, error) {
	arch, ok := map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64, "riscv64": unix.AUDIT_ARCH_RISCV64}[runtime.GOARCH]
	if !ok {
		return nil, fmt.Errorf("there is no system call filter for %s", runtime.GOARCH)
	}
	load := func(offset uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
	}
	// when goes on if the test holds, and otherwise skips some instructions.
	when := func(test uint16, value uint32, skip uint8) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jf: skip}
	}
	fail := func(errno unix.Errno) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(errno)}
	}
	allow := unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW}

	// Other architectures, and x32, number their calls differently.
	const x32 = 0x40000000
	program := []unix.SockFilter{
		load(offsetArch), {Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: arch, Jt: 1}, fail(unix.ENOSYS),
		load(offsetCall), when(unix.BPF_JGE, x32, 1), fail(unix.ENOSYS),
		when(unix.BPF_JEQ, unix.SYS_SCHED_SETAFFINITY, 1), fail(unix.EPERM),
	}
	absent := []uint32{
		unix.SYS_CLONE3,         // its flags are out of a filter's sight; libc falls back to clone
		unix.SYS_IO_URING_SETUP, // its workers run on any CPU
		unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY,
		unix.SYS_BPF, unix.SYS_PERF_EVENT_OPEN, unix.SYS_USERFAULTFD, unix.SYS_SYSLOG,
	}
	if noCgroup {
		// These hold memory that belongs to no process, and so would go uncounted.
		absent = append(absent, unix.SYS_SHMGET, unix.SYS_MSGGET)
		if !cuda { // which cannot start without it
			absent = append(absent, unix.SYS_MEMFD_CREATE)
		}
	}
	for _, call := range absent {
		program = append(program, when(unix.BPF_JEQ, call, 1), fail(unix.ENOSYS))
	}
	for _, rule := range []struct {
		call, arg uint32
		test      uint16
	}{
		{unix.SYS_CLONE, unix.CLONE_NEWUSER, unix.BPF_JSET},
		{unix.SYS_UNSHARE, unix.CLONE_NEWUSER, unix.BPF_JSET},
		{unix.SYS_PRLIMIT64, 1, unix.BPF_JEQ}, // a limit could kill the supervisor
	} {
		program = append(program, when(unix.BPF_JEQ, rule.call, 4), load(offsetArg0), when(rule.test, rule.arg, 1), fail(unix.EPERM), allow)
	}
	return append(program, allow), nil
}

// filterPipe returns a pipe from which the filter can be read.
func filterPipe(noCgroup, cuda bool) (*os.File, error) {
	program, err := filter(noCgroup, cuda)
	if err != nil {
		return nil, err
	}
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	return r, errors.Join(binary.Write(w, binary.NativeEndian, program), w.Close())
}
