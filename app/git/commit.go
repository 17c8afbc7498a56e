package git

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"ork/recipes/plan"
)

// Identity is who a commit is by.
type Identity struct{ Name, Email string }

// Commit writes a commit that changes files on top of parent, which is empty
// for a first commit. It moves no branch.
func (r *Repo) Commit(ctx context.Context, parent string, files []plan.File, by Identity, message string) (string, error) {
	// fast-import writes blobs, trees and the commit in one process. It wants
	// a ref, which is reset before the stream ends and so is never written.
	const scratch = "refs/ork/scratch"
	var in bytes.Buffer
	fmt.Fprintf(&in, "commit %s\nmark :1\ncommitter %s <%s> %d +0000\ndata %d\n%s\n",
		scratch, by.Name, by.Email, time.Now().Unix(), len(message), message)
	if parent != "" {
		fmt.Fprintf(&in, "from %s\n", parent)
	}
	for _, f := range files {
		if !storable(f.Path) {
			return "", &fs.PathError{Op: "git can't store", Path: f.Path, Err: fs.ErrInvalid}
		}
		if f.Deleted {
			fmt.Fprintf(&in, "D %s\n", quote(f.Path))
		}
	}
	for _, f := range files { // after the deletions: a folder may replace a file
		if !f.Deleted {
			fmt.Fprintf(&in, "M %s inline %s\ndata %d\n%s\n", f.Kind, quote(f.Path), len(f.Content), f.Content)
		}
	}
	fmt.Fprintf(&in, "\nget-mark :1\nreset %s\n\ndone\n", scratch)
	return r.Run(ctx, Cmd{Args: []string{"fast-import", "--quiet", "--done"}, Stdin: &in})
}

// storable reports whether a checkout could hold the path safely.
func storable(path string) bool {
	return !slices.ContainsFunc(strings.Split(path, "/"), func(name string) bool {
		return name == "" || name == "." || name == ".." || strings.EqualFold(name, ".git") || strings.Contains(name, "\x00")
	})
}

func quote(path string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(path) + `"`
}

// CommitTree writes a commit of the git tree that rev names.
func (r *Repo) CommitTree(ctx context.Context, rev string, by Identity, message string, parents ...string) (string, error) {
	args := []string{"commit-tree", "--no-gpg-sign", rev + "^{tree}"}
	for _, p := range parents {
		args = append(args, "-p", p)
	}
	return r.Run(ctx, Cmd{Args: args, Stdin: strings.NewReader(message), Env: []string{
		"GIT_AUTHOR_NAME=" + by.Name, "GIT_AUTHOR_EMAIL=" + by.Email,
		"GIT_COMMITTER_NAME=" + by.Name, "GIT_COMMITTER_EMAIL=" + by.Email,
	}})
}

// Pack tidies the object store if many small writes have made that worthwhile.
func (r *Repo) Pack(ctx context.Context) error {
	_, err := r.run(ctx, "gc", "--auto", "--quiet")
	return err
}
