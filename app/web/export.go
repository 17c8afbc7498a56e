package web

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path"
	"strings"
)

// manifest lists the files of a report, after a line with its format's version. The next
// report in that folder removes those, and so leaves no page that it would have withheld.
const (
	manifest     = ".ork-report"
	manifestHead = "ork-report 1"
)

// ErrNotEmpty means that a folder has files, and no report.
var ErrNotEmpty = errors.New("it is neither empty nor an earlier report")

// Export writes every page into dir, and returns how many there are. It calls progress after each.
func (s *Site) Export(ctx context.Context, dir *os.Root, viewer Viewer, progress func(pages int)) (int, error) {
	at, err := s.look(ctx)
	if err != nil {
		return 0, err
	}
	list, err := clearReport(dir)
	if err != nil {
		return 0, err
	}
	defer list.Close()
	// Following links finds every page that a reader could.
	queue, seen := []string{""}, map[string]bool{"": true}
	for i := 0; i < len(queue); i++ {
		r := &request{Options: s.opts, sight: at, Viewer: viewer, path: queue[i], static: true}
		if err := r.write(ctx, dir, list); err != nil {
			return i, fmt.Errorf("writing %s: %w", fileOf(r.path), err)
		}
		for _, next := range r.linked {
			if !seen[next] && fs.ValidPath(next) && !strings.Contains(next, "\n") {
				queue, seen[next] = append(queue, next), true
			}
		}
		progress(i + 1)
	}
	return len(queue), list.Close()
}

func (r *request) write(ctx context.Context, dir *os.Root, list *os.File) error {
	p, err := r.route(ctx)
	if errors.Is(err, errNoPage) {
		p, err = missing(), nil
	}
	if err = errors.Join(err, ctx.Err()); err != nil {
		return err
	}
	drawn := r.frame(p).render(http.StatusOK)
	if drawn.Err != nil {
		return drawn.Err
	}
	file := fileOf(r.path)
	if _, err := fmt.Fprintln(list, file); err != nil { // first, in case this is interrupted
		return err
	}
	return errors.Join(dir.MkdirAll(path.Dir(file), 0o755), dir.WriteFile(file, []byte(drawn.HTML), 0o644))
}

// clearReport removes an earlier report's pages, and nothing else. It returns the new manifest.
func clearReport(dir *os.Root) (*os.File, error) {
	old, err := dir.ReadFile(manifest)
	files, ours := strings.CutPrefix(strings.ReplaceAll(string(old), "\r", ""), manifestHead+"\n")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if entries, err := fs.ReadDir(dir.FS(), "."); err != nil {
		return nil, err
	} else if !ours && len(entries) > 0 && (len(entries) > 1 || entries[0].Name() != ".git") {
		return nil, ErrNotEmpty
	}
	for file := range strings.SplitSeq(files, "\n") {
		if !ours || path.Base(file) != "index.html" {
			continue
		}
		if err := dir.Remove(file); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for folder := path.Dir(file); folder != "." && dir.Remove(folder) == nil; { // which fails unless it is empty
			folder = path.Dir(folder)
		}
	}
	list, err := dir.Create(manifest)
	if err == nil {
		_, err = fmt.Fprintln(list, manifestHead)
	}
	return list, err
}
