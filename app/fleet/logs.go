package fleet

import (
	"context"
	"strings"
	"time"

	"ork/app/database"
	"ork/runner/remote"
)

// Logs are kept for a day, and on a busy fleet for less.
const (
	keepLogs = day
	mostLogs = 100_000
)

// Log is a piece of what a runner said about a lease.
type Log struct {
	Time        time.Time
	Runner, Job string
	Text        string
}

func (f *Fleet) storeLog(ctx context.Context, q querier, held *tenure, log remote.Log) error {
	switch {
	case log.Offset < 0 || log.Offset > remote.MaxLog-len(log.Text):
		return refuse(remote.TooLarge, "a lease's log must be under %d bytes", remote.MaxLog)
	case len(log.Text) == 0:
		return nil
	}
	// Pieces may not overlap, or the limit would bound nothing. A repeat may be longer.
	return exec(ctx, q, `INSERT INTO fleet_logs (task, attempt, start, repo, job, runner, at, text)
		SELECT $1, $2, $3, $4, $5, $6, $7, $8 WHERE NOT EXISTS (SELECT 1 FROM fleet_logs
			WHERE task = $1 AND attempt = CAST($2 AS BIGINT) AND (start > CAST($3 AS BIGINT) OR start < $3 AND start + length(text) > $3))
		ON CONFLICT (task, attempt, start) DO UPDATE SET text = excluded.text WHERE length(excluded.text) > length(fleet_logs.text)`,
		held.task, held.attempt, log.Offset, held.repo, held.job, held.id, f.now(), log.Text)
}

func (f *Fleet) tidyLogs(ctx context.Context) error {
	oldest, _, err := first(ctx, f.db, only[int64], "SELECT at FROM fleet_logs ORDER BY at DESC LIMIT 1 OFFSET $1", mostLogs)
	if err != nil {
		return err
	}
	return exec(ctx, f.db, "DELETE FROM fleet_logs WHERE at < $1", max(oldest, f.ago(keepLogs)))
}

// LogReader reads logs, and on each further call what is new in them.
type LogReader struct {
	DB *database.DB
	// Of, if set, begins the id of the runner, or of the attempt, to read about.
	Of    string
	Since time.Time

	read map[piece]int // how much of each piece that may come again
}

type piece struct {
	task           string
	attempt, start int
}

// Next returns what has not been returned yet, oldest first.
func (r *LogReader) Next(ctx context.Context) ([]Log, error) {
	type row struct {
		piece
		Log
		at   int64
		text []byte
	}
	rows, err := list(ctx, r.DB, func(r *row) []any { return []any{&r.task, &r.attempt, &r.start, &r.Job, &r.Runner, &r.at, &r.text} }, `
		SELECT task, attempt, start, job, runner, at, text FROM fleet_logs
		WHERE at >= $1 AND (substr(runner, 1, length($2)) = $2 OR job LIKE $3 ESCAPE '!') ORDER BY at, task, attempt, start`,
		r.Since.UnixMilli(), r.Of, "%/"+strings.NewReplacer("%", "!%", "_", "!_", "!", "!!").Replace(r.Of)+"%")
	if err != nil {
		return nil, err
	}
	var logs []Log
	read := map[piece]int{}
	for _, row := range rows {
		row.Time, read[row.piece] = time.UnixMilli(row.at), len(row.text)
		_, row.Job, _ = strings.Cut(row.Job, "/")
		if row.Text = string(row.text[min(r.read[row.piece], len(row.text)):]); row.Text != "" {
			logs = append(logs, row.Log)
		}
		// Replicas don't write in order of time, so the last minute is read again.
		if since := row.Time.Add(-time.Minute); since.After(r.Since) {
			r.Since = since
		}
	}
	r.read = read
	return logs, nil
}
