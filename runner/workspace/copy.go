package workspace

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"
)

// Clone copies the contents of the folder from, which is one of the cache's,
// to a place in a box. Links stay links. Files that share accepts, if it is
// set, become hard links, and must never be written in place.
func Clone(ctx context.Context, from string, to Place, share func(path string) bool) error {
	root, err := os.OpenRoot(from)
	if err != nil {
		return err
	}
	defer root.Close()
	w := newWriter(to.Root)
	return walk(ctx, Place{root, "."}, func(e entry) error {
		if share != nil && e.Mode().IsRegular() && share(e.path) {
			return w.share(path.Join(to.Path, e.path), filepath.Join(from, e.path), e)
		}
		return w.copy(path.Join(to.Path, e.path), e)
	})
}

// Copy copies a file or folder of at most limit bytes from one box to another.
// It refuses all but regular files and folders.
func Copy(ctx context.Context, from, to Place, limit int64) error {
	w, room := newWriter(to.Root), budget{limit: limit}
	return blocked(to, walk(ctx, from, func(e entry) error {
		if err := e.plain(); err != nil {
			return err
		}
		if !e.IsDir() {
			if err := room.take(e, e.Size()); err != nil {
				return err
			}
		}
		return w.copy(path.Join(to.Path, e.path), e)
	}))
}

// Put writes a regular file into a box.
func Put(to Place, content io.Reader) error {
	return blocked(to, newWriter(to.Root).file(to.Path, content, 0o644, time.Now()))
}

// blocked blames the box for a folder that its commands made read-only.
func blocked(to Place, err error) error {
	if errors.Is(err, fs.ErrPermission) {
		return &Refusal{to.Path, "is not writable"}
	}
	return err
}

// Folders makes empty folders that belong to the BoxUser.
func Folders(root *os.Root, names ...string) error {
	w := newWriter(root)
	for _, name := range names {
		if err := w.folder(name); err != nil {
			return err
		}
	}
	return nil
}
