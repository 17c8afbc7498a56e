package runner

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"ork/runner/sandbox/none"
	"ork/runner/workspace"
)

// plainFolder holds the boxes of the sandbox "none".
const plainFolder = "plain"

// session is one Runner's scratch folder. Its lock tells other processes that
// the owner is alive, and the folder tells them what to remove once it is not.
type session struct {
	dir  string
	lock *workspace.Lock
}

func openSession(dir string) (session, error) {
	sessions := filepath.Join(dir, "sessions")
	if err := os.MkdirAll(sessions, 0o700); err != nil {
		return session{}, err
	}
	// Without this, a session could be swept between its making and its locking.
	guard, err := workspace.WaitLock(context.Background(), filepath.Join(dir, "sessions.lock"), workspace.Exclusive)
	if err != nil {
		return session{}, err
	}
	defer guard.Release()

	// What cannot be swept now, say while Docker is down, waits for the next time.
	_ = none.Sweep(filepath.Join(dir, plainFolder))
	others, _ := os.ReadDir(sessions)
	for _, e := range others {
		if dead, err := lockSession(filepath.Join(sessions, e.Name())); err == nil {
			_ = dead.sweep()
		}
	}
	own, err := os.MkdirTemp(sessions, "")
	if err != nil {
		return session{}, err
	}
	return lockSession(own)
}

func lockSession(dir string) (session, error) {
	lock, err := workspace.TryLock(filepath.Join(dir, "lock"), workspace.Exclusive)
	return session{dir, &lock}, err
}

func (s *session) sweep() error {
	defer s.lock.Release()
	if err := sweepSandboxes(s.dir); err != nil {
		return err
	}
	return workspace.Remove(s.dir)
}

// copyProgram returns a copy that a box's user may run, and Docker can mount. The
// original may be its owner's alone, or be replaced by an upgrade.
func (s *session) copyProgram(original string) (string, error) {
	from, err := os.Open(original)
	if err != nil {
		return "", err
	}
	defer from.Close()
	to, err := os.Create(filepath.Join(s.dir, "ork"))
	if err != nil {
		return "", err
	}
	_, err = io.Copy(to, from)
	return to.Name(), errors.Join(err, to.Chmod(0o555), to.Close())
}

// close may be called twice.
func (s *session) close() error {
	if s.lock == nil {
		return nil
	}
	guard, err := workspace.WaitLock(context.Background(), filepath.Join(s.dir, "..", "..", "sessions.lock"), workspace.Exclusive)
	if err == nil {
		defer guard.Release()
	}
	err = errors.Join(err, s.sweep())
	s.lock = nil
	return err
}
