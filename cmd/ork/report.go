package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"ork/app/web"
	"ork/checks/report"
)

func (c *call) reportCommand() *cobra.Command {
	var out string
	var public bool
	cmd := &cobra.Command{
		Use:   "report --out DIR",
		Short: "Write this clone's dashboard as static HTML",
		Long: `Write the pages of ork ui into a folder. They need no server and no network.
The folder must be new, empty, or hold an earlier report, whose pages are replaced.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if out == "" {
				return refuse("name a folder for the pages, as in `ork report --out ork-report`")
			}
			return c.readClone(cmd.Context(), func(cl *clone) error { return c.report(cmd.Context(), cl, out, web.Viewer{HeldOut: !public}) })
		},
	}
	cmd.Flags().StringVar(&out, "out", "", "the folder to write to")
	cmd.Flags().BoolVar(&public, "no-heldout", false, "leave out single held-out cases, their logs, and changes to cases and verifiers")
	c.addJSONFlag(cmd)
	return cmd
}

func (c *call) report(ctx context.Context, cl *clone, out string, viewer web.Viewer) error {
	made := os.MkdirAll(out, 0o755)
	dir, err := os.OpenRoot(out)
	if err != nil {
		return refuse("%w; choose another folder with --out", cmp.Or(made, err))
	}
	defer dir.Close()
	pages, err := cl.site().Export(ctx, dir, viewer, func(pages int) {
		if pages%500 == 0 {
			cl.progress.say(report.Count(pages, "page") + " so far.")
		}
	})
	if errors.Is(err, web.ErrNotEmpty) {
		return refuse("ork won't write into %s: %w; choose a new folder with --out", out, err)
	} else if err != nil {
		return err
	}
	index := filepath.Join(out, "index.html")
	text := fmt.Sprintf("Wrote %s. Open %s.\n", report.Count(pages, "page"), index)
	if viewer.HeldOut {
		text += "They hold held-out detail. Before you publish them, or commit them where a proposer can read, write them again with --no-heldout.\n"
	}
	return printResult(c, struct {
		Index   string `json:"index"`
		Pages   int    `json:"pages"`
		HeldOut bool   `json:"heldout"`
	}{index, pages, viewer.HeldOut}, text)
}
