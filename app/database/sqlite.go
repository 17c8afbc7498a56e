package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"modernc.org/sqlite"
)

// OpenSQLite opens a file, creating it and its folder if need be. Other processes
// may have it open too. If durable, each commit outlives a power cut; otherwise
// the last few may be undone by one.
func OpenSQLite(ctx context.Context, file string, durable bool) (*DB, error) {
	file, err := filepath.Abs(file)
	if err != nil {
		return nil, err
	}
	if err := makePrivate(file); err != nil {
		return nil, err
	}
	synchronous := "synchronous(NORMAL)"
	if durable {
		synchronous = "synchronous(FULL)"
	}
	dsn := url.URL{Scheme: "file", Path: file, RawQuery: url.Values{
		"_pragma": {"busy_timeout(5000)", "journal_mode(WAL)", synchronous},
		"_txlock": {"immediate"},
	}.Encode()}
	connector, err := sqlite.NewConnector(dsn.String())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	db := sql.OpenDB(preparing{connector})
	db.SetMaxOpenConns(1) // SQLite has one writer: waiting in the pool beats SQLITE_BUSY
	if err := db.PingContext(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", file, err), db.Close())
	}
	return &DB{DB: db}, nil
}

// makePrivate sets the mode that SQLite then copies to its other files. It opens
// no file that exists: closing that would drop this process's locks on it.
func makePrivate(file string) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(file, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, fs.ErrExist) {
		_ = os.Chmod(file, 0o600) // a volume's files may be writable and yet another user's
		return nil
	}
	if err != nil {
		return err
	}
	return f.Close()
}
