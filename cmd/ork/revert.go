package main

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"ork/app/improve"
	"ork/app/ledger"
)

func (c *call) revertCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "revert GOAL/N",
		Short: "Undo a merged iteration with a new commit",
		Long: `Undo a merged iteration with a new commit on ork/GOAL/best. The ledger
remembers the candidate, and it is not offered again.`,
		Example: "  ork revert wordcount/3",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			goal, number, err := parseIteration(args[0])
			if err != nil {
				return err
			}
			ctx := cmd.Context()
			return c.readClone(ctx, func(cl *clone) error {
				var it ledger.Iteration
				if err := cl.exclusively(ctx, func() (err error) {
					it, err = cl.Improver.Revert(ctx, goal, number)
					return err
				}); err != nil {
					return err
				}
				if c.json {
					return printJSON(c.stdout, newIterationJSON(it))
				}
				_, err := fmt.Fprintf(c.stdout, "Reverted %s on %s with the commit %.8s.\nNext: If you had merged it into another branch, `git merge %[2]s` there undoes it too.\n",
					it.Name(), improve.BestBranch(goal), it.Revert)
				return err
			})
		},
	}
	c.addJSONFlag(cmd)
	return cmd
}

// parseIteration takes an iteration's name, or its branch's.
func parseIteration(name string) (goal string, number int, err error) {
	parts := strings.Split(name, "/")
	if len(parts) == 3 && parts[0] == "ork" {
		parts = parts[1:]
	}
	if len(parts) == 2 {
		if number, err = strconv.Atoi(parts[1]); err == nil {
			return parts[0], number, nil
		}
	}
	return "", 0, refuse("%q is not an iteration; write GOAL/N, as `ork log` does", name)
}
