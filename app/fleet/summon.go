package fleet

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	// summonWait is how long a workflow's run has to bring its runner.
	summonWait = 10 * time.Minute
	// problemFor is how long a pool that failed to start a runner is left alone.
	problemFor = 5 * time.Minute
)

// Workflows starts runs of GitHub Actions workflows.
type Workflows interface {
	Dispatch(ctx context.Context, repository, workflow, ref string, inputs map[string]string) error
}

// summon starts runners for the pools that GitHub Actions serves. A summons is
// written down before it is sent, so that replicas don't each send their own.
func (f *Fleet) summon(ctx context.Context) {
	if !slices.ContainsFunc(f.opts.Pools, func(p Pool) bool { return p.Actions != nil }) {
		return
	}
	every(ctx, f.tick(), nil, func() {
		bounded, cancel := context.WithTimeout(ctx, 2*time.Minute)
		defer cancel()
		_ = f.summonAll(bounded) // upkeep reports a database that is down
	})
}

func (f *Fleet) summonAll(ctx context.Context) error {
	if err := f.ageSummonses(ctx); err != nil {
		return err
	}
	jobs, err := f.waitingJobs(ctx)
	if len(jobs) == 0 {
		return err
	}
	r, err := f.runners(ctx)
	if err != nil {
		return err
	}
	// An idle runner takes a task at once, and costs nothing more.
	jobs = slices.DeleteFunc(jobs, func(j waitingJob) bool { return j.submitted > f.ago(upkeepEvery) })
	for _, p := range r.standby {
		tasks := 0
		jobs = slices.DeleteFunc(jobs, func(j waitingJob) bool { // so that one pool is asked, not each
			mine := r.summonable(p, j.demand)
			tasks += flag(mine) * j.tasks
			return mine
		})
		if tasks > 0 {
			err = errors.Join(err, f.summonOne(ctx, p, tasks))
		}
	}
	return err
}

// summonOne starts one more runner, if the pool has room and tasks for it.
func (f *Fleet) summonOne(ctx context.Context, p *Pool, tasks int) error {
	id, wanted := randomID(20), false
	err := f.db.Tx(ctx, "summon "+p.Name, func(tx *sql.Tx) error {
		counts, _, err := first(ctx, tx, func(n *[2]int) []any { return []any{&n[0], &n[1]} }, `SELECT
			(SELECT count(*) FROM fleet_summons WHERE pool = $1),
			(SELECT count(*) FROM fleet_runners WHERE pool = $1 AND state = 'in' AND seen > $2)`, p.Name, f.ago(f.opts.Lease))
		coming, online := counts[0], counts[1]
		if wanted = err == nil && coming < tasks && coming+online < p.Actions.Most; !wanted {
			return err
		}
		return exec(ctx, tx, "INSERT INTO fleet_summons (id, pool, at, problem) VALUES ($1, $2, $3, '')", id, p.Name, f.now())
	})
	if err != nil || !wanted {
		return err
	}
	a := p.Actions
	err = f.opts.Workflows.Dispatch(ctx, a.Repository, a.Workflow, a.Ref, map[string]string{"runs_on": string(encode(a.RunsOn)), "labels": strings.Join(a.Labels, ",")})
	if err == nil || ctx.Err() != nil {
		f.opts.Log.Info().Str("pool", p.Name).Msg("started a workflow for a runner")
		return err
	}
	f.opts.Log.Error().Err(err).Str("pool", p.Name).Msg("starting a workflow for a runner")
	defer f.tell(ctx, runnerGone)
	return exec(ctx, f.db, "UPDATE fleet_summons SET problem = $2 WHERE id = $1", id, strings.ToValidUTF8(strings.ReplaceAll(err.Error(), "\x00", ""), "?"))
}

// ageSummonses turns one that was not answered into a problem, and ends old problems.
func (f *Fleet) ageSummonses(ctx context.Context) error {
	unanswered := fmt.Sprintf("its workflow brought no runner within %.0f minutes; see that workflow's runs", summonWait.Minutes())
	begun, err := list(ctx, f.db, only[string], "UPDATE fleet_summons SET problem = $1, at = $2 WHERE problem = '' AND at < $3 RETURNING id", unanswered, f.now(), f.ago(summonWait))
	if err != nil {
		return err
	} else if len(begun) > 0 {
		f.tell(ctx, runnerGone)
	}
	ended, err := list(ctx, f.db, only[string], "DELETE FROM fleet_summons WHERE problem <> '' AND at < $1 RETURNING id", f.ago(problemFor))
	if len(ended) > 0 {
		f.tell(ctx, newRunner) // as good as one, for those who wait
	}
	return err
}

// answerSummons notes that a pool's workflow works.
func (f *Fleet) answerSummons(ctx context.Context, p *Pool) {
	// If this fails, the pool is one runner short for a while.
	_ = f.db.Tx(ctx, "summon "+p.Name, func(tx *sql.Tx) error {
		return exec(ctx, tx, `DELETE FROM fleet_summons WHERE pool = $1 AND
			(problem <> '' OR id IN (SELECT id FROM fleet_summons WHERE pool = $1 AND problem = '' ORDER BY at LIMIT 1))`, p.Name)
	})
}

func (f *Fleet) summonsProblems(ctx context.Context) (map[string]string, error) {
	rows, err := list(ctx, f.db, func(row *[2]string) []any { return []any{&row[0], &row[1]} }, "SELECT pool, problem FROM fleet_summons WHERE problem <> ''")
	problems := map[string]string{}
	for _, row := range rows {
		problems[row[0]] = row[1]
	}
	return problems, err
}
