package workspace

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"sync"
	"syscall"
	"time"
)

// Tar writes a tree to w as a tar stream.
type Tar func(w io.Writer) error

// unpack writes a tree into the folder at, and returns its paths, with the
// folders that they imply.
func (w *writer) unpack(at string, source Tar, modified time.Time) (map[string]bool, error) {
	r, pw := io.Pipe()
	var writing sync.WaitGroup
	writing.Go(func() { pw.CloseWithError(source(pw)) })
	defer writing.Wait()
	defer r.Close()
	isFolder, err := w.readTar(at, tar.NewReader(r), modified)
	if err != nil {
		return nil, err
	}
	_, err = io.Copy(io.Discard, r) // the source may yet fail
	return isFolder, err
}

func (w *writer) readTar(at string, r *tar.Reader, modified time.Time) (map[string]bool, error) {
	isFolder := map[string]bool{}
	for {
		h, err := r.Next()
		if errors.Is(err, io.EOF) {
			return isFolder, w.folder(at)
		} else if err != nil {
			return nil, err
		}
		name := strings.TrimSuffix(h.Name, "/")
		if err := claim(isFolder, name, h.Typeflag == tar.TypeDir); err != nil {
			return nil, err
		}
		switch to := path.Join(at, name); h.Typeflag {
		case tar.TypeDir:
			err = w.folder(to)
		case tar.TypeSymlink:
			err = w.link(to, h.Linkname)
		case tar.TypeReg:
			mode := fs.FileMode(0o644)
			if h.Mode&0o100 != 0 {
				mode = 0o755
			}
			err = w.file(to, r, mode, modified)
		default:
			err = &Refusal{name, "is not a file, folder or link"}
		}
		if err != nil {
			return nil, unnameable(name, err)
		}
	}
}

// claim records a path, unless it leads outside the tree or through a link.
func claim(isFolder map[string]bool, name string, folder bool) error {
	if name == "." || name == ".." || path.Clean(name) != name || path.IsAbs(name) || strings.HasPrefix(name, "../") {
		return &Refusal{name, "is not a path inside the tree"}
	}
	if inBox := path.Join(workFolder, name); strings.Count(inBox, "/") >= maxDepth || len(inBox) > maxPath {
		return &Refusal{name, tooDeep}
	}
	for p := name; p != "."; p, folder = path.Dir(p), true {
		if was, seen := isFolder[p]; seen && (!was || !folder) {
			return &Refusal{name, fmt.Sprintf("clashes with %.200q in the same tree", p)}
		}
		isFolder[p] = folder
	}
	return nil
}

// unnameable blames the tree for what git can store and a disk cannot.
func unnameable(name string, err error) error {
	if errors.Is(err, syscall.ENAMETOOLONG) || errors.Is(err, syscall.ENOENT) && errors.As(err, new(*os.LinkError)) {
		return &Refusal{name, "has a name or target that the file system cannot hold"}
	}
	return err
}
