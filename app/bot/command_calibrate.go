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
