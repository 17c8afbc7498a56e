package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"ork/app/git"
	"ork/app/setup"
	"ork/checks/report"
)

func (c *call) doctorCommand() *cobra.Command {
	var repo string
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the config, this machine, the App, and what GitHub enforces",
		Long: `Check the config, this machine, the App, and whether GitHub really enforces the
gate and protects the ledger. It changes nothing on GitHub or in the clone.

It uses the variables of ork serve and a person's token in GH_TOKEN or
GITHUB_TOKEN, as far as they are set, and says what it had to skip. An admin's
token sees the most.

It exits 0 with no problem, 1 with problems, and 2 for a bad call or config.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return c.doctor(cmd.Context(), repo) },
	}
	cmd.Flags().StringVar(&repo, "repo", "", "the repository, as OWNER/NAME (default: this clone's origin)")
	c.machine.addTo(cmd)
	c.addJSONFlag(cmd)
	return cmd
}

func (c *call) doctor(ctx context.Context, repo string) (err error) {
	subject := setup.Subject{Repo: repo}
	if subject.Env, err = setup.ReadEnv(os.Getenv); err != nil {
		return err
	}
	var hide []string
	if subject.Clone, subject.NoClone = git.Discover(ctx, c.dir); subject.Clone != nil {
		defer subject.Clone.Close()
		hide = subject.Clone.Folders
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
	subject.Machine = machine.Machine

	d, err := setup.Examine(ctx, subject)
	if err != nil {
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
	if c.json {
		return printJSON(c.stdout, d)
	}
	_, err = fmt.Fprint(c.stdout, report.Plain(text.String()))
	return err
}
