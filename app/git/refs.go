package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
)

// ErrMoved means that a branch was not where the caller expected it.
var ErrMoved = errors.New("the branch has moved")

// IsCommitID reports whether s is a full id, and so can't be taken for a ref, a flag or a deletion.
func IsCommitID(s string) bool {
	return (len(s) == 40 || len(s) == 64) && strings.Trim(s, "0123456789abcdef") == "" && strings.Trim(s, "0") != ""
}

// Resolve returns the commit that rev names, or "" if there is none.
func (r *Repo) Resolve(ctx context.Context, rev string) (string, error) {
	out, _, err := r.answer(ctx, Cmd{Args: []string{"rev-parse", "--quiet", "--verify", "--end-of-options", rev + "^{commit}"}})
	return out, err
}

// Tip returns the commit at a branch, or "" if there is no such branch.
func (r *Repo) Tip(ctx context.Context, branch string) (string, error) {
	// Each read of the ledger begins here, so it starts no process. git looks a ref up anew each time.
	id, err := r.copyObject(io.Discard, "refs/heads/"+branch+"^{commit}")
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return id, cmp.Or(ctx.Err(), err)
}

// Move points a branch at to, if it is still at from. An empty from creates
// it. It refuses a branch that is checked out, whose working tree would
// otherwise seem to have changed.
func (r *Repo) Move(ctx context.Context, branch, from, to string) error {
	ref := "refs/heads/" + branch
	at, err := r.run(ctx, "for-each-ref", "--format=%(worktreepath)", ref)
	if err != nil {
		return err
	}
	if at != "" && at != r.dir {
		return StateError(fmt.Sprintf("ork needs to move the branch %s, which is checked out in %s; switch to another branch there and run this again", branch, at))
	}
	_, err = r.run(ctx, "-c", "core.filesRefLockTimeout=5000", "update-ref", ref, to, from)
	if err == nil {
		return nil
	}
	if now, tipErr := r.Tip(ctx, branch); tipErr == nil && now != from {
		return ErrMoved
	}
	return err
}

// FullName returns the ref that rev names, such as refs/heads/main, or "" if
// it names none.
func (r *Repo) FullName(ctx context.Context, rev string) (string, error) {
	out, _, err := r.answer(ctx, Cmd{Args: []string{"rev-parse", "--quiet", "--verify", "--symbolic-full-name", "--end-of-options", rev}})
	return out, err
}

// IsAncestor reports whether the commit a is b or one of its ancestors.
func (r *Repo) IsAncestor(ctx context.Context, a, b string) (bool, error) {
	_, yes, err := r.answer(ctx, Cmd{Args: []string{"merge-base", "--is-ancestor", a, b}})
	return yes, err
}

// FirstCommit returns the oldest commit of head that base lacks, or head
// itself if there is none.
func (r *Repo) FirstCommit(ctx context.Context, base, head string) (string, error) {
	line, err := r.Line(ctx, base, head)
	if len(line) == 0 {
		return head, err
	}
	return line[len(line)-1], nil
}

// MergedBy returns the commit on tip's own line of history that brought head
// in, or "" if tip does not contain head.
func (r *Repo) MergedBy(ctx context.Context, head, tip string) (string, error) {
	if in, err := r.IsAncestor(ctx, head, tip); !in {
		return "", err
	}
	out, err := r.run(ctx, "rev-list", "--ancestry-path", "--first-parent", "--parents", head+".."+tip)
	oldest := strings.Fields(out[strings.LastIndexByte(out, '\n')+1:]) // a commit, then its parents
	if len(oldest) < 2 || oldest[1] == head {                          // it came in by a fast-forward
		return head, err
	}
	return oldest[0], err
}

// Keep points a ref of ork's own at a commit, which keeps that from being pruned.
func (r *Repo) Keep(ctx context.Context, ref, commit string) error {
	_, err := r.run(ctx, "update-ref", ref, commit)
	return err
}

// Line returns the commits on head's own line of history that base lacks, newest first.
func (r *Repo) Line(ctx context.Context, base, head string) ([]string, error) {
	out, err := r.run(ctx, "rev-list", "--first-parent", head, "^"+base)
	return strings.Fields(out), err
}
