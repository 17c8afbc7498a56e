package main

import (
	"fmt"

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
			goal, number, err := improve.ParseName(args[0])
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
