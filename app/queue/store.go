package queue

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"
	"golang.org/x/sys/unix"

	"ork/app/database"
)

// format versions the jobs' kinds and arguments. River versions its own tables.
const format = 1

// store is the database, and the lock that keeps it to one process.
type store struct {
	db   *database.DB
	lock *os.File
}

func openStore(ctx context.Context, dir string) (*store, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	lock, err := lockFolder(dir)
	if err != nil {
		return nil, err
	}
	file := filepath.Join(dir, "queue.db")
	// An acknowledged webhook must outlive a power cut.
	db, err := database.OpenSQLite(ctx, file, true)
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	s := &store{db: db, lock: lock}
	if err := s.prepare(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", file, err), s.close())
	}
	return s, nil
}

// lockFolder takes a lock that the kernel drops however the process ends.
func lockFolder(dir string) (*os.File, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	f, err := os.OpenFile(filepath.Join(dir, "queue.lock"), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
		f.Close()
		if errors.Is(err, unix.EWOULDBLOCK) {
			return nil, fmt.Errorf("another ork is using %s: stop it, or give this one another --data folder", dir)
		}
		return nil, fmt.Errorf("locking %s: %w", dir, err)
	}
	return f, nil
}

func (s *store) prepare(ctx context.Context) error {
	var found int
	if err := s.db.QueryRowContext(ctx, "PRAGMA user_version").Scan(&found); err != nil {
		return err
	}
	if found > format {
		return fmt.Errorf("its format is %d and this ork reads up to %d: upgrade ork, or delete the file, which holds only pending work", found, format)
	}
	migrator, err := rivermigrate.New(s.driver(), &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	if _, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return err
	}
	// The lock proves that whoever ran these jobs, or led River's upkeep, is
	// dead. River itself cannot know that, and would wait for them.
	_, err = s.db.ExecContext(ctx, fmt.Sprintf(`
		PRAGMA user_version = %d;
		UPDATE river_job SET state = 'available', attempt = max(attempt - 1, 0) WHERE state = 'running';
		DELETE FROM river_leader;`, format))
	return err
}

// deleteFinished goes in small batches, since webhooks wait for the one
// connection meanwhile. The plus keeps SQLite off the index by state, where it
// would wade through days of finished events for each batch.
func (s *store) deleteFinished(ctx context.Context, kinds ...string) error {
	const batch = 500
	for _, kind := range kinds {
		for deleted := int64(batch); deleted == batch; {
			result, err := s.db.ExecContext(ctx, `DELETE FROM river_job WHERE id IN (
				SELECT id FROM river_job WHERE kind = ? AND +state = 'completed' LIMIT ?)`, kind, batch)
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

func (s *store) close() error {
	// Closing alone would leave the lock with any child that is between fork and exec.
	return errors.Join(s.db.Close(), unix.Flock(int(s.lock.Fd()), unix.LOCK_UN), s.lock.Close())
}

func (s *store) driver() soleDriver { return soleDriver{riversqlite.New(s.db.DB)} }

// soleDriver is River's driver for a database that no other process uses. With
// no listener, an insert signals the workers directly, where the listener would
// poll a table of notifications every 50 ms.
type soleDriver struct{ *riversqlite.Driver }

func (soleDriver) SupportsListener() bool     { return false }
func (soleDriver) SupportsListenNotify() bool { return false }
