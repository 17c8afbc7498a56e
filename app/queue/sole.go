package queue

import (
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"

	"ork/app/database"
)

// format versions the jobs' kinds and arguments in a file. River versions its own tables.
const format = 1

// sole is the engine of a SQLite file, which the folder's lock keeps to one process.
type sole struct {
	q     *Queue
	river *river.Client[*sql.Tx]
}

func openSole(ctx context.Context, q *Queue, dir string) (_ *sole, err error) {
	file := filepath.Join(dir, "queue.db")
	// An acknowledged webhook must outlive a power cut.
	if q.db, err = database.OpenSQLite(ctx, file, true); err != nil {
		return nil, err
	}
	driver := soleDriver{riversqlite.New(q.db.DB)}
	if err := migrateFile(ctx, q.db, driver); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	s := q.newShard(0, nil)
	if err := s.reclaim(ctx); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	client, err := river.NewClient(driver, s.config(200*time.Millisecond, q.log))
	if err != nil {
		return nil, err
	}
	q.shards = make([]atomic.Pointer[shard], 1)
	q.shards[0].Store(s)
	q.writer = &committer{river: client}
	return &sole{q, client}, nil
}

func migrateFile(ctx context.Context, db *database.DB, driver soleDriver) error {
	var found int
	if err := db.QueryRowContext(ctx, "PRAGMA user_version").Scan(&found); err != nil {
		return err
	}
	if found > format {
		return fmt.Errorf("%w (format %d, and it reads up to %d): upgrade ork, or delete the file, which holds only pending work",
			database.ErrNewer, found, format)
	}
	migrator, err := rivermigrate.New(driver, &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	if _, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, fmt.Sprintf("PRAGMA user_version = %d", format))
	return err
}

func (e *sole) start(ctx context.Context) error {
	err := e.river.Start(ctx)
	if err == nil {
		signal(e.q.gained)
	}
	return err
}

func (e *sole) stop(ctx context.Context) error { return e.river.StopAndCancel(ctx) }

// soleDriver is River's driver for a database that no other process uses. With
// no listener, an insert signals the workers directly, where the listener would
// poll a table of notifications every 50 ms.
type soleDriver struct{ *riversqlite.Driver }

func (soleDriver) SupportsListener() bool     { return false }
func (soleDriver) SupportsListenNotify() bool { return false }
