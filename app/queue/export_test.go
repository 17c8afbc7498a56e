package queue

import (
	"cmp"
	"context"
	"time"

	"github.com/rs/zerolog"

	"ork/app/database"
	"ork/app/queue/lease"
)

// CommitSingly gives each change a commit of its own, for benchmarks to compare
// with.
func (q *Queue) CommitSingly() {
	q.write = func(ctx context.Context, c change) (int64, error) {
		return (&committer{river: q.writer.river, announce: q.writer.announce}).write(ctx, c)
	}
}

// Timing overrides those of a shared database's times that are not zero.
type Timing struct {
	Lease         lease.Timing
	Poll, Persist time.Duration
}

// OpenTimed is Open with other times.
func OpenTimed(ctx context.Context, dir string, shared *database.DB, h Handler, log zerolog.Logger, t Timing) (*Queue, error) {
	usual := usualTiming()
	return open(ctx, dir, shared, h, log, timing{cmp.Or(t.Lease, usual.Timing), cmp.Or(t.Poll, usual.poll), cmp.Or(t.Persist, usual.persist)})
}
