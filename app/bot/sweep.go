package bot

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"ork/app/queue"
)

// How often every repository is looked at, and how soon again after a failure.
const (
	sweepEvery = 15 * time.Minute
	sweepRetry = 30 * time.Second
)

// Holder says which repositories are this replica's, and when it has more.
type Holder interface {
	Holds(repoID int64) bool
	Gained() <-chan struct{}
}

// Sweep wakes the owners' repositories that this replica holds, as it gains them
// and at intervals, until ctx ends. GitHub never sends a webhook twice by itself,
// so this is what makes up for those that ork missed.
func (b *Bot) Sweep(ctx context.Context, owners []string, holder Holder) {
	for pause := sweepEvery; ; {
		select {
		case <-holder.Gained():
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
		pause = sweepEvery
		if err := b.sweepOnce(ctx, owners, holder.Holds); err != nil && ctx.Err() == nil {
			b.opts.Log.Warn().Err(err).Msg("listing repositories")
			pause = sweepRetry
		}
	}
}

func (b *Bot) sweepOnce(ctx context.Context, owners []string, holds func(repoID int64) bool) error {
	listed, errs := b.opts.App.Repositories(ctx)
	refs := map[int64]queue.Repo{}
	// One that is no longer listed is woken too, to find out that it is gone.
	b.mu.Lock()
	for id, r := range b.repos {
		r.sweep.Store(true)
		refs[id] = r.ref
	}
	b.mu.Unlock()
	for _, ref := range listed {
		if holds(ref.ID) && slices.ContainsFunc(owners, func(owner string) bool { return strings.EqualFold(owner, ref.Owner) }) {
			refs[ref.ID] = queue.Repo(ref.Ref)
		}
	}
	for _, ref := range refs {
		errs = errors.Join(errs, b.opts.Wake(ctx, ref))
	}
	return errs
}
