package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"ork/recipes/plan"
	"ork/recipes/tree"
	"ork/runner/gpu"
	"ork/runner/model"
	"ork/runner/sandbox"
	"ork/runner/workspace"
)

// cancelled is the cause given for work that was cut short.
const cancelled = "cancelled"

// execution is one job being run.
type execution struct {
	*Runner
	trees     Trees
	log       io.Writer
	sandboxes map[string]serving  // by image
	builds    map[string]built    // by plan.Build.Key
	docks     sandbox.Containers  // nil for a job with none
	images    map[string]prepared // of containers, by plan.Image.Key
	lease     *gpu.Lease          // nil for a job with no GPU
	waited    time.Duration       // for GPUs, between pairs
	alone     bool                // the job is an attempt
	allowance *model.Allowance
	pacer     *pacer
}

// serving is a sandbox, with what identifies its tools as the job began.
type serving struct {
	sandbox.Sandbox
	identity string
}

// Run runs a job. When ctx ends it returns promptly, with the pairs that began.
func (r *Runner) Run(ctx context.Context, job Job, trees Trees) Result {
	return r.RunLogged(ctx, job, trees, io.Discard)
}

// RunLogged is Run, and tells log what it does, a whole line at a write. It may
// write from several goroutines at once, and never during a timed pair.
func (r *Runner) RunLogged(ctx context.Context, job Job, trees Trees, log io.Writer) Result {
	result, began := Result{Version: Version, ID: job.ID}, time.Now()
	e := &execution{Runner: r, trees: trees, log: log, sandboxes: map[string]serving{}, builds: map[string]built{}}
	e.alone, e.allowance = job.Attempt != nil, model.NewAllowance(job.USD)
	e.pacer = &pacer{allowance: e.allowance, usd: job.USD}
	if err := e.run(ctx, job, &result); err != nil {
		// That pairs were not reached says it all, but an attempt has no such mark.
		if ctx.Err() == nil || job.Attempt != nil {
			result.Error = cause(ctx, err)
			e.say("the job ends early: %s", result.Error)
		}
	}
	result.Usage = e.allowance.Usage()
	if ctx.Err() == nil {
		_ = r.cache.Prune(began) // a cache that stays too large is no reason to lose a result
	}
	return result
}

func cause(ctx context.Context, err error) string {
	if ctx.Err() != nil {
		return cancelled
	}
	return err.Error()
}

// openSandboxes finds those that a job needs, and describes the machine by them.
func (e *execution) openSandboxes(ctx context.Context, job Job, devices []gpu.Device, result *Result) (err error) {
	needs := job.needs()
	for _, image := range job.images() {
		s, err := e.sandbox(ctx, image)
		if err != nil {
			return err
		}
		info := s.Info()
		e.sandboxes[image] = serving{s, info.Name + " " + info.Tools}
		if result.Machine.Image == "" {
			result.Machine = e.describe(info, devices).For(needs)
		}
	}
	if needs.Containers {
		if e.docks, err = e.containers(ctx); err != nil {
			return err
		}
		// This is what Machine says, whichever sandbox the builds have.
		info, err := e.serving(ctx, Needs{Containers: true, Image: job.Needs.Image})
		if err != nil {
			return err
		}
		result.Machine = e.describe(info, devices).For(needs)
	}
	return nil
}

