package queue

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
)

// change is what one caller needs written, all or nothing.
type change struct {
	insert []river.InsertManyParams // at least one
	// replaced are Steps that are no longer needed. Deleting them is only for
	// tidiness: one that does run sees that it was replaced.
	replaced []int64
}

// committer writes changes in groups. Those that arrive during one commit share
// the next, so the busier it is, the less each change costs.
type committer struct {
	river *river.Client[*sql.Tx]
	// persist is how long a commit is tried, if its database can come and go.
	persist time.Duration
	// announce, if set, is told the queues that have new jobs due.
	announce func(ctx context.Context, queues []string)
	closed   atomic.Bool
	turn     sync.Mutex // held for the length of a commit

	mu      sync.Mutex
	forming *group
}

// group is the changes that share a commit.
type group struct {
	change
	events map[string]int // by key, their places in insert

	done chan struct{}
	jobs []int64
	err  error
}

// write returns once c is on disk, with the id of its first job. The first
// caller to join a group commits it for all, whatever becomes of its ctx.
func (w *committer) write(ctx context.Context, c change) (int64, error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	if w.closed.Load() {
		return 0, errors.New("the queue has stopped")
	}
	w.mu.Lock()
	leads := w.forming == nil
	if leads {
		w.forming = &group{events: map[string]int{}, done: make(chan struct{})}
	}
	g := w.forming
	first := g.join(c)
	w.mu.Unlock()

	if leads {
		ctx = context.WithoutCancel(ctx)
		w.commit(ctx, g)
		if g.err == nil && w.announce != nil {
			w.announce(ctx, g.due())
		}
	}
	<-g.done
	if g.err != nil {
		return 0, g.err
	}
	return g.jobs[first], nil
}

// join returns the place of c's first job. A redelivery takes the place of its
// twin, since River refuses a whole insert that has one key twice.
func (g *group) join(c change) (first int) {
	for i, job := range c.insert {
		place := len(g.insert)
		if e, isEvent := job.Args.(eventJob); isEvent {
			if twin, seen := g.events[e.Key]; seen {
				place = twin
			}
			g.events[e.Key] = place
		}
		if place == len(g.insert) {
			g.insert = append(g.insert, job)
		}
		if i == 0 {
			first = place
		}
	}
	g.replaced = append(g.replaced, c.replaced...)
	return first
}

// due lists the queues in which g has a job that need not wait.
func (g *group) due() (queues []string) {
	for _, job := range g.insert {
		if opts := job.InsertOpts; opts.ScheduledAt.IsZero() && !slices.Contains(queues, opts.Queue) {
			queues = append(queues, opts.Queue)
		}
	}
	return queues
}

func (w *committer) commit(ctx context.Context, g *group) {
	if w.persist > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, w.persist)
		defer cancel()
	}
	w.turn.Lock()
	defer w.turn.Unlock()
	w.mu.Lock()
	w.forming = nil
	w.mu.Unlock()

	inserted, err := w.insert(ctx, g.insert)
	for _, result := range inserted {
		g.jobs = append(g.jobs, result.Job.ID)
	}
	g.err = err
	close(g.done)
	if err == nil && len(g.replaced) > 0 {
		_, _ = w.river.JobDeleteMany(ctx, river.NewJobDeleteManyParams().IDs(g.replaced...).First(len(g.replaced)))
	}
}

// insert outlasts a restart of the database, since GitHub sends no webhook twice.
// A try that was stored after all does no harm: an event has its key, and a Step
// too many finds nothing to do.
func (w *committer) insert(ctx context.Context, jobs []river.InsertManyParams) ([]*rivertype.JobInsertResult, error) {
	inserted, err := w.river.InsertMany(ctx, jobs)
	for cause := err; err != nil && w.persist > 0; {
		select {
		case <-ctx.Done():
			return nil, cause
		case <-time.After(w.persist / 40):
		}
		inserted, err = w.river.InsertMany(ctx, jobs)
	}
	return inserted, err
}
