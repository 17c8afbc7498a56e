package queue

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
	"github.com/rs/zerolog"

	"ork/app/queue/lease"
)

// shard is one of River's queues, for as long as this process holds it. Each has
// a client of its own, so that it can stop without the others.
type shard struct {
	q     *Queue
	name  string
	lease *lease.Lease // nil on SQLite
	calls sync.RWMutex // read-locked for the length of a Handle or a Step

	mu    sync.Mutex
	lanes map[int64]*lane // by Repo.ID
}

func (q *Queue) newShard(number int, l *lease.Lease) *shard {
	return &shard{q: q, name: queueName(number), lease: l, lanes: map[int64]*lane{}}
}

func (q *Queue) shardOf(repoID int64) int { return int(uint64(repoID) % uint64(len(q.shards))) }

// held returns nil unless this replica may work on the shard now.
func (q *Queue) held(number int) *shard {
	if s := q.shards[number].Load(); s != nil && s.valid() {
		return s
	}
	return nil
}

func (s *shard) valid() bool { return s.lease == nil || s.lease.Valid() }

func queueName(shard int) string {
	if shard == 0 {
		return river.QueueDefault
	}
	return fmt.Sprint("shard_", shard)
}

// leads reports whether the shard's client does River's upkeep, for all shards.
func (s *shard) leads() bool { return s.name == river.QueueDefault }

// reclaim frees the jobs, and the lead, of the last holder. The folder's lock or
// the lease proves that it is gone. River cannot know that, and would wait for it.
func (s *shard) reclaim(ctx context.Context) error {
	if _, err := s.q.db.ExecContext(ctx, requeue, s.name); err != nil || !s.leads() {
		return err
	}
	_, err := s.q.db.ExecContext(ctx, `DELETE FROM river_leader`)
	return err
}

// requeue makes a queue's running jobs due again, with no attempt spent.
const requeue = `UPDATE river_job SET state = 'available', attempt = CASE WHEN attempt > 0 THEN attempt - 1 ELSE 0 END
	WHERE state = 'running' AND queue = $1`

// config takes how often to look for due jobs, which is how late a delayed one can be.
func (s *shard) config(poll time.Duration, log zerolog.Logger) *river.Config {
	c := writerConfig(log)
	c.Workers = river.NewWorkers()
	river.AddWorker(c.Workers, river.WorkFunc(s.workEvent))
	river.AddWorker(c.Workers, river.WorkFunc(s.workStep))
	river.AddWorker(c.Workers, river.WorkFunc(s.workWake))
	river.AddWorker(c.Workers, river.WorkFunc(s.workTidy))
	// A job that waits for its repository's turn holds a worker. There are many,
	// so that one busy repository does not hold up the others.
	c.Queues = map[string]river.QueueConfig{s.name: {MaxWorkers: river.QueueNumWorkersMax}}
	c.FetchCooldown = 2 * time.Millisecond
	c.FetchPollInterval = poll
	c.JobTimeout = -1
	c.RetryPolicy = retryPolicy{}
	c.CompletedJobRetentionPeriod = remember
	c.LeaderElectionDisabled = !s.leads()
	if s.leads() {
		c.PeriodicJobs = []*river.PeriodicJob{river.NewPeriodicJob(
			river.PeriodicInterval(10*time.Minute),
			func() (river.JobArgs, *river.InsertOpts) { return tidyJob{}, nil },
			&river.PeriodicJobOpts{RunOnStart: true},
		)}
	}
	return c
}

// writerConfig is that of a client that only stores jobs.
func writerConfig(log zerolog.Logger) *river.Config {
	return &river.Config{
		Hooks:  []rivertype.Hook{river.HookInsertBeginFunc(bypassScheduler)},
		Logger: slog.New(zerolog.NewSlogHandler(log.Level(max(log.GetLevel(), zerolog.WarnLevel)))),
	}
}

// bypassScheduler lets a delayed job start on time. River fetches no job before
// its time in any case, and its scheduler would add up to five seconds.
func bypassScheduler(_ context.Context, p *rivertype.JobInsertParams) error {
	p.State = rivertype.JobStateAvailable
	return nil
}
