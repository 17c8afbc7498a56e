// Package bot is the GitHub App's side of the loops. It turns commands into
// ledger entries, and on each wake steps all that is open in a repository.
package bot

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"ork/app/forge/github"
	"ork/app/git"
	"ork/app/measure"
	"ork/app/queue"
	"ork/checks/report"
)

// Pool is a measure.Pool that can also be waited on.
type Pool interface {
	measure.Pool
	Wait(ctx context.Context, id string) error
}

// Options configure a Bot.
type Options struct {
	App  *github.App
	Pool Pool
	Dir  string // where repositories are mirrored
	Log  zerolog.Logger
	// Wake has Step called for a repository soon.
	Wake func(context.Context, queue.Repo) error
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
	watched map[string]bool // job ids
}

// repo is one repository that the App serves.
type repo struct {
	Loops
	mirror *git.Repo
	github *github.Repo
	ref    queue.Repo
	log    zerolog.Logger
	packed time.Time
}

// New returns a Bot. Call Close once the queue has stopped.
func New(opts Options) *Bot {
	life, end := context.WithCancel(context.Background())
	return &Bot{opts: opts, life: life, end: end, repos: map[int64]*repo{}, watched: map[string]bool{}}
}

// Close stops all measuring, and records the pairs that had finished.
func (b *Bot) Close(ctx context.Context) error {
	b.end()
	b.watchers.Wait()
	var errs error
	for _, r := range b.repos {
		errs = errors.Join(errs, r.Measurer.Suspend(ctx))
		r.mirror.Close()
	}
	return errs
}

// with calls do on a repository, unless the App can no longer reach it.
func (b *Bot) with(ctx context.Context, ref queue.Repo, do func(*repo) error) error {
	r, err := b.open(ctx, ref)
	if err == nil {
		defer r.mirror.Close() // an idle repository keeps no process
		r.github.Refresh()
		err = do(r)
	}
	if !errors.Is(err, github.ErrGone) {
		return err
	}
	b.opts.Log.Info().Str("repo", ref.Owner+"/"+ref.Name).Msg("no longer installed")
	b.mu.Lock()
	delete(b.repos, ref.ID)
	b.mu.Unlock()
	if r != nil {
		_ = r.Measurer.Suspend(ctx) // this stops its jobs; their results have nowhere to go
	}
	return nil
}

func (b *Bot) open(ctx context.Context, ref queue.Repo) (*repo, error) {
	b.mu.Lock()
	r := b.repos[ref.ID]
	b.mu.Unlock()
	if r != nil && r.ref.Installation == ref.Installation {
		return r, nil
	}
	mirror, err := git.Init(ctx, filepath.Join(b.opts.Dir, fmt.Sprintf("%d.git", ref.ID)))
	if err != nil {
		return nil, err
	}
	r = &repo{mirror: mirror, ref: ref, log: b.opts.Log.With().Str("repo", ref.Owner+"/"+ref.Name).Logger(), packed: time.Now()}
	if r.github, err = b.opts.App.Open(ctx, github.Ref(ref), mirror); err != nil {
		return nil, err
	}
	by, err := r.github.Identity(ctx)
	if err != nil {
		return nil, err
	}
	r.Loops = NewLoops(Setting{
		Repo: mirror, Forge: r.github, Pool: b.opts.Pool, By: by,
		Venue:   report.Venue{Again: "press Re-run on this check or comment `/ork measure`", Merge: "Nothing more is needed from the gate."},
		Measure: measure.Options{Batch: 4 * time.Second, Fill: true},
	})
	b.mu.Lock()
	defer b.mu.Unlock()
	b.repos[ref.ID] = r
	return r, nil
}

// watch wakes a repository when a job is done.
func (b *Bot) watch(r *repo, job string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.watched[job] {
		return
	}
	b.watched[job] = true
	b.watchers.Go(func() {
		err := b.opts.Pool.Wait(b.life, job)
		b.mu.Lock()
		delete(b.watched, job)
		b.mu.Unlock()
		if err == nil {
			err = b.opts.Wake(b.life, r.ref)
		}
		if err != nil && b.life.Err() == nil {
			r.log.Warn().Err(err).Msg("waking after a job")
		}
	})
}
