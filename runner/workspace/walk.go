// Package workspace moves files between trees, the cache and boxes.
//
// Everything that it reads may have been shaped by a candidate, so it never
// follows a link, opens only regular files and folders, and bounds its work.
// What it will not handle is a Refusal, which is the candidate's doing; any
// other error is the machine's.
package workspace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

const (
	maxDepth  = 128
	maxPath   = 2048    // bytes, which leaves room for the cache's own path
	maxListed = 250_000 // entries in one folder
)

const tooDeep = "has too long a path, or lies too many folders deep"

// Refusal says why a file cannot be taken.
type Refusal struct {
	Path, Why string
}

func (r *Refusal) Error() string { return fmt.Sprintf("%.200q %s", r.Path, r.Why) }

// Place is a file or folder, named within a root that it cannot lead out of.
type Place struct {
	Root *os.Root
	Path string // "." for the root itself
}

// entry is a file, link or folder met on a walk.
type entry struct {
	fs.FileInfo
	dir  *os.Root
	path string // from where the walk began; "." for that itself
}

func (e entry) isLink() bool { return e.Mode()&fs.ModeSymlink != 0 }

func (e entry) refuse(why string) error {
	if e.path == "." {
		return &Refusal{e.Name(), why}
	}
	return &Refusal{e.path, why}
}

// plain refuses all but regular files and folders.
func (e entry) plain() error {
	switch {
	case e.isLink():
		return e.refuse("is a link")
	case !e.IsDir() && !e.Mode().IsRegular():
		return e.refuse("is not a regular file")
	}
	return nil
}

// readable goes by the mode, so that root and other users get the same answer.
func (e entry) readable() error {
	need := fs.FileMode(0o400)
	if e.IsDir() {
		need = 0o500
	}
	if e.Mode()&need != need {
		return e.refuse("is not readable")
	}
	return nil
}

func (e entry) open() (*os.File, error) {
	if err := e.readable(); err != nil {
		return nil, err
	}
	return e.dir.Open(e.Name())
}

// walk visits p and all under it, in order of name, a folder before its
// contents. The visitor may return fs.SkipDir for a folder.
func walk(ctx context.Context, p Place, visit func(entry) error) error {
	dir := p.Root
	parts := strings.Split(p.Path, "/")
	for i := 0; ; i++ {
		sofar := path.Join(parts[:i+1]...)
		info, err := dir.Lstat(parts[i])
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return &Refusal{sofar, "does not exist"}
		case errors.Is(err, fs.ErrPermission):
			return &Refusal{sofar, "is not readable"}
		case err != nil:
			return err
		case i == len(parts)-1:
			return descend(ctx, entry{renamed{info, parts[i]}, dir, "."}, 0, visit)
		case !info.IsDir():
			return &Refusal{sofar, "is not a folder"}
		}
		if err := (entry{info, dir, sofar}).readable(); err != nil {
			return err
		}
		if dir, err = dir.OpenRoot(parts[i]); err != nil {
			return err
		}
		defer dir.Close()
	}
}

// renamed keeps the name by which a file was looked up, which may be ".".
type renamed struct {
	fs.FileInfo
	name string
}

func (r renamed) Name() string { return r.name }

func descend(ctx context.Context, e entry, depth int, visit func(entry) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if depth > maxDepth || len(e.path) > maxPath {
		return e.refuse(tooDeep)
	}
	if err := visit(e); errors.Is(err, fs.SkipDir) {
		return nil
	} else if err != nil || !e.IsDir() {
		return err
	}
	names, err := e.list()
	if err != nil {
		return err
	}
	dir, err := e.dir.OpenRoot(e.Name())
	if err != nil {
		return err
	}
	defer dir.Close()
	for _, name := range names {
		info, err := dir.Lstat(name)
		if err != nil {
			return err
		}
		if err := descend(ctx, entry{info, dir, path.Join(e.path, name)}, depth+1, visit); err != nil {
			return err
		}
	}
	return nil
}

func (e entry) list() ([]string, error) {
	f, err := e.open()
	if err != nil {
		return nil, err
	}
	defer f.Close()
	names, err := f.Readdirnames(maxListed + 1)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if len(names) > maxListed {
		return nil, e.refuse(fmt.Sprintf("has more than %d entries", maxListed))
	}
	slices.Sort(names)
	return names, nil
}

// budget bounds the bytes taken from a box. It goes by apparent size, since
// sparse files and hard links cost the box nothing.
type budget struct{ limit, spent int64 }

func (b *budget) take(e entry, size int64) error {
	if size > b.limit-b.spent {
		return e.refuse(fmt.Sprintf("goes over the limit of %d bytes", b.limit))
	}
	b.spent += size
	return nil
}
