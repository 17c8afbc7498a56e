package queue

import (
	"context"
	"database/sql"
	"sync"

	"github.com/riverqueue/river"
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
	turn  sync.Mutex // held for the length of a commit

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
	w.mu.Lock()
	leads := w.forming == nil
	if leads {
		w.forming = &group{events: map[string]int{}, done: make(chan struct{})}
	}
	g := w.forming
	first := g.join(c)
	w.mu.Unlock()

	if leads {
		w.commit(context.WithoutCancel(ctx), g)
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

func (w *committer) commit(ctx context.Context, g *group) {
	w.turn.Lock()
	defer w.turn.Unlock()
	w.mu.Lock()
	w.forming = nil
	w.mu.Unlock()

	inserted, err := w.river.InsertMany(ctx, g.insert)
	for _, result := range inserted {
		g.jobs = append(g.jobs, result.Job.ID)
	}
	g.err = err
	close(g.done)
	if err == nil && len(g.replaced) > 0 {
		_, _ = w.river.JobDeleteMany(ctx, river.NewJobDeleteManyParams().IDs(g.replaced...).First(len(g.replaced)))
	}
}
