package fleet

import (
	"context"
	"slices"
	"strings"
	"time"

	"ork/runner"
)

// Window is what the people of one repository may see of the fleet. It names no
// other repository, and no pool that does not serve theirs.
type Window struct {
	fleet *Fleet
	id    int64
	name  string
}

// Window returns that of the repository with this id and owner/name.
func (f *Fleet) Window(id int64, name string) Window { return Window{f, id, name} }

// Activity is the fleet at one moment.
type Activity struct {
	Runners []Runner // Repo is set only on those that are busy for this repository
	Jobs    []Job    // the repository's, oldest first
	// Others counts the jobs of other repositories that wait.
	Others int
}

// Job is one that has not ended.
type Job struct {
	ID string
	// Attempt is the key of the attempt that it has pairs of. An agent's job has none.
	Attempt    string
	Kind       string
	Needs      runner.Needs
	Background bool
	Submitted  time.Time
	// These count its parts.
	Waiting, Running int
}

// Activity reads the runners and the queue.
func (w Window) Activity(ctx context.Context) (a Activity, err error) {
	if a.Runners, err = Runners(ctx, w.fleet.db); err != nil {
		return a, err
	}
	a.Runners = slices.DeleteFunc(a.Runners, func(r Runner) bool {
		pool := w.fleet.pools[r.Pool]
		return pool == nil || !pool.serves(w.name) || r.State == "revoked" || time.Since(r.Seen) > day
	})
	for i, r := range a.Runners {
		if !strings.EqualFold(r.Repo, w.name) {
			a.Runners[i].Repo = ""
		}
	}
	type row struct {
		Job
		repo, background, submitted int64
	}
	rows, err := list(ctx, w.fleet.db, func(r *row) []any {
		return []any{&r.ID, &r.repo, &r.Kind, fromJSON(&r.Needs), &r.background, &r.submitted, &r.Waiting, &r.Running}
	}, `SELECT j.id, j.repo, j.kind, j.needs, j.background, j.submitted,
			count(CASE WHEN t.state = 'queued' THEN 1 END), count(CASE WHEN t.state = 'leased' THEN 1 END)
		FROM fleet_jobs j JOIN fleet_tasks t ON t.job = j.id WHERE j.ended = 0 GROUP BY j.id ORDER BY j.submitted, j.id`)
	for _, r := range rows {
		if r.repo != w.id {
			a.Others += min(r.Waiting, 1)
			continue
		}
		_, r.ID, _ = strings.Cut(r.ID, "/")
		if r.Background, r.Submitted = r.background != 0, time.UnixMilli(r.submitted).UTC(); r.Kind == pairsJob {
			r.Attempt, _, _ = strings.Cut(r.ID, "-")
		}
		a.Jobs = append(a.Jobs, r.Job)
	}
	return a, err
}

// Logs returns the last pieces that runners sent, between two times, about an attempt.
func (w Window) Logs(ctx context.Context, attempt string, from, to time.Time) ([]Log, error) {
	const most = 200
	type row struct {
		Log
		at   int64
		text []byte
	}
	rows, err := list(ctx, w.fleet.db, func(r *row) []any { return []any{&r.Runner, &r.at, &r.text} }, `
		SELECT runner, at, text FROM fleet_logs WHERE at BETWEEN $1 AND $2 AND substr(job, 1, length($3)) = $3
		ORDER BY at DESC, task DESC, attempt DESC, start DESC LIMIT $4`,
		from.UnixMilli(), to.UnixMilli(), jobKey(w.id, attempt+"-"), most)
	var logs []Log
	for _, r := range slices.Backward(rows) {
		logs = append(logs, Log{Time: time.UnixMilli(r.at).UTC(), Runner: r.Runner, Text: string(r.text)})
	}
	return logs, err
}
