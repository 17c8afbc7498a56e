package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"ork/app/ledger"
	"ork/app/measure"
	"ork/app/review"
	"ork/checks/gate"
	"ork/checks/report"
)

// audited is what `ork audit --json` prints.
type audited struct {
	State gate.State `json:"state"`
	measure.Audit
	Reviews int `json:"reviews,omitempty"`
}

func (c *call) auditCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "audit",
		Short: "Recompute every verdict from the ledger's raw trials",
		Long: `Replay every attempt in the ledger through the gate, and check each verdict,
each bar and each merge against what was recorded, and each review against the
critic's stored reply. Nothing is run.

Exits 0 if all of it holds, 1 if something does not, and 3 if there is nothing
to audit.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return c.readClone(cmd.Context(), func(cl *clone) error {
				view, err := cl.Ledger.Read(cmd.Context())
				if err != nil {
					return err
				}
				audit, err := measure.Recompute(cmd.Context(), view)
				if err != nil {
					return err
				}
				reviews, problems, err := review.Audit(view)
				if err != nil {
					return err
				}
				audit.Problems = append(audit.Problems, problems...)
				return c.printAudit(audit, reviews)
			})
		},
	}
	c.addJSONFlag(cmd)
	return cmd
}

func (c *call) printAudit(audit measure.Audit, reviews int) error {
	result := audited{State: gate.Passed, Audit: audit, Reviews: reviews}
	text := fmt.Sprintf("%s in %s and %s agree with the raw trials.\n",
		report.Count(audit.Verdicts, "verdict"), report.Count(audit.Attempts, "attempt"), report.Count(audit.Merges, "merge"))
	if reviews > 0 {
		text += "The critic's replies bear out " + report.Count(reviews, "review") + ".\n"
	}
	switch {
	case len(audit.Problems) > 0:
		result.State, text = gate.Failed, "the ledger does not add up.\n"
		for _, problem := range audit.Problems {
			text += "  " + report.Plain(problem) + "\n"
		}
		text += "Next: `git log --stat " + ledger.Branch + "` shows who wrote what. Trust no verdict named here.\n"
	case audit.Attempts == 0 && reviews == 0:
		result.State, text = gate.Unmeasured, "there is no attempt to audit.\nNext: Run `ork gate`, or fetch the branch "+ledger.Branch+".\n"
	}
	c.code = exitCode(result.State)
	return printResult(c, result, string(result.State)+": "+text)
}
