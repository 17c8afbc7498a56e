package workspace

import (
	"io/fs"
	"syscall"
)

func changeTime(info fs.FileInfo) syscall.Timespec { return info.Sys().(*syscall.Stat_t).Ctimespec }

func asOwner(add func() error) error { return add() }
