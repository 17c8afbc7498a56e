package improve

import (
	"context"
	"fmt"

	"ork/app/errand"
	"ork/app/measure"
	"ork/app/review"
	"ork/recipes/config"
	"ork/recipes/tree"
	"ork/runner/agent/harness"
	aide "ork/runner/search"
)

// harnessOf returns the proposer's: the repository's own, if it has one.
func (im *Improver) harnessOf(files tree.Tree) (*harness.Harness, error) {
	own := files.Sub(config.ProposerDir)
	if len(own) == 0 || im.Insists {
		return im.Harness, nil
	}
	h, err := harness.Load(own, config.ProposerDir)
	if err != nil {
		return nil, review.Refuse(err)
	}
	return h, nil
}

// move returns where the next node hangs, as the harness's own policy has it, if it has
// one. Otherwise that is the usual move.
func (ns *nodes) move(ctx context.Context, settings aide.Settings, usual aide.Move) (aide.Move, measure.Wait, error) {
	if ns.harness.Search.Policy == "" || !searches(ns.goal.Proposer) {
		return usual, measure.Wait{}, nil
	}
	q := aide.Ask(settings, ns.seed(), ns.tree())
	order := errand.ForMove(fmt.Sprintf("goals/%s/policies/%06d", ns.it.Goal, ns.it.Number), ns.it.Name(), ns.goal, ns.harness, q)
	order.Daily = ns.rules.Config.Budget
	answer, wait, err := ns.Desk.Ask(ctx, order)
	if err != nil || !wait.Done() {
		return usual, wait, err
	}
	move, err := errand.Move(q, answer)
	if err != nil {
		err = review.Refuse(err)
	}
	return move, wait, err
}
