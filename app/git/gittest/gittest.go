// Package gittest makes scratch clones for tests, with the git program as a
// person would use it.
package gittest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"ork/app/git"
)

// Files maps paths to contents. The content Delete removes a file.
type Files map[string]string

// Delete is the content that removes a file.
const Delete = "\x00delete"

// Clone is a scratch repository whose default branch is main.
type Clone struct {
	Dir string
	t   testing.TB
}

// New makes a clone whose first commit holds files.
func New(t testing.TB, files Files) *Clone {
	t.Helper()
	c := &Clone{Dir: t.TempDir(), t: t}
	c.Git("init", "--quiet", "--initial-branch=main")
	c.Commit(files)
	return c
}

// Open opens the clone as ork does.
func (c *Clone) Open() *git.Clone {
	c.t.Helper()
	repo, err := git.Discover(c.t.Context(), c.Dir)
	if err != nil {
		c.t.Fatal(err)
	}
	c.t.Cleanup(repo.Close)
	return repo
}

// Git runs git in the clone and returns its output, trimmed.
func (c *Clone) Git(args ...string) string {
	c.t.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "gc.auto=0"}, args...)...)
	cmd.Dir = c.Dir
	cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	out, err := cmd.CombinedOutput()
	if err != nil {
		c.t.Fatalf("git %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return strings.TrimSpace(string(out))
}

// Commit commits files, and whatever else is in the working tree, on the
// current branch.
func (c *Clone) Commit(files Files) string {
	c.t.Helper()
	for name, content := range files {
		if err := write(filepath.Join(c.Dir, name), content); err != nil {
			c.t.Fatal(err)
		}
	}
	c.Git("add", "--all")
	c.Git("commit", "--quiet", "--allow-empty", "--message=Change files")
	return c.Git("rev-parse", "HEAD")
}

// Branch commits files on a new branch off the current one, and switches back.
func (c *Clone) Branch(name string, files Files) string {
	c.t.Helper()
	c.Git("switch", "--quiet", "--create", name)
	defer c.Git("switch", "--quiet", "-")
	return c.Commit(files)
}

func write(path, content string) error {
	if content == Delete {
		return os.Remove(path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), 0o644)
}
