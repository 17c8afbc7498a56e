package bot

import (
	"context"
	"fmt"

	"ork/app/ledger"
)

func calibrateCommand() command {
	return command{name: "calibrate", args: "[GOAL]", most: 1, help: "Tries the goal's gate on unchanged and degraded copies, and says what it can see.", run: runCalibrate}
}

// runCalibrate replies with the estimate, which the report later replaces.
func runCalibrate(ctx context.Context, r *repo, o order) (string, error) {
	plan, err := r.Calibrator.Plan(ctx, ledger.Order{Goal: o.arg(), Base: r.tip, Request: o.request()}, 0)
	if err != nil {
		return "", err
	}
	view, err := r.Ledger.Read(ctx)
	if err != nil {
		return "", err
	}
	switch last, err := view.Calibration(plan.Goal); {
	case err != nil:
		return "", err
	case last.Request == plan.Order.Request: // this comment, handled twice
		return plan.Text(), nil
	case last.Open() && last.Request != "":
		return fmt.Sprintf("`%s` is being calibrated already. Once that has ended, asking again adds to its evidence.", plan.Goal), nil
	}
	return plan.Text(), r.Calibrator.Ask(ctx, plan.Order)
}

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
