package runner

import (
	"context"
	"errors"
	"slices"
	"sync"

	"ork/recipes/tree"
)

// Status is how far a job has come.
type Status int

// The statuses.
const (
	Unknown Status = iota // never submitted, or forgotten
	Pending
	Done
)

// Pool runs jobs in this process, one at a time, in order of submission.
type Pool struct {
	runner  *Runner
	done    func(id string)
	working sync.WaitGroup

	mu     sync.Mutex
	jobs   map[string]*pooled
	queue  []*pooled // the first is running
	closed bool
}

type pooled struct {
	job      Job
	trees    Trees
	ctx      context.Context
	cancel   context.CancelFunc
	result   Result
	finished chan struct{}
}

// NewPool returns a pool on r. If done is not nil, it is called with each job's
// id once its result can be read.
func NewPool(r *Runner, done func(id string)) *Pool {
	return &Pool{runner: r, done: done, jobs: map[string]*pooled{}}
}

// Machine describes what would serve these needs, as Runner.Machine does.
func (p *Pool) Machine(ctx context.Context, needs Needs) (Machine, error) {
	return p.runner.Machine(ctx, needs)
}

// Width is how many runners could share a job.
func (p *Pool) Width(context.Context, Needs) (int, error) { return 1, nil }

// Submit queues a job, unless one with its id is known. The job outlives ctx.
func (p *Pool) Submit(ctx context.Context, job Job, trees tree.Set) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case job.ID == "":
		return errors.New("a job needs an id")
	case p.jobs[job.ID] != nil:
		return nil
	case p.closed:
		return errors.New("the pool is closed")
	}
	j := &pooled{job: job, trees: trees, finished: make(chan struct{})}
	j.ctx, j.cancel = context.WithCancel(context.WithoutCancel(ctx))
	p.jobs[job.ID], p.queue = j, append(p.queue, j)
	if len(p.queue) == 1 {
		p.start(j)
	}
	return nil
}

// start runs a job that is first in the queue, or has been taken off it.
func (p *Pool) start(j *pooled) {
	p.working.Go(func() {
		id := j.job.ID
		result := p.runner.Run(j.ctx, j.job, j.trees)
		j.cancel()

		p.mu.Lock()
		j.result, j.job, j.trees = result, Job{}, nil
		close(j.finished)
		if len(p.queue) > 0 && p.queue[0] == j {
			if p.queue = slices.Delete(p.queue, 0, 1); len(p.queue) > 0 {
				p.start(p.queue[0])
			}
		}
		p.mu.Unlock()
		if p.done != nil {
			p.done(id)
		}
	})
}

// abort cancels a job. One that is queued need not wait its turn to do nothing.
func (p *Pool) abort(j *pooled) {
	j.cancel()
	if i := slices.Index(p.queue, j); i > 0 {
		p.queue = slices.Delete(p.queue, i, i+1)
		p.start(j)
	}
}

func (p *Pool) find(id string) *pooled {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.jobs[id]
}

// Result returns a job's result, if it is Done. It never blocks.
func (p *Pool) Result(_ context.Context, id string) (Result, Status, error) {
	j := p.find(id)
	if j == nil {
		return Result{}, Unknown, nil
	}
	select {
	case <-j.finished:
		return j.result, Done, nil
	default:
		return Result{}, Pending, nil
	}
}

// Wait returns when a job is not Pending.
func (p *Pool) Wait(ctx context.Context, id string) error { return p.find(id).wait(ctx) }

func (j *pooled) wait(ctx context.Context) error {
	if j == nil {
		return nil
	}
	select {
	case <-j.finished:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Cancel ends a job early, and waits until it is Done with what it finished.
func (p *Pool) Cancel(ctx context.Context, id string) error {
	p.mu.Lock()
	j := p.jobs[id]
	if j != nil {
		p.abort(j)
	}
	p.mu.Unlock()
	return j.wait(ctx)
}

// Forget drops a job and its result, cancelling it if it is Pending.
func (p *Pool) Forget(id string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if j := p.jobs[id]; j != nil {
		p.abort(j)
		delete(p.jobs, id)
	}
}

// Close cancels all jobs and waits for them. Their results stay readable, and
// the Runner stays open.
func (p *Pool) Close() error {
	p.mu.Lock()
	p.closed = true
	for _, j := range p.jobs {
		p.abort(j)
	}
	p.mu.Unlock()
	p.working.Wait()
	return nil
}
