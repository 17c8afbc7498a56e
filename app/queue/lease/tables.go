package lease

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/pgconn"
)

var errForgotten = errors.New("the database has no record of this replica: it was emptied or restored, " +
	"or another ork has started on a copy of this one's --data folder; start ork again, which rebuilds what it needs")

func schema() []string {
	return []string{`
		CREATE TABLE ork_replicas (id TEXT PRIMARY KEY, seniority BIGSERIAL, expires TIMESTAMPTZ NOT NULL);
		CREATE TABLE ork_shards (
			shard   BIGINT PRIMARY KEY,
			holder  TEXT NOT NULL DEFAULT '',
			term    BIGINT NOT NULL DEFAULT 0,
			expires TIMESTAMPTZ NOT NULL DEFAULT '-infinity');
		INSERT INTO ork_shards (shard) SELECT generate_series(0, 15)`,
	}
}

// register has the replica take the place of the one before it, if there is one.
func (r *Replica) register(ctx context.Context, tx *sql.Tx, before []byte) error {
	// The ids are compared as bytes, since a crash can leave anything in the file.
	if _, err := tx.ExecContext(ctx, `
		WITH succeeded AS (UPDATE ork_replicas SET id = $1 WHERE convert_to(id, 'UTF8') = $2 RETURNING id),
		inherited AS (UPDATE ork_shards SET holder = $1 WHERE holder <> '' AND convert_to(holder, 'UTF8') = $2)
		INSERT INTO ork_replicas (id, expires) SELECT $1, now() WHERE NOT EXISTS (SELECT FROM succeeded)`, r.id, before); err != nil {
		return err
	}
	_, err := tx.ExecContext(ctx, `DELETE FROM ork_replicas WHERE expires < now() - interval '7 days' AND id <> $1`, r.id)
	return err
}

// attend has the others count this replica for a while longer, or no longer.
func (r *Replica) attend(ctx context.Context, present bool) error {
	var seconds float64
	if present {
		seconds = r.timing.Expire.Seconds()
	}
	err := r.conn.QueryRowContext(ctx, `UPDATE ork_replicas SET expires = now() + make_interval(secs => $2)
		WHERE id = $1 RETURNING id`, r.id, seconds).Scan(new(string))
	const undefinedTable = "42P01"
	if refusal, ok := errors.AsType[*pgconn.PgError](err); errors.Is(err, sql.ErrNoRows) || ok && refusal.Code == undefinedTable {
		return errForgotten
	}
	if err == nil && present != r.present {
		r.present = present
		r.db.Signal(ctx, topic, "")
	}
	return err
}

// share gives the odd shards to the senior replicas, which have them already.
func (r *Replica) share(ctx context.Context) (int, error) {
	var others, senior int
	if err := r.conn.QueryRowContext(ctx, `
		SELECT count(*), count(*) FILTER (WHERE seniority < (SELECT seniority FROM ork_replicas WHERE id = $1))
		FROM ork_replicas WHERE expires > now() AND id <> $1`, r.id).Scan(&others, &senior); err != nil {
		return 0, fmt.Errorf("counting replicas: %w", err)
	}
	share := Shards / (others + 1)
	if senior < Shards%(others+1) {
		share++
	}
	return share, nil
}

func (r *Replica) extend(ctx context.Context, held []*Lease) (map[int]int64, error) {
	return terms(r.conn.QueryContext(ctx, `UPDATE ork_shards SET expires = now() + make_interval(secs => $2)
		WHERE holder = $1 AND shard = ANY($3) RETURNING shard, term`, r.id, r.timing.Expire.Seconds(), shardsOf(held)))
}

// claim takes up to n more shards, first those that are in this replica's name.
func (r *Replica) claim(ctx context.Context, n int, held []*Lease) (map[int]int64, error) {
	return terms(r.conn.QueryContext(ctx, `
		WITH free AS MATERIALIZED (
			SELECT shard FROM ork_shards WHERE (holder = $1 OR expires < now()) AND shard <> ALL($3)
			ORDER BY holder = $1 DESC, shard LIMIT $4 FOR UPDATE SKIP LOCKED)
		UPDATE ork_shards SET holder = $1, term = term + 1, expires = now() + make_interval(secs => $2)
		WHERE shard IN (SELECT shard FROM free) RETURNING shard, term`, r.id, r.timing.Expire.Seconds(), shardsOf(held), n))
}

func shardsOf(leases []*Lease) []int64 {
	shards := make([]int64, len(leases))
	for i, l := range leases {
		shards[i] = int64(l.Shard)
	}
	return shards
}

func terms(rows *sql.Rows, err error) (map[int]int64, error) {
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	byShard := map[int]int64{}
	for rows.Next() {
		var shard int
		var term int64
		if err := rows.Scan(&shard, &term); err != nil {
			return nil, err
		}
		byShard[shard] = term
	}
	return byShard, rows.Err()
}
