package workspace

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"syscall"

	"time"

	"golang.org/x/sys/unix"
)

// unprivileged is an id that distributions reserve and give to no account.
const unprivileged = 65533

// BoxUser returns the ids that a box runs under, and that own its files: ork's
// own, unless ork is root. Root would own the host's files and devices even
// with no capability, and is exempt from the limit on processes.
func BoxUser() (uid, gid int) {
	if os.Geteuid() == 0 {
		return unprivileged, unprivileged
	}
	return os.Geteuid(), os.Getegid()
}

// BoxCanRead reports whether the BoxUser may read a file, or enter and list a folder.
func BoxCanRead(path string, info fs.FileInfo) bool {
	need := fs.FileMode(unix.R_OK)
	if info.IsDir() {
		need |= unix.X_OK
	}
	if os.Geteuid() != 0 {
		return unix.Access(path, uint32(need)) == nil
	}
	switch owner := info.Sys().(*syscall.Stat_t); {
	case owner.Uid == unprivileged:
		need <<= 6
	case owner.Gid == unprivileged:
		need <<= 3
	}
	return info.Mode()&need == need
}

// Give makes a file the BoxUser's, by way of a function such as os.File.Chown.
func Give(chown func(uid, gid int) error) error {
	if os.Geteuid() != 0 {
		return nil
	}
	err := chown(BoxUser())
	if errors.Is(err, syscall.EINVAL) || errors.Is(err, syscall.EPERM) {
		return nil // root in name only, which can run no box as another user either
	}
	return err
}

// writer makes files for a box, replacing whatever is in their way.
type writer struct {
	root    *os.Root
	folders map[string]bool // known to be real folders
}

func newWriter(root *os.Root) *writer {
	return &writer{root, map[string]bool{".": true}}
}

func (w *writer) folder(name string) error {
	if w.folders[name] {
		return nil
	}
	if info, err := w.lstat(name); err != nil || !info.IsDir() {
		if err := w.create(name, func() error { return w.root.Mkdir(name, 0o755) }); err != nil {
			return err
		}
		if err := errors.Join(w.root.Chmod(name, 0o755), w.give(name)); err != nil {
			return err
		}
	}
	w.folders[name] = true
	return nil
}

func (w *writer) lstat(name string) (fs.FileInfo, error) {
	if err := w.folder(path.Dir(name)); err != nil {
		return nil, err
	}
	return w.root.Lstat(name)
}

// create calls add, which must fail if name exists. Nothing is written in
// place, because it may be a hard link into the cache.
func (w *writer) create(name string, add func() error) error {
	if err := w.folder(path.Dir(name)); err != nil {
		return err
	}
	if err := asOwner(add); !errors.Is(err, fs.ErrExist) {
		return err
	}
	if err := w.root.RemoveAll(name); err != nil {
		return err
	}
	return asOwner(add)
}

func (w *writer) file(name string, content io.Reader, mode fs.FileMode, modified time.Time) error {
	var f *os.File
	err := w.create(name, func() (err error) {
		f, err = w.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		return err
	})
	if err != nil {
		return err
	}
	_, err = io.Copy(f, content)
	if err := errors.Join(err, f.Chmod(mode.Perm()), Give(f.Chown), f.Close()); err != nil {
		return err
	}
	return w.root.Chtimes(name, modified, modified)
}

func (w *writer) link(name, target string) error {
	if err := w.create(name, func() error { return w.root.Symlink(target, name) }); err != nil {
		return err
	}
	return w.give(name)
}

func (w *writer) give(name string) error {
	return Give(func(uid, gid int) error { return w.root.Lchown(name, uid, gid) })
}

// copy writes e as name. It leaves out sockets and the like, which mean
// nothing without the process that made them.
func (w *writer) copy(name string, e entry) error {
	switch {
	case e.IsDir():
		return w.folder(name)
	case e.isLink():
		target, err := e.dir.Readlink(e.Name())
		if err != nil {
			return err
		}
		return w.link(name, target)
	case e.Mode().IsRegular():
		f, err := e.open()
		if err != nil {
			return err
		}
		defer f.Close()
		return w.file(name, f, e.Mode(), e.ModTime())
	}
	return nil
}
