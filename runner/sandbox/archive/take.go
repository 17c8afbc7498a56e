package archive

import (
	"archive/tar"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"ork/recipes/plan"
	"ork/recipes/tree"
	"ork/runner/workspace"
)

// walk reads the engine's archive of the file or folder at root, up to limit bytes.
// It names each entry relative to root, which is ".".
func walk(r io.Reader, root string, limit int64, use func(name string, h *tar.Header, content io.Reader) error) error {
	left := limit
	return each(tar.NewReader(r), func(h *tar.Header, content io.Reader) error {
		// A sparse file takes no room in the box, and all of its size here.
		if left -= h.Size + workspace.EntryCost; left < 0 {
			return &workspace.Refusal{Path: root, Why: fmt.Sprintf("holds more than %d bytes", limit)}
		}
		return use(inside(h.Name), h, content)
	})
}

func inside(name string) string {
	_, rest, _ := strings.Cut(name, "/")
	return path.Clean(rest)
}

// Collect returns the files that a Collect step wants from the archive of its Path.
func Collect(r io.Reader, step plan.Step, limit int64) (files []plan.File, err error) {
	left := int64(plan.MaxCollected)
	if step.Most > 0 {
		left = min(left, step.Most)
	}
	most := left
	err = walk(r, step.Path, limit, func(name string, h *tar.Header, content io.Reader) error {
		named := slices.Contains(step.Only, name)
		if !named && (h.Typeflag == tar.TypeDir || name != "." && len(step.Only) > 0) {
			return nil
		}
		refusal := &workspace.Refusal{Path: path.Join(step.Path, name)}
		switch left -= h.Size; {
		case h.Typeflag == tar.TypeSymlink || h.Typeflag == tar.TypeLink:
			refusal.Why = "is a link"
		case h.Typeflag != tar.TypeReg:
			refusal.Why = "is not a plain file"
		case left < 0:
			refusal.Why = fmt.Sprintf("is over the limit of %d bytes", most)
		default:
			data, err := io.ReadAll(content)
			files = append(files, plan.File{Path: name, Kind: tree.Regular, Content: data})
			return err
		}
		return refusal
	})
	return files, err
}

// Move rewrites the archive of a Copy step's Path so that, unpacked at the root, it
// takes the place of ToPath. It leaves out what could reach beyond that: devices,
// pipes, set-id bits, and links that lead elsewhere.
func Move(w *tar.Writer, r io.Reader, step plan.Step, limit int64) error {
	moved := map[string]bool{} // plain files
	return walk(r, step.Path, limit, func(name string, h *tar.Header, content io.Reader) error {
		to := &tar.Header{Typeflag: h.Typeflag, Name: relative(path.Join(step.ToPath, name)), Mode: h.Mode & 0o777, ModTime: h.ModTime}
		switch {
		case h.Typeflag == tar.TypeDir && name == ".":
			return folder(w, plan.Layer{At: step.ToPath, Fresh: true, Shared: true})
		case excluded(name, step.Except):
			return nil
		case h.Typeflag == tar.TypeReg:
			to.Size, moved[name] = h.Size, true
		case h.Typeflag == tar.TypeLink && moved[inside(h.Linkname)]:
			to.Linkname = relative(path.Join(step.ToPath, inside(h.Linkname)))
		case h.Typeflag == tar.TypeSymlink && name != "." && staysInside(name, h.Linkname):
			to.Linkname = h.Linkname
		case h.Typeflag != tar.TypeDir:
			return nil
		}
		return write(w, to, content)
	})
}

// staysInside allows ".." only at the start of a target, since after another link it
// could lead anywhere.
func staysInside(name, target string) bool {
	parts := strings.Split(target, "/")
	for len(parts) > 0 && (parts[0] == ".." || parts[0] == ".") {
		parts = parts[1:]
	}
	return !path.IsAbs(target) && !slices.Contains(parts, "..") && !strings.HasPrefix(path.Join(path.Dir(name), target)+"/", "../")
}

// excluded matches as tar --exclude does: a pattern may fit any run of a path's parts.
func excluded(name string, patterns []string) bool {
	parts := strings.Split(name, "/")
	return name != "." && slices.ContainsFunc(patterns, func(pattern string) bool {
		pattern, anchored := strings.CutPrefix(strings.TrimSuffix(pattern, "/"), "./")
		for i, n := 0, strings.Count(pattern, "/")+1; i+n <= len(parts) && (i == 0 || !anchored); i++ {
			if fits, _ := path.Match(pattern, strings.Join(parts[i:i+n], "/")); fits {
				return true
			}
		}
		return false
	})
}
