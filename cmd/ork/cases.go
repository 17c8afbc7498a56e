package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"ork/app/intake"
	"ork/app/journal"
	"ork/recipes"
	"ork/recipes/config"
)

type importFlags struct {
	choice  intake.Choice
	columns []string
	dates   string
	dryRun  bool
}

func (c *call) casesCommand() *cobra.Command {
	var flags importFlags
	cmd := &cobra.Command{
		Use:   "import JOURNAL",
		Short: "Turn a journal of an agent's failures into cases",
		Long: `Add a case to a skills goal for each new input that the journal says it failed on.

JOURNAL is JSON Lines or CSV, or - for standard input. This reads the config in
the working tree, writes there, and calls no model. Each new case has a draft of
its assertions, which counts only once you rename "draft" to "assert". A later
import never moves, changes or brings back a case.`,
		Example: "  ork cases import failures.jsonl\n  ork cases import --goal triage --column input=Ticket --column failure=Remarks log.csv",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			j, err := flags.read(args[0], cmd.InOrStdin())
			if err != nil {
				return err
			}
			return c.readClone(cmd.Context(), func(cl *clone) error { return c.importCases(cmd.Context(), cl, flags, j) })
		},
	}
	cmd.Flags().StringVar(&flags.choice.Goal, "goal", "", "import only for this goal")
	cmd.Flags().StringVar(&flags.choice.Skill, "skill", "", "what the journal calls the goal's skill")
	cmd.Flags().StringArrayVar(&flags.columns, "column", nil, fmt.Sprintf("ROLE=NAME names a column, and ROLE= says there is none; the roles are %v", journal.Roles()))
	cmd.Flags().StringVar(&flags.dates, "dates", "", "dmy or mdy: how to read 01/02/2026, where the journal leaves that open")
	cmd.Flags().BoolVar(&flags.dryRun, "dry-run", false, "report, and write nothing")
	c.addJSONFlag(cmd)

	// Without a RunE of its own, a slip for a subcommand would print the help and exit 0.
	group := &cobra.Command{Use: "cases", Short: "Make cases from an agent's failures", Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	group.AddCommand(cmd)
	return group
}

func (f importFlags) read(name string, stdin io.Reader) (journal.Journal, error) {
	opts := journal.Options{Columns: map[journal.Role]string{}, Dates: journal.DateOrder(f.dates)}
	if !slices.Contains([]journal.DateOrder{"", journal.DayFirst, journal.MonthFirst}, opts.Dates) {
		return journal.Journal{}, refuse("--dates is %q; use dmy or mdy", f.dates)
	}
	for _, pair := range f.columns {
		role, column, ok := strings.Cut(pair, "=")
		if !ok || !slices.Contains(journal.Roles(), journal.Role(role)) {
			return journal.Journal{}, refuse("--column %q is not ROLE=NAME; the roles are %v", pair, journal.Roles())
		}
		opts.Columns[journal.Role(role)] = column
	}
	if name == "-" {
		return journal.Read("standard input", stdin, opts)
	}
	file, err := os.Open(name)
	if err != nil {
		return journal.Journal{}, refuse("%w; name a journal in JSON Lines or CSV", err)
	}
	defer file.Close()
	j, err := journal.Read(name, file, opts)
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
		err = refuse("%w; name a journal in JSON Lines or CSV", err)
	}
	return j, err
}

func (c *call) importCases(ctx context.Context, cl *clone, flags importFlags, j journal.Journal) error {
	if len(cl.git.Folders) < 2 {
		return refuse("this clone has no working tree to write cases in; run this in one that has")
	}
	root, err := os.OpenRoot(cl.git.Folders[1])
	if err != nil {
		return err
	}
	defer root.Close()
	im := intake.Importer{Root: root, Repo: cl.git.Repo, DryRun: flags.dryRun}
	// The config need not be committed, nor its cases exist: this may be what makes them.
	text, err := root.ReadFile(config.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return refuse("there is no %s to say where the cases go; run `ork init`, or write one like this:%s", config.Path, intake.Example)
	} else if err != nil {
		return err
	}
	if im.Config, err = config.Parse(text, recipes.All()); err != nil {
		return err
	}
	if branch, none := cl.forge.DefaultBranch(ctx); none == nil {
		if im.Tip, err = cl.forge.Tip(ctx, branch); err != nil {
			return err
		}
	}
	var result intake.Result
	err = cl.exclusively(ctx, func() (err error) {
		result, err = im.Import(ctx, j, flags.choice)
		return err
	})
	if err != nil {
		return err
	}
	if exposed(ctx, root.Name(), j.Name, im.Config) {
		result.Notes = append(result.Notes, "The journal holds the held-out inputs, and a proposer sees it if it is committed. Add it to .gitignore, or list it in the goal's `verifier`.")
	}
	return printResult(c, result, result.Text())
}

// exposed reports whether a file is in the working tree, and neither ignored nor hidden.
func exposed(ctx context.Context, top, file string, cfg *config.Config) bool {
	file, err := filepath.Abs(file)
	if err == nil {
		file, err = filepath.EvalSymlinks(file)
	}
	if err == nil {
		file, err = filepath.Rel(top, file)
	}
	// This keeps the user's config, where a global ignore file may be named.
	return err == nil && filepath.IsLocal(file) && !cfg.Hidden(file) && exec.CommandContext(ctx, "git", "-C", top, "check-ignore", "--quiet", "--", file).Run() != nil
}
