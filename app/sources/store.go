// Package sources fetches the commits of other repositories that hold cases, and keeps them.
package sources

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"ork/app/git"
	"ork/recipes/config"
	"ork/recipes/tree"
)

const (
	fetchTimeout = 10 * time.Minute
	// retryAfter keeps a busy repository from asking a failing server at every step.
	retryAfter = 30 * time.Second
	keepFor    = 30 * 24 * time.Hour
)

// Access decides what may be fetched, and as whom.
type Access interface {
	// Allow fails unless the URL may be read. That holds for what is cached too.
	Allow(url string) error
	// Fetch runs git with args, which name the URL, in repo.
	Fetch(ctx context.Context, repo *git.Repo, url string, args []string) error
}

// Store keeps each commit in a bare repository of its own, which appears whole and is
// never written again. So processes can share its folder. It is safe for concurrent use.
type Store struct {
	dir    string
	access Access
	now    func() time.Time

	mu     sync.Mutex
	open   map[config.Pin]*git.Repo
	failed map[config.Pin]failure
}

type failure struct {
	err error
	at  time.Time
}

// New returns a Store that keeps its commits in dir. It touches nothing until it is asked.
func New(dir string, access Access, now func() time.Time) *Store {
	return &Store{dir: dir, access: access, now: now, open: map[config.Pin]*git.Repo{}, failed: map[config.Pin]failure{}}
}

// Files returns the files of a pinned commit.
func (s *Store) Files(ctx context.Context, pin config.Pin) (tree.Tree, error) {
	if err := s.access.Allow(pin.URL); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if f, failed := s.failed[pin]; failed && s.now().Sub(f.at) < retryAfter {
		return nil, f.err
	}
	delete(s.failed, pin)
	files, err := s.files(ctx, pin)
	if err != nil && ctx.Err() == nil {
		s.failed[pin] = failure{err, s.now()}
	}
	return files, err
}

func (s *Store) files(ctx context.Context, pin config.Pin) (tree.Tree, error) {
	if s.dir == "" {
		return nil, errors.New("there is no folder for ork's cache; set ORK_CACHE_DIR")
	}
	// The URL is part of the name, or a public URL could stand for a private commit that is cached.
	dir, err := filepath.Abs(filepath.Join(s.dir, fmt.Sprintf("%.8x-%s.git", sha256.Sum256([]byte(config.SourceName(pin.URL))), pin.Commit)))
	if err != nil {
		return nil, err
	}
	if s.open[pin] == nil {
		s.open[pin] = git.At(dir)
	}
	now := time.Now()
	_ = os.Chtimes(dir, now, now) // for prune
	files, err := s.open[pin].Files(ctx, pin.Commit)
	if _, damaged := errors.AsType[*git.Error](err); damaged { // as by a power cut
		s.open[pin].Close()
		_ = os.RemoveAll(dir) // if it stays, the next read says what is wrong with it
	}
	if err != nil {
		if err := s.fetch(ctx, pin, dir); err != nil {
			return nil, err
		}
		files, err = s.open[pin].Files(ctx, pin.Commit)
	}
	if err != nil {
		return nil, err
	}
	for _, f := range files {
		if !fs.ValidPath(f.Path) {
			return nil, fmt.Errorf("it has the path %q, which leads out of it", f.Path)
		}
	}
	return files, nil
}

func (s *Store) fetch(ctx context.Context, pin config.Pin, to string) error {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	s.prune()
	draft, err := os.MkdirTemp(s.dir, "draft")
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	repo, err := git.Init(ctx, draft)
	if err != nil {
		return err
	}
	timed, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	args := []string{"fetch", "--quiet", "--depth=1", "--no-tags", "--no-recurse-submodules", "--no-auto-gc", "--", pin.URL, pin.Commit + ":refs/heads/pinned"}
	if err := s.access.Fetch(timed, repo, pin.URL, args); err != nil {
		if timed.Err() != nil && ctx.Err() == nil {
			return fmt.Errorf("the fetch took more than %v", fetchTimeout)
		} else if failed, is := errors.AsType[*git.Error](err); is && strings.Contains(failed.Stderr, "not our ref") {
			return errors.New("that repository has no such commit; push it there, or correct `commit`")
		}
		return err
	}
	if err := os.Rename(draft, to); err != nil && !errors.Is(err, fs.ErrExist) { // or else another process was first
		return err
	}
	return nil
}

// prune removes what has long been unused. What stays does no harm, so errors are dropped.
func (s *Store) prune() {
	entries, _ := os.ReadDir(s.dir)
	for _, e := range entries {
		if info, err := e.Info(); err == nil && time.Since(info.ModTime()) > keepFor {
			_ = os.RemoveAll(filepath.Join(s.dir, e.Name()))
		}
	}
}

// Close ends the processes that read files. A later read starts another.
func (s *Store) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, repo := range s.open {
		repo.Close()
	}
}
