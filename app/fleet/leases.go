package fleet

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"ork/recipes/plan"
	"ork/runner"
	"ork/runner/remote"
)

// tenure is a lease that a runner has shown to be its own.
type tenure struct {
	*member
	task, job string
	attempt   int
	repo      int64
	longest   int64
	trees     string
	cancel    bool
}

func notLeased() error {
	return refuse(remote.NotLeased, "this runner does not hold that lease: it has run out, ended, or is another's")
}

// tenure answers alike for a task that is another's and one that is nobody's.
func (f *Fleet) tenure(ctx context.Context, m *member, task string, attempt int) (*tenure, error) {
	t, holds, err := first(ctx, f.db, func(t *tenure) []any { return []any{&t.job, &t.repo, &t.trees, &t.longest, &t.cancel} }, `
		SELECT t.job, j.repo, t.trees, t.longest, t.cancel FROM fleet_tasks t JOIN fleet_jobs j ON j.id = t.job
		WHERE t.id = $1 AND t.attempt = $2 AND t.runner = $3 AND t.state = 'leased' AND t.expires > $4`, task, attempt, m.id, f.now())
	if err != nil {
		return nil, err
	} else if !holds {
		return nil, notLeased()
	}
	t.member, t.task, t.attempt = m, task, attempt
	return &t, nil
}

func (t *tenure) mayFetch(digest string) bool {
	return slices.Contains(strings.Fields(t.trees), digest)
}

// under is change for a task whose lease must still be the tenure's.
func (f *Fleet) under(ctx context.Context, held *tenure, edit func(*jobState, *task) error) error {
	holds := false
	err := f.change(ctx, held.job, func(job *jobState) error {
		for _, t := range job.tasks {
			if holds = t.id == held.task && t.attempt == held.attempt && t.state == leased && t.expires > f.now(); holds {
				return edit(job, t)
			}
		}
		return nil
	})
	if err == nil && !holds {
		return notLeased()
	}
	return err
}

func (f *Fleet) renew(ctx context.Context, held *tenure) error {
	err := f.under(ctx, held, func(_ *jobState, t *task) error {
		if f.now() > t.began+held.longest {
			return refuse(remote.NotLeased, "the job has run for longer than all of its limits allow")
		}
		t.expires = f.now() + f.opts.Lease.Milliseconds()
		return nil
	})
	if err != nil {
		return err
	}
	return f.see(ctx, held.member, held.offerText)
}

// awaitCancel reports whether a lease's work should stop, once that is so or
// ctx ends.
func (f *Fleet) awaitCancel(ctx context.Context, held *tenure) bool {
	return f.news.await(ctx, held.job, func() (bool, error) {
		now, err := f.tenure(ctx, held.member, held.task, held.attempt)
		if _, refused := errors.AsType[*remote.Refusal](err); refused {
			return true, nil
		}
		return err == nil && now.cancel, err
	}) == nil
}

// finish ends a lease with a runner's report. One that is refused changes nothing.
func (f *Fleet) finish(ctx context.Context, held *tenure, report remote.Report) error {
	if (report.Result == nil) == (report.Unfit == "") || len(report.Unfit) > remote.MaxText {
		return refuse(remote.Malformed, "a report has either a result, or a short reason why the runner is unfit")
	}
	var result []byte
	var fault string
	var relieved bool
	if report.Result != nil {
		asked, found, err := first(ctx, f.db, func(j *runner.Job) []any { return []any{fromJSON(j)} }, "SELECT body FROM fleet_tasks WHERE id = $1", held.task)
		if !found {
			return cmp.Or(err, notLeased())
		}
		if err := checkResult(asked, *report.Result, held.cancel); err != nil {
			return refuse(remote.Malformed, "the result does not answer its job: %v", err)
		}
		if result, fault = encode(signed(*report.Result, held.id)), faultIn(asked, *report.Result); fault != "" {
			if relieved, err = f.anotherFits(ctx, held); err != nil {
				return err
			}
		}
	}
	return f.under(ctx, held, func(job *jobState, t *task) error {
		if err := f.storeLog(ctx, job.tx, held, report.Log); err != nil {
			return err
		}
		if report.Result == nil {
			job.decline(t, report.Unfit)
			return nil
		}
		// A runner cannot spend more of a repository's budget than it had time to.
		had := time.Duration(f.now()-t.began)*time.Millisecond + f.opts.Lease
		if t.spent += min(report.Result.Elapsed, had).Microseconds(); fault != "" && job.retry(t) {
			if relieved { // a broken machine fails fast, and would get every try
				job.declined[t.runner] = fault
			}
			return nil
		}
		r := report.Result
		job.charged = r.Usage
		t.state, t.ends = done, len(r.Pairs) < t.pairs || r.FailedBuild != nil || r.Error != ""
		return exec(ctx, job.tx, "UPDATE fleet_tasks SET result = $2 WHERE id = $1", t.id, result)
	})
}

// signed names the runner by its credential, whatever it says itself.
func signed(r runner.Result, id string) runner.Result {
	r.Machine.Runner = id
	for i := range r.Pairs {
		r.Pairs[i].Runner = id
	}
	return r
}

func (job *jobState) decline(t *task, why string) {
	if job.declined[t.runner], t.state = why, queued; t.cancel {
		t.state = dropped
	}
}

// faultIn says how a runner has failed in a way that another try might mend.
func faultIn(asked runner.Job, r runner.Result) string {
	switch {
	case asked.Attempt != nil, r.Usage != plan.Usage{}: // which would spend one allowance twice
		return ""
	case r.FailedBuild != nil && asked.Built:
		return "a build that works elsewhere " + r.FailedBuild.Result.Trouble()
	default:
		return r.Error
	}
}

// anotherFits reports whether some other runner that is online could take a task.
func (f *Fleet) anotherFits(ctx context.Context, held *tenure) (bool, error) {
	d, _, err := first(ctx, f.db, func(d *demand) []any { return []any{&d.repo, fromJSON(&d.needs), fromJSON(&d.declined)} },
		"SELECT repo_name, needs, declined FROM fleet_jobs WHERE id = $1", held.job)
	if err != nil {
		return false, err
	}
	r, err := f.runners(ctx)
	return err == nil && slices.ContainsFunc(r.online, func(m *member) bool { return m.id != held.id && m.fits(d) }), err
}

// retry counts a failure, and reports whether that is not the task's last word.
func (job *jobState) retry(t *task) bool {
	switch t.failed++; {
	case t.cancel:
		t.state = dropped
	case t.failed < mostFailures:
		t.state = queued
	default:
		return false
	}
	return true
}
