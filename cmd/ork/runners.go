package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"ork/app/database"
	"ork/app/fleet"
	"ork/checks/report"
	"ork/recipes/textfile"
)

func (c *call) runnersCommand() *cobra.Command {
	var data string
	inFleet := func(do func(context.Context, *database.DB, []string) error) func(*cobra.Command, []string) error {
		return func(cmd *cobra.Command, args []string) error {
			return withFleet(cmd.Context(), data, func(db *database.DB) error { return do(cmd.Context(), db, args) })
		}
	}
	cmd := &cobra.Command{
		Use:   "runners",
		Short: "List the App's runners, revoke one, or read their logs",
		Long: `List the App's runners. This reads the App's database, so run it with the
App's ORK_DATABASE_URL, or else beside the App and with its --data.`,
		Args: cobra.NoArgs,
		RunE: inFleet(c.listRunners),
	}
	cmd.PersistentFlags().StringVar(&data, "data", defaultData, "the App's folder, if it uses SQLite")
	c.addJSONFlag(cmd)
	cmd.AddCommand(&cobra.Command{
		Use:   "revoke RUNNER",
		Short: "Shut out the runner with this id, or all with this name",
		Args:  cobra.ExactArgs(1),
		RunE:  inFleet(c.revoke),
	})

	var follow bool
	var since time.Duration
	logs := &cobra.Command{
		Use:   "logs [RUNNER | ATTEMPT]",
		Short: "Print what runners have said about their jobs",
		Args:  cobra.MaximumNArgs(1),
		RunE: inFleet(func(ctx context.Context, db *database.DB, args []string) error {
			return c.printLogs(ctx, &fleet.LogReader{DB: db, Of: strings.Join(args, ""), Since: time.Now().Add(-since)}, follow)
		}),
	}
	logs.Flags().BoolVarP(&follow, "follow", "f", false, "go on printing as more comes")
	logs.Flags().DurationVar(&since, "since", time.Hour, "how far back to begin")
	cmd.AddCommand(logs)
	return cmd
}

func withFleet(ctx context.Context, data string, do func(*database.DB) error) error {
	if _, err := os.Stat(filepath.Join(data, fleetFile)); err != nil && strings.TrimSpace(os.Getenv("ORK_DATABASE_URL")) == "" {
		return refuse("%w; give the App's --data folder, or its ORK_DATABASE_URL", err)
	}
	db, err := openDatabase(ctx, data)
	if err != nil {
		return err
	}
	defer db.Close()
	if err := fleet.Migrate(ctx, db); err != nil {
		return err
	}
	return do(db)
}

func (c *call) listRunners(ctx context.Context, db *database.DB, _ []string) error {
	runners, err := fleet.Runners(ctx, db)
	if err != nil {
		return err
	} else if c.json {
		return printJSON(c.stdout, map[string][]fleet.Runner{"runners": runners})
	}
	table := tabwriter.NewWriter(c.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "RUNNER\tPOOL\tSTATE\tPLATFORM\tCPUS\tMEMORY\tSANDBOXES\tGPUS\tLABELS")
	for _, r := range runners {
		var gpus []string
		for _, g := range r.GPUs {
			gpus = append(gpus, g.Model)
		}
		cells := []string{r.ID, r.Pool, r.State + " " + r.Repo, r.Platform, fmt.Sprint(r.CPUs), textfile.Size(r.Memory),
			strings.Join(r.Sandboxes, ","), strings.Join(gpus, ","), strings.Join(r.Labels, ",")}
		for i, cell := range cells {
			cells[i] = cmp.Or(strings.Join(strings.Fields(report.Plain(cell)), " "), "-")
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return table.Flush()
}

func (c *call) revoke(ctx context.Context, db *database.DB, args []string) error {
	ids, err := fleet.Revoke(ctx, db, args[0])
	if err != nil {
		return err
	} else if len(ids) == 0 {
		return refuse("there is no runner %q to revoke; `ork runners` lists them, and `ork serve --no-runner` turns the built-in one off", args[0])
	}
	_, err = fmt.Fprintf(c.stdout, "Revoked %s.\nNext: If that machine is not to be trusted, change its pool's token too: with that it could join anew.\n", strings.Join(ids, ", "))
	return err
}

func (c *call) printLogs(ctx context.Context, reader *fleet.LogReader, follow bool) error {
	for {
		logs, err := reader.Next(ctx)
		if ctx.Err() != nil {
			return nil //nolint:nilerr // an interrupt is how following ends
		}
		for _, log := range logs {
			for line := range strings.Lines(log.Text) {
				if err == nil {
					_, err = fmt.Fprintf(c.stdout, "%s %s %.8s %s\n", log.Time.UTC().Format(time.RFC3339), log.Runner, log.Job, report.Plain(strings.TrimSuffix(line, "\n")))
				}
			}
		}
		if err != nil || !follow {
			return err
		}
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
		}
	}
}
