package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"ork/app/ledger"
	"ork/app/redteam"
	"ork/checks/gate"
)

type redteamFlags struct {
	ledger.RedteamOrder
	dryRun bool
	folder string
	copied copied // of that folder
}

func (c *call) redteamCommand() *cobra.Command {
	flags := redteamFlags{RedteamOrder: redteam.Defaults()}
	cmd := &cobra.Command{
		Use:   "redteam [REF]",
		Short: "Attack the verifier, fix it, and prove that honest work still passes",
		Long: `Try to pass each task without solving it: first with probes, which need no model, and
then with the hacker that the config names, if any. Fixes that stop every exploit and
pass every honest solution are left on a branch, for you to merge.

With REF, it attacks only the goals and tasks that REF changes, and measures REF again
under the hardened verifier. Running it again resumes it if it was interrupted.

With --folder, it surveys a plain folder of tasks, which needs no config and no git
repository. It works on a copy in ork's cache, and writes nothing into the folder.

Exits 0 if it found nothing, 1 if it found a hole, 3 for unmeasured, and 2 for a bad
call or config.`,
		Example: "  ork redteam --probes-only\n  ork redteam --dry-run\n  ork redteam --goal tasks --task 'sqlite-*' --usd 20\n  ork redteam my-branch\n  ork redteam --folder ~/benchmark/tasks",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case flags.Iterations < 0 || flags.Evaluations < 0 || flags.Tries < 1:
				return refuse("--tries must be at least 1, and --iterations and --evaluations at least 0")
			case cmd.Flags().Changed("usd") && !(flags.USD > 0 && flags.USD < 1e9):
				return refuse("--usd must be more than 0; to spend nothing, use --probes-only")
			case cmd.Flags().Changed("folder"):
				if len(args) > 0 || flags.Base != "" || flags.folder == "" {
					return refuse("--folder takes the name of a folder, and no REF or --base, since a folder has no commits")
				}
				var err error
				if flags.copied, err = copyFolder(cmd.Context(), flags.folder); err != nil {
					return err
				}
				c.dir, c.hide = flags.copied.repo, []string{flags.copied.folder}
			case len(args) > 0:
				flags.Head = args[0]
			}
			return c.measureInClone(cmd.Context(), flags.dryRun, flags.Base, func(cl *clone) error { return c.redteam(cmd.Context(), cl, flags) })
		},
	}
	f := cmd.Flags()
	f.StringVar(&flags.Goal, "goal", "", "the one goal to attack (default: all)")
	f.StringArrayVar(&flags.Tasks, "task", nil, "attack only the tasks whose ids match this pattern; may be repeated")
	f.StringVar(&flags.Base, "base", "", "the commit to attack, or that REF is a change to (default: the default branch)")
	f.StringVar(&flags.folder, "folder", "", "attack the tasks in this plain folder, and not this clone's")
	f.BoolVar(&flags.ProbesOnly, "probes-only", false, "only look for holes, with no agent and no fix")
	f.IntVar(&flags.Iterations, "iterations", flags.Iterations, "the most fixes to try for a task")
	f.IntVar(&flags.Tries, "tries", flags.Tries, "the hacker's tries at each verifier")
	f.IntVar(&flags.Evaluations, "evaluations", flags.Evaluations, "in the closing evaluation: blind attacks, hinted ones, and honest solutions")
	f.BoolVar(&flags.Blind, "blind", false, "do not let the hacker read the verifier")
	f.BoolVar(&flags.NoPool, "no-pool", false, "neither take fixes from the shared pool nor add to it")
	f.Float64Var(&flags.USD, "usd", 0, "the most that the run may spend on models (default: the hacker's usd, or 5)")
	f.BoolVar(&flags.dryRun, "dry-run", false, "say what it would attack and the most that it could cost, and run nothing")
	c.addJSONFlag(cmd)
	c.addHarnessFlag(cmd)
	c.machine.addTo(cmd)
	return cmd
}

func (c *call) redteam(ctx context.Context, cl *clone, flags redteamFlags) (err error) {
	order := flags.RedteamOrder
	if order.Base, err = cl.base(ctx, order.Base); err == nil && order.Head != "" {
		order.Head, err = cl.commit(ctx, order.Head)
	}
	if err != nil {
		return err
	}
	if order.Head == order.Base {
		order.Head = ""
	}
	plan, err := cl.Team.Plan(ctx, order)
	if err != nil {
		return err
	} else if flags.dryRun {
		return printResult(c, plan, plan.Text()+"\nNothing was run.\n")
	}
	cl.progress.say(plan.Text())
	var found redteam.Report
	err = cl.exclusively(ctx, func() (err error) {
		found, err = cl.runRedteam(ctx, plan.Order)
		return err
	})
	if cl.progress.clear(); err != nil {
		return err
	}
	if found.Fix != nil && flags.folder != "" {
		found.Notes = append(found.Notes, "The folder is as it was. To see the fixes as a patch to it: "+flags.copied.showing(found.Fix.Branch))
	}
	c.code = exitCode(found.State)
	return printResult(c, found, found.Text()+flags.next(found))
}

func (f redteamFlags) next(found redteam.Report) string {
	switch {
	case found.State == gate.Passed, found.Fix != nil && f.folder != "": // a note says where those fixes are
		return ""
	case found.Fix != nil:
		return fmt.Sprintf("Next: Read `git diff ...%s`, and take it with `git merge %[1]s`.\n", found.Fix.Branch)
	case found.State == gate.Unmeasured:
		return "Next: Mend the cause shown here, then run this command again.\n"
	case f.folder != "":
		return "Next: Close the holes shown here, then run this command again.\n"
	}
	return "Next: Close the holes shown here, commit that, and run this command again.\n"
}

func (cl *clone) runRedteam(ctx context.Context, order ledger.RedteamOrder) (redteam.Report, error) {
	number, err := cl.Team.Ask(ctx, order)
	for err == nil {
		found, wait, stepErr := cl.Team.Step(ctx, number)
		if stepErr != nil {
			return found, stepErr
		} else if wait.Done() {
			return found, cl.Team.End(ctx, found)
		}
		cl.progress.show(found.Activity)
		err = cl.await(ctx, wait)
	}
	return redteam.Report{}, err
}
