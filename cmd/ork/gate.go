package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"ork/app/review"
	"ork/checks/gate"
	"ork/checks/report"
)

type gateFlags struct {
	base, goal, claim string
	review            bool
	spendFlags
}

func (c *call) gateCommand() *cobra.Command {
	var flags gateFlags
	cmd := &cobra.Command{
		Use:   "gate REF",
		Short: "Measure a branch or commit against the base",
		Long: `Measure REF, merged into the base, against the base on held-out cases.

Only commits are measured, and the config comes from the base. Running the same
gate again resumes it if it was interrupted, and adds to the same evidence if it
was unmeasured. The critic has no say, and calls no model, without --review.

--dry-run runs nothing, and says what a verdict would cost and what it could
show. It needs no REF.

Exits 0 for passed, 1 for failed, 3 for unmeasured, and 2 for a bad call or config.`,
		Example: "  ork gate faster-parser\n  ork gate --claim guard --base v1.4.0 HEAD\n  ork gate --dry-run --trial-usd 0.20",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 && !flags.dryRun {
				return errors.New("name the branch or commit to measure; `ork gate HEAD` measures the one that you are on")
			}
			return cobra.MaximumNArgs(1)(cmd, args)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := flags.check(cmd); err != nil {
				return err
			}
			return c.measureInClone(cmd.Context(), flags.dryRun, flags.base, func(cl *clone) error {
				if flags.dryRun {
					return c.estimateGate(cmd.Context(), cl, flags, args)
				}
				return c.gate(cmd.Context(), cl, flags, args[0])
			})
		},
	}
	cmd.Flags().StringVar(&flags.base, "base", "", "what to measure against (default: the default branch)")
	cmd.Flags().StringVar(&flags.goal, "goal", "", "the goal that REF improves, or the only one to guard")
	cmd.Flags().StringVar(&flags.claim, "claim", "", "improve (default): REF must be better, as ork's own proposals must; guard: it must be no worse")
	cmd.Flags().BoolVar(&flags.review, "review", false, "also have the critic read REF: exit 1 if it holds REF back, and 3 if it gives no verdict")
	flags.addTo(cmd, "the most that this run's trials may spend on models (default: each goal's budget.usd)")
	c.addJSONFlag(cmd)
	c.machine.addTo(cmd)
	return cmd
}

func (c *call) gate(ctx context.Context, cl *clone, flags gateFlags, ref string) error {
	change, err := cl.changeOf(ctx, flags, ref)
	if err != nil {
		return err
	}
	var verdict report.Review
	err = cl.exclusively(ctx, func() (err error) {
		if err := cl.watchSpending(ctx, change, flags.spendFlags); err != nil {
			return err
		}
		verdict, err = cl.judge(ctx, change)
		return err
	})
	cl.progress.clear()
	if err != nil {
		if c.json && !badCall(err) { // a program that waits for a verdict still gets one
			_ = printJSON(c.stdout, report.Review{
				State: gate.Unmeasured, Reason: gate.NoRunner, Base: change.Base, Head: change.Head, Goals: []report.Goal{}, Detail: err.Error(),
			})
		}
		return err
	}
	c.code = exitCode(verdict.State)
	if verdict.Critic != nil && verdict.State != gate.Failed && verdict.Critic.State != gate.Passed {
		c.code = exitCode(cmp.Or(verdict.Critic.State, gate.Unmeasured))
	}
	for _, g := range verdict.Goals {
		if g.Reason == gate.NoRunner {
			cl.progress.say("ork: " + report.Plain(g.Detail))
		}
	}
	return printResult(c, verdict, verdict.Text())
}

func (cl *clone) judge(ctx context.Context, change review.Change) (report.Review, error) {
	if err := cl.Reviewer.Rerun(ctx, change); err != nil {
		return report.Review{}, err
	}
	for {
		status, wait, err := cl.Reviewer.Critique(ctx, change)
		if err != nil || wait.Done() {
			return status.Review, err
		}
		cl.progress.review(status.Review)
		if err := cl.await(ctx, wait); err != nil {
			return report.Review{}, err
		}
	}
}

func (cl *clone) changeOf(ctx context.Context, flags gateFlags, ref string) (c review.Change, err error) {
	c = review.Change{Goal: flags.goal, Reviewed: flags.review}
	if c.Aim, err = flags.aim(); err != nil {
		return c, err
	}
	if c.Head, err = cl.commit(ctx, ref); err != nil {
		return c, err
	}
	if c.Base, err = cl.base(ctx, flags.base); err != nil {
		return c, err
	}
	// Guards are counted for each pull request. In a clone that is a branch or,
	// for a bare commit, the first commit of its line of work.
	name, err := cl.git.FullName(ctx, ref)
	if branch, ok := strings.CutPrefix(name, "refs/heads/"); ok || err != nil {
		c.Subject = branch
		return c, err
	}
	first, err := cl.git.FirstCommit(ctx, c.Base, c.Head)
	c.Subject = fmt.Sprintf("%.12s", first)
	return c, err
}

func (f gateFlags) aim() (gate.Aim, error) {
	aim := gate.Aim(f.claim)
	if aim != "" && aim != gate.Improve && aim != gate.Guard {
		return aim, refuse("there is no claim %q; use --claim improve or --claim guard", f.claim)
	}
	return aim, nil
}

// base resolves --base, which defaults to the default branch.
func (cl *clone) base(ctx context.Context, ref string) (string, error) {
	if ref != "" {
		return cl.commit(ctx, ref)
	}
	branch, err := cl.forge.DefaultBranch(ctx)
	if err != nil {
		return "", refuse("%w, or name a base with --base", err)
	}
	return cl.forge.Tip(ctx, branch)
}

// commit resolves what a person typed.
func (cl *clone) commit(ctx context.Context, ref string) (string, error) {
	commit, err := cl.git.Resolve(ctx, ref)
	if commit == "" && err == nil {
		commit, err = cl.forge.Tip(ctx, ref)
	}
	if commit == "" {
		return "", cmp.Or(ctx.Err(), refuse("%q names no commit in this clone; `git branch --all` lists its branches", ref))
	}
	return commit, err
}
