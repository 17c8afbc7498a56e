package fleet

import (
	"context"
	"fmt"

	"ork/app/database"
)

// version1 must never change. A later version is a further step in Migrate.
const version1 = `
CREATE TABLE fleet_runners (
	id         TEXT PRIMARY KEY,
	name       TEXT NOT NULL,
	pool       TEXT NOT NULL,
	credential TEXT NOT NULL UNIQUE, -- a fingerprint, like token
	token      TEXT NOT NULL,
	offer      TEXT NOT NULL,
	state      TEXT NOT NULL,        -- in, left or revoked
	arrived    BIGINT NOT NULL,      -- when it last came online, or its offer changed
	seen       BIGINT NOT NULL
);
CREATE TABLE fleet_jobs (
	id         TEXT PRIMARY KEY,
	repo       BIGINT NOT NULL,
	repo_name  TEXT NOT NULL,
	kind       TEXT NOT NULL,        -- pairs, attempt or probe
	needs      TEXT NOT NULL,
	background BIGINT NOT NULL,
	warm       TEXT NOT NULL,        -- the key of its last build
	allowance  BIGINT NOT NULL,
	declined   TEXT NOT NULL,        -- why, by runner
	problem    TEXT NOT NULL,        -- why no runner took it up
	submitted  BIGINT NOT NULL,
	ended      BIGINT NOT NULL       -- 0 until it is done
);
CREATE TABLE fleet_tasks (
	id      TEXT PRIMARY KEY,
	job     TEXT NOT NULL,
	part    BIGINT NOT NULL,
	pairs   BIGINT NOT NULL,
	state   TEXT NOT NULL,           -- queued, leased, done, lost or dropped
	attempt BIGINT NOT NULL DEFAULT 0,
	failed  BIGINT NOT NULL DEFAULT 0,
	runner  TEXT NOT NULL DEFAULT '',
	began   BIGINT NOT NULL DEFAULT 0,
	expires BIGINT NOT NULL DEFAULT 0,
	cancel  BIGINT NOT NULL DEFAULT 0,
	ends    BIGINT NOT NULL DEFAULT 0, -- no later part can count
	spent   BIGINT NOT NULL DEFAULT 0, -- microseconds, over all attempts
	longest BIGINT NOT NULL,           -- that a lease can be kept for
	trees   TEXT NOT NULL,
	body    BYTEA NOT NULL,
	result  BYTEA
);
CREATE INDEX fleet_tasks_job ON fleet_tasks (job, part);
CREATE INDEX fleet_tasks_state ON fleet_tasks (state, runner);
CREATE TABLE fleet_trees (
	repo     BIGINT NOT NULL,
	digest   TEXT NOT NULL,
	used     BIGINT NOT NULL,
	manifest BYTEA NOT NULL,
	PRIMARY KEY (repo, digest)
);
CREATE TABLE fleet_blobs (
	repo  BIGINT NOT NULL,
	id    TEXT NOT NULL,
	whole BIGINT NOT NULL,
	used  BIGINT NOT NULL,
	PRIMARY KEY (repo, id)
);
CREATE TABLE fleet_chunks (
	repo BIGINT NOT NULL,
	id   TEXT NOT NULL,
	part BIGINT NOT NULL,
	data BYTEA NOT NULL,
	PRIMARY KEY (repo, id, part)
);
CREATE TABLE fleet_logs (
	task    TEXT NOT NULL,
	attempt BIGINT NOT NULL,
	start   BIGINT NOT NULL,
	repo    BIGINT NOT NULL,
	job     TEXT NOT NULL,
	runner  TEXT NOT NULL,
	at      BIGINT NOT NULL,
	text    BYTEA NOT NULL,
	PRIMARY KEY (task, attempt, start)
);
CREATE INDEX fleet_logs_at ON fleet_logs (at);
CREATE TABLE fleet_summons (
	id      TEXT PRIMARY KEY,
	pool    TEXT NOT NULL,
	at      BIGINT NOT NULL,
	problem TEXT NOT NULL
);`

// version2 gives tasks their dollars.
const version2 = `
ALTER TABLE fleet_tasks ADD COLUMN usd DOUBLE PRECISION NOT NULL DEFAULT 0;
ALTER TABLE fleet_tasks ADD COLUMN forfeit DOUBLE PRECISION NOT NULL DEFAULT 0;`

// Migrate brings the fleet's tables up to date.
func Migrate(ctx context.Context, db *database.DB) error {
	if err := db.Migrate(ctx, "fleet", []string{version1, version2}); err != nil {
		return fmt.Errorf("preparing the fleet's tables: %w", err)
	}
	return nil
}
