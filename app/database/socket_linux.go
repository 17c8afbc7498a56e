package database

import (
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// limitSilence covers what keep-alives do not: data that is never acknowledged,
// which Linux would go on sending for a quarter of an hour.
func limitSilence(network, _ string, conn syscall.RawConn) error {
	if !strings.HasPrefix(network, "tcp") {
		return nil
	}
	// Some sandboxed kernels lack the option, and the connection is good without it.
	return conn.Control(func(fd uintptr) {
		_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT, int(deadAfter.Milliseconds()))
	})
}
