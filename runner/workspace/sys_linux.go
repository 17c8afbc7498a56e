package workspace

import (
	"errors"
	"io/fs"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

func changeTime(info fs.FileInfo) syscall.Timespec { return info.Sys().(*syscall.Stat_t).Ctim }

// asOwner calls add, as the BoxUser if need be: a box's file systems know of no
// other user, and will make no file for root.
func asOwner(add func() error) error {
	if err := add(); !errors.Is(err, syscall.EOVERFLOW) {
		return err
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	uid, gid := BoxUser()
	err := errors.Join(unix.Setfsgid(gid), unix.Setfsuid(uid), add())
	return errors.Join(err, unix.Setfsuid(unix.Geteuid()), unix.Setfsgid(unix.Getegid()))
}
