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

// Sweep wakes the owners' repositories now and at intervals, until ctx ends.
// GitHub never sends a webhook twice by itself, so this is what makes up for
// those that ork missed.
func (b *Bot) Sweep(ctx context.Context, owners []string) {
	for {
		refs, err := b.opts.App.Repositories(ctx)
		for _, ref := range refs {
			if slices.ContainsFunc(owners, func(owner string) bool { return strings.EqualFold(owner, ref.Owner) }) {
				err = errors.Join(err, b.opts.Wake(ctx, queue.Repo(ref)))
			}
		}
		pause := sweepEvery
		if err != nil && ctx.Err() == nil {
			b.opts.Log.Warn().Err(err).Msg("listing repositories")
			pause = sweepRetry
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
	}
}
