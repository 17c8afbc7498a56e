package queue

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
)

type eventJob struct {
	// Key includes the repository because one delivery can name many.
	Key   string `json:"key" river:"unique"`
	Event Event  `json:"event"`
}

type stepJob struct {
	Repo     Repo `json:"repo"`
	Failures int  `json:"failures,omitempty"` // of the Steps just before
}

type tidyJob struct{}

func (eventJob) Kind() string { return "event" }
func (stepJob) Kind() string  { return "step" }
func (tidyJob) Kind() string  { return "tidy" }

// interrupted gives a job back to River, due at once and with no attempt spent.
func interrupted() error { return river.JobSnooze(0) }

func (q *Queue) workEvent(ctx context.Context, job *river.Job[eventJob]) error {
	e := job.Args.Event
	l := q.lane(e.Repo)
	if !q.enter(ctx, l) {
		return interrupted()
	}
	defer q.leave(l)

	err := survive(func() error { return q.handler.Handle(ctx, e) })
	if err == nil {
		return q.Wake(context.WithoutCancel(ctx), e.Repo)
	}
	if ctx.Err() != nil {
		return interrupted()
	}
	q.log.Error().Err(err).Str("repo", e.Repo.Owner+"/"+e.Repo.Name).Str("delivery", e.Delivery).
		Int("attempts_left", job.MaxAttempts-job.Attempt).Msg("handling an event failed")
	if wait, told := retryAfter(err); told {
		return river.JobSnooze(wait)
	}
	return err
}

func (q *Queue) workStep(ctx context.Context, job *river.Job[stepJob]) error {
	l := q.lane(job.Args.Repo)
	if !q.enter(ctx, l) {
		return interrupted()
	}
	defer q.leave(l)
	repo, ok := l.begin(job.ID)
	if !ok {
		return nil
	}

	var again time.Duration
	err := survive(func() (err error) {
		again, err = q.handler.Step(ctx, repo)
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
		q.log.Error().Err(err).Str("repo", repo.Owner+"/"+repo.Name).Stringer("retry_in", again).Msg("a step failed")
	}
	if again <= 0 {
		return nil
	}
	return q.stepLater(context.WithoutCancel(ctx), l, next, again)
}

func (q *Queue) stepLater(ctx context.Context, l *lane, next stepJob, after time.Duration) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.woken {
		return nil
	}
	opts := &river.InsertOpts{ScheduledAt: time.Now().Add(after)}
	job, err := q.write(ctx, change{insert: []river.InsertManyParams{{Args: next, InsertOpts: opts}}})
	if err != nil {
		return fmt.Errorf("scheduling the next step: %w", err)
	}
	l.next = job
	return nil
}

// workTidy deletes the finished jobs that need not be remembered. River has one
// retention period for all kinds, and a gate finishes a Step for every batch.
func (q *Queue) workTidy(ctx context.Context, _ *river.Job[tidyJob]) error {
	return q.store.deleteFinished(ctx, stepJob{}.Kind(), tidyJob{}.Kind())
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
