package git

import (
	"context"
	"errors"
	"strings"
)

// ConflictError is a merge or a revert that git could not do by itself.
type ConflictError struct {
	Paths []string // empty if the two sides share no history
}

func (e *ConflictError) Error() string {
	if len(e.Paths) == 0 {
		return "the two sides share no history"
	}
	return "the changes conflict in " + strings.Join(e.Paths, ", ")
}

// Merge returns the git tree of head merged into base, or a *ConflictError.
func (r *Repo) Merge(ctx context.Context, base, head string) (string, error) {
	if _, related, err := r.answer(ctx, Cmd{Args: []string{"merge-base", base, head}}); err != nil {
		return "", err
	} else if !related {
		if shallow, _ := r.run(ctx, "rev-parse", "--is-shallow-repository"); shallow == "true" {
			return "", StateError("this clone is too shallow to show where base and head part; run `git fetch --unshallow`")
		}
		return "", &ConflictError{}
	}
	out, clean, err := r.answer(ctx, Cmd{Args: []string{"merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", base, head}})
	if err != nil {
		return "", err
	}
	fields := strings.Split(strings.TrimRight(out, "\x00"), "\x00")
	if !clean {
		return "", &ConflictError{Paths: fields[1:]}
	}
	return fields[0], nil
}

// Revert returns the git tree of tip with the change from before to after
// undone, or a *ConflictError.
func (r *Repo) Revert(ctx context.Context, tip, before, after string) (string, error) {
	// A revert is a merge whose common ancestor is after. Two throw-away
	// children of after say so to versions of git that lack --merge-base.
	var sides [2]string
	for i, content := range []string{tip, before} {
		var err error
		if sides[i], err = r.CommitTree(ctx, content, Identity{"ork", "ork@localhost"}, "scratch", after); err != nil {
			return "", err
		}
	}
	return r.Merge(ctx, sides[0], sides[1])
}

// IsMerge reports whether a commit holds exactly head merged cleanly into base.
func (r *Repo) IsMerge(ctx context.Context, commit, base, head string) (bool, error) {
	merged, err := r.Merge(ctx, base, head)
	if _, conflict := errors.AsType[*ConflictError](err); conflict {
		return false, nil
	} else if err != nil {
		return false, err
	}
	has, err := r.run(ctx, "rev-parse", commit+"^{tree}")
	return has == merged, err
}
