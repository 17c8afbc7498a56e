package bot

import (
	"context"
	"errors"
	"fmt"
	"time"

	"ork/app/ledger"
	"ork/app/measure"
	"ork/app/queue"
	"ork/app/review"
)

const (
	// longestJobWait bounds the wait for a job, in case its wake is lost.
	longestJobWait = time.Minute
	// A failure is taken to last once it has spoilt this many steps in a row, and
	// a goal pauses itself, or a run is given up, once it has had one for this long.
	lastingFailures = 3
	failingTooLong  = time.Hour
)

// Step does what is missing in a repository, and says when to look again.
func (b *Bot) Step(ctx context.Context, ref queue.Repo) (again time.Duration, err error) {
	s, err := b.step(ctx, ref)
	for _, job := range s.jobs {
		b.watch(s.pool, ref, job)
		again = longestJobWait
	}
	if after := max(s.until.Sub(b.opts.Now()), time.Second); !s.until.IsZero() && (again == 0 || after < again) {
		again = after
	}
	return again, b.unlessGone(ctx, ref, err)
}

// stepping is one pass over a repository. A part that fails does not hold up
// the others.
type stepping struct {
	*repo
	lost *ledger.LostError

	jobs     []string
	until    time.Time // the soonest time that anything waits for
	errs     error
	failed   []string                 // what errs is about, in words fit for anyone to see
	listed   bool                     // the pull requests are all known
	reviewed map[string]review.Status // ork's own pull requests, by branch
	pulls    []reviewedPull
	running  map[string]bool // commits whose checks are in progress
}

func (b *Bot) step(ctx context.Context, ref queue.Repo) (*stepping, error) {
	s := &stepping{reviewed: map[string]review.Status{}, running: map[string]bool{}}
	return s, b.with(ctx, ref, func(r *repo) error {
		s.repo = r
		defer func() { r.jobs = s.jobs }()
		return errors.Join(b.onboardIfFew(ctx, r), s.run(ctx))
	})
}

func (s *stepping) note(what string, err error) {
	if err != nil {
		s.errs, s.failed = errors.Join(s.errs, fmt.Errorf("%s: %w", what, err)), append(s.failed, what)
	}
}

// hopeless notes how a try at a goal or a run has ended, and reports whether every try
// has failed for too long.
func (s *stepping) hopeless(what string, err error) bool {
	if err == nil {
		delete(s.failing, what)
		return false
	}
	now := s.Measurer.Now()
	if s.failing[what].IsZero() {
		s.failing[what] = now
	}
	return now.Sub(s.failing[what]) > failingTooLong
}

func (s *stepping) await(waits ...measure.Wait) {
	for _, wait := range waits {
		if wait.Job != "" {
			s.jobs = append(s.jobs, wait.Job)
		} else if !wait.Done() && (s.until.IsZero() || wait.Until.Before(s.until)) {
			s.until = wait.Until
		}
	}
}

func (s *stepping) run(ctx context.Context) error {
	asides := s.catchUp(ctx)
	view, lost, err := s.view(ctx)
	if err != nil {
		return errors.Join(err, asides)
	}
	if s.lost = lost; lost == nil {
		s.tendRaids(ctx, view) // first, since a proposal may wait for one
		s.tendGoals(ctx, view)
		s.tendCalibrations(ctx, view)
		s.tendRSI(ctx, view)
	} else { // the next ledger may give their numbers to other runs
		clear(s.raids)
		clear(s.failing)
		s.Team.Forget()
		s.Lab.Forget()
	}
	s.reviewPulls(ctx)
	if s.failures++; s.errs == nil {
		s.failures = 0
	}
	// What failed to be stepped may still be wanted, and is worth a short wait.
	if s.errs == nil || s.listed && s.failures >= lastingFailures {
		if err := s.Reviewer.Release(ctx); lost == nil { // or else the jobs stop, but can't be recorded
			s.note("stopping stale work", err)
		}
		s.note("ending stale checks", s.abandonStale(ctx))
	}
	asides = errors.Join(asides, s.speak(ctx))
	if now := s.Measurer.Now(); len(s.jobs) == 0 && now.Sub(s.packed) > time.Hour {
		s.packed, asides = now, errors.Join(asides, s.mirror.Pack(ctx))
	}
	return errors.Join(s.errs, asides)
}

// catchUp makes up for events that were missed, or that came ahead of the API.
func (s *stepping) catchUp(ctx context.Context) error {
	if !s.lookAgain.IsZero() && !s.Measurer.Now().Before(s.lookAgain) {
		s.lookAgain = time.Time{}
		s.github.Refresh()
	}
	s.await(measure.Wait{Until: s.lookAgain})
	if !s.sweep.Swap(false) {
		return nil
	}
	s.github.Refresh()
	err := s.obeyMissed(ctx)
	if err != nil {
		s.sweep.Store(true)
	}
	return err
}

// abandonStale ends the checks that were in progress on a head that is no longer one.
func (s *stepping) abandonStale(ctx context.Context) error {
	for head := range s.unfinished {
		if s.running[head] {
			continue
		}
		if err := s.github.Abandon(ctx, head, "This commit is no longer the head of an open pull request into a branch that ork guards."); err != nil {
			return err
		}
		delete(s.unfinished, head)
	}
	return nil
}

// posted notes whether a commit's checks are in progress.
func (s *stepping) posted(head string, running bool) {
	if s.running[head] = s.running[head] || running; s.running[head] {
		s.unfinished[head] = true
	} else {
		delete(s.unfinished, head)
	}
}
