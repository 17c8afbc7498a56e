package workspace

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"ork/recipes/plan"
	"ork/recipes/tree"
)

// Sum hashes the names and contents of the regular files at p, of which there
// may be limit bytes. Empty folders, modes and times do not count.
func Sum(ctx context.Context, p Place, limit int64) (string, error) {
	sum, room := sha256.New(), budget{limit: limit}
	err := walk(ctx, p, func(e entry) error {
		if err := e.plain(); err != nil || e.IsDir() {
			return err
		}
		if err := room.take(e, e.Size()); err != nil {
			return err
		}
		fmt.Fprintf(sum, "%q %d\n", e.path, e.Size())
		return e.writeTo(sum)
	})
	return hex.EncodeToString(sum.Sum(nil)[:16]), err
}

// Content returns the regular files at p, sorted by path.
func Content(ctx context.Context, p Place) ([]plan.File, error) {
	c := newCollection()
	err := walk(ctx, p, func(e entry) error {
		if err := e.plain(); err != nil || e.IsDir() {
			return err
		}
		return c.add(e)
	})
	return c.sorted(), err
}

// Changes returns how p differs from the working folder of the build in the
// folder base, as git would see it. Without a base every file is new.
func Changes(ctx context.Context, p Place, base string) ([]plan.File, error) {
	before, err := index(ctx, base, workFolder)
	if err != nil {
		return nil, err
	}
	c := newCollection()
	err = walk(ctx, p, func(e entry) error {
		if e.path == "." && !e.IsDir() {
			return e.refuse("is not a folder")
		}
		if e.IsDir() {
			return nil
		}
		old, existed := before[e.path]
		delete(before, e.path)
		if existed && kindOf(old) == kindOf(e) {
			if same, err := e.sameAs(filepath.Join(base, workFolder, e.path), old); same || err != nil {
				return err
			}
		}
		return c.add(e)
	})
	for name := range before {
		c.files = append(c.files, plan.File{Path: name, Deleted: true})
	}
	return c.sorted(), err
}

// index describes the files and links under sub in the folder dir, if any.
func index(ctx context.Context, dir, sub string) (map[string]fs.FileInfo, error) {
	files := map[string]fs.FileInfo{}
	if dir == "" {
		return files, nil
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return files, walk(ctx, Place{root, sub}, func(e entry) error {
		if !e.IsDir() {
			files[e.path] = e.FileInfo
		}
		return nil
	})
}

// sameAs reports whether e has the content of the cached file at name. Through
// an overlay an untouched file keeps its change time, which no one can set.
func (e entry) sameAs(name string, old fs.FileInfo) (bool, error) {
	switch {
	case e.Mode().Type() != old.Mode().Type() || e.Size() != old.Size():
		return false, nil
	case e.isLink():
		now, err1 := e.dir.Readlink(e.Name())
		then, err2 := os.Readlink(name)
		return now == then, errors.Join(err1, err2)
	case changeTime(e) == changeTime(old) && e.ModTime().Equal(old.ModTime()):
		return true, nil
	}
	f, err := os.Open(name)
	if err != nil {
		return false, err
	}
	defer f.Close()
	now, then := sha256.New(), sha256.New()
	if _, err := io.Copy(then, f); err != nil {
		return false, err
	}
	err = e.writeTo(now)
	return bytes.Equal(now.Sum(nil), then.Sum(nil)), err
}

func (e entry) writeTo(w io.Writer) error {
	f, err := e.open()
	if err != nil {
		return err
	}
	defer f.Close()
	_, err = io.Copy(w, f)
	return err
}

func kindOf(info fs.FileInfo) tree.Kind {
	switch {
	case info.Mode()&fs.ModeSymlink != 0:
		return tree.Symlink
	case info.Mode()&0o100 != 0:
		return tree.Executable
	}
	return tree.Regular
}

// collection gathers files for a result, up to plan.MaxCollected bytes.
type collection struct {
	files []plan.File
	room  budget
}

func newCollection() *collection { return &collection{room: budget{limit: plan.MaxCollected}} }

func (c *collection) add(e entry) error {
	const perFile = 64 // so that empty files are bounded too
	if !utf8.ValidString(e.path) {
		return e.refuse("has a name that is not UTF-8")
	}
	if err := c.room.take(e, min(e.Size(), plan.MaxCollected)+int64(len(e.path))+perFile); err != nil {
		return err
	}
	var content bytes.Buffer
	if e.isLink() {
		target, err := e.dir.Readlink(e.Name())
		if err != nil {
			return err
		}
		content.WriteString(target)
	} else if err := e.plain(); err != nil {
		return err
	} else if err := e.writeTo(&content); err != nil {
		return err
	}
	c.files = append(c.files, plan.File{Path: e.path, Kind: kindOf(e), Content: append([]byte(nil), content.Bytes()...)})
	return nil
}

func (c *collection) sorted() []plan.File {
	slices.SortFunc(c.files, func(a, b plan.File) int { return strings.Compare(a.Path, b.Path) })
	return c.files
}
