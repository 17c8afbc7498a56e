package queue

import (
	"context"
	"time"
)

// askTimeout bounds a query whose caller can do without the answer.
const askTimeout = 2 * time.Second

// Known lists the repositories that were last heard of under an installation: on
// SQLite those woken since the queue was opened, and on a shared database those
// that any replica has stepped.
func (q *Queue) Known(installation int64) (repos []Repo) {
	if q.db.Shared() {
		listed, err := q.listed(installation)
		if err == nil {
			return listed
		}
		q.log.Warn().Err(err).Int64("installation", installation).Msg("only this replica's repositories are known")
	}
	for number := range q.shards {
		s := q.held(number)
		if s == nil {
			continue
		}
		for _, l := range s.allLanes() {
			l.mu.Lock()
			if l.repo.Installation == installation {
				repos = append(repos, l.repo)
			}
			l.mu.Unlock()
		}
	}
	return repos
}

func (q *Queue) listed(installation int64) (repos []Repo, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), askTimeout)
	defer cancel()
	rows, err := q.db.QueryContext(ctx, `SELECT id, owner, name FROM ork_repos WHERE installation = $1 ORDER BY id`, installation)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		r := Repo{Installation: installation}
		if err := rows.Scan(&r.ID, &r.Owner, &r.Name); err != nil {
			return nil, err
		}
		repos = append(repos, r)
	}
	return repos, rows.Err()
}

// list makes a repository known to the other replicas, since any of them may get
// the webhook that suspends its installation. If it fails, the next Step tries again.
func (s *shard) list(ctx context.Context, l *lane, r Repo) {
	if !s.q.db.Shared() || l.listed == r {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	if _, err := s.q.db.ExecContext(ctx, `INSERT INTO ork_repos (id, installation, owner, name) VALUES ($1, $2, $3, $4)
		ON CONFLICT (id) DO UPDATE SET installation = $2, owner = $3, name = $4`, r.ID, r.Installation, r.Owner, r.Name); err == nil {
		l.listed = r
	}
}
