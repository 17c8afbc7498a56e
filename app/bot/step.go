package bot

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"ork/app/forge"
	"ork/app/improve"
	"ork/app/measure"
	"ork/app/queue"
)

// lookAgain bounds the wait for a job, in case its wake is lost.
const lookAgain = time.Minute

// Step does what is missing in a repository, and says when to look again.
func (b *Bot) Step(ctx context.Context, ref queue.Repo) (again time.Duration, err error) {
	err = b.with(ctx, ref, func(r *repo) error {
		waits, err := r.step(ctx)
		for _, wait := range waits {
			after := max(time.Until(wait.Until), time.Second)
			if wait.Job != "" {
				b.watch(r, wait.Job)
				after = lookAgain
			}
			if again == 0 || after < again {
				again = after
			}
		}
		if err == nil && again == 0 && time.Since(r.packed) > time.Hour {
			r.packed = time.Now()
			return r.mirror.Pack(ctx)
		}
		return err
	})
	return again, err
}

// step steps each open iteration and pull request. One that fails does not
// hold up the others.
func (r *repo) step(ctx context.Context) (waits []measure.Wait, errs error) {
	note := func(what string, wait measure.Wait, err error) {
		if err != nil {
			errs = errors.Join(errs, fmt.Errorf("%s: %w", what, err))
		} else if !wait.Done() {
			waits = append(waits, wait)
		}
	}
	view, err := r.Ledger.Read(ctx)
	if err != nil {
		return nil, err
	}
	goals, err := view.Goals()
	if err != nil {
		return nil, err
	}
	stepped := map[string]bool{} // branches
	for _, goal := range goals {
		it, err := view.Latest(goal)
		if err != nil || !it.Open() {
			note(goal, measure.Wait{}, err)
			continue
		}
		stepped[it.Branch()] = true
		p, wait, err := r.Improver.Step(ctx, goal)
		note(it.Name(), wait, err)
		if err == nil && !p.Iteration.Open() {
			r.log.Info().Str("iteration", it.Name()).Msg(improve.Outcome(p.Iteration))
			note(it.Name(), measure.Wait{}, r.tellOutcome(ctx, p.Iteration))
		}
	}

	pulls, err := r.guarded(ctx)
	if err != nil {
		return waits, errors.Join(errs, err)
	}
	for _, pull := range pulls {
		if pull.Ours && stepped[pull.Branch] {
			continue
		}
		// One of ork's own that a person has reopened is still held to the
		// improve claim, though only a person can merge it now.
		_, wait, err := r.Reviewer.Step(ctx, pull, improve.GoalOf(pull))
		note(fmt.Sprintf("pull request %d", pull.Number), wait, err)
	}
	if errs != nil {
		return waits, errs // what failed to be stepped may still be wanted
	}
	return waits, r.Reviewer.Release(ctx)
}

// guarded returns the open pull requests that ork posts checks on.
//
// A check belongs to a commit, not to a pull request, so a commit must have one
// verdict: a pass against another base would let it into the default branch.
// Where several pull requests share a head, ork's own speaks for it, and then
// one that a writer has pushed.
func (r *repo) guarded(ctx context.Context) ([]forge.Pull, error) {
	trunk, err := r.github.DefaultBranch(ctx)
	if err != nil {
		return nil, err
	}
	pulls, err := r.github.Pulls(ctx)
	pulls = slices.DeleteFunc(pulls, func(p forge.Pull) bool { return p.Base != trunk || p.Draft && !p.Ours })
	speaker := map[string]forge.Pull{}
	for _, p := range pulls {
		if other, shared := speaker[p.Head]; !shared || p.Ours && !other.Ours || !p.Fork && other.Fork {
			speaker[p.Head] = p
		}
	}
	return slices.DeleteFunc(pulls, func(p forge.Pull) bool { return speaker[p.Head].Number != p.Number }), err
}
