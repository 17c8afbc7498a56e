package improve

import (
	"context"
	"errors"
	"time"

	"ork/app/forge"
	"ork/app/ledger"
	"ork/app/measure"
	"ork/app/review"
)

// LedgerTrailer names, in a merge commit, the ledger that held its verdict. So
// the default branch's own history shows if that ledger is later lost.
const LedgerTrailer = "Ork-Ledger"

// Other required checks finish without an event that ork hears, so a merge that
// the host refused is tried again, less often the longer it has been refused.
const (
	soonestRetry = 30 * time.Second
	latestRetry  = 15 * time.Minute
)

// merge merges one of an iteration's pull requests. It returns "" if that has
// to wait.
func (im *Improver) merge(ctx context.Context, it *ledger.Iteration, pull forge.Pull, s review.Status, trailers ...string) (string, measure.Wait, error) {
	// A queue drops what fails its checks. To put that back without end would hold up everyone else.
	if it.Queued == pull.Head {
		return "", measure.Wait{}, nil
	}
	if err := im.paused(ctx, it.Goal); errors.Is(err, ErrPaused) {
		return "", measure.Wait{}, nil
	} else if err != nil {
		return "", measure.Wait{}, err
	}
	view, err := im.Ledger.Read(ctx)
	if err != nil {
		return "", measure.Wait{}, err
	}
	if !im.Local {
		trailers = append(trailers, LedgerTrailer+": "+view.Commit())
	}
	commit, err := im.Reviewer.Merge(ctx, pull, s, trailers...)
	switch now := im.Measurer.Now(); {
	case errors.Is(err, forge.ErrBehind):
		return "", im.soon(), im.bringUpToDate(ctx, pull, s.Review.Base)
	case errors.Is(err, forge.ErrQueued):
		return "", im.soon(), im.update(ctx, it, func(it *ledger.Iteration) { it.Queued, it.Blocked = pull.Head, "" }, nil)
	case errors.Is(err, forge.ErrBlocked):
		wait := measure.Wait{Until: now.Add(min(max(now.Sub(it.Started)/10, soonestRetry), latestRetry))}
		if why := err.Error(); why != it.Blocked {
			return "", wait, im.update(ctx, it, func(it *ledger.Iteration) { it.Blocked = why }, nil)
		}
		return "", wait, nil
	case err != nil:
		return "", measure.Wait{}, err
	}
	return commit, measure.Wait{}, nil
}

// bringUpToDate merges the base into a branch of ork's. The content is what was
// measured, so the new head's verdict takes no trial. It pushes the merge itself,
// since GitHub's call for this wants a permission over workflows that ork lacks.
func (im *Improver) bringUpToDate(ctx context.Context, pull forge.Pull, base string) error {
	head, err := im.takeIn(ctx, pull.Head, base, "Merge "+pull.Base+" into "+pull.Branch+"\n")
	if err != nil || head == pull.Head {
		return err
	}
	return im.Forge.Move(ctx, pull.Branch, pull.Head, head)
}
