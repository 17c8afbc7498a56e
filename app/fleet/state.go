package fleet

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"
	"time"

	"ork/recipes/plan"
)

// The states of a task.
const (
	queued  = "queued"
	leased  = "leased"
	done    = "done"
	lost    = "lost"    // too many of its runners died
	dropped = "dropped" // it is no longer wanted
)

// mostFailures bounds a task's tries. It may be the task that kills its runners.
const mostFailures = 3

// jobState is a job and its tasks, while a transaction has them to itself.
type jobState struct {
	tx        *sql.Tx
	key, kind string
	allowance int64
	declined  map[string]string
	problem   string
	ended     int64
	tasks     []*task
	charged   plan.Usage // by this transaction
}

type task struct {
	id, state, runner      string
	pairs, attempt, failed int
	began, expires, spent  int64
	cancel, ends           bool
	usd, forfeit           float64 // its allowance, and as in part
}

func (t *task) columns() []any {
	return []any{&t.id, &t.state, &t.runner, &t.pairs, &t.attempt, &t.failed, &t.began, &t.expires, &t.spent, &t.cancel, &t.ends, &t.usd, &t.forfeit}
}

func (t *task) open() bool { return t.state == queued || t.state == leased }

// change lets edit change a job, works out what follows, and writes it all or
// nothing. It does nothing to a job that is unknown or has ended.
func (f *Fleet) change(ctx context.Context, key string, edit func(*jobState) error) error {
	var before []task
	var job jobState
	err := f.db.Tx(ctx, key, func(tx *sql.Tx) (err error) {
		var known bool
		job, known, err = first(ctx, tx, func(j *jobState) []any { return []any{&j.kind, &j.allowance, fromJSON(&j.declined), &j.problem} },
			"SELECT kind, allowance, declined, problem FROM fleet_jobs WHERE id = $1 AND ended = 0", key)
		if !known {
			return err
		}
		before, err = list(ctx, tx, (*task).columns,
			"SELECT id, state, runner, pairs, attempt, failed, began, expires, spent, cancel, ends, usd, forfeit FROM fleet_tasks WHERE job = $1 ORDER BY part", key)
		if err != nil {
			return err
		}
		job.tx, job.key = tx, key
		for _, t := range before {
			job.tasks = append(job.tasks, &t)
		}
		declines := len(job.declined)
		if err := edit(&job); err != nil {
			return err
		}
		if job.settle(); !slices.ContainsFunc(job.tasks, (*task).open) {
			job.ended = f.now()
		}
		return job.write(ctx, before, job.ended != 0 || job.problem != "" || len(job.declined) != declines)
	})
	if err == nil {
		f.announce(ctx, &job, before)
	}
	return err
}

func (job *jobState) write(ctx context.Context, before []task, itself bool) error {
	for i, t := range job.tasks {
		if *t == before[i] {
			continue
		}
		err := exec(ctx, job.tx, `UPDATE fleet_tasks SET state = $2, runner = $3, attempt = $4, failed = $5, began = $6, expires = $7, spent = $8, cancel = $9, ends = $10,
			forfeit = $11 WHERE id = $1`, t.id, t.state, t.runner, t.attempt, t.failed, t.began, t.expires, t.spent, flag(t.cancel), flag(t.ends), t.forfeit)
		if err != nil {
			return err
		}
	}
	if !itself {
		return nil
	}
	return exec(ctx, job.tx, "UPDATE fleet_jobs SET declined = $2, problem = $3, ended = $4 WHERE id = $1",
		job.key, string(encode(job.declined)), strings.ReplaceAll(job.problem, "\x00", ""), job.ended)
}

// announce tells those who wait of a change that has been written.
func (f *Fleet) announce(ctx context.Context, job *jobState, before []task) {
	requeued, news := false, job.ended != 0
	for i, t := range job.tasks {
		requeued = requeued || t.state == queued && before[i].state != queued
		news = news || t.cancel != before[i].cancel
		f.metrics.spend.Add(float64(t.spent-before[i].spent) / 1e6)
	}
	f.metrics.count(job.charged)
	if requeued {
		f.tell(ctx, newWork)
	}
	if news {
		f.tell(ctx, newsOfAJob+job.key)
	}
}

// settle stops the tasks whose results could not count, and those for which no
// allowance is left.
func (job *jobState) settle() {
	var spent int64
	begun := 0
	for i, t := range job.tasks {
		if spent += t.spent; t.attempt > 0 {
			begun = i + 1
		}
	}
	if job.allowance > 0 && spent >= job.allowance {
		job.stopFrom(begun)
	}
	if i := slices.IndexFunc(job.tasks, func(t *task) bool { return t.ends || t.state == dropped }); i >= 0 {
		job.stopFrom(i + 1)
	}
}

func (job *jobState) stopFrom(part int) {
	for _, t := range job.tasks[part:] {
		switch t.state {
		case queued:
			t.state = dropped
		case leased:
			t.cancel = true
		}
	}
}

// interrupt ends a lease that will bring no result. The task is charged for the
// time that it is known to have run, and if the runner is to blame, for no less
// than its part of the allowance. It may have spent all of its dollars, so it
// forfeits them, and is not run again.
func (f *Fleet) interrupt(job *jobState, t *task, blame bool) {
	ran := max(0, time.Duration(t.expires-t.began)*time.Millisecond-f.opts.Lease).Microseconds()
	if blame {
		ran = max(ran, job.allowance/int64(len(job.tasks)))
		t.failed++
	}
	t.spent, t.forfeit = t.spent+ran, t.usd
	job.charged.USD += t.usd
	switch {
	case t.cancel:
		t.state = dropped
	case job.kind == attemptJob || t.usd > 0 || t.failed >= mostFailures:
		t.state = lost
	default:
		t.state = queued
	}
}

// takeBack ends the leases of a runner that has said that it has none.
func (f *Fleet) takeBack(ctx context.Context, runner string, blame bool) error {
	return f.endLeases(ctx, "runner = $1", runner, blame, func(t *task) bool { return t.runner == runner })
}

// endLeases interrupts the leased tasks that where finds, and for which still
// is true once their job is locked.
func (f *Fleet) endLeases(ctx context.Context, where string, arg any, blame bool, still func(*task) bool) error {
	keys, err := list(ctx, f.db, only[string], "SELECT DISTINCT job FROM fleet_tasks WHERE state = 'leased' AND "+where, arg)
	for _, key := range keys {
		err = errors.Join(err, f.change(ctx, key, func(job *jobState) error {
			for _, t := range job.tasks {
				if t.state != leased || !still(t) {
					continue
				}
				if f.interrupt(job, t, blame); blame {
					f.metrics.leasesLost.Inc()
					f.opts.Log.Warn().Str("runner", t.runner).Str("job", key).Int("attempt", t.attempt).Str("task", t.state).Msg("a lease was lost")
				}
			}
			return nil
		}))
	}
	return err
}