func (e *execution) run(ctx context.Context, job Job, result *Result) error {
	if err := job.validate(); err != nil {
		return fmt.Errorf("invalid job: %w", err)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	needs := job.needs()
	devices, err := e.check(ctx, needs)
	if err == nil {
		err = e.allowModels(job)
	}
	if err != nil {
		return err
	}
	if err := e.openSandboxes(ctx, job, devices, result); err != nil {
		return err
	}
	hold, err := e.cache.Hold(ctx)
	if err != nil {
		return err
	}
	defer hold.Release()

	// Time spent waiting for other processes is not the job's.
	holding := func(mode workspace.LockMode, work func() error) error {
		lock, err := e.lockCPUs(ctx, mode)
		if err != nil {
			return err
		}
		defer lock.Release()
		began := time.Now()
		defer func() { result.Elapsed += time.Since(began) - e.waited }()
		return work()
	}
	err = holding(workspace.Shared, func() (err error) {
		if result.FailedBuild, err = e.buildAll(ctx, job.Builds); err != nil || result.FailedBuild != nil {
			return err
		}
		return e.prepareImages(ctx, job)
	})
	if err != nil || result.FailedBuild != nil {
		return err
	}
	// GPUs come before CPUs, which other jobs can use during the wait.
	if needs.GPUs > 0 {
		if err := e.leaseGPUs(ctx, devices, &result.Machine); err != nil {
			if job.Attempt != nil || ctx.Err() != nil {
				return err
			}
			result.Pairs = []PairResult{{Void: err.Error()}}
			e.sayPair(job, 0, result.Pairs[0])
			return nil
		}
		defer e.lease.Release()
	}
	mode := workspace.Shared
	if job.Timed {
		mode = workspace.Exclusive
	}
	return holding(mode, func() (err error) {
		if job.Attempt != nil {
			result.Attempt, err = e.runAttempt(ctx, *job.Attempt)
			return err
		}
		result.Pairs = e.runPairs(ctx, job, result.Machine.Pinned)
		return nil
	})
}

func (e *execution) runAttempt(ctx context.Context, p plan.Plan) (plan.Outcome, error) {
	began, t := time.Now(), e.newTrial(p, nil)
	if err := t.run(ctx); err != nil {
		return nil, err
	}
	e.say("attempt: %s (%s)", round(time.Since(began)), endings(p, t.outcome))
	e.sayFailures("attempt,", p, t.outcome)
	return t.outcome, nil
}

// runPairs begins the pairs in order, so that those that began are a prefix.
func (e *execution) runPairs(ctx context.Context, job Job, canPin bool) []PairResult {
	var pinned []int
	width, memory := job.largestBox()
	workers := max(1, min(len(e.cpus)/width, int(totalMemory()/memory)))
	if job.Timed || e.lease != nil {
		workers = 1
	}
	if job.Timed && canPin {
		var rest []int
		if pinned, rest = e.splitCPUs(width); len(rest) > 0 {
			confineSelf(rest)
			defer confineSelf(e.cpus)
		}
	}
	results := make([]PairResult, len(job.Pairs))
	began, free := time.Now(), make(chan struct{}, workers)
	var running sync.WaitGroup
	defer running.Wait()
	fit := true // it and e.waited change only where there is one worker
	for i, pair := range job.Pairs {
		free <- struct{}{}
		if ctx.Err() != nil || !fit || !e.pacer.affords(i) || i > 0 && job.Allowance > 0 && time.Since(began)-e.waited >= job.Allowance {
			return results[:i]
		}
		running.Go(func() {
			defer func() { <-free }()
			run := func() PairResult { return e.runPair(ctx, pair, job.Timed, pinned) }
			if e.lease == nil {
				results[i] = run()
			} else {
				results[i], fit = e.onGPUs(ctx, run)
			}
			e.sayPair(job, i, results[i])
		})
	}
	return results
}

func (e *execution) runPair(ctx context.Context, pair Pair, timed bool, cpus []int) PairResult {
	began := time.Now()
	first, second := e.newTrial(pair[0], cpus), e.newTrial(pair[1], cpus)
	var err error
	if timed {
		err = runBackToBack(ctx, first, second)
	} else if err = first.run(ctx); err == nil {
		err = second.run(ctx)
	}
	e.pacer.endPair(first.usd + second.usd)
	result := PairResult{Outcomes: [2]plan.Outcome{first.outcome, second.outcome}}
	if err != nil {
		result = PairResult{Void: cause(ctx, err)}
	}
	result.Elapsed = time.Since(began)
	return result
}

// runBackToBack opens both trials' first boxes, runs one and then the other,
// and only then goes on to their verifiers. A machine's speed drifts within
// milliseconds, so the less that lies between the two, the less noise.
func runBackToBack(ctx context.Context, first, second *trial) (err error) {
	for _, do := range []func(context.Context) error{first.prepare, second.prepare, first.advance, second.advance, first.finish, second.finish} {
		if err = do(ctx); err != nil {
			break
		}
	}
	return errors.Join(err, cmp.Or(first.close(), second.close()))
}

func (e *execution) tar(ctx context.Context, digest tree.Digest) workspace.Tar {
	return func(w io.Writer) error { return e.trees.WriteTar(ctx, interruptible{ctx, w}, digest) }
}

// interruptible stops a long write when its context ends.
type interruptible struct {
	ctx context.Context
	w   io.Writer
}

func (i interruptible) Write(p []byte) (int, error) {
	if err := i.ctx.Err(); err != nil {
		return 0, err
	}
	return i.w.Write(p)
}

// mount returns the folder of a tree to mount.
func (e *execution) mount(ctx context.Context, digest tree.Digest) (string, error) {
	dir, err := e.cache.Tree(digest, e.tar(ctx, digest))
	if err != nil {
		return "", fmt.Errorf("unpacking a tree to mount: %w", ours(err))
	}
	return dir, nil
}
