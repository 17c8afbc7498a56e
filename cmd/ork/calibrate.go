package main

import (
	"context"

	"github.com/spf13/cobra"

	"ork/app/calibrate"
	"ork/app/ledger"
)

type calibrateFlags struct {
	base, goal, degraded string
	runs                 int
	spendFlags
}

func (c *call) calibrateCommand() *cobra.Command {
	var flags calibrateFlags
	cmd := &cobra.Command{
		Use:   "calibrate",
		Short: "Try a goal's gate on unchanged and degraded copies",
		Long: `Run a goal's gate on controls: unchanged copies of the base, which it should not
promote, and degraded copies, which it should fail. Then say, from the noise that
was measured, the smallest effect that a verdict can see, and what would help.

No control raises the campaign's bar. Running it again resumes it if it was
interrupted, and otherwise adds unchanged copies to the same evidence.

Exits 0 for passed, 1 for failed, 3 for unmeasured, and 2 for a bad call or config.`,
		Example: "  ork calibrate --dry-run\n  ork calibrate --goal triage --runs 5 --usd 10\n  ork calibrate --degraded v1.0.0",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := flags.check(cmd); err != nil {
				return err
			}
			if cmd.Flags().Changed("runs") && flags.runs < 1 {
				return refuse("--runs must be at least 1")
			}
			return c.measureInClone(cmd.Context(), flags.dryRun, flags.base, func(cl *clone) error { return c.calibrate(cmd.Context(), cl, flags) })
		},
	}
	cmd.Flags().StringVar(&flags.goal, "goal", "", "the goal to calibrate, if there are several")
	cmd.Flags().StringVar(&flags.base, "base", "", "what the controls are copies of (default: the default branch)")
	cmd.Flags().StringVar(&flags.degraded, "degraded", "", "a commit that is worse than the base, in place of the recipe's degraded copies")
	cmd.Flags().IntVar(&flags.runs, "runs", 0, "how many unchanged copies to run (default 10, or 3 if the goal calls a model)")
	flags.addTo(cmd, "the most that all controls may spend on models (default: 4 times the goal's budget.usd)")
	c.addJSONFlag(cmd)
	c.machine.addTo(cmd)
	return cmd
}

func (c *call) calibrate(ctx context.Context, cl *clone, flags calibrateFlags) error {
	plan, err := cl.planCalibration(ctx, flags)
	if err != nil {
		return err
	} else if flags.dryRun {
		return printResult(c, plan, plan.Text()+"\n\n"+plan.Each.Text()+"\nNothing was run.\n")
	}
	cl.progress.say(plan.Text())
	var found calibrate.Report
	err = cl.exclusively(ctx, func() (err error) {
		found, err = cl.runCalibration(ctx, plan.Order)
		return err
	})
	if cl.progress.clear(); err != nil {
		return err
	}
	found.Advise("run this command again")
	c.code = exitCode(found.State)
	return printResult(c, found, found.Text())
}

func (cl *clone) planCalibration(ctx context.Context, flags calibrateFlags) (_ calibrate.Plan, err error) {
	order := ledger.Order{Goal: flags.goal, Runs: flags.runs, USD: flags.usd}
	if order.Base, err = cl.base(ctx, flags.base); err == nil && flags.degraded != "" {
		order.Degraded, err = cl.commit(ctx, flags.degraded)
	}
	if err != nil {
		return calibrate.Plan{}, err
	}
	return cl.Calibrator.Plan(ctx, order, flags.trialUSD)
}

func (cl *clone) runCalibration(ctx context.Context, order ledger.Order) (calibrate.Report, error) {
	if err := cl.Calibrator.Ask(ctx, order); err != nil {
		return calibrate.Report{}, err
	}
	for {
		found, wait, err := cl.Calibrator.Step(ctx, order.Goal)
		if err != nil {
			return found, err
		} else if wait.Done() {
			return found, cl.Calibrator.End(ctx, found)
		}
		cl.progress.show(found.Activity)
		if err := cl.await(ctx, wait); err != nil {
			return found, err
		}
	}
}
