// Package queue keeps webhooks until they are handled, and wakes repositories.
//
// It is River on a SQLite file. The file holds only pending work and the GUIDs
// of recent webhooks: everything that ork decides is in git.
package queue

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
	"github.com/rs/zerolog"
)

const (
	// parallel bounds how many repositories are worked on at once.
	parallel = 32
	// remember is how long a handled event is kept to recognise its redelivery,
	// which GitHub offers for three days and its Enterprise Server for seven.
	remember = 8 * 24 * time.Hour
	// eventAttempts is about a day's worth at the longest back-off.
	eventAttempts = 300
)

// Queue is safe for concurrent use.
type Queue struct {
	handler Handler
	log     zerolog.Logger
	store   *store
	river   *river.Client[*sql.Tx]
	write   func(context.Context, change) (firstJob int64, err error)
	close   func() error
	slots   chan struct{}

	mu    sync.Mutex
	lanes map[int64]*lane // by Repo.ID
}

// Open opens the queue in the folder dir, creating both if need be. It accepts
// work at once, and does none before Start. The caller must call Stop.
func Open(ctx context.Context, dir string, h Handler, log zerolog.Logger) (*Queue, error) {
	s, err := openStore(ctx, dir)
	if err != nil {
		return nil, fmt.Errorf("opening the queue: %w", err)
	}
	q := &Queue{
		handler: h,
		log:     log,
		store:   s,
		close:   sync.OnceValue(s.close),
		slots:   make(chan struct{}, parallel),
		lanes:   map[int64]*lane{},
	}
	if q.river, err = river.NewClient(s.driver(), q.config()); err != nil {
		return nil, errors.Join(fmt.Errorf("opening the queue: %w", err), q.close())
	}
	q.write = (&committer{river: q.river}).write
	return q, nil
}

func (q *Queue) config() *river.Config {
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(q.workEvent))
	river.AddWorker(workers, river.WorkFunc(q.workStep))
	river.AddWorker(workers, river.WorkFunc(q.workTidy))
	return &river.Config{
		Workers: workers,
		// A job that waits for its repository's turn holds a worker. There are
		// many, so that one busy repository does not hold up the others.
		Queues:                      map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: river.QueueNumWorkersMax}},
		FetchCooldown:               2 * time.Millisecond,
		FetchPollInterval:           200 * time.Millisecond, // how late a delayed job can be
		JobTimeout:                  -1,
		RetryPolicy:                 retryPolicy{},
		CompletedJobRetentionPeriod: remember,
		Hooks:                       []rivertype.Hook{river.HookInsertBeginFunc(bypassScheduler)},
		PeriodicJobs: []*river.PeriodicJob{river.NewPeriodicJob(
			river.PeriodicInterval(10*time.Minute),
			func() (river.JobArgs, *river.InsertOpts) { return tidyJob{}, nil },
			&river.PeriodicJobOpts{RunOnStart: true},
		)},
		Logger: slog.New(zerolog.NewSlogHandler(q.log.Level(max(q.log.GetLevel(), zerolog.WarnLevel)))),
	}
}

// bypassScheduler lets a delayed job start on time. River fetches no job before
// its time in any case, and its scheduler would add up to five seconds.
func bypassScheduler(_ context.Context, p *rivertype.JobInsertParams) error {
	p.State = rivertype.JobStateAvailable
	return nil
}

// Start begins work, first on what the last process left. Work goes on until
// Stop is called or ctx ends.
func (q *Queue) Start(ctx context.Context) error {
	if err := q.river.Start(ctx); err != nil {
		return fmt.Errorf("starting the queue: %w", err)
	}
	return nil
}

// Stop cancels the running handlers, waits for them, and closes the queue.
// What they left unfinished runs after the next Start. If ctx ends first the
// queue stays open, and Stop may be called again.
func (q *Queue) Stop(ctx context.Context) error {
	if err := q.river.StopAndCancel(ctx); err != nil {
		return fmt.Errorf("stopping the queue: %w", err)
	}
	return q.close()
}

// Add stores events, all or none, and they are on disk when it returns. Each is
// handled, and then its repository is woken. An event with the Delivery and the
// repository of an earlier one is dropped.
func (q *Queue) Add(ctx context.Context, events ...Event) error {
	if len(events) == 0 {
		return nil
	}
	opts := &river.InsertOpts{MaxAttempts: eventAttempts, UniqueOpts: river.UniqueOpts{ByArgs: true}}
	var c change
	for _, e := range events {
		if e.Delivery == "" {
			return errors.New("storing an event: it has no delivery GUID")
		}
		job := eventJob{Key: fmt.Sprintf("%s/%d", e.Delivery, e.Repo.ID), Event: e}
		c.insert = append(c.insert, river.InsertManyParams{Args: job, InsertOpts: opts})
	}
	if _, err := q.write(ctx, c); err != nil {
		return fmt.Errorf("storing delivery %s: %w", events[0].Delivery, err)
	}
	return nil
}

// Wake sees to it that a Step of the repository begins after this call, as soon
// as it can. Wakes that arrive before that Step begins share it. A Handler may
// call Wake.
func (q *Queue) Wake(ctx context.Context, r Repo) error {
	l := q.lane(r)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.repo = r
	if l.woken {
		return nil
	}
	c := change{insert: []river.InsertManyParams{{Args: stepJob{Repo: r}}}}
	if l.next != 0 {
		c.replaced = []int64{l.next}
	}
	job, err := q.write(ctx, c)
	if err != nil {
		return fmt.Errorf("waking %s/%s: %w", r.Owner, r.Name, err)
	}
	l.next, l.woken = job, true
	return nil
}
