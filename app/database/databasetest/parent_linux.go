package databasetest

import "syscall"

// endsWithParent leaves no server behind a test that panics or times out.
func endsWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGQUIT} }
