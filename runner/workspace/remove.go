package workspace

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// EntryCost is what a file or folder counts for on disk before its content. It
// is about what the kernel spends on one in memory.
const EntryCost = 1 << 10

// Remove deletes a folder, however deep, and whatever the modes in it.
func Remove(dir string) error {
	for hoisted := true; hoisted; {
		var err error
		if hoisted, err = empty(dir, dir, 0); errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return os.Remove(dir)
}

// empty removes what is in dir. Folders too deep to name are moved up into
// top, and left for another pass.
func empty(top, dir string, depth int) (hoisted bool, err error) {
	const deepest = 2 // of names up to 255 bytes, in a path of up to 1024
	if err := os.Chmod(dir, 0o700); err != nil {
		return false, err
	}
	if depth == deepest {
		return true, os.Rename(dir, filepath.Join(top, rand.Text()))
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return false, err
	}
	for _, e := range entries {
		name := filepath.Join(dir, e.Name())
		if os.Remove(name) == nil || !e.IsDir() {
			continue
		}
		moved, err := empty(top, name, depth+1)
		if err == nil {
			err = os.Remove(name)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return false, err
		}
		hoisted = hoisted || moved
	}
	return hoisted, nil
}

// Size returns the room that a folder takes. It may be changing meanwhile;
// what cannot be read is left out.
func Size(dir string) int64 { return sizeAt(unix.AT_FDCWD, dir, 0) }

func sizeAt(parent int, name string, depth int) int64 {
	var stat unix.Stat_t
	if unix.Fstatat(parent, name, &stat, unix.AT_SYMLINK_NOFOLLOW) != nil {
		return 0
	}
	size := EntryCost + stat.Blocks*512
	if stat.Mode&unix.S_IFMT != unix.S_IFDIR || depth > maxDepth {
		return size
	}
	fd, err := unix.Openat(parent, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return size
	}
	dir := os.NewFile(uintptr(fd), name)
	defer dir.Close()
	for {
		names, err := dir.Readdirnames(1024)
		for _, child := range names {
			size += sizeAt(fd, child, depth+1)
		}
		if err != nil {
			return size
		}
	}
}
