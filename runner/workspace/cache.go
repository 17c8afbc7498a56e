package workspace

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"ork/recipes/tree"
)

// Bounds say how much a Cache keeps.
type Bounds struct {
	Size int64
	Age  time.Duration // since an entry was last used
}

// Cache keeps builds and unpacked trees, named by content. An entry appears
// whole, by a rename, and is never written again. Processes may share a Cache.
type Cache struct {
	dir, scratch string
	bounds       Bounds
	added        atomic.Int64 // bytes, since the last pruning

	pruning sync.Mutex
	sizes   map[string]int64 // of the entries, at the last pruning
}

// OpenCache opens the cache in dir. Entries are prepared in scratch, which must
// be on the same file system.
func OpenCache(dir, scratch string, bounds Bounds) (*Cache, error) {
	err := errors.Join(os.MkdirAll(filepath.Join(dir, "builds"), 0o700), os.MkdirAll(filepath.Join(dir, "trees"), 0o700))
	return &Cache{dir: dir, scratch: scratch, bounds: bounds}, err
}

// Hold keeps every process from pruning the cache until the lock is released.
func (c *Cache) Hold(ctx context.Context) (Lock, error) {
	return WaitLock(ctx, filepath.Join(c.dir, "cache.lock"), Shared)
}

// Tree returns the folder that holds a tree, unpacking it if need be.
func (c *Cache) Tree(digest tree.Digest, source Tar) (string, error) {
	dir := c.path("trees", string(digest))
	if touch(dir) {
		return dir, nil
	}
	draft, err := c.draft(func(w *writer) error {
		_, err := w.unpack(".", source, time.Now())
		return err
	})
	if err != nil {
		return "", err
	}
	return dir, c.commit(draft, dir)
}

// path hashes the key, which comes from a job and may hold anything.
func (c *Cache) path(kind, key string) string {
	sum := sha256.Sum256([]byte(key))
	return filepath.Join(c.dir, kind, hex.EncodeToString(sum[:16]))
}

// touch marks an entry as used, and reports whether it exists.
func touch(dir string) bool {
	now := time.Now()
	return os.Chtimes(dir, now, now) == nil
}

// draft returns a new scratch folder that fill has written to.
func (c *Cache) draft(fill func(*writer) error) (string, error) {
	dir, err := os.MkdirTemp(c.scratch, "draft")
	if err != nil {
		return "", err
	}
	root, err := os.OpenRoot(dir)
	if err == nil {
		defer root.Close()
		if err = os.Chmod(dir, 0o755); err == nil {
			err = fill(newWriter(root))
		}
	}
	if err != nil {
		_ = Remove(dir) // the scratch folder goes in the end anyway
		return "", err
	}
	return dir, nil
}

// commit makes a draft the entry dir, unless another process got there first.
func (c *Cache) commit(draft, dir string) error {
	c.added.Add(Size(draft))
	defer touch(dir) // the file system's own clock lags behind the one that Prune is given
	err := os.Rename(draft, dir)
	if errors.Is(err, fs.ErrExist) {
		return Remove(draft)
	}
	return err
}
