package bot

import (
	"context"
	"time"

	"ork/app/queue"
)

// Whoever installs the App on a few repositories means each of them. Whoever
// installs it on hundreds does not want a pull request in each.

// crowd is what is remembered of an installation.
type crowd struct {
	// largeUntil is how long it is taken to have too many repositories. That it has
	// few is never remembered, as it may gain hundreds at any moment.
	largeUntil time.Time
	// picked counts the pull requests of a day, in repositories that were added to it.
	picked int
	day    time.Time
}

func (b *Bot) crowd(installation int64, use func(*crowd)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	c := b.crowds[installation]
	if today := b.opts.Now().Truncate(24 * time.Hour); !c.day.Equal(today) {
		c.picked, c.day = 0, today
	}
	use(&c)
	b.crowds[installation] = c
}

// onboardIfFew needs no webhook, since the App is often installed before it first runs.
func (b *Bot) onboardIfFew(ctx context.Context, r *repo) error {
	id, now, large := r.ref.Installation, b.opts.Now(), b.opts.Onboard == 0
	b.crowd(id, func(c *crowd) { large = large || now.Before(c.largeUntil) })
	if large || !r.dueOnboarding(ctx) {
		return nil
	}
	count, err := b.opts.App.CountRepositories(ctx, id)
	if err != nil {
		return err
	}
	if count > b.opts.Onboard {
		b.crowd(id, func(c *crowd) { c.largeUntil = now.Add(time.Hour) })
		return nil
	}
	_, err = r.onboardUnasked(ctx)
	return err
}

// handPicked reports whether an event adds a repository to an installation, with few others.
func (b *Bot) handPicked(e queue.Event) bool {
	return e.Kind == "installation_repositories" && e.Action == "added" && e.Others < b.opts.Onboard
}

// onboardPicked has a cap for the day, since a script may add hundreds one by one.
func (b *Bot) onboardPicked(ctx context.Context, r *repo) error {
	id, room := r.ref.Installation, false
	if !r.dueOnboarding(ctx) {
		return nil
	}
	b.crowd(id, func(c *crowd) {
		if room = c.picked < b.opts.Onboard; room {
			c.picked++
		}
	})
	if !room {
		return nil
	}
	opened, err := r.onboardUnasked(ctx)
	if !opened {
		b.crowd(id, func(c *crowd) { c.picked = max(0, c.picked-1) })
	}
	return err
}
