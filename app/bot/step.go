package bot

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"ork/app/ledger"
	"ork/app/measure"
	"ork/app/queue"
	"ork/app/review"
)

// longestJobWait bounds the wait for a job, in case its wake is lost.
const longestJobWait = time.Minute

// Step does what is missing in a repository, and says when to look again.
func (b *Bot) Step(ctx context.Context, ref queue.Repo) (again time.Duration, err error) {
	s, err := b.step(ctx, ref)
	for _, job := range s.jobs {
		b.watch(ref, job)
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
	reviewed map[string]review.Status // ork's own pull requests, by branch
	pulls    []reviewedPull
	running  map[string]bool // commits whose checks are in progress
}

func (b *Bot) step(ctx context.Context, ref queue.Repo) (*stepping, error) {
	s := &stepping{reviewed: map[string]review.Status{}, running: map[string]bool{}}
	return s, b.with(ctx, ref, func(r *repo) error {
		s.repo = r
		defer func() { r.jobs = s.jobs }()
		return s.run(ctx)
	})
}

func (s *stepping) note(what string, err error, waits ...measure.Wait) {
	if err != nil {
		s.errs = errors.Join(s.errs, fmt.Errorf("%s: %w", what, err))
	}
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
		s.tendGoals(ctx, view)
	}
	s.reviewPulls(ctx)
	if s.errs == nil { // what failed to be stepped may still be wanted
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
	s.note("", nil, measure.Wait{Until: s.lookAgain})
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

// goalNames lists the goals that ork looks after: those that it has worked on,
// and those that it is told to.
func (r *repo) goalNames(view *ledger.View) ([]string, error) {
	names, err := view.Goals()
	if r.config != nil {
		for _, goal := range r.config.Goals {
			if goal.Schedule != "" {
				names = append(names, goal.Name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

func (s *stepping) tendGoals(ctx context.Context, view *ledger.View) {
	names, err := s.goalNames(view)
	s.note("listing goals", err)
	for _, name := range names {
		tended, err := s.keeper.Tend(ctx, name, s.goal(name))
		s.note("iterations", err, tended.Waits...)
		maps.Copy(s.reviewed, tended.Reviewed)
	}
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
	if s.running[head] = running; running {
		s.unfinished[head] = true
	} else {
		delete(s.unfinished, head)
	}
}
