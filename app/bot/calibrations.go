package bot

import (
	"context"

	"ork/app/ledger"
)

// tendCalibrations steps those that a comment asked for. One that was begun in a
// clone is left to that clone.
func (s *stepping) tendCalibrations(ctx context.Context, view *ledger.View) {
	all, err := view.Calibrations()
	s.note("listing calibrations", err)
	for _, c := range all {
		if at, asked := originOf(c.Request); asked && c.Open() {
			s.note("calibrating "+c.Goal, s.tendCalibration(ctx, c.Goal, at))
		}
	}
}

// tendCalibration ends one only after its report is posted, so a crash loses neither.
func (s *stepping) tendCalibration(ctx context.Context, goal string, at origin) error {
	found, wait, err := s.Calibrator.Step(ctx, goal)
	if err != nil {
		return err
	}
	if s.await(wait); wait.Done() {
		found.Advise("comment `" + prefix + " calibrate " + goal + "`")
		if err := s.github.Revise(ctx, at.number, at.comment, found.Markdown()); err != nil {
			return err
		}
		return s.Calibrator.End(ctx, found)
	}
	if wait.Job == "" {
		return s.github.Revise(ctx, at.number, at.comment, found.Markdown()+"\nToday's budget is spent. This resumes by itself.\n")
	}
	if found.Unchanged.Runs == 0 { // the estimate says more
		return nil
	}
	return s.github.Revise(ctx, at.number, at.comment, found.Markdown())
}
