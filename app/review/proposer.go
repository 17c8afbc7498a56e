package review

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"ork/checks/gate"
	"ork/checks/report"
	"ork/recipes/config"
	"ork/recipes/tree"
	"ork/runner/agent/harness"
)

// noteProposer has a change to the proposer's harness carry what is known of it as an
// improver. One that does not load would stop every search.
func (r *Reviewer) noteProposer(ctx context.Context, a *agenda) error {
	files := a.head.Files.Sub(config.ProposerDir)
	if len(files) == 0 || a.proposal() || !slices.ContainsFunc(a.changes, func(c tree.Change) bool { return strings.HasPrefix(c.Path, config.ProposerDir+"/") }) {
		return nil
	}
	if _, mistake := harness.Load(files, config.ProposerDir); mistake != nil {
		a.settle(gate.Failed, gate.VerifierError, mistake.Error())
	}
	view, err := r.ledger.Read(ctx)
	if err != nil {
		return err
	}
	runs, err := view.RSIs()
	verdict := "No run of `ork rsi` has judged it as an improver."
	for _, run := range runs {
		if what := map[bool]string{true: "it", false: "the promoted harnesses, of which this is one,"}[run.Generations == 1]; run.Improver == files.Digest() {
			verdict = fmt.Sprintf("On the claim to improve better, RSI run %d found %s %s (%s), over %s.", run.Number, what, run.State, run.Reason, report.Count(run.Complete, "replicate"))
		}
	}
	a.review.Notes = append(a.review.Notes, "This replaces the harness that writes ork's proposals. "+verdict)
	return err
}
