package improve

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"ork/app/forge"
	"ork/app/ledger"
	"ork/app/measure"
	"ork/app/review"
	"ork/checks/gate"
	aide "ork/runner/search"
)

// answer gives the proposer its one chance to meet the critic's holds with a new
// commit. It returns forge.ErrStale once that is pushed, and no wait if there is none.
func (im *Improver) answer(ctx context.Context, p *Progress, pull forge.Pull, status review.Status) (measure.Wait, error) {
	it := &p.Iteration
	if it.Node == 0 || status.Review.State != gate.Passed || len(status.Holds) == 0 {
		return measure.Wait{}, nil
	}
	s, err := im.search(ctx, *it)
	if err != nil {
		return measure.Wait{}, err
	}
	ns, err := im.nodesOf(ctx, s, it)
	if err != nil || it.Node > len(ns.all) {
		return measure.Wait{}, err
	}
	// Only the node itself can be carried on, not what anyone has pushed since.
	if names, err := im.namesOf(ctx, s, pull.Head); err != nil || !slices.Equal(names, ns.all[it.Node-1].Names) {
		return measure.Wait{}, err
	}
	var wait measure.Wait
	if last := len(ns.all) - 1; ns.all[last].Kind == ledger.Answer {
		wait, err = ns.stepNode(ctx, last, status.Holds)
	} else if !ns.penniless() {
		n := ledger.Node{Number: last + 2, Node: aide.Node{Move: aide.Move{Kind: ledger.Answer, Parent: it.Node}, State: aide.Open}}
		wait, err = ns.dispatch(ctx, n, ns.left(), status.Holds)
	}
	if _, unserved := errors.AsType[noRunner](err); unserved {
		return measure.Wait{}, nil
	} else if err != nil || !wait.Done() {
		p.Activity = "answering the critic"
		return wait, err
	}
	return wait, ns.push(ctx, pull, status)
}

// push puts the answer on the pull request, if it came to anything.
func (ns *nodes) push(ctx context.Context, pull forge.Pull, held review.Status) error {
	usage, seconds := ns.spent()
	if usage != ns.it.Usage || seconds != ns.it.Seconds {
		if err := ns.update(ctx, ns.it, func(it *ledger.Iteration) { it.Usage, it.Seconds = usage, seconds }, nil); err != nil {
			return err
		}
	}
	n := ns.all[len(ns.all)-1]
	if n.Kind != ledger.Answer || n.State != aide.Scored {
		return nil
	}
	files, err := ns.files(ctx, n)
	if err != nil {
		return err
	}
	whole, err := ns.Repo.Commit(ctx, ns.base.Commit, files, ns.By, proposalMessage(*ns.it))
	if err != nil {
		return err
	}
	head, err := ns.Repo.CommitTree(ctx, whole, ns.By, "Answer the critic\n\nOrk-Iteration: "+ns.it.Name()+"\n", pull.Head)
	if err != nil {
		return err
	}
	if err := ns.Forge.Move(ctx, pull.Branch, pull.Head, head); err != nil {
		return err
	}
	err = ns.update(ctx, ns.it, func(it *ledger.Iteration) {
		it.Tried, it.Superseded = append(slices.Clip(it.Tried), n.Names...), held.Review.Usage().Plus(held.CriticUsage)
	}, nil)
	return cmp.Or(err, forge.ErrStale)
}
