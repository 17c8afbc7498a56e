package database_test

import (
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"ork/app/database"
	"ork/app/database/databasetest"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func number(t *testing.T, db *database.DB, query string) (n int64) {
	t.Helper()
	check(t, db.QueryRowContext(t.Context(), query).Scan(&n))
	return n
}

func TestTheSameSQLServesBoth(t *testing.T) {
	t.Parallel()
	databasetest.Each(t, func(t *testing.T, open func() *database.DB) {
		db := open()
		check(t, db.Migrate(t.Context(), "test", []string{`CREATE TABLE t (id BIGINT PRIMARY KEY, name TEXT, body BYTEA)`}))
		for _, want := range []string{"007", "\x00\xff"} {
			var id int64
			var name string
			var body []byte
			check(t, db.QueryRow(`INSERT INTO t (body, name, id) VALUES ($3, $2, $1)
				ON CONFLICT (id) DO UPDATE SET body = $3 RETURNING id, name, body`, int64(1<<60), "1e3", []byte(want)).Scan(&id, &name, &body))
			if id != 1<<60 || name != "1e3" || string(body) != want {
				t.Errorf("got %d, %q and %q", id, name, body)
			}
		}
	})
}

func TestMigrate(t *testing.T) {
	t.Parallel()
	steps := []string{`CREATE TABLE t (n BIGINT); INSERT INTO t VALUES (1)`, `UPDATE t SET n = n + 1`, `UPDATE t SET n = n * 10`}
	databasetest.Each(t, func(t *testing.T, open func() *database.DB) {
		var replicas sync.WaitGroup
		for _, db := range []*database.DB{open(), open(), open(), open()} {
			replicas.Go(func() {
				if err := errors.Join(db.Migrate(t.Context(), "test", steps[:2]), db.Migrate(t.Context(), "other", nil)); err != nil {
					t.Error(err)
				}
			})
		}
		replicas.Wait()

		db := open()
		if err := db.Migrate(t.Context(), "test", append(steps[:2:2], `UPDATE t SET n = 0; nonsense`)); err == nil || !strings.Contains(err.Error(), "version 3") {
			t.Errorf("a broken step: %v", err)
		}
		check(t, db.Migrate(t.Context(), "test", steps))
		if n := number(t, db, `SELECT sum(n) FROM t`); n != 20 {
			t.Errorf("got %d, so not every step ran exactly once", n)
		}
		if err := db.Migrate(t.Context(), "test", steps[:2]); !errors.Is(err, database.ErrNewer) || !strings.Contains(err.Error(), "upgrade ork") {
			t.Errorf("an older release: %v", err)
		}
	})
}

func TestTransactionsWithOneLockAreSerial(t *testing.T) {
	t.Parallel()
	databasetest.Each(t, func(t *testing.T, open func() *database.DB) {
		first := open()
		check(t, first.Migrate(t.Context(), "test", []string{`CREATE TABLE t (n BIGINT); INSERT INTO t VALUES (0)`}))
		undo := errors.New("undo")
		var writers sync.WaitGroup
		for _, db := range []*database.DB{first, open()} {
			for _, end := range []error{nil, nil, nil, undo} {
				writers.Go(func() {
					err := db.Tx(t.Context(), "count", func(tx *sql.Tx) error {
						var n int64
						read := tx.QueryRow(`SELECT n FROM t`).Scan(&n)
						time.Sleep(10 * time.Millisecond)
						_, written := tx.Exec(`UPDATE t SET n = $1`, n+1)
						return errors.Join(read, written, end)
					})
					if !errors.Is(err, end) {
						t.Errorf("got %v, want %v", err, end)
					}
				})
			}
		}
		writers.Wait()
		if n := number(t, first, `SELECT n FROM t`); n != 6 {
			t.Errorf("counted %d, want 6", n)
		}
	})
}

func TestSQLiteFilesArePrivate(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a new folder?#%")
	db, err := database.OpenSQLite(t.Context(), filepath.Join(dir, "a.db"), true)
	check(t, err)
	defer db.Close()
	check(t, db.Migrate(t.Context(), "test", nil))
	for _, name := range []string{".", "a.db", "a.db-wal"} {
		info, err := os.Stat(filepath.Join(dir, name))
		check(t, err)
		if info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", name, info.Mode())
		}
	}
	if n := number(t, db, "PRAGMA synchronous"); n != 2 {
		t.Errorf("synchronous is %d, want FULL", n)
	}
}
