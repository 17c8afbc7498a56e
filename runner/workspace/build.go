package workspace

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"
)

// A build's entry holds the folder that a box sees as /box, and beside it a
// manifest.
const (
	boxFolder    = "box"
	workFolder   = "work"
	homeFolder   = "home"
	manifestFile = "manifest"
)

// manifest tells a build's sources from what its commands made.
type manifest struct {
	IsFolder map[string]bool // by path, for all of the tree
	Stamp    time.Time       // the sources' modification time
	Made     bool            // whether a command ran, here or in a parent
}

// Build returns the folder of the build with this key, if it is cached. The
// folder holds work and home.
func (c *Cache) Build(key string) (string, bool) {
	dir := c.path("builds", key)
	return filepath.Join(dir, boxFolder), touch(dir)
}

// Draft is a build that is not yet in the cache.
type Draft struct {
	cache    *Cache
	dir      string
	manifest manifest
}

// Lay drafts a build: the folder of a parent build, if any, with a tree in
// place of the parent's.
func (c *Cache) Lay(ctx context.Context, parent string, source Tar) (*Draft, error) {
	d := &Draft{cache: c}
	var err error
	d.dir, err = c.draft(func(w *writer) (err error) {
		if err := w.folder(path.Join(boxFolder, homeFolder)); err != nil {
			return err
		}
		if parent != "" {
			if d.manifest, err = inherit(ctx, w, parent); err != nil {
				return err
			}
		}
		if !d.manifest.Made {
			// Backdating spares the next layer the wait in inherit.
			d.manifest.Stamp = time.Now().Add(-2 * time.Second)
		}
		d.manifest.IsFolder, err = w.unpack(path.Join(boxFolder, workFolder), source, d.manifest.Stamp)
		return err
	})
	return d, err
}

// inherit links what the parent's commands made into w, and starts a manifest.
func inherit(ctx context.Context, w *writer, parent string) (manifest, error) {
	var old manifest
	data, err := os.ReadFile(filepath.Join(parent, "..", manifestFile))
	if err == nil {
		err = gob.NewDecoder(bytes.NewReader(data)).Decode(&old)
	}
	if err != nil || !old.Made {
		return manifest{}, err
	}
	root, err := os.OpenRoot(parent)
	if err != nil {
		return manifest{}, err
	}
	defer root.Close()
	err = walk(ctx, Place{root, "."}, func(e entry) error {
		to := path.Join(boxFolder, e.path)
		if name, ok := strings.CutPrefix(e.path, workFolder+"/"); ok {
			if _, isSource := old.IsFolder[name]; isSource {
				return nil // a folder comes back if something was made in it
			}
		}
		if e.Mode().IsRegular() {
			return w.share(to, filepath.Join(parent, e.path), e)
		}
		return w.copy(to, e)
	})
	// Python trusts its compiled files while the source has the same size and
	// the same time in whole seconds, and would run the parent's code.
	time.Sleep(min(time.Until(old.Stamp.Truncate(time.Second).Add(time.Second)), time.Second))
	return manifest{Stamp: time.Now(), Made: true}, err
}

// share makes name a hard link to a cached file, or else a copy of its twin e.
func (w *writer) share(name, cached string, e entry) error {
	if err := w.folder(path.Dir(name)); err != nil {
		return err
	}
	if os.Link(cached, filepath.Join(w.root.Name(), name)) == nil {
		return nil
	}
	return w.copy(name, e)
}

// Folder returns the folder that holds the draft's work and home.
func (d *Draft) Folder() string { return filepath.Join(d.dir, boxFolder) }

// Absorb replaces the draft's files with those of a box that started from it,
// of which limit bytes may be new.
func (d *Draft) Absorb(ctx context.Context, box Place, limit int64) error {
	before, err := index(ctx, d.Folder(), ".")
	if err != nil {
		return err
	}
	room := budget{limit: limit}
	dir, err := d.cache.draft(func(w *writer) error {
		err := walk(ctx, box, func(e entry) error {
			to, cached := path.Join(boxFolder, e.path), filepath.Join(d.Folder(), e.path)
			if !e.Mode().IsRegular() {
				return w.copy(to, e)
			}
			if old, ok := before[e.path]; ok && sameStat(old, e) {
				if same, err := e.sameAs(cached, old); err != nil {
					return err
				} else if same {
					return w.share(to, cached, e)
				}
			}
			if err := room.take(e, e.Size()); err != nil {
				return err
			}
			return w.copy(to, e)
		})
		if err != nil {
			return err
		}
		// The command may have removed either, or left a link in its place.
		return errors.Join(w.folder(path.Join(boxFolder, workFolder)), w.folder(path.Join(boxFolder, homeFolder)))
	})
	if err != nil {
		return err
	}
	err = d.Discard()
	d.dir, d.manifest.Made = dir, true
	return err
}

func sameStat(a, b fs.FileInfo) bool { return a.Mode() == b.Mode() && a.ModTime().Equal(b.ModTime()) }

// Commit puts the draft in the cache, where Build finds it.
func (d *Draft) Commit(key string) error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(d.manifest); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(d.dir, manifestFile), data.Bytes(), 0o600); err != nil {
		return err
	}
	return d.cache.commit(d.dir, d.cache.path("builds", key))
}

// Discard removes the draft, unless it was committed.
func (d *Draft) Discard() error { return Remove(d.dir) }
