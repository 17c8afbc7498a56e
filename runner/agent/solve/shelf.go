package solve

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"ork/runner/agent/shell"
)

// The copies count against the box's disk, and a box that overfills it is ended.
const (
	mostBytes = 256 << 20
	mostFiles = 50_000
)

// shelf keeps a copy of the workspace as each node left it. Node 0 is the task's own.
type shelf struct {
	dir, workspace string
	env            []string
	at             int // the node that the workspace is, or -1
	bytes, files   int64
}

func newShelf(ctx context.Context, workspace string, env []string) (*shelf, error) {
	dir, err := os.MkdirTemp("", "nodes")
	if err != nil {
		return nil, fmt.Errorf("there is no room for copies of the workspace: %w", err)
	}
	s := &shelf{dir: dir, workspace: workspace, env: env}
	if strings.HasPrefix(dir, strings.TrimSuffix(workspace, "/")+"/") {
		err = errors.New("the workspace holds the folder for its copies")
	} else {
		err = s.save(ctx, 0)
	}
	if err != nil {
		s.clear()
	}
	return s, err
}

func (s *shelf) save(ctx context.Context, node int) error {
	s.at = node // so that it can be the answer, even if it can't be kept
	err := filepath.WalkDir(s.workspace, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if info, err := entry.Info(); err == nil {
			s.bytes += info.Size()
		}
		if s.files++; s.bytes > mostBytes || s.files > mostFiles {
			return errors.New("the workspace is too large to copy")
		}
		return nil
	})
	if err != nil {
		return err
	}
	return s.copy(ctx, node, `cp -a . "$NODE"`)
}

// restore gives the files new times, or a build cache elsewhere would take them for old.
func (s *shelf) restore(ctx context.Context, node int) error {
	if s.at == node {
		return nil
	}
	s.leave()
	err := s.copy(ctx, node, `chmod -R u+rwX . ; find . -mindepth 1 -delete && cp -a "$NODE/." . && find . -type f -exec touch {} +`)
	if err == nil {
		s.at = node
	}
	return err
}

// leave notes that the workspace is about to change.
func (s *shelf) leave() { s.at = -1 }

func (s *shelf) copy(ctx context.Context, node int, script string) error {
	output := &shell.Clipped{Size: 400}
	env := append(slices.Clip(s.env), "NODE="+filepath.Join(s.dir, strconv.Itoa(node)))
	exit, err := shell.Command{Script: script, Dir: s.workspace, Env: env, Stdout: output, Stderr: output}.Run(ctx)
	if err == nil && exit != 0 {
		err = fmt.Errorf("copying the workspace failed: %s", strings.TrimSpace(output.String()))
	}
	return err
}

func (s *shelf) clear() { _ = os.RemoveAll(s.dir) } // the box is thrown away all the same
