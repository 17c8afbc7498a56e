package improve

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"ork/app/ledger"
	"ork/app/measure"
	"ork/app/review"
)

// A goal pauses itself after this many iterations in a row that could not be
// run, or that gained nothing.
const (
	mostErrors = 3
	mostLosses = 10
)

// tick begins an iteration if one is due. Times that were missed make one
// iteration, which waits until the last one's merge has held.
func (r *round) tick(ctx context.Context, record ledger.Goal) error {
	if r.goal == nil || r.goal.Schedule == "" || record.Pause != nil {
		return nil
	}
	now, schedule := r.Measurer.Now(), r.goal.Schedule
	ticked := func(idle string) error {
		r.await(measure.Wait{Until: schedule.Next(now)})
		return r.amend(ctx, r.name, "follow the schedule", func(g *ledger.Goal) { g.Ticked, g.Idle = now, idle })
	}
	if record.Ticked.IsZero() && schedule.Interval() == 0 { // a cron line means its own times, and no other
		return ticked("")
	}
	if due := schedule.Next(record.Ticked); !record.Ticked.IsZero() && now.Before(due) {
		r.await(measure.Wait{Until: due})
		return nil
	}
	request := "schedule after " + record.Ticked.Format(time.RFC3339)
	latest, err := r.iteration(ctx, 0)
	if err != nil || latest.Request != request && (latest.Open() || len(record.Rechecks)+len(record.Reverts) > 0) {
		return err
	}
	switch _, err := r.Begin(ctx, r.name, request); {
	case errors.Is(err, ErrExhausted) || errors.Is(err, ErrPaused) || review.Refused(err):
		return ticked(err.Error())
	case err != nil:
		return err
	}
	if err := ticked(""); err != nil {
		return err
	}
	return r.iterate(ctx, record)
}

// pauseIfFutile stops a goal that would only go on spending.
func (r *round) pauseIfFutile(ctx context.Context, record ledger.Goal) error {
	latest, err := r.iteration(ctx, 0)
	if err != nil || record.Pause != nil || latest.Open() || latest.Stage == ledger.Merged {
		return err
	}
	view, err := r.Ledger.Read(ctx)
	if err != nil {
		return err
	}
	recent, err := view.Iterations(r.name, mostLosses)
	if err != nil {
		return err
	}
	recent = slices.DeleteFunc(recent, func(it ledger.Iteration) bool { return it.Number <= record.Forgiven })
	endsWith := func(n int, stages ...ledger.Stage) bool {
		return len(recent) >= n && !slices.ContainsFunc(recent[len(recent)-n:], func(it ledger.Iteration) bool { return !slices.Contains(stages, it.Stage) })
	}
	switch {
	case endsWith(mostErrors, ledger.Aborted):
		return r.PauseItself(ctx, r.name, fmt.Sprintf("its last %d iterations could not be run; in the last, %s", mostErrors, latest.Note))
	case endsWith(mostLosses, ledger.Aborted, ledger.Empty, ledger.Rejected, ledger.Reverted):
		return r.PauseItself(ctx, r.name, fmt.Sprintf("its last %d iterations gained nothing", mostLosses))
	default:
		return nil
	}
}

// PauseItself pauses a goal that nobody has asked to pause.
func (k *Keeper) PauseItself(ctx context.Context, goal, why string) error {
	if record, err := k.record(ctx, goal); err != nil || record.Pause != nil {
		return err
	}
	return k.amend(ctx, goal, "pause itself", func(g *ledger.Goal) { g.Pause = &ledger.Pause{Why: why, Time: k.Measurer.Now()} })
}

// Switch pauses a goal, or resumes it if pause is nil, on the word of a comment.
func (k *Keeper) Switch(ctx context.Context, goal string, pause *ledger.Pause, comment int64) error {
	return k.Ledger.Append(ctx, func(tx *ledger.Tx) error {
		record, err := tx.Goal(goal)
		if err != nil || record.Switched >= comment {
			return err
		}
		latest, err := tx.Latest(goal)
		if err != nil {
			return err
		}
		tx.Describe(goal + ": pause")
		if pause == nil {
			tx.Describe(goal + ": resume")
		}
		return tx.AmendGoal(goal, func(g *ledger.Goal) { g.Pause, g.Switched, g.Forgiven = pause, comment, latest.Number })
	})
}

// paused returns ErrPaused if a goal may begin and merge nothing. A pause is the
// App's, and does not bind someone who works in a clone.
func (im *Improver) paused(ctx context.Context, goal string) error {
	record, err := im.record(ctx, goal)
	if err == nil && record.Pause != nil && !im.Local {
		return fmt.Errorf("%w; `/ork resume %s` ends that", ErrPaused, goal)
	}
	return err
}
