package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/pgconn"
)

// ErrNewer means that a later release has migrated the database.
var ErrNewer = errors.New("the database is newer than this ork")

// Migrate brings one part's tables up to date. steps[i] is the SQL of version
// i+1, which may be several statements, and must never change once released.
// Several processes may call it at once.
func (db *DB) Migrate(ctx context.Context, part string, steps []string) error {
	for done := false; !done; {
		// One lock serves all parts, since they share the table of versions.
		err := db.Tx(ctx, "schema", func(tx *sql.Tx) (err error) {
			done, err = nextStep(ctx, tx, part, steps)
			return err
		})
		if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && (refusal.Code == "42501" || refusal.Code == "3F000") {
			err = fmt.Errorf("%w: make the URL's user the owner of the database", err)
		}
		if err != nil {
			return fmt.Errorf("migrating the tables of the %s: %w", part, err)
		}
	}
	return nil
}

func nextStep(ctx context.Context, tx *sql.Tx, part string, steps []string) (done bool, err error) {
	if _, err := tx.ExecContext(ctx, `CREATE TABLE IF NOT EXISTS ork_schema (part TEXT PRIMARY KEY, version BIGINT NOT NULL)`); err != nil {
		return false, err
	}
	var found int
	if err := tx.QueryRowContext(ctx, `SELECT coalesce(max(version), 0) FROM ork_schema WHERE part = $1`, part).Scan(&found); err != nil {
		return false, err
	}
	if found > len(steps) {
		return false, fmt.Errorf("%w (version %d, and it reads up to %d): upgrade ork, or give it an empty database, as this one holds only pending work and caches",
			ErrNewer, found, len(steps))
	}
	if found == len(steps) {
		return true, nil
	}
	if _, err := tx.ExecContext(ctx, steps[found]); err != nil {
		return false, fmt.Errorf("version %d: %w", found+1, err)
	}
	_, err = tx.ExecContext(ctx, `INSERT INTO ork_schema (part, version) VALUES ($1, $2)
		ON CONFLICT (part) DO UPDATE SET version = excluded.version`, part, found+1)
	return found+1 == len(steps), err
}
