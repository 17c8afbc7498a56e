package remote

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"ork/runner"
)

var errExpired = errors.New("the lease could not be renewed in time")

// held is a lease in a worker's hands.
type held struct {
	Lease
	app        *client
	credential string
}

func (h held) post(ctx context.Context, call string, body any, read func(io.Reader) error) error {
	return h.app.post(ctx, h.Path(call), h.credential, body, read)
}

// serve runs a lease's job and reports on it. It returns false if the machine
// itself failed.
func (w *Worker) serve(abort context.Context, lease Lease) (well bool) {
	h := held{lease, w.app, w.joined.Credential}
	log := w.opts.Log.With().Str("task", lease.Task).Int("attempt", lease.Attempt).Logger()
	leased, lose := context.WithCancelCause(abort)
	running, cancel := context.WithCancel(leased)
	var background sync.WaitGroup
	defer background.Wait()
	defer lose(nil)
	defer cancel()

	lines := &logStream{}
	background.Go(func() { h.keep(leased, lose, cancel) })
	background.Go(func() { lines.stream(running, h) })
	report := w.run(running, h, lines)
	well = running.Err() != nil || report.Result == nil || !broke(*report.Result)
	cancel()
	report.Log = lines.unsent()

	err := context.Cause(leased)
	if err == nil {
		err = h.report(leased, report)
	}
	switch {
	case err != nil:
		log.Warn().Err(err).Msg("the lease is lost, and its work dropped")
	case report.Result == nil:
		log.Info().Str("why", report.Unfit).Msg("declined")
	default:
		log.Info().Str("job", report.Result.ID).Int("pairs", len(report.Result.Pairs)).Stringer("took", report.Result.Elapsed.Round(time.Millisecond)).
			Str("failure", report.Result.Error).Msg("finished")
	}
	return well
}

func broke(r runner.Result) bool {
	return r.Error != "" || len(r.Pairs) > 0 && !slices.ContainsFunc(r.Pairs, func(p runner.PairResult) bool { return p.Void == "" })
}

// keep renews the lease until ctx ends. It counts a lease from when it asked,
// which is before the App does, so the work stops before another is given it.
func (h held) keep(ctx context.Context, lose context.CancelCauseFunc, cancel func()) {
	expiry := time.AfterFunc(h.Lasts, func() { lose(errExpired) })
	defer expiry.Stop()
	for pause := min(h.Lasts/6, time.Second); sleep(ctx, pause); { // a short job needs no renewal
		var renewal Renewal
		var asked time.Time
		err := h.app.persist(ctx, h.Lasts/2, func(ctx context.Context) error {
			asked = time.Now()
			return h.post(ctx, "renew", struct{}{}, func(r io.Reader) error {
				// The head of the answer comes at once, and its body when there is news.
				expiry.Reset(time.Until(asked.Add(h.Lasts)))
				return into(&renewal)(r)
			})
		})
		// A report that has just gone through ends the lease too, so its answer
		// is left to say which it was.
		if pause = 100 * time.Millisecond; renewal.Cancel || refusedWith(err, NotLeased) {
			cancel()
			pause = h.Lasts / 3
		} else if err != nil {
			lose(err)
		}
		pause -= time.Since(asked)
	}
}

func (w *Worker) run(ctx context.Context, h held, log io.Writer) Report {
	var job runner.Job
	decoder := json.NewDecoder(bytes.NewReader(h.Job))
	decoder.DisallowUnknownFields() // to leave out a part of a plan would measure something else
	if err := decoder.Decode(&job); err != nil {
		return Report{Unfit: brief(fmt.Sprintf("it cannot read the job (%v); upgrade the runner to the App's version", err))}
	}
	machine, err := w.machine.Machine(ctx, job.Needs)
	switch like := job.Needs.Like; {
	case runner.Unavailable(err):
		return Report{Unfit: brief(err.Error())}
	case err != nil:
		return failure(job.ID, err.Error())
	case like != runner.Class{} && like != machine.Class():
		return Report{Unfit: brief(fmt.Sprintf("it is %s, and earlier pairs ran on %s", machine.Class(), like))}
	}
	result := runner.Result{Version: runner.Version, ID: job.ID}
	if job.Attempt != nil || len(job.Pairs) > 0 { // or else it only asks what the machine is
		result = w.machine.RunLogged(ctx, job, &fetcher{h, w.blobs}, log)
	}
	if result.Machine.Platform == "" {
		result.Machine = machine
	}
	result.Error = brief(result.Error)
	for i, p := range result.Pairs {
		result.Pairs[i].Void = brief(p.Void)
	}
	if n := len(job.Builds); n > 0 && result.FailedBuild == nil && !broke(result) {
		key := job.Builds[n-1].Key()
		w.warm = append(slices.DeleteFunc(w.warm, func(k string) bool { return k == key }), key)
		w.warm = w.warm[max(0, len(w.warm)-mostWarm):]
	}
	return Report{Result: &result}
}

func failure(job, cause string) Report {
	return Report{Result: &runner.Result{Version: runner.Version, ID: job, Error: brief(cause)}}
}

// report sends the report. If the App cannot take the result, it says so
// instead, or the task would be run again to the same end with no word of why.
func (h held) report(ctx context.Context, report Report) error {
	send := func(report Report) error {
		return h.app.persist(ctx, 5*time.Minute, func(ctx context.Context) error { return h.post(ctx, "report", report, ignore) })
	}
	err := send(report)
	if report.Result != nil && (refusedWith(err, TooLarge) || refusedWith(err, Malformed)) {
		refused := failure(report.Result.ID, "its result was refused: "+err.Error())
		refused.Result.Elapsed, refused.Result.Usage = report.Result.Elapsed, report.Result.Usage
		return errors.Join(err, send(refused))
	}
	return err
}
