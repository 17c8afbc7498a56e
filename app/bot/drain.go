package bot

import (
	"context"
	"errors"
	"time"

	"ork/app/forge/github"
	"ork/app/queue"
)

const (
	// poll is how often Drain looks for new work while it measures.
	poll = 30 * time.Second
	// Drain sits out a wait or a failure this long, this many times in a row.
	shortWait = 3 * time.Second
	mostWaits = 5
)

// Drain does all that is missing in a repository, with no webhook and no queue.
// It returns when what is left waits for a person, or for a later time.
func (b *Bot) Drain(ctx context.Context, ref queue.Repo) error {
	polled := b.opts.Now()
	for waits := 0; ; {
		s, err := b.step(ctx, ref)
		_, limited := github.RetryAt(err)
		switch soon := !s.until.IsZero() && s.until.Sub(b.opts.Now()) <= shortWait; {
		case ctx.Err() != nil:
			return ctx.Err()
		case limited || errors.Is(err, github.ErrGone):
			return err
		case len(s.jobs) > 0:
			waits = 0
		case err == nil && !soon || waits == mostWaits:
			return err
		default:
			waits++
		}
		if err != nil {
			b.opts.Log.Warn().Err(err).Msg("a step failed, and will be tried again")
		}
		b.await(ctx, s.jobs)
		if r := b.known(ref.ID); r != nil && (waits > 0 || b.opts.Now().Sub(polled) >= poll) {
			r.sweep.Store(true)
			polled = b.opts.Now()
		}
	}
}

// await returns when one of the jobs is done, or when it is time to look anyway.
func (b *Bot) await(ctx context.Context, jobs []string) {
	longest := poll
	if len(jobs) == 0 {
		longest = shortWait
	}
	ctx, cancel := context.WithTimeout(ctx, longest)
	defer cancel()
	for _, job := range jobs {
		b.watchers.Go(func() {
			_ = b.opts.Pool.Wait(ctx, job) // the next step finds out how it ended
			cancel()
		})
	}
	<-ctx.Done()
}
