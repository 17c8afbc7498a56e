package workspace

import (
	"context"
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// LockMode says whom a lock keeps out.
type LockMode int

// The modes of a lock.
const (
	Shared    LockMode = unix.LOCK_SH
	Exclusive LockMode = unix.LOCK_EX
)

// ErrLocked means that someone else holds a lock.
var ErrLocked = errors.New("locked")

// Lock is held until it is released or its process dies.
type Lock struct{ file *os.File }

// TryLock locks the file at path, which it creates if need be.
func TryLock(path string, mode LockMode) (Lock, error) {
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return Lock{}, err
	}
	return TryLockFile(f, mode)
}

// TryLockFile locks a file that is open, and takes over the closing of it.
func TryLockFile(f *os.File, mode LockMode) (Lock, error) {
	if err := unix.Flock(int(f.Fd()), int(mode)|unix.LOCK_NB); err != nil {
		f.Close()
		if errors.Is(err, unix.EWOULDBLOCK) {
			return Lock{}, ErrLocked
		}
		return Lock{}, &os.PathError{Op: "lock", Path: f.Name(), Err: err}
	}
	return Lock{f}, nil
}

// WaitLock is TryLock, repeated until it succeeds or ctx ends.
func WaitLock(ctx context.Context, path string, mode LockMode) (Lock, error) {
	for pause := time.Millisecond; ; pause = min(2*pause, 50*time.Millisecond) {
		lock, err := TryLock(path, mode)
		if !errors.Is(err, ErrLocked) {
			return lock, err
		}
		select {
		case <-ctx.Done():
			return Lock{}, ctx.Err()
		case <-time.After(pause):
		}
	}
}

// Release gives the lock up.
func (l Lock) Release() {
	// Closing is not enough while a child, between fork and exec, shares the file.
	_ = unix.Flock(int(l.file.Fd()), unix.LOCK_UN)
	l.file.Close()
}
