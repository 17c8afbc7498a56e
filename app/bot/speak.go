package bot

import (
	"context"
	"errors"
	"fmt"
	"time"

	"ork/app/ledger"
	"ork/app/measure"
	"ork/app/review"
	"ork/checks/report"
)

// busyEdits is the least time between two edits of the pinned issue while ork measures.
const busyEdits = 5 * time.Minute

// board is what is remembered of the pinned issue.
type board struct {
	number int
	edited time.Time
}

// speak says what no pull request does. It goes by the ledger, so a crash
// between an outcome and its telling loses nothing.
func (s *stepping) speak(ctx context.Context) error {
	view, lost, err := s.view(ctx)
	if err != nil {
		return err
	}
	if lost != nil {
		text := report.Block(review.Halted(lost))
		if s.board.number, err = s.github.PinnedIssue(ctx, pinnedTitle, text); err != nil {
			return err
		}
		return s.announce(ctx, "ledger", "lost "+lost.Commit, text)
	}
	goals, errs := s.goalNames(view)
	for _, goal := range goals {
		errs = errors.Join(errs, s.tellOutcome(ctx, view, goal))
	}
	if s.errs != nil && s.failures < lastingFailures || len(goals) == 0 { // the next try may have less to leave out
		return errs
	}
	now := s.Measurer.Now()
	if s.board.edited.IsZero() {
		s.board.edited = now
	}
	if len(s.jobs) > 0 && now.Sub(s.board.edited) < busyEdits {
		return errs
	}
	if s.board.edited = now; len(s.jobs) == 0 {
		s.board.edited = time.Time{}
	}
	return errors.Join(errs, s.showPinnedIssue(ctx, view, goals))
}

func (s *stepping) showPinnedIssue(ctx context.Context, view *ledger.View, goals []string) error {
	body, err := s.pinnedIssue(view, goals)
	if err != nil || body == "" {
		return err
	}
	if s.board.number, err = s.github.PinnedIssue(ctx, pinnedTitle, body); err != nil {
		return err
	}
	for _, goal := range goals {
		record, err := view.Goal(goal)
		if pause := record.Pause; pause != nil && pause.By == "" {
			err = s.announce(ctx, "pause "+goal, fmt.Sprint("pause ", goal, " ", pause.Time.Unix()),
				fmt.Sprintf("`%s` has paused itself:\n\n%s**Next:** Mend the cause, or give the proposer something new, and comment `/ork resume %[1]s`.", goal, report.Block(pause.Why)))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// announce comments on the pinned issue, since an edit notifies nobody.
func (s *stepping) announce(ctx context.Context, topic, key, text string) error {
	if s.board.number == 0 {
		return nil
	}
	return s.once(topic, key, func() error { return s.github.Tell(ctx, s.board.number, key, text) })
}

// budgetNote is a paragraph for work that waits for the next day's budget, or else "".
func (r *repo) budgetNote(wait measure.Wait) string {
	if wait.Job != "" || wait.Until.Sub(r.Measurer.Now()) <= shortWait {
		return ""
	}
	return "\n\nToday's budget is spent. This resumes by itself at " + wait.Until.Format(time.RFC3339) + "."
}

// once saves the calls that would only find something to have been said already.
func (r *repo) once(topic, key string, say func() error) error {
	if r.told[topic] == key {
		return nil
	}
	err := say()
	if err == nil {
		r.told[topic] = key
	}
	return err
}

// tellOutcome answers the comment that asked for an iteration, if that ended
// with no pull request to speak for it.
func (r *repo) tellOutcome(ctx context.Context, view *ledger.View, goal string) error {
	it, err := view.Latest(goal)
	if err != nil || it.Number == 0 || it.Open() {
		return err
	}
	return r.once("outcome "+goal, it.Name(), func() error {
		at, asked := originOf(it.Request)
		if !asked || it.Pull != 0 || r.Measurer.Now().Sub(it.Started) > 2*missedFor {
			return nil
		}
		return r.github.Tell(ctx, at.number, it.Name(), fmt.Sprintf("`%s` ended with no pull request:\n\n%s", it.Name(), report.Block(it.Note)))
	})
}
