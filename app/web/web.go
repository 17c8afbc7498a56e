// Package web is the dashboard: one repository's ledger as pages of HTML.
//
// A Site draws a page for a path and a Viewer. `ork ui` serves those, `ork report`
// writes them to files, and the package portal puts GitHub's sign-in before them.
// Each page is one document with its style inside, and its links are relative, so
// the same page works under any prefix and from a disk.
package web

import (
	"context"
	"errors"
	"sync"
	"time"

	"ork/app/fleet"
	"ork/app/git"
	"ork/app/ledger"
)

// Options say what a Site shows.
type Options struct {
	Name string // of the repository
	URL  string // its page on the code host, if it has one
	Repo *git.Repo
	// Read returns the ledger as it is now.
	Read func(context.Context) (*ledger.View, error)
	// Fetch, if set, brings commits into Repo.
	Fetch func(ctx context.Context, commits ...string) error
	Fleet Fleet // nil in a clone
	Now   func() time.Time
}

// Fleet is the runners, as far as they concern the repository.
type Fleet interface {
	Activity(ctx context.Context) (fleet.Activity, error)
	Logs(ctx context.Context, attempt string, from, to time.Time) ([]fleet.Log, error)
}

// Viewer is whom a page is for.
type Viewer struct {
	// HeldOut lets them see single held-out cases, the files of graders, and runners' names.
	HeldOut bool
	// Account is nil where there is no sign-in.
	Account *Account
}

// Account is the part of a page's header that is about its viewer. Its links go to the portal.
type Account struct {
	Login                 string // empty unless they have signed in
	Home, SignIn, SignOut string
}

// Site is a repository's pages. It is safe for concurrent use.
type Site struct {
	opts Options

	mu    sync.Mutex
	index *ledger.Index
}

// New returns a Site. It reads nothing yet.
func New(opts Options) *Site {
	if opts.Now == nil {
		opts.Now = time.Now
	}
	return &Site{opts: opts}
}

// errNoPage means that a path names nothing in the ledger.
var errNoPage = errors.New("there is no such page")

// Prepare reads what the first page would otherwise have to wait for.
func (s *Site) Prepare(ctx context.Context) error {
	_, err := s.look(ctx)
	return err
}

// sight is the ledger at one moment. All of a page is drawn from one.
type sight struct {
	view  *ledger.View
	index *ledger.Index
}

func (s *Site) look(ctx context.Context) (sight, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	view, err := s.opts.Read(ctx)
	if err != nil {
		return sight{}, err
	}
	index, err := view.Index(ctx, s.index)
	if err != nil {
		return sight{}, err
	}
	s.index = index
	return sight{view, index}, nil
}
