// Package bot is the GitHub side of the loops, for the App and for the Action.
// It turns commands into ledger entries, and on each wake steps all that is open
// in a repository.
package bot

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"ork/app/fleet"
	"ork/app/forge/github"
	"ork/app/ledger"
	"ork/app/measure"
	"ork/app/queue"
	"ork/app/sources"
	"ork/checks/gate"
	"ork/runner/agent/harness"
)

// Pool is a measure.Pool that can also be waited on.
type Pool interface {
	measure.Pool
	Wait(ctx context.Context, id string) error
}

// Options configure a Bot.
type Options struct {
	App *github.App
	// Fleet runs the jobs, or where there is none, Pool.
	Fleet *fleet.Fleet
	Pool  Pool
	Dir   string // where repositories are mirrored
	Log   zerolog.Logger
	// Harness is that of agents. The default is ork's own.
	Harness *harness.Harness
	// Onboard is the most repositories that one act of installing may open pull
	// requests in. With 0, ork opens one only on `/ork init`.
	Onboard int
	// Grants lists the other repositories that cases may come from.
	Grants sources.Grants
	// Wake has Step called for a repository soon. Drain does without.
	Wake func(context.Context, queue.Repo) error
	// These are as in measure.Options.
	Concluded func(ledger.Purpose, gate.Verdict)
	Now       func() time.Time
	Draw      func() uint64
}

// Bot implements queue.Handler, whose calls for one repository never overlap.
type Bot struct {
	opts Options
	// life outlasts the steps that start watchers, and ends with Close.
	life     context.Context
	end      context.CancelFunc
	watchers sync.WaitGroup

	mu      sync.Mutex
	repos   map[int64]*repo
	watched map[watch]bool
	crowds  map[int64]crowd // by installation
}

type watch struct {
	repo int64
	job  string
}

// New returns a Bot. Call Close once the queue has stopped.
func New(opts Options) *Bot {
	if opts.Now == nil {
		opts.Now = time.Now
	}
	life, end := context.WithCancel(context.Background())
	return &Bot{opts: opts, life: life, end: end, repos: map[int64]*repo{}, watched: map[watch]bool{}, crowds: map[int64]crowd{}}
}

// Close stops all measuring that could not go on without this process, and
// records the pairs that had finished.
func (b *Bot) Close(ctx context.Context) error {
	b.end()
	b.watchers.Wait()
	var errs error
	for _, r := range b.repos {
		if b.opts.Fleet == nil || !b.opts.Fleet.Lasting() {
			errs = errors.Join(errs, r.Suspend(ctx))
		}
		r.close()
	}
	return errs
}

// known returns a repository if it has been opened.
func (b *Bot) known(id int64) *repo {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.repos[id]
}

// with calls do on a repository whose branches it has just read.
func (b *Bot) with(ctx context.Context, ref queue.Repo, do func(*repo) error) error {
	r := b.known(ref.ID)
	if r == nil || r.ref.Installation != ref.Installation {
		b.drop(ctx, ref.ID)
		var err error
		if r, err = b.open(ctx, ref); err != nil {
			return err
		}
	}
	b.mu.Lock()
	b.repos[ref.ID], r.ref = r, ref
	b.mu.Unlock()
	err := r.wake(ctx)
	if err == nil {
		err = do(r)
	}
	return errors.Join(err, r.rest(ctx))
}

// MirrorDir is where a repository's commits are kept, for as long as the App is installed there.
func (b *Bot) MirrorDir(repoID int64) string {
	return filepath.Join(b.opts.Dir, fmt.Sprintf("%d.git", repoID))
}

func (b *Bot) casesDir(ref queue.Repo) string {
	return filepath.Join(b.opts.Dir, fmt.Sprintf("%d.cases", ref.ID))
}

// unlessGone returns err, unless that says that the App has lost a repository.
// Then it stops the work there, and keeps none of its code.
func (b *Bot) unlessGone(ctx context.Context, ref queue.Repo, err error) error {
	if !errors.Is(err, github.ErrGone) {
		return err
	}
	b.opts.Log.Info().Str("repo", ref.Owner+"/"+ref.Name).Msg("no longer installed")
	b.drop(ctx, ref.ID)
	if err = errors.Join(os.RemoveAll(b.MirrorDir(ref.ID)), os.RemoveAll(b.casesDir(ref))); b.opts.Fleet != nil {
		err = errors.Join(err, b.opts.Fleet.Purge(ctx, ref.ID))
	}
	return err
}

// Drop forgets the repositories that this replica has let go of. Their jobs go
// on, for the next holder to collect.
func (b *Bot) Drop(held func(repoID int64) bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	maps.DeleteFunc(b.repos, func(id int64, _ *repo) bool { return !held(id) })
}

func (b *Bot) drop(ctx context.Context, id int64) {
	b.mu.Lock()
	r := b.repos[id]
	delete(b.repos, id)
	b.mu.Unlock()
	if r == nil {
		return
	}
	// The results of its jobs have nowhere to go.
	_, _ = r.Reviewer.Suspend(ctx), r.Desk.Recall(ctx, "")
	for _, job := range r.jobs {
		r.pool.Forget(job)
	}
	r.close()
}

// watch wakes a repository when a job is done.
func (b *Bot) watch(pool Pool, ref queue.Repo, job string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	key := watch{ref.ID, job}
	if b.watched[key] {
		return
	}
	b.watched[key] = true
	b.watchers.Go(func() {
		err := pool.Wait(b.life, job)
		b.mu.Lock()
		delete(b.watched, key)
		b.mu.Unlock()
		if err == nil {
			b.wake(ref)
		}
	})
}

func (b *Bot) wake(ref queue.Repo) {
	if err := b.opts.Wake(b.life, ref); err != nil && b.life.Err() == nil {
		b.opts.Log.Warn().Err(err).Str("repo", ref.Owner+"/"+ref.Name).Msg("waking a repository")
	}
}
