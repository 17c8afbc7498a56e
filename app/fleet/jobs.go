package fleet

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"ork/recipes/tree"
	"ork/runner"
)

// cancelWait bounds the wait for runners to report what they had finished.
const cancelWait = 5 * time.Second

// The kinds of job.
const (
	pairsJob   = "pairs"
	attemptJob = "attempt"
	probeJob   = "probe" // only asks a runner what it is
)

// Repo is the repository that jobs are for.
type Repo struct {
	ID int64
	// Name returns owner/name, which can change.
	Name func() string
	// Wake is called when a runner comes online that an answer may have lacked.
	Wake func()
}

// Jobs is the fleet as one repository's pool.
type Jobs struct {
	*Fleet
	repo Repo
}

// For returns the pool of one repository.
func (f *Fleet) For(repo Repo) *Jobs { return &Jobs{f, repo} }

// key names a job among those of every repository.
func (j *Jobs) key(id string) string { return jobKey(j.repo.ID, id) }

func jobKey(repo int64, id string) string { return fmt.Sprintf("%d/%s", repo, id) }

// Submit queues a job, unless one with its id is known.
func (j *Jobs) Submit(ctx context.Context, job runner.Job, trees tree.Set) error {
	if job.ID == "" {
		return errors.New("a job needs an id")
	}
	if err := j.storeTrees(ctx, j.repo.ID, trees); err != nil {
		return fmt.Errorf("storing a job's trees: %w", err)
	}
	return j.enqueue(ctx, job)
}

func (j *Jobs) enqueue(ctx context.Context, job runner.Job) error {
	key, kind, warm := j.key(job.ID), probeJob, ""
	if job.Attempt != nil {
		kind = attemptJob
	} else if len(job.Pairs) > 0 {
		kind = pairsJob
	}
	if n := len(job.Builds); n > 0 {
		warm = job.Builds[n-1].Key()
	}
	err := j.db.Tx(ctx, key, func(tx *sql.Tx) error {
		_, added, err := first(ctx, tx, only[string], `
			INSERT INTO fleet_jobs (id, repo, repo_name, kind, needs, background, warm, allowance, declined, problem, submitted, ended)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, '{}', '', $9, 0) ON CONFLICT DO NOTHING RETURNING id`,
			key, j.repo.ID, j.repo.Name(), kind, string(encode(job.Needs)), flag(job.Background), warm, job.Allowance.Microseconds(), j.now())
		for part, task := range deal(job) {
			if added && err == nil {
				err = exec(ctx, tx, "INSERT INTO fleet_tasks (id, job, part, pairs, state, longest, trees, body, usd) VALUES ($1, $2, $3, $4, 'queued', $5, $6, $7, $8)",
					randomID(20), key, part, len(task.Pairs), longest(task).Milliseconds(), strings.Join(treesOf(task), " "), encode(task), task.USD)
			}
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("queueing a job: %w", err)
	}
	j.tell(ctx, newWork)
	return nil
}

// outcome is what the tables have of how a job ended.
type outcome struct {
	kind, problem string
	ended         int64
}

func (f *Fleet) outcome(ctx context.Context, q querier, key string) (outcome, bool, error) {
	return first(ctx, q, func(o *outcome) []any { return []any{&o.kind, &o.problem, &o.ended} }, "SELECT kind, problem, ended FROM fleet_jobs WHERE id = $1", key)
}

// Result returns a job's result, if it is Done. An agent's attempt whose runner
// died is Unknown: it may have spent money, so its caller decides what follows.
func (j *Jobs) Result(ctx context.Context, id string) (runner.Result, runner.Status, error) {
	o, known, err := j.outcome(ctx, j.db, j.key(id))
	if err != nil || !known {
		return runner.Result{}, runner.Unknown, err
	} else if o.ended == 0 {
		return runner.Result{}, runner.Pending, nil
	}
	parts, err := list(ctx, j.db, (*part).columns, "SELECT state, pairs, ends, spent, result, forfeit FROM fleet_tasks WHERE job = $1 ORDER BY part", j.key(id))
	if err != nil || len(parts) == 0 || o.kind == attemptJob && parts[0].state == lost {
		return runner.Result{}, runner.Unknown, err
	}
	result := gather(id, parts)
	if o.kind != pairsJob && parts[0].state != done {
		result.Error = cmp.Or(o.problem, "no runner finished it")
	}
	return result, runner.Done, nil
}

// Wait returns when a job is not Pending.
func (j *Jobs) Wait(ctx context.Context, id string) error {
	return j.news.await(ctx, j.key(id), func() (bool, error) {
		o, known, err := j.outcome(ctx, j.db, j.key(id))
		return !known || o.ended != 0, err
	})
}

// Cancel ends a job early. When it returns, the job is Done with what it finished.
func (j *Jobs) Cancel(ctx context.Context, id string) error {
	err := j.change(ctx, j.key(id), func(job *jobState) error {
		job.stopFrom(0)
		return nil
	})
	if err != nil {
		return err
	}
	patient, cancel := context.WithTimeout(ctx, cancelWait)
	defer cancel()
	if j.Wait(patient, id) == nil {
		return nil
	}
	return j.change(ctx, j.key(id), func(job *jobState) error {
		for _, t := range job.tasks {
			if t.state == leased {
				j.interrupt(job, t, false)
			}
		}
		return nil
	})
}

// Forget drops a job and its result, stopping it if it is Pending.
func (j *Jobs) Forget(id string) {
	ctx, cancel := context.WithTimeout(context.Background(), cancelWait)
	defer cancel()
	_ = j.forget(ctx, j.key(id)) // or else upkeep drops it later
}

func (f *Fleet) forget(ctx context.Context, key string) error {
	var ended int64
	var known bool
	err := f.db.Tx(ctx, key, func(tx *sql.Tx) (err error) {
		if ended, known, err = first(ctx, tx, only[int64], "DELETE FROM fleet_jobs WHERE id = $1 RETURNING ended", key); err != nil {
			return err
		}
		return exec(ctx, tx, "DELETE FROM fleet_tasks WHERE job = $1", key)
	})
	if err == nil && known && ended == 0 {
		f.tell(ctx, newsOfAJob+key)
	}
	return err
}

// Purge drops all that the fleet has of a repository: jobs, code and logs.
func (f *Fleet) Purge(ctx context.Context, repo int64) error {
	errs := f.forgetAll(ctx, "repo = $1", repo)
	return errors.Join(errs, f.db.Tx(ctx, treesLock(repo), func(tx *sql.Tx) (err error) {
		for _, table := range []string{"fleet_trees", "fleet_blobs", "fleet_chunks", "fleet_logs"} {
			err = cmp.Or(err, exec(ctx, tx, "DELETE FROM "+table+" WHERE repo = $1", repo))
		}
		return err
	}))
}

func (f *Fleet) forgetAll(ctx context.Context, where string, args ...any) error {
	keys, err := list(ctx, f.db, only[string], "SELECT id FROM fleet_jobs WHERE "+where, args...)
	for _, key := range keys {
		err = errors.Join(err, f.forget(ctx, key))
	}
	return err
}
