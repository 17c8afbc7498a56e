// Package tree describes sets of files by content, without touching a disk.
//
// A Tree is how ork names a commit's files, a case, or what is left of either
// once hidden files are stripped. Contents are read only when asked for, so
// listing and filtering a large repository is cheap.
package tree

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"slices"
	"strings"
)

// Kind is what a path is. The values are git's modes.
type Kind string

// The kinds of entry that git can store.
const (
	Regular    Kind = "100644"
	Executable Kind = "100755"
	Symlink    Kind = "120000" // the content is the link's target
	Submodule  Kind = "160000" // has no content
)

// Source gives the content that an ID stands for.
type Source interface {
	// Copy writes the content to w.
	Copy(w io.Writer, id string) error
}

// File is one entry of a Tree.
type File struct {
	Path   string // relative, with forward slashes
	Kind   Kind
	Size   int64
	ID     string // equal IDs mean equal content
	Source Source
}

// Text returns a regular file whose content is held in memory.
func Text(path string, content []byte) File {
	sum := sha256.Sum256(content)
	return File{Path: path, Kind: Regular, Size: int64(len(content)), ID: hex.EncodeToString(sum[:]), Source: memory(content)}
}

type memory []byte

func (m memory) Copy(w io.Writer, _ string) error {
	_, err := w.Write(m)
	return err
}

// Read returns the whole content. Check Size first if it may be large.
func (f File) Read() ([]byte, error) {
	buf := bytes.NewBuffer(make([]byte, 0, f.Size))
	if err := f.Source.Copy(buf, f.ID); err != nil {
		return nil, fmt.Errorf("reading %s: %w", f.Path, err)
	}
	return buf.Bytes(), nil
}

// Tree is a list of files sorted by path. Folders are implied.
type Tree []File

// New sorts files into a Tree, in place.
func New(files ...File) Tree {
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	return files
}

// Find returns the file at path.
func (t Tree) Find(path string) (File, bool) {
	if i, ok := t.search(path); ok {
		return t[i], true
	}
	return File{}, false
}

// Under returns the files in the folder dir, with their paths unchanged.
func (t Tree) Under(dir string) Tree {
	from, _ := t.search(dir + "/")
	to, _ := t.search(dir + "0") // '0' is the byte after '/'
	return t[from:to:to]
}

// Sub returns the files in the folder dir, with paths relative to it.
func (t Tree) Sub(dir string) Tree {
	sub := slices.Clone(t.Under(dir))
	for i := range sub {
		sub[i].Path = sub[i].Path[len(dir)+1:]
	}
	return sub
}

// In returns the files as they would be named inside the folder dir.
func (t Tree) In(dir string) Tree {
	moved := slices.Clone(t)
	for i := range moved {
		moved[i].Path = dir + "/" + moved[i].Path
	}
	return moved
}

// Filter returns the files whose path keep accepts.
func (t Tree) Filter(keep func(path string) bool) Tree {
	var kept Tree
	for _, f := range t {
		if keep(f.Path) {
			kept = append(kept, f)
		}
	}
	return kept
}

func (t Tree) search(path string) (int, bool) {
	return slices.BinarySearchFunc(t, path, func(f File, p string) int { return strings.Compare(f.Path, p) })
}

// Digest names a tree by its paths, kinds and contents.
type Digest string

// Digest returns the tree's name. It reads no content.
func (t Tree) Digest() Digest {
	h := sha256.New()
	for _, f := range t {
		h.Write([]byte(string(f.Kind) + " " + f.ID + " " + f.Path + "\x00"))
	}
	return Digest(hex.EncodeToString(h.Sum(nil)))
}

// Change is a path that differs between two trees. Old is nil for an added
// file, and New for a deleted one.
type Change struct {
	Path     string
	Old, New *File
}

// Diff lists the paths that differ between two trees, in order.
func Diff(from, to Tree) []Change {
	var changes []Change
	for len(from) > 0 || len(to) > 0 {
		switch {
		case len(to) == 0 || len(from) > 0 && from[0].Path < to[0].Path:
			changes = append(changes, Change{Path: from[0].Path, Old: &from[0]})
			from = from[1:]
		case len(from) == 0 || to[0].Path < from[0].Path:
			changes = append(changes, Change{Path: to[0].Path, New: &to[0]})
			to = to[1:]
		default:
			if from[0].ID != to[0].ID || from[0].Kind != to[0].Kind {
				changes = append(changes, Change{Path: to[0].Path, Old: &from[0], New: &to[0]})
			}
			from, to = from[1:], to[1:]
		}
	}
	return changes
}
