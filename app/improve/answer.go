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
// commit, and returns forge.ErrStale once that is pushed. The chance is still owed
// if the goal is paused, or there is no runner.
func (im *Improver) answer(ctx context.Context, p *Progress, pull forge.Pull, status review.Status) (owed bool, wait measure.Wait, err error) {
	ns, err := im.answerable(ctx, &p.Iteration, pull, status)
	if ns == nil {
		return false, wait, err
	}
	last := len(ns.all) - 1
	begun := ns.all[last].Kind == ledger.Answer
	if err := im.paused(ctx, ns.it.Goal); errors.Is(err, ErrPaused) {
		return !begun || ns.all[last].State != aide.Barren, wait, nil
	} else if err != nil {
		return false, wait, err
	}
	if begun {
		wait, err = ns.stepNode(ctx, last, status.Holds)
	} else if !ns.penniless() {
		n := ledger.Node{Number: last + 2, Node: aide.Node{Move: aide.Move{Kind: ledger.Answer, Parent: ns.it.Node}, State: aide.Open}}
		wait, err = ns.dispatch(ctx, n, ns.left()/2, status.Holds)
	}
	if _, unserved := errors.AsType[noRunner](err); unserved {
		return true, wait, nil
	} else if err != nil || !wait.Done() {
		p.Activity = "answering the critic"
		return true, wait, err
	}
	return false, wait, ns.push(ctx, pull, status)
}

// answerable returns the iteration's nodes if only the critic is against its
// candidate, and that is still the node itself, with nothing pushed since.
func (im *Improver) answerable(ctx context.Context, it *ledger.Iteration, pull forge.Pull, status review.Status) (*nodes, error) {
	if it.Node == 0 || status.Waived || status.Review.State != gate.Passed || len(status.Holds) == 0 {
		return nil, nil
	}
	s, err := im.search(ctx, *it)
	if err != nil {
		return nil, err
	}
	ns, err := im.nodesOf(ctx, s, it)
	if err != nil || it.Node > len(ns.all) {
		return nil, err
	}
	if names, err := im.namesOf(ctx, s, pull.Head); err != nil || !slices.Equal(names, ns.all[it.Node-1].Names) {
		return nil, err
	}
	return ns, nil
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
