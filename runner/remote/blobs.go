package remote

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"ork/recipes/tree"
)

// errCache marks a failure that asking the App again cannot mend.
var errCache = errors.New("storing a fetched file")

// blobCache keeps files' contents by id. It belongs to one worker.
type blobCache struct {
	dir    string
	budget int64
	size   atomic.Int64
}

func openBlobCache(dir string, budget int64) (*blobCache, error) {
	c := &blobCache{dir: dir, budget: budget}
	// What a crash left half written goes first.
	if err := errors.Join(os.RemoveAll(c.incoming()), os.MkdirAll(c.incoming(), 0o700)); err != nil {
		return nil, err
	}
	return c, c.shrinkTo(budget)
}

func (c *blobCache) incoming() string { return filepath.Join(c.dir, "incoming") }

// path is safe because a manifest's ids are hexadecimal.
func (c *blobCache) path(id string) string { return filepath.Join(c.dir, id[:2], id) }

// has also marks the file as used. It goes by size, since after a power cut a
// file can have its name and not yet its content.
func (c *blobCache) has(f tree.File) bool {
	info, err := os.Stat(c.path(f.ID))
	return err == nil && info.Size() == f.Size && os.Chtimes(c.path(f.ID), time.Time{}, time.Now()) == nil
}

// put reads a file's content from r, and keeps it only if it has the file's id.
func (c *blobCache) put(f tree.File, r io.Reader) error {
	draft, err := os.CreateTemp(c.incoming(), "")
	if err != nil {
		return fmt.Errorf("%w: %w", errCache, err)
	}
	defer os.Remove(draft.Name())
	defer draft.Close()
	check := newCheck(f.ID, f.Size)
	_, err = io.CopyN(io.MultiWriter(draft, check), r, f.Size)
	if _, local := errors.AsType[*fs.PathError](err); err != nil && !local {
		return err
	} else if err == nil && !check.matches() {
		return fmt.Errorf("what came for %s is not its content", f.Path)
	}
	if err = errors.Join(err, draft.Close(), os.MkdirAll(filepath.Dir(c.path(f.ID)), 0o700)); err == nil {
		err = os.Rename(draft.Name(), c.path(f.ID))
	}
	if err != nil {
		return fmt.Errorf("%w: %w", errCache, err)
	}
	c.size.Add(onDisk(f.Size))
	return nil
}

// Copy makes the cache a tree.Source. It checks the content again, and drops a
// file that the disk has spoilt, so that the next try fetches it anew.
func (c *blobCache) Copy(w io.Writer, id string) error {
	f, err := os.Open(c.path(id))
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	check := newCheck(id, info.Size())
	if _, err := io.CopyN(io.MultiWriter(w, check), f, info.Size()); err != nil || check.matches() {
		return err
	}
	return errors.Join(errors.New("a cached file was damaged"), os.Remove(f.Name()))
}

// prune is for between jobs. It leaves some room, so that it is seldom needed.
func (c *blobCache) prune() error {
	if c.size.Load() <= c.budget {
		return nil
	}
	return c.shrinkTo(c.budget - c.budget/10)
}

// shrinkTo drops what was used least recently.
func (c *blobCache) shrinkTo(most int64) error {
	var all []fs.FileInfo
	err := filepath.WalkDir(c.dir, func(_ string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() || !tree.ValidID(d.Name()) {
			return err
		}
		info, err := d.Info()
		if err == nil {
			all = append(all, info)
		}
		return err
	})
	slices.SortFunc(all, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var kept int64
	for _, info := range all {
		if size := onDisk(info.Size()); kept+size <= most {
			kept += size
		} else {
			err = errors.Join(err, os.Remove(c.path(info.Name())))
		}
	}
	c.size.Store(kept)
	return err
}

func onDisk(size int64) int64 {
	const block = 4 << 10
	return (size/block + 1) * block
}

// check hashes a content in each way that could have given its id: as git does
// a blob, or as tree.Text does.
type check struct {
	io.Writer
	id     string
	hashes []hash.Hash
}

func newCheck(id string, size int64) check {
	blob := sha256.New()
	if len(id) == 2*sha1.Size {
		blob = sha1.New()
	}
	fmt.Fprintf(blob, "blob %d\x00", size)
	if blob.Size() == sha1.Size {
		return check{blob, id, []hash.Hash{blob}}
	}
	plain := sha256.New()
	return check{io.MultiWriter(blob, plain), id, []hash.Hash{blob, plain}}
}

func (c check) matches() bool {
	return slices.ContainsFunc(c.hashes, func(h hash.Hash) bool { return hex.EncodeToString(h.Sum(nil)) == c.id })
}
