// Package queue keeps webhooks until they are handled, and wakes repositories.
//
// It is River, on a SQLite file or on a PostgreSQL that replicas share. That
// holds only pending work and the GUIDs of recent webhooks: everything that ork
// decides is in git.
//
// Any replica stores work for any repository, but only the one that holds the
// repository's shard does it. On SQLite there is one shard, which is always held.
package queue

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/riverqueue/river"
	"github.com/rs/zerolog"

	"ork/app/database"
	"ork/app/queue/lease"
)

const (
	// parallel bounds how many repositories a replica works on at once.
	parallel = 32
	// remember is how long a handled event is kept to recognise its redelivery,
	// which GitHub offers for three days and its Enterprise Server for seven.
	remember = 8 * 24 * time.Hour
	// eventAttempts is about a day's worth at the longest back-off.
	eventAttempts = 300
)

// timing is that of a shared database.
type timing struct {
	lease.Timing
	poll    time.Duration // how late a delayed job can be, or one whose signal was lost
	persist time.Duration // how long a write is tried
}

func usualTiming() timing {
	return timing{
		Timing:  lease.Timing{Renew: 3 * time.Second, Fence: 10 * time.Second, Expire: 15 * time.Second},
		poll:    500 * time.Millisecond,
		persist: 8 * time.Second, // GitHub waits for ten
	}
}

// engine is what differs between the databases: who holds which shard.
type engine interface {
	start(ctx context.Context) error
	stop(ctx context.Context) error
}

// Queue is safe for concurrent use.
type Queue struct {
	handler Handler
	log     zerolog.Logger
	db      *database.DB
	engine  engine
	writer  *committer
	write   func(context.Context, change) (firstJob int64, err error)
	close   func() error
	slots   chan struct{}
	shards  []atomic.Pointer[shard] // nil where this replica has no lease
	gained  chan struct{}
	failed  chan error
}

// Open opens the queue in shared, which the caller closes after Stop, or if that
// is nil in a file in the folder dir. No other process can use dir meanwhile. It
// accepts work at once, and does none before Start. The caller must call Stop.
func Open(ctx context.Context, dir string, shared *database.DB, h Handler, log zerolog.Logger) (*Queue, error) {
	return open(ctx, dir, shared, h, log, usualTiming())
}

func open(ctx context.Context, dir string, shared *database.DB, h Handler, log zerolog.Logger, t timing) (*Queue, error) {
	unlock, err := lockFolder(dir)
	if err != nil {
		return nil, fmt.Errorf("opening the queue: %w", err)
	}
	q := &Queue{
		handler: h,
		log:     log,
		db:      shared,
		slots:   make(chan struct{}, parallel),
		gained:  make(chan struct{}, 1),
		failed:  make(chan error, 1),
	}
	q.close = sync.OnceValue(func() error {
		if q.db == shared { // the caller's, or none was opened
			return unlock()
		}
		return errors.Join(q.db.Close(), unlock())
	})
	if shared == nil {
		q.engine, err = openSole(ctx, q, dir)
	} else {
		q.engine, err = openReplica(ctx, q, dir, t)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("opening the queue: %w", err), q.close())
	}
	q.write = q.writer.write
	return q, nil
}

// Start begins work, first on what the last process left. Work goes on until
// Stop is called or ctx ends.
func (q *Queue) Start(ctx context.Context) error {
	if err := q.engine.start(ctx); err != nil {
		return fmt.Errorf("starting the queue: %w", err)
	}
	return nil
}

// Stop cancels the running handlers, waits for them, and closes the queue. What
// they left unfinished runs on another replica, or after the next Start. If ctx
// ends first the queue stays open, and Stop may be called again.
func (q *Queue) Stop(ctx context.Context) error {
	if err := q.engine.stop(ctx); err != nil {
		return fmt.Errorf("stopping the queue: %w", err)
	}
	q.writer.closed.Store(true)
	return q.close()
}

// Holds reports whether this replica is the one that works on a repository now.
func (q *Queue) Holds(repoID int64) bool { return q.held(q.shardOf(repoID)) != nil }

// Gained is signalled when this replica has taken on repositories. On SQLite
// that is once, by Start.
func (q *Queue) Gained() <-chan struct{} { return q.gained }

// Failed yields an error if the queue has stopped for good, as when its database
// was emptied. The process should then exit: the next one sets things right.
func (q *Queue) Failed() <-chan error { return q.failed }

// Add stores events, all or none, and they are on disk when it returns. Each is
// handled, and then its repository is woken. An event with the Delivery and the
// repository of an earlier one is dropped.
func (q *Queue) Add(ctx context.Context, events ...Event) error {
	if len(events) == 0 {
		return nil
	}
	var c change
	for _, e := range events {
		if e.Delivery == "" {
			return errors.New("storing an event: it has no delivery GUID")
		}
		job, err := newEventJob(e, q.db.Shared())
		if err != nil {
			return fmt.Errorf("storing delivery %s: %w", e.Delivery, err)
		}
		c.insert = append(c.insert, river.InsertManyParams{Args: job, InsertOpts: &river.InsertOpts{
			Queue: queueName(q.shardOf(e.Repo.ID)), MaxAttempts: eventAttempts, UniqueOpts: river.UniqueOpts{ByArgs: true},
		}})
	}
	if _, err := q.write(ctx, c); err != nil {
		return fmt.Errorf("storing delivery %s: %w", events[0].Delivery, err)
	}
	return nil
}

// Wake sees to it that a Step of the repository begins after this call, as soon
// as it can. Wakes that reach its holder before that Step begins share it. A
// Handler may call Wake.
func (q *Queue) Wake(ctx context.Context, r Repo) error {
	if err := q.wake(ctx, r); err != nil {
		return fmt.Errorf("waking %s/%s: %w", r.Owner, r.Name, err)
	}
	return nil
}

func (q *Queue) wake(ctx context.Context, r Repo) error {
	if err := storable(r.Owner, r.Name); err != nil {
		return err
	}
	number := q.shardOf(r.ID)
	if s := q.held(number); s != nil {
		return s.stepNow(ctx, r)
	}
	opts := &river.InsertOpts{Queue: queueName(number), MaxAttempts: eventAttempts}
	_, err := q.write(ctx, change{insert: []river.InsertManyParams{{Args: wakeJob{Repo: r}, InsertOpts: opts}}})
	return err
}

// storable keeps out what PostgreSQL would refuse, with all that share its commit.
func storable(names ...string) error {
	for _, name := range names {
		if strings.ContainsRune(name, 0) {
			return fmt.Errorf("%q has a NUL character, as no name from GitHub does", name)
		}
	}
	return nil
}

// signal never blocks: one that is yet to be received stands for this one too.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
