package github

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"time"

	gh "github.com/google/go-github/v93/github"

	"ork/app/forge"
	"ork/app/git"
)

// Repo is a repository on GitHub, with a local mirror of the commits that ork
// has asked about. It is safe for concurrent use. Keep it: it holds no
// resources, and what it remembers saves calls.
type Repo struct {
	app    *App
	id     int64
	bot    string // the App's login
	tokens *tokens
	api    *gh.Client
	mirror *git.Repo

	homeMu   sync.Mutex
	home     home
	homeRead time.Time

	snapshot snapshot
	open     openPulls
	recent   recentComments

	fetchMu sync.Mutex
	held    map[string]string // commits, by the mirror's ref that holds each; nil until read

	postMu      sync.Mutex
	boards      map[string]*board // by commit
	threads     map[int]*thread   // by issue or pull request
	pinnedIssue pinnedIssue
}

var _ forge.Forge = (*Repo)(nil)

// Open finds a repository by its id, so that a name that is out of date does no
// harm. The Repo's tokens reach that one repository alone. Commits are fetched
// into the bare repository mirror, under refs/github.
func (a *App) Open(ctx context.Context, ref Ref, mirror *git.Repo) (*Repo, error) {
	r := &Repo{
		app: a, id: ref.ID, mirror: mirror,
		tokens: &tokens{app: a, installation: ref.Installation, scope: gh.InstallationTokenOptions{RepositoryIDs: []int64{ref.ID}}},
		boards: map[string]*board{}, threads: map[int]*thread{},
	}
	var err error
	if r.api, err = a.client(follower{r, patient{a, ref.Installation, r.tokens}}); err != nil {
		return nil, err
	}
	if r.bot, err = a.login(ctx); err != nil {
		return nil, err
	}
	if _, err := r.locate(ctx); err != nil {
		return nil, fmt.Errorf("opening %s/%s: %w", ref.Owner, ref.Name, err)
	}
	return r, nil
}

// Rest ends a Look, and lets go of whatever else is bulky. What is left still
// makes an unchanged Report or PinnedIssue free.
func (r *Repo) Rest() {
	r.snapshot.drop()
	r.recent.rest()

	r.fetchMu.Lock()
	if len(r.held) > 32 {
		r.held = nil
	}
	r.fetchMu.Unlock()

	r.postMu.Lock()
	defer r.postMu.Unlock()
	maps.DeleteFunc(r.threads, func(_ int, t *thread) bool { return !t.trusted() })
	maps.DeleteFunc(r.boards, func(_ string, b *board) bool { return b.expired() })
}
