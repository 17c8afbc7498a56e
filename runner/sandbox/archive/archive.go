// Package archive reads and writes the tar streams by which files enter and leave a
// container. The engine unpacks them, so no program in the container has a hand in it.
package archive

import (
	"archive/tar"
	"errors"
	"io"
	"path"
	"strings"
	"time"

	"ork/recipes/plan"
	"ork/runner/workspace"
)

// Lay writes a layer, whose At is absolute, for unpacking at the root. Its files may be nil.
func Lay(w *tar.Writer, l plan.Layer, files workspace.Tar) error {
	if err := folder(w, l); err != nil || files == nil {
		return err
	}
	r := Pipe(files)
	defer r.Close()
	now := time.Now()
	return each(tar.NewReader(r), func(h *tar.Header, content io.Reader) error {
		h.Name, h.ModTime, h.Format = relative(path.Join(l.At, h.Name)), now, tar.FormatUnknown
		return write(w, h, content)
	})
}

// Pipe returns what source writes. Closing it ends source.
func Pipe(source workspace.Tar) io.ReadCloser {
	r, w := io.Pipe()
	go func() { w.CloseWithError(source(w)) }()
	return r
}

// folder leaves the mode of a folder that is there alone, unless the layer is about it.
func folder(w *tar.Writer, l plan.Layer) error {
	h := tar.Header{Typeflag: tar.TypeReg, Name: relative(l.At), Mode: 0o755, ModTime: time.Now()}
	if l.Fresh {
		// A folder is merged with one that is there, but a file takes the place of anything.
		if err := w.WriteHeader(&h); err != nil {
			return err
		}
	}
	if h.Typeflag = tar.TypeDir; l.Shared {
		h.Mode = 0o777
	} else if !l.Fresh {
		return nil
	}
	return w.WriteHeader(&h)
}

func relative(name string) string { return strings.TrimPrefix(name, "/") }

func write(w *tar.Writer, h *tar.Header, content io.Reader) error {
	if err := w.WriteHeader(h); err != nil {
		return err
	}
	_, err := io.Copy(w, content)
	return err
}

func each(r *tar.Reader, use func(*tar.Header, io.Reader) error) error {
	for {
		h, err := r.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = use(h, r)
		}
		if err != nil {
			return err
		}
	}
}
