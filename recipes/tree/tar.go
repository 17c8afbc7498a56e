package tree

import (
	"archive/tar"
	"fmt"
	"io"
)

// WriteTar writes the tree as a tar stream, the form in which trees travel to
// a runner. Folders are implied, except that a submodule is an empty one, as
// in a fresh clone.
func (t Tree) WriteTar(w io.Writer) error {
	tw := tar.NewWriter(w)
	for _, f := range t {
		if err := writeEntry(tw, f); err != nil {
			return fmt.Errorf("packing %s: %w", f.Path, err)
		}
	}
	return tw.Close()
}

func writeEntry(tw *tar.Writer, f File) error {
	switch f.Kind {
	case Submodule:
		return tw.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: f.Path + "/", Mode: 0o755})
	case Symlink:
		target, err := f.Read()
		if err != nil {
			return err
		}
		return tw.WriteHeader(&tar.Header{Typeflag: tar.TypeSymlink, Name: f.Path, Linkname: string(target), Mode: 0o777})
	default:
		mode := int64(0o644)
		if f.Kind == Executable {
			mode = 0o755
		}
		if err := tw.WriteHeader(&tar.Header{Typeflag: tar.TypeReg, Name: f.Path, Size: f.Size, Mode: mode}); err != nil {
			return err
		}
		return f.Source.Copy(tw, f.ID)
	}
}
