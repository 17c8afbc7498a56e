package fleet

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"ork/runner/remote"
)

// backgroundWait is how long ork's own work gives way to people's. Without a
// bound, one busy repository could keep another's from ever running.
const backgroundWait = 10 * time.Minute

// desk is where the runners that have called this replica wait for a task.
type desk struct {
	changed chan struct{}
	// turns says when each repository was last served. Only dispatch uses it.
	turns map[int64]int64
	turn  int64

	mu      sync.Mutex
	waiting []*waiter
}

type waiter struct {
	*member
	warm  []string
	lease chan *remote.Lease // yields once, if dispatch takes it off the list
}

func newDesk() *desk { return &desk{changed: make(chan struct{}, 1), turns: map[int64]int64{}} }

// wait returns a lease, or nil once ctx ends.
func (d *desk) wait(ctx context.Context, m *member, warm []string) *remote.Lease {
	w := &waiter{m, warm, make(chan *remote.Lease, 1)}
	d.mu.Lock()
	d.waiting = append(d.waiting, w)
	d.mu.Unlock()
	nudge(d.changed)
	select {
	case lease := <-w.lease:
		return lease
	case <-ctx.Done():
	}
	d.mu.Lock()
	i := slices.Index(d.waiting, w)
	if i >= 0 {
		d.waiting = slices.Delete(d.waiting, i, i+1)
	}
	d.mu.Unlock()
	if i >= 0 {
		return nil
	}
	return <-w.lease
}

func (d *desk) empty() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return len(d.waiting) == 0
}

// take picks the runner for a job: one that has its build, or else the one that
// fewest other jobs could need.
func (d *desk) take(job *waitingJob) *waiter {
	cost := func(w *waiter) []int {
		m := w.offer.Machine
		return []int{flag(!slices.Contains(w.warm, job.warm)), len(m.GPUs), len(m.Labels) + len(m.Data) + len(m.Network) + len(m.Providers) + len(m.Grants)}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	best := -1
	for i, w := range d.waiting {
		if w.fits(job.demand) && (best < 0 || slices.Compare(cost(w), cost(d.waiting[best])) < 0) {
			best = i
		}
	}
	if best < 0 {
		return nil
	}
	w := d.waiting[best]
	d.waiting = slices.Delete(d.waiting, best, best+1)
	return w
}

// waitingJob is a job with tasks in the queue.
type waitingJob struct {
	demand
	key, warm  string
	repoID     int64
	background bool
	submitted  int64
	tasks      int
}

// waitingJobs lists the oldest first.
func (f *Fleet) waitingJobs(ctx context.Context) ([]waitingJob, error) {
	return list(ctx, f.db, func(j *waitingJob) []any {
		return []any{&j.key, &j.repoID, &j.repo, fromJSON(&j.needs), fromJSON(&j.declined), &j.warm, &j.background, &j.submitted, &j.tasks}
	}, `SELECT j.id, j.repo, j.repo_name, j.needs, j.declined, j.warm, j.background, j.submitted, count(*)
		FROM fleet_tasks t JOIN fleet_jobs j ON j.id = t.job WHERE t.state = 'queued' GROUP BY j.id ORDER BY j.submitted, j.id`)
}

func (f *Fleet) dispatch(ctx context.Context) {
	every(ctx, upkeepEvery, f.desk.changed, func() {
		if !f.desk.empty() {
			bounded, cancel := context.WithTimeout(ctx, dbLimit)
			defer cancel()
			if err := f.handOut(bounded); err != nil && ctx.Err() == nil {
				f.seldom.Warn().Err(err).Msg("handing out jobs")
			}
		}
	})
}

// handOut gives tasks to waiting runners. People's work goes first. Then comes
// the repository with the fewest runners, then the one whose turn it is, and
// within a repository the oldest job.
func (f *Fleet) handOut(ctx context.Context) error {
	jobs, err := f.waitingJobs(ctx)
	if len(jobs) == 0 {
		return err
	}
	leases, err := list(ctx, f.db, only[int64], "SELECT j.repo FROM fleet_tasks t JOIN fleet_jobs j ON j.id = t.job WHERE t.state = 'leased'")
	if err != nil {
		return err
	}
	running, overdue := map[int64]int{}, f.ago(backgroundWait)
	for _, repo := range leases {
		running[repo]++
	}
	order := func(a, b *waitingJob) int {
		return cmp.Or(
			flag(a.background && a.submitted > overdue)-flag(b.background && b.submitted > overdue),
			running[a.repoID]-running[b.repoID],
			cmp.Compare(f.desk.turns[a.repoID], f.desk.turns[b.repoID]))
	}
	for len(jobs) > 0 && !f.desk.empty() {
		next := 0
		for i := range jobs {
			if order(&jobs[i], &jobs[next]) < 0 {
				next = i
			}
		}
		job := &jobs[next]
		if w := f.desk.take(job); w == nil {
			job.tasks = 0
		} else if err := f.serve(ctx, w, job, running); err != nil {
			return err
		}
		if job.tasks == 0 {
			jobs = slices.Delete(jobs, next, next+1)
		}
	}
	return nil
}

// serve leases a job's next task to a waiter that has been taken off the list.
func (f *Fleet) serve(ctx context.Context, w *waiter, job *waitingJob, running map[int64]int) error {
	lease, err := f.claim(ctx, w.id, job.key)
	w.lease <- lease // with none, the runner asks again
	switch {
	case errors.Is(err, errBarred):
		return nil
	case lease == nil: // another replica was quicker
		job.tasks = 0
	default:
		f.desk.turn++
		f.desk.turns[job.repoID] = f.desk.turn
		running[job.repoID]++
		job.tasks--
	}
	return err
}

var errBarred = errors.New("the runner was revoked, or left, while it waited")

func (f *Fleet) claim(ctx context.Context, runner, key string) (*remote.Lease, error) {
	var lease *remote.Lease
	err := f.change(ctx, key, func(job *jobState) error {
		i := slices.IndexFunc(job.tasks, func(t *task) bool { return t.state == queued })
		if i < 0 || job.declined[runner] != "" {
			return nil
		}
		t := job.tasks[i]
		body, in, err := first(ctx, job.tx, only[[]byte], "SELECT t.body FROM fleet_tasks t, fleet_runners r WHERE t.id = $1 AND r.id = $2 AND r.state = 'in'", t.id, runner)
		if !in {
			return cmp.Or(err, errBarred)
		}
		t.state, t.runner, t.attempt, t.began, t.expires = leased, runner, t.attempt+1, f.now(), f.now()+f.opts.Lease.Milliseconds()
		lease = &remote.Lease{Task: t.id, Attempt: t.attempt, Lasts: f.opts.Lease, Job: body}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return lease, nil
}
