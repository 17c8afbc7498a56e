// Package database opens SQLite and PostgreSQL behind one handle, with what
// several processes need to share one: migrations, named locks and signals.
//
// The same SQL serves both if it keeps to $1 placeholders, the types BIGINT,
// TEXT and BYTEA, RETURNING and ON CONFLICT. A database holds only queues and
// caches: everything that ork decides is in git.
package database

import (
	"context"
	"database/sql"
	"fmt"
	"hash/fnv"
)

// DB is safe for concurrent use. SQLite has one connection, so a query waits for
// any transaction or rows that are still open, even its caller's.
type DB struct {
	*sql.DB
	listeners listeners
	relay     *relay // nil on SQLite
}

// Shared reports whether replicas can share the database: whether it is PostgreSQL.
func (db *DB) Shared() bool { return db.relay != nil }

// Close may be called more than once.
func (db *DB) Close() error {
	if db.Shared() {
		db.relay.close()
	}
	return db.DB.Close()
}

// Tx runs do in a transaction, and commits if it returns nil. Transactions that
// name the same lock run one at a time, as all do on SQLite. PostgreSQL ends a
// transaction that is idle for ten seconds, so do must not wait for anything else.
func (db *DB) Tx(ctx context.Context, lock string, do func(*sql.Tx) error) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return fmt.Errorf("beginning a transaction: %w", err)
	}
	defer func() { _ = tx.Rollback() }() // it fails only if the transaction is over
	if lock != "" && db.Shared() {
		if _, err := tx.ExecContext(ctx, "SELECT pg_advisory_xact_lock($1)", lockKey(lock)); err != nil {
			return fmt.Errorf("waiting for the lock %q: %w", lock, err)
		}
	}
	if err := do(tx); err != nil {
		return err
	}
	if err := tx.Commit(); err != nil {
		return fmt.Errorf("committing: %w", err)
	}
	return nil
}

// lockKey must stay as it is, since replicas of two releases meet in an upgrade.
func lockKey(name string) int64 {
	h := fnv.New64a()
	h.Write([]byte("ork/" + name))
	return int64(h.Sum64())
}
