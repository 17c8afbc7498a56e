package git

import (
	"context"
	"strconv"
	"strings"
	"time"
)

// parents returns a commit's parents, in order.
func (r *Repo) parents(commit string) ([]string, error) {
	headers, err := r.headers(commit)
	return headers["parent"], err
}

// CheckWhole returns a StateError if a shallow clone has cut a commit's own line of history short.
func (r *Repo) CheckWhole(ctx context.Context, tip string) error {
	if shallow, err := r.run(ctx, "rev-parse", "--is-shallow-repository"); shallow != "true" {
		return err
	}
	oldest, err := r.run(ctx, "rev-list", "--first-parent", "--max-parents=0", tip)
	if err != nil {
		return err
	}
	parents, err := r.parents(oldest)
	if len(parents) > 0 {
		return StateError("this clone is too shallow to have all of it; run `git fetch --unshallow`")
	}
	return err
}

// Committed returns the time at which a commit says that it was made.
func (r *Repo) Committed(commit string) (time.Time, error) {
	headers, err := r.headers(commit)
	var seconds int64
	if who := strings.Fields(strings.Join(headers["committer"], " ")); len(who) > 2 {
		seconds, _ = strconv.ParseInt(who[len(who)-2], 10, 64) // anyone can write any date
	}
	return time.Unix(seconds, 0), err
}

func (r *Repo) headers(commit string) (map[string][]string, error) {
	var object strings.Builder
	_, err := r.copyObject(&object, commit)
	text, _, _ := strings.Cut(object.String(), "\n\n")
	headers := map[string][]string{}
	for line := range strings.SplitSeq(text, "\n") {
		key, value, _ := strings.Cut(line, " ")
		headers[key] = append(headers[key], value)
	}
	return headers, err
}

// BeforeUpdate returns head's first parent if head does nothing but merge part
// of base into that, as an "Update branch" button does. Otherwise it returns "".
func (r *Repo) BeforeUpdate(ctx context.Context, base, head string) (string, error) {
	parents, err := r.parents(head)
	if len(parents) != 2 {
		return "", err
	}
	if fromBase, err := r.IsAncestor(ctx, parents[1], base); !fromBase {
		return "", err
	}
	if clean, err := r.IsMerge(ctx, head, parents[0], parents[1]); !clean {
		return "", err
	}
	return parents[0], nil
}

// LastTrailer returns the value of a trailer in the newest commit by an author
// on tip's own line of history that has it, or "".
func (r *Repo) LastTrailer(ctx context.Context, tip, author, key string) (string, error) {
	out, err := r.run(ctx, "rev-list", "--first-parent", "--max-count=1", "--no-commit-header", "--fixed-strings",
		"--author="+author+" <", "--grep="+key+": ", "--format=%(trailers:key="+key+",valueonly)", tip)
	value, _, _ := strings.Cut(out, "\n")
	return value, err
}
