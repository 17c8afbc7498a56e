package queue

import "context"

// CommitSingly gives each change a commit of its own, for benchmarks to compare
// with.
func (q *Queue) CommitSingly() {
	q.write = func(ctx context.Context, c change) (int64, error) { return (&committer{river: q.river}).write(ctx, c) }
}
