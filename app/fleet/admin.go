package fleet

import (
	"context"
	"time"
	"unicode/utf8"

	"ork/app/database"
	"ork/runner"
)

// Runner is what an operator is shown of one.
type Runner struct {
	ID   string `json:"id"`
	Pool string `json:"pool"`
	// State is idle, busy, offline or revoked.
	State     string       `json:"state"`
	Seen      time.Time    `json:"seen"`
	Repo      string       `json:"repo,omitempty"` // that it is busy for
	Platform  string       `json:"platform"`
	CPUs      int          `json:"cpus"`
	Memory    int64        `json:"memory"`
	Sandboxes []string     `json:"sandboxes"`
	Labels    []string     `json:"labels"`
	GPUs      []runner.GPU `json:"gpus"`
	Data      []string     `json:"data"`
	Network   []string     `json:"network"`
	Providers []string     `json:"providers"`
}

// Runners lists all that the database knows of, by pool and id.
func Runners(ctx context.Context, db *database.DB) ([]Runner, error) {
	type row struct {
		member
		repo string
	}
	rows, err := list(ctx, db, func(r *row) []any { return []any{&r.id, &r.poolName, &r.state, &r.seen, fromJSON(&r.offer), &r.repo} }, `
		SELECT r.id, r.pool, r.state, r.seen, r.offer, coalesce((SELECT max(j.repo_name) FROM fleet_tasks t JOIN fleet_jobs j ON j.id = t.job
			WHERE t.state = 'leased' AND t.runner = r.id), '') FROM fleet_runners r ORDER BY r.pool, r.id`)
	runners := []Runner{}
	for _, row := range rows {
		m := row.offer.Machine
		r := Runner{
			ID: row.id, Pool: row.poolName, State: "idle", Seen: time.UnixMilli(row.seen).UTC(), Platform: m.Platform, CPUs: m.CPUs, Memory: row.offer.Memory,
			Sandboxes: row.offer.Sandboxes(), Labels: orEmpty(m.Labels), GPUs: orEmpty(m.GPUs), Data: orEmpty(m.Data), Network: orEmpty(m.Network),
			Providers: orEmpty(m.Providers),
		}
		switch {
		case row.state == "revoked":
			r.State = "revoked"
		case row.state == "left" || time.Since(r.Seen) > DefaultLease:
			r.State = "offline"
		case row.repo != "":
			r.State, r.Repo = "busy", row.repo
		}
		runners = append(runners, r)
	}
	return runners, err
}

func orEmpty[T any](list []T) []T { return append([]T{}, list...) }

// Revoke shuts out the runner with an id, or all with a name, and returns their
// ids. Their next call is refused, and their tasks go to others. The built-in
// runner is the App's own to turn off.
func Revoke(ctx context.Context, db *database.DB, name string) ([]string, error) {
	if !validName.MatchString(name[:min(len(name), 63)]) || !utf8.ValidString(name) {
		return nil, nil
	}
	ids, err := list(ctx, db, only[string], "UPDATE fleet_runners SET state = 'revoked' WHERE (id = $1 OR name = $1) AND pool <> $2 RETURNING id", name, BuiltIn)
	if len(ids) > 0 {
		db.Signal(ctx, topic, runnerGone)
	}
	return ids, err
}
