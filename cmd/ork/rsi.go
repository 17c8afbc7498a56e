package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"ork/app/ledger"
	"ork/app/measure"
	"ork/app/rsi"
	"ork/checks/compound"
)

func (c *call) rsiCommand() *cobra.Command {
	var dryRun, markdown bool
	order := rsi.Defaults()
	cmd := &cobra.Command{
		Use:   "rsi",
		Short: "Ask whether an improved agent becomes a better improver",
		Long: `Run generations of searches for a better harness. Each starts from the goal's harness,
with the same steps and caps. A generation's best, on train cases, is the next one's
improver, and a control arm keeps the baseline in that role. Held-out cases then say
whether the harnesses solve better, and whether the improvers improve better.

Running it again resumes it, or with more --replicates, adds to its evidence.

Exits 0 whatever a finished run shows, 3 if it was cut short, and 2 for a bad call or config.`,
		Example: "  ork rsi --dry-run\n  ork rsi --generations 2 --steps 3 --replicates 8 --usd 200\n  ork rsi --generations 1 --harness-dir my-improver --replicates 8\n  ork rsi report scores.csv",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("usd") && !(order.USD > 0) {
				return refuse("--usd must be more than 0; to spend nothing, use --dry-run")
			}
			return c.measureInClone(cmd.Context(), dryRun, order.Base, func(cl *clone) error { return c.rsi(cmd.Context(), cl, order, dryRun, markdown) })
		},
	}
	f := cmd.Flags()
	f.StringVar(&order.Goal, "goal", "", "the goal whose harness is improved (default: the only one that has a harness)")
	f.StringVar(&order.Base, "base", "", "the commit that has the baseline (default: the default branch)")
	f.IntVar(&order.Generations, "generations", order.Generations, "how many searches follow one another")
	f.IntVar(&order.Steps, "steps", order.Steps, "the versions that each search makes")
	f.IntVar(&order.Replicates, "replicates", order.Replicates, "how often all of that is done, in all")
	f.Int64Var(&order.Tokens, "tokens", order.Tokens, "the most tokens that an improver may use in one step")
	f.Float64Var(&order.USD, "usd", 0, "the most that the run may spend on models, in all (default: what --dry-run says)")
	f.StringVar(&c.harnessDir, "harness-dir", "", "the `FOLDER` of the first generation's improver (default: the baseline)")
	f.BoolVar(&dryRun, "dry-run", false, "say what it would do and cost, and run nothing")
	c.addFormatFlags(cmd, &markdown)
	c.machine.addTo(cmd)
	cmd.AddCommand(c.rsiReportCommand())
	return cmd
}

func (c *call) addFormatFlags(cmd *cobra.Command, markdown *bool) {
	c.addJSONFlag(cmd)
	cmd.Flags().BoolVar(markdown, "markdown", false, "print the report as Markdown")
	cmd.MarkFlagsMutuallyExclusive("json", "markdown")
}

func (c *call) rsi(ctx context.Context, cl *clone, order ledger.RSIOrder, dryRun, markdown bool) (err error) {
	if order.Base, err = cl.base(ctx, order.Base); err != nil {
		return err
	}
	if c.harnessDir != "" {
		if order.First, err = rsi.Contents(cl.Improver.Harness.Files); err != nil {
			return err
		}
	}
	plan, err := cl.Lab.Plan(ctx, order)
	if err != nil {
		return err
	} else if dryRun {
		return printResult(c, plan, plan.Text()+"\nNothing was run.\n")
	}
	cl.progress.say(plan.Text())
	var found compound.Report
	err = cl.exclusively(ctx, func() (err error) {
		found, err = cl.runRSI(ctx, plan)
		return err
	})
	if cl.progress.clear(); err != nil {
		return err
	} else if found.Detail != "" {
		c.code = exitUnmeasured
	}
	return c.printRSI(found, markdown)
}

func (cl *clone) runRSI(ctx context.Context, plan rsi.Plan) (compound.Report, error) {
	number, err := cl.Lab.Ask(ctx, plan)
	for err == nil {
		var p rsi.Progress
		if p, err = cl.Lab.Step(ctx, number, plan.Daily); err != nil {
			break
		} else if len(p.Waits) == 0 {
			rsi.Venue{
				Again: "run this command again", Replicates: "run this again with --replicates %d", Cap: "run this again with a higher --usd",
				Merge: "To make it the proposer, read the branch %s, and merge it.",
			}.Advise(&p.Report)
			return p.Report, cl.Lab.End(ctx, p)
		}
		cl.progress.show(p.Activity)
		err = cl.await(ctx, measure.Soonest(p.Waits))
	}
	return compound.Report{}, err
}

func (c *call) printRSI(found compound.Report, markdown bool) error {
	if markdown {
		return printResult(c, found, found.Markdown())
	}
	return printResult(c, found, found.Text())
}

func (c *call) rsiReportCommand() *cobra.Command {
	var markdown bool
	cmd := &cobra.Command{
		Use:   "report FILE",
		Short: "Judge a table of scores from elsewhere",
		Long: `Make the report of ` + "`ork rsi`" + ` from a table of test scores, such as CSV. It has a row for
each benchmark of each generation, with these columns:

  generation  baseline, 0, 1, ...
  benchmark   its name
  score       from 0 to 1
  cases       how many the score is the mean of
  steps       of the generation's search; the baseline needs none

It may also have replicate, arm (lineage or control), usd and weight.
Exits 0 whatever the table shows, and 2 if it can't be read.`,
		Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			file, err := os.Open(args[0])
			if err != nil {
				return refuse("the table can't be read: %w", err)
			}
			defer file.Close()
			scores, err := rsi.ReadTable(args[0], file)
			if err != nil {
				return refuse("%w", err)
			}
			found := scores.Judge()
			found.Advise(func(n int) string { return fmt.Sprintf("give the table %d in all, in a column `replicate`", n) })
			return c.printRSI(found, markdown)
		},
	}
	c.addFormatFlags(cmd, &markdown)
	return cmd
}
