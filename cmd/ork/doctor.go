package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"ork/app/git"
	"ork/app/setup"
	"ork/checks/report"
)

func (c *call) doctorCommand() *cobra.Command {
	var subject setup.Subject
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Try each goal, and check the App and what GitHub enforces",
		Long: `Check the config and this machine, run one trial of each goal, and check the App
and whether GitHub really enforces the gate and protects the ledger. It changes
nothing on GitHub or in the clone, and calls no model without --usd.

If you have changed the config in the working tree, it tries that one.

It uses the variables of ork serve and a person's token in GH_TOKEN or
GITHUB_TOKEN, as far as they are set, and says what it had to skip. An admin's
token sees the most.

It exits 0 with no problem, 1 with problems, and 2 for a bad call or config.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return c.doctor(cmd.Context(), subject) },
	}
	cmd.Flags().StringVar(&subject.Repo, "repo", "", "the repository, as OWNER/NAME (default: this clone's origin)")
	cmd.Flags().StringVar(&subject.Goal, "goal", "", "try only this goal")
	cmd.Flags().DurationVar(&subject.Time, "time", 10*time.Minute, "how long all builds and trials may take; 0 runs none")
	cmd.Flags().Float64Var(&subject.USD, "usd", 0, "what all trials may spend on models (default: they call none)")
	c.machine.addTo(cmd)
	c.addJSONFlag(cmd)
	return cmd
}

func (c *call) doctor(ctx context.Context, subject setup.Subject) (err error) {
	if !(subject.USD >= 0) || math.IsInf(subject.USD, 0) || subject.Time < 0 {
		return refuse("--usd and --time must be finite and not below 0, such as --usd 0.50 --time 30m")
	}
	if subject.Env, err = setup.ReadEnv(os.Getenv); err != nil {
		return err
	}
	var hide []string
	if subject.Clone, subject.NoClone = git.Discover(ctx, c.dir); subject.Clone != nil {
		defer subject.Clone.Close()
		store, err := userSources(subject.Clone)
		if err != nil {
			return err
		}
		defer store.Close()
		hide, subject.Sources = subject.Clone.Folders, store
	}
	if key := os.Getenv("ORK_PRIVATE_KEY_FILE"); key != "" {
		if key, err = filepath.Abs(key); err != nil {
			return err
		}
		hide = append(hide, key, filepath.Join(filepath.Dir(key), "ork.env"))
	}
	cache, err := cacheDir()
	if err != nil {
		return err
	}
	machine, err := c.machine.open(cache, hide...)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, machine.Close()) }()
	progress := newProgress(c.stderr)
	subject.Runner, subject.Progress = machine, func(line string) {
		if progress.terminal {
			progress.show(line)
		}
	}

	d, err := setup.Examine(ctx, subject)
	if progress.clear(); err != nil {
		return err
	}
	var text strings.Builder
	count := map[setup.State]int{}
	indent := "\n" + strings.Repeat(" ", 24)
	for _, f := range d.Findings {
		count[f.State]++
		fmt.Fprintf(&text, "%-8s %-14s %s\n", f.State, f.Check, strings.ReplaceAll(strings.TrimSpace(f.Text), "\n", indent))
		if f.Fix != "" {
			fmt.Fprintf(&text, "%s-> %s\n", indent[1:], f.Fix)
		}
	}
	fmt.Fprintf(&text, "\nProblems: %d. Warnings: %d. Skipped: %d.\n", count[setup.Problem], count[setup.Warning], count[setup.Skipped])
	if d.BadConfig {
		c.code = exitBadCall
	} else if count[setup.Problem] > 0 {
		c.code = exitFailed
	}
	return printResult(c, d, report.Plain(text.String()))
}
