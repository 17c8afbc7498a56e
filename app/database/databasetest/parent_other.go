//go:build !linux

package databasetest

import "syscall"

// endsWithParent can ask for that only on Linux.
func endsWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{} }
