package queue

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"ork/app/database"
)

type eventJob struct {
	// Key includes the repository because one delivery can name many.
	Key   string `json:"key" river:"unique"`
	Event Event  `json:"event,omitzero"`
	// Packed is the event's JSON, in place of Event. PostgreSQL's own JSON cannot
	// hold every character that a comment can.
	Packed []byte `json:"packed,omitempty"`
}

func newEventJob(e Event, packed bool) (job eventJob, err error) {
	if err := storable(e.Delivery, e.Repo.Owner, e.Repo.Name); err != nil {
		return job, err
	}
	job.Key = fmt.Sprintf("%s/%d", e.Delivery, e.Repo.ID)
	if packed {
		job.Packed, err = json.Marshal(e)
	} else {
		job.Event = e
	}
	return job, err
}

func (j eventJob) event() (e Event, err error) {
	if j.Packed == nil {
		return j.Event, nil
	}
	err = json.Unmarshal(j.Packed, &e)
	return e, err
}

type stepJob struct {
	Repo     Repo `json:"repo"`
	Failures int  `json:"failures,omitempty"` // of the Steps just before
}

// wakeJob carries a wake to the replica that holds the repository, which alone
// knows whether a Step is due already.
type wakeJob struct {
	Repo Repo `json:"repo"`
}

type tidyJob struct{}

func (eventJob) Kind() string { return "event" }
func (stepJob) Kind() string  { return "step" }
func (wakeJob) Kind() string  { return "wake" }
func (tidyJob) Kind() string  { return "tidy" }

// interrupted gives a job back to River, due at once and with no attempt spent.
func interrupted() error { return river.JobSnooze(0) }

func (s *shard) workEvent(ctx context.Context, job *river.Job[eventJob]) error {
	e, err := job.Args.event()
	if err != nil {
		return river.JobCancel(err)
	}
	l := s.lane(e.Repo)
	if !s.enter(ctx, l) {
		return interrupted()
	}
	defer s.leave(l)

	err = survive(func() error { return s.q.handler.Handle(ctx, e) })
	if err == nil {
		return s.q.Wake(context.WithoutCancel(ctx), e.Repo)
	}
	if ctx.Err() != nil {
		return interrupted()
	}
	s.q.log.Error().Err(err).Str("repo", e.Repo.Owner+"/"+e.Repo.Name).Str("delivery", e.Delivery).
		Int("attempts_left", job.MaxAttempts-job.Attempt).Msg("handling an event failed")
	if wait, told := retryAfter(err); told {
		return river.JobSnooze(wait)
	}
	return err
}

func (s *shard) workStep(ctx context.Context, job *river.Job[stepJob]) error {
	l := s.lane(job.Args.Repo)
	if !s.enter(ctx, l) {
		return interrupted()
	}
	defer s.leave(l)
	repo, ok := l.begin(job.ID)
	if !ok {
		return nil
	}
	s.list(ctx, l, repo)

	var again time.Duration
	err := survive(func() (err error) {
		again, err = s.q.handler.Step(ctx, repo)
		return err
	})
	if ctx.Err() != nil {
		return interrupted()
	}
	next := stepJob{Repo: repo}
	if err != nil {
		// A new job for each try, where River's own retries would run out.
		next.Failures = job.Args.Failures + 1
		again = backoff(next.Failures)
		if wait, told := retryAfter(err); told {
			again = wait
		}
		s.q.log.Error().Err(err).Str("repo", repo.Owner+"/"+repo.Name).Stringer("retry_in", again).Msg("a step failed")
	}
	if again <= 0 {
		return nil
	}
	return s.stepLater(context.WithoutCancel(ctx), l, next, again)
}

func (s *shard) workWake(ctx context.Context, job *river.Job[wakeJob]) error {
	if ctx.Err() != nil || !s.valid() {
		return interrupted()
	}
	return s.stepNow(context.WithoutCancel(ctx), job.Args.Repo)
}

// workTidy deletes the finished jobs that need not be remembered. River has one
// retention period for all kinds, and a gate finishes a Step for every batch.
func (s *shard) workTidy(ctx context.Context, _ *river.Job[tidyJob]) error {
	return deleteFinished(ctx, s.q.db, stepJob{}.Kind(), wakeJob{}.Kind(), tidyJob{}.Kind())
}

// deleteFinished goes in small batches, since on SQLite webhooks wait for the one
// connection meanwhile. The cast keeps the database off the index by state, where
// it would wade through days of finished events for each batch.
func deleteFinished(ctx context.Context, db *database.DB, kinds ...string) error {
	const batch = 500
	for _, kind := range kinds {
		for deleted := int64(batch); deleted == batch; {
			result, err := db.ExecContext(ctx, `DELETE FROM river_job WHERE id IN (
				SELECT id FROM river_job WHERE kind = $1 AND CAST(state AS TEXT) = 'completed' LIMIT $2)`, kind, batch)
			if err != nil {
				return err
			}
			if deleted, err = result.RowsAffected(); err != nil {
				return err
			}
		}
	}
	return nil
}

// survive turns a panic into an error, to be logged and retried like any other.
func survive(f func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
		}
	}()
	return f()
}

// backoff doubles from half a second up to five minutes.
func backoff(failures int) time.Duration {
	return min(250*time.Millisecond<<min(failures, 16), 5*time.Minute)
}

// retryAfter is how long an error asks to be waited out, as a rate limit does.
// A time that has passed asks nothing, or it would be tried in a tight loop.
func retryAfter(err error) (wait time.Duration, told bool) {
	var later interface{ RetryAt() time.Time }
	if errors.As(err, &later) {
		wait = time.Until(later.RetryAt())
	}
	return wait, wait > 0
}

type retryPolicy struct{}

func (retryPolicy) NextRetry(job *rivertype.JobRow) time.Time {
	return time.Now().Add(backoff(job.Attempt))
}
