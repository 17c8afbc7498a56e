package queue

import (
	"context"
	"errors"
	"sync"

	"github.com/riverqueue/river/rivertype"
)

// rescuer repairs what a shared database's failures leave behind in a shard that
// is still held: a job marked as running whose fetch was never answered, or that a
// past holder took, and a lane that waits for a job that a failover has lost.
type rescuer struct {
	shard *shard

	mu      sync.Mutex
	working map[int64]int // by job
	// suspects were running with no worker at the last look. So is any job for a
	// moment before and after its work.
	suspects map[int64]bool
}

func newRescuer(s *shard) *rescuer { return &rescuer{shard: s, working: map[int64]int{}} }

// track is River's middleware around every job.
func (r *rescuer) track(ctx context.Context, job *rivertype.JobRow, work func(context.Context) error) error {
	r.mu.Lock()
	r.working[job.ID]++
	delete(r.suspects, job.ID)
	r.mu.Unlock()
	defer func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.working[job.ID]--; r.working[job.ID] == 0 {
			delete(r.working, job.ID)
		}
	}()
	return work(ctx)
}

func (r *rescuer) rescue(ctx context.Context) error {
	return errors.Join(r.requeueOrphans(ctx), r.replaceLostSteps(ctx))
}

func (r *rescuer) requeueOrphans(ctx context.Context) error {
	s := r.shard
	running, err := r.jobs(ctx, `SELECT id FROM river_job WHERE state = 'running' AND queue = $1`, s.name)
	var orphans []int64
	r.mu.Lock()
	for job := range running {
		if r.working[job] > 0 {
			delete(running, job)
		} else if r.suspects[job] {
			orphans = append(orphans, job)
		}
	}
	r.suspects = running
	r.mu.Unlock()
	if len(orphans) == 0 || !s.valid() {
		return err
	}
	s.q.log.Warn().Str("queue", s.name).Int("jobs", len(orphans)).Msg("running again the jobs that nobody was working on")
	if _, err := s.q.db.ExecContext(ctx, requeue+` AND id = ANY($2)`, s.name, orphans); err != nil {
		return err
	}
	s.q.announce(ctx, []string{s.name})
	return nil
}

// replaceLostSteps looks only at woken lanes, which take every further wake to be
// dealt with. The next wake sets any other lane right.
func (r *rescuer) replaceLostSteps(ctx context.Context) error {
	s := r.shard
	waiting := map[*lane]int64{}
	var jobs []int64
	for _, l := range s.allLanes() {
		l.mu.Lock()
		if l.woken {
			waiting[l], jobs = l.next, append(jobs, l.next)
		}
		l.mu.Unlock()
	}
	if len(jobs) == 0 {
		return nil
	}
	pending, err := r.jobs(ctx, `SELECT id FROM river_job WHERE id = ANY($2) AND queue = $1 AND finalized_at IS NULL`, s.name, jobs)
	for l, job := range waiting {
		l.mu.Lock()
		if err == nil && !pending[job] && l.next == job {
			err = s.storeWake(ctx, l)
		}
		l.mu.Unlock()
	}
	return err
}

func (r *rescuer) jobs(ctx context.Context, query string, args ...any) (map[int64]bool, error) {
	rows, err := r.shard.q.db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	jobs := map[int64]bool{}
	for rows.Next() {
		var job int64
		if err := rows.Scan(&job); err != nil {
			return nil, err
		}
		jobs[job] = true
	}
	return jobs, rows.Err()
}
