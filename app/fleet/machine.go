package fleet

import (
	"context"
	"errors"
	"slices"
	"time"

	"ork/runner"
	"ork/runner/remote"
)

const (
	// probeFor is how long a runner's answer holds. An image's tag can move.
	probeFor = time.Minute
	// probeWait lets an idle runner answer within the call that asks.
	probeWait = 3 * time.Second
)

// unserved is an ErrNoRunner whose words were stored.
type unserved string

func (u unserved) Error() string { return string(u) }
func (unserved) Unwrap() error   { return runner.ErrNoRunner }

// Machine describes what would serve these needs. The error wraps ErrNoRunner if
// nothing would, and is a *runner.Describing if only a runner can say.
func (j *Jobs) Machine(ctx context.Context, needs runner.Needs) (runner.Machine, error) {
	j.news.want(j.repo.ID, j.repo.Wake)
	r, err := j.runners(ctx)
	if err != nil {
		return runner.Machine{}, err
	}
	if needs.Like != (runner.Class{}) {
		m, err := j.probe(ctx, r, needs)
		if !errors.Is(err, runner.ErrNoRunner) {
			return m, err
		}
		gone := needs.Like
		needs.Like = runner.Class{}
		if other, otherErr := j.anyMachine(ctx, r, needs); other.Class() != gone {
			return other, otherErr
		}
		return m, err // its runners offer that class, and yet decline
	}
	return j.anyMachine(ctx, r, needs)
}

func (j *Jobs) anyMachine(ctx context.Context, r *roster, needs runner.Needs) (runner.Machine, error) {
	if m, found := r.commonest(demand{repo: j.repo.Name(), needs: needs}); found && !needs.Docker() {
		return m, nil
	}
	return j.probe(ctx, r, needs)
}

// probe asks through a job with nothing to run, which a runner may decline.
func (j *Jobs) probe(ctx context.Context, r *roster, needs runner.Needs) (runner.Machine, error) {
	d, id := demand{repo: j.repo.Name(), needs: needs}, "probe-"+remote.Fingerprint(string(encode(needs)))[:32]
	o, known, err := j.outcome(ctx, j.db, j.key(id))
	if err != nil {
		return runner.Machine{}, err
	}
	// A refusal holds only until another runner comes.
	stale := o.ended != 0 && (o.ended <= j.ago(probeFor) || o.problem != "" && slices.ContainsFunc(r.online, func(m *member) bool { return m.arrived >= o.ended }))
	if stale {
		if err := j.forget(ctx, j.key(id)); err != nil {
			return runner.Machine{}, err
		}
	}
	if (stale || !known) && !r.servable(d) && j.settled() {
		return runner.Machine{}, r.explain(d)
	} else if stale || !known {
		if err := j.enqueue(ctx, runner.Job{Version: runner.Version, ID: id, Needs: needs}); err != nil {
			return runner.Machine{}, err
		}
		if len(fitting(r.online, d)) > 0 {
			patient, cancel := context.WithTimeout(ctx, probeWait)
			defer cancel()
			_ = j.Wait(patient, id) // the result says how far it is
		}
	}
	switch result, status, err := j.Result(ctx, id); {
	case err != nil:
		return runner.Machine{}, err
	case status != runner.Done:
		return runner.Machine{}, &runner.Describing{Job: id}
	case result.Error != "":
		return runner.Machine{}, unserved(result.Error)
	default:
		result.Machine.Runner = "" // it stands for its class
		return result.Machine, nil
	}
}

// Width is how many runners could share a job now. Those that other jobs wait
// for are left to them, since spreading repeats builds.
func (j *Jobs) Width(ctx context.Context, needs runner.Needs) (int, error) {
	r, err := j.runners(ctx)
	if err != nil {
		return 0, err
	}
	width := r.width(demand{repo: j.repo.Name(), needs: needs})
	if width <= 1 {
		return 1, nil
	}
	rivals, _, err := first(ctx, j.db, only[int], "SELECT count(*) FROM fleet_jobs WHERE ended = 0 AND needs = $1", string(encode(needs)))
	return max(1, width/(1+rivals)), err
}
