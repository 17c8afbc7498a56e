package fleet

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"
)

const (
	// dbLimit bounds one round of work, since a dead database can stay silent.
	dbLimit   = 30 * time.Second
	tidyEvery = 10 * time.Minute
	day       = 24 * time.Hour
	// keepJobs is for a job that nobody collects: its pull request was closed
	// while the App was down.
	keepJobs    = 3 * day
	keepRunners = 30 * day
)

// upkeep does what no call prompts. Every replica does it, and all of it is safe
// to repeat.
func (f *Fleet) upkeep(ctx context.Context) {
	var tidied int64
	failing := false
	every(ctx, f.tick(), nil, func() {
		bounded, cancel := context.WithTimeout(ctx, dbLimit)
		defer cancel()
		err := f.expire(bounded)
		if err == nil && f.settled() {
			err = f.strand(bounded)
		}
		if err != nil && ctx.Err() == nil {
			if f.steady.Store(f.now()); !failing {
				f.opts.Log.Error().Err(err).Msg("the fleet's database fails; runners wait until it is back")
			}
			_ = Migrate(bounded, f.db) // it may have been replaced with an empty one
		}
		if failing = err != nil; !failing && tidied <= f.ago(tidyEvery) {
			tidied = f.now()
			if err := f.tidy(bounded); err != nil && ctx.Err() == nil {
				f.opts.Log.Warn().Err(err).Msg("tidying the fleet's tables")
			}
		}
	})
}

// expire ends the leases that have run out, and those of revoked runners.
func (f *Fleet) expire(ctx context.Context) error {
	if err := f.endLeases(ctx, "expires <= $1", f.now(), true, func(t *task) bool { return t.expires <= f.now() }); err != nil {
		return err
	}
	revoked, err := list(ctx, f.db, only[string], "SELECT r.id FROM fleet_tasks t JOIN fleet_runners r ON r.id = t.runner WHERE t.state = 'leased' AND r.state = 'revoked'")
	for _, id := range revoked {
		err = errors.Join(err, f.takeBack(ctx, id, true))
	}
	return err
}

// strand ends the jobs that no runner could take, so that a check says why
// rather than waits for ever.
func (f *Fleet) strand(ctx context.Context) error {
	jobs, err := f.waitingJobs(ctx)
	if len(jobs) == 0 {
		return err
	}
	r, err := f.runners(ctx)
	if err != nil {
		return err
	}
	for _, waiting := range jobs {
		if r.servable(waiting.demand) {
			continue
		}
		// What probes found is evidently out of date.
		if !strings.Contains(waiting.key, "/"+probeJob) {
			err = errors.Join(err, f.forgetAll(ctx, "repo = $1 AND kind = 'probe' AND ended <> 0", waiting.repoID))
		}
		err = errors.Join(err, f.change(ctx, waiting.key, func(job *jobState) error {
			if i := slices.IndexFunc(job.tasks, func(t *task) bool { return t.state == queued }); i >= 0 {
				job.problem = r.explain(waiting.demand).Error()
				job.stopFrom(i)
			}
			return nil
		}))
	}
	return err
}

func (f *Fleet) tidy(ctx context.Context) error {
	return errors.Join(
		f.forgetAll(ctx, "submitted < $1", f.ago(keepJobs)),
		// A revoked runner is kept, so that it is told so whenever it comes back.
		exec(ctx, f.db, "DELETE FROM fleet_runners WHERE state <> 'revoked' AND seen < $1", f.ago(keepRunners)),
		f.tidyLogs(ctx),
		f.tidyTrees(ctx),
	)
}
