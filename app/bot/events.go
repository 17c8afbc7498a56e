package bot

import (
	"context"
	"errors"
	"time"

	"ork/app/forge/github"
	"ork/app/ledger"
	"ork/app/queue"
)

// lag is how long after an event the API is asked again. It can be behind its
// own webhook, and then no further event comes.
const lag = 15 * time.Second

// Handle acts on what an event asks for. The rest of it is only a hint, which
// the Step that follows takes care of.
func (b *Bot) Handle(ctx context.Context, e queue.Event) error {
	if r := b.known(e.Repo.ID); r != nil {
		r.takeHint(e)
	}
	var err error
	switch {
	case e.Comment != nil && commandIn(e.Comment.Body) != nil:
		err = b.with(ctx, e.Repo, func(r *repo) error { return r.obey(ctx, e.Comment, false) })
	case e.Rerun != nil:
		err = b.with(ctx, e.Repo, func(r *repo) error { return r.rerun(ctx, e.Rerun) })
	case b.handPicked(e):
		err = b.with(ctx, e.Repo, func(r *repo) error { return b.onboardPicked(ctx, r) })
	}
	return b.unlessGone(ctx, e.Repo, err)
}

// takeHint forgets what an event may have made untrue.
func (r *repo) takeHint(e queue.Event) {
	// ork knows what it has done, but not what GitHub then does in its name: a
	// pull request follows a push, and a queue merges.
	own := e.Sender == r.github.Login()
	if own && e.Action != "synchronize" && e.Action != "closed" {
		return
	}
	r.github.Refresh()
	switch e.Kind {
	case "pull_request":
		if !own {
			r.lookAgain = r.Measurer.Now().Add(lag)
		}
	case "repository", "installation", "installation_repositories":
		r.github.Relocate()
	}
}

// rerun answers the Re-run button as it would `/ork measure`.
func (r *repo) rerun(ctx context.Context, press *queue.Rerun) error {
	if role, err := r.role(ctx, press.Sender); role < github.Writer {
		return err
	}
	pulls, err := r.speakersFor(ctx, press.Head)
	if err != nil {
		return err
	}
	r.github.Forget(press.Head)
	for _, pull := range pulls {
		err = errors.Join(err, r.measureAgain(ctx, pull, press.Sender, ""))
	}
	if _, lost := errors.AsType[*ledger.LostError](err); lost {
		return nil // the check says so
	}
	return err
}
