package queue

import (
	"context"
	"database/sql"
	"log/slog"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivermigrate"
	"github.com/riverqueue/river/rivertype"
	"github.com/rs/zerolog"

	"ork/app/database"
	"ork/app/queue/lease"
)

// replica is the engine of a shared database. It works the shards that it has leases on.
type replica struct {
	q        *Queue
	timing   timing
	leases   *lease.Replica
	riverLog zerolog.Logger
	dropping sync.Mutex

	mu    sync.Mutex
	leave context.CancelFunc // nil before start
	left  chan struct{}
}

func openReplica(ctx context.Context, q *Queue, dir string, t timing) (*replica, error) {
	if err := migrateShared(ctx, q.db); err != nil {
		return nil, err
	}
	e := &replica{q: q, timing: t, left: make(chan struct{})}
	// In an outage every shard's client has the same thing to say, several times a second.
	e.riverLog = q.log.Sample(&zerolog.BurstSampler{Burst: 5, Period: 10 * time.Second})
	client, err := river.NewClient(newSharedDriver(q.db, ""), writerConfig(e.riverLog))
	if err != nil {
		return nil, err
	}
	q.shards = make([]atomic.Pointer[shard], lease.Shards)
	q.writer = &committer{river: client, persist: t.persist, announce: q.announce}
	e.leases, err = lease.Join(ctx, q.db, lease.Options{
		IDFile: filepath.Join(dir, "replica"), Timing: t.Timing, Log: q.log,
		Hold: e.hold, Gained: func() { signal(q.gained) },
	})
	return e, err
}

// schema needs a new step, if an empty one, whenever older replicas could not
// work the jobs or River's tables: that is what makes them refuse to start.
func schema() []string {
	return []string{`
		CREATE TABLE ork_repos (id BIGINT PRIMARY KEY, installation BIGINT NOT NULL, owner TEXT NOT NULL, name TEXT NOT NULL);
		CREATE INDEX ork_repos_by_installation ON ork_repos (installation)`,
	}
}

func migrateShared(ctx context.Context, db *database.DB) error {
	if err := db.Migrate(ctx, "queue", schema()); err != nil {
		return err
	}
	migrator, err := rivermigrate.New(newSharedDriver(db, ""), &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	for more := true; more && err == nil; {
		// River takes no lock, so replicas that start together would collide.
		err = db.Tx(ctx, "river", func(tx *sql.Tx) error {
			//nolint:staticcheck // deprecated because steps cannot share a transaction, and here they do not
			did, err := migrator.MigrateTx(ctx, tx, rivermigrate.DirectionUp, &rivermigrate.MigrateOpts{MaxSteps: 1})
			more = err == nil && len(did.Versions) > 0
			return err
		})
	}
	return err
}

func (e *replica) start(ctx context.Context) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.leave != nil {
		return nil
	}
	ctx, e.leave = context.WithCancel(ctx)
	ended := e.leases.Start(ctx)
	go func() {
		defer close(e.left)
		for err := range ended {
			e.q.failed <- err
		}
	}()
	return nil
}

func (e *replica) stop(ctx context.Context) error {
	e.mu.Lock()
	leave := e.leave
	e.mu.Unlock()
	if leave == nil {
		return nil
	}
	leave()
	select {
	case <-e.left:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (e *replica) hold(l *lease.Lease) {
	s := e.q.newShard(l.Shard, l)
	e.q.shards[l.Shard].Store(s)
	go func() {
		defer l.Release()
		stopped := e.work(l.Context(), s)

		// No call can begin now, so this waits for the last of them.
		s.calls.Lock()
		e.q.shards[l.Shard].Store(nil)
		s.calls.Unlock()
		e.drop(l.Shard)

		// River records which jobs are done, so that the next holder need not repeat
		// them. Without a database it would take long to give up.
		select {
		case <-stopped:
		case <-time.After(e.timing.Renew):
		}
	}()
}

// work returns when ctx ends, with a channel that is closed once River has stopped.
func (e *replica) work(ctx context.Context, s *shard) (stopped <-chan struct{}) {
	r := newRescuer(s)
	var client *river.Client[*sql.Tx]
	for {
		var err error
		if client == nil {
			client, err = e.startClient(ctx, s, r)
		} else {
			err = r.rescue(ctx)
		}
		if err != nil && ctx.Err() == nil {
			e.riverLog.Warn().Err(err).Str("queue", s.name).Msg("tending a shard failed")
		}
		select {
		case <-time.After(e.timing.Renew):
		case <-ctx.Done():
			if client == nil {
				return ctx.Done()
			}
			return client.Stopped()
		}
	}
}

func (e *replica) startClient(ctx context.Context, s *shard, r *rescuer) (*river.Client[*sql.Tx], error) {
	if err := s.reclaim(ctx); err != nil {
		return nil, err
	}
	config := s.config(e.timing.poll, e.riverLog)
	config.Middleware = []rivertype.Middleware{river.WorkerMiddlewareFunc(r.track)}
	client, err := river.NewClient(newSharedDriver(e.q.db, s.name), config)
	if err != nil {
		return nil, err
	}
	if err := client.Start(ctx); err != nil {
		return nil, err
	}
	return client, nil
}

// drop disowns this shard alone. Another that is not held now could be, and have
// calls under way, by the time that the handler acts on the answer.
func (e *replica) drop(shard int) {
	e.dropping.Lock()
	defer e.dropping.Unlock()
	err := survive(func() error {
		e.q.handler.Drop(func(repoID int64) bool { return e.q.shardOf(repoID) != shard })
		return nil
	})
	if err != nil {
		e.q.log.Error().Err(err).Int("shard", shard).Msg("dropping repositories failed")
	}
}
