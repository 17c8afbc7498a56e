package github

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"time"

	gh "github.com/google/go-github/v93/github"

	"ork/app/forge"
	"ork/app/git"
)

// homeTTL is how long a repository's name and default branch are trusted.
const homeTTL = time.Minute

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

	fetchMu sync.Mutex
	fetched map[string]string // commits, by the mirror's ref that holds each

	postMu   sync.Mutex
	boards   map[string]*board // by commit
	comments map[int]posted    // by pull request
}

var _ forge.Forge = (*Repo)(nil)

// home is where a repository is now. Any of it can change.
type home struct {
	owner, name   string
	defaultBranch string
	cloneURL      *url.URL
	htmlURL       string
}

// Open finds a repository by its id, so that a name that is out of date does no
// harm. The Repo's tokens reach that one repository alone. Commits are fetched
// into the bare repository mirror, under refs/github.
func (a *App) Open(ctx context.Context, ref Ref, mirror *git.Repo) (*Repo, error) {
	r := &Repo{
		app: a, id: ref.ID, mirror: mirror,
		tokens:  &tokens{app: a, installation: ref.Installation, only: []int64{ref.ID}},
		fetched: map[string]string{}, boards: map[string]*board{}, comments: map[int]posted{},
	}
	var err error
	if r.api, err = a.client(r.tokens); err != nil {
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

func (r *Repo) locate(ctx context.Context) (home, error) {
	r.homeMu.Lock()
	defer r.homeMu.Unlock()
	if time.Since(r.homeRead) < homeTTL {
		return r.home, nil
	}
	for repo, err := range r.api.Apps.ListReposIter(ctx, new(fullPages())) {
		if err != nil {
			return home{}, fmt.Errorf("looking up the repository: %w", err)
		}
		if repo.GetID() != r.id {
			continue
		}
		clone, err := url.Parse(repo.GetCloneURL())
		if err != nil || !isWeb(clone) {
			return home{}, fmt.Errorf("GitHub gives %s no HTTP clone URL", repo.GetFullName())
		}
		r.home = home{repo.GetOwner().GetLogin(), repo.GetName(), repo.GetDefaultBranch(), clone, repo.GetHTMLURL()}
		r.homeRead = time.Now()
		return r.home, nil
	}
	return home{}, ErrGone
}

// relocate has the next call look the repository up afresh.
func (r *Repo) relocate() {
	r.homeMu.Lock()
	defer r.homeMu.Unlock()
	r.homeRead = time.Time{}
}

// DefaultBranch names the default branch, as of at most a minute ago.
func (r *Repo) DefaultBranch(ctx context.Context) (string, error) {
	h, err := r.locate(ctx)
	return h.defaultBranch, err
}

// CanWrite asks whether a person may push to the repository right now.
func (r *Repo) CanWrite(ctx context.Context, login string) (bool, error) {
	h, err := r.locate(ctx)
	if err != nil {
		return false, err
	}
	level, _, err := r.api.Repositories.GetPermissionLevel(ctx, h.owner, h.name, url.PathEscape(login))
	if status(err) == http.StatusNotFound {
		return false, nil
	}
	if err != nil {
		return false, fmt.Errorf("asking what %s may do: %w", login, err)
	}
	return level.GetPermission() == "admin" || level.GetPermission() == "write", nil
}

// Identity is the name and address under which GitHub credits a commit to the
// App's bot account.
func (r *Repo) Identity(ctx context.Context) (git.Identity, error) {
	h, err := r.locate(ctx)
	if err != nil {
		return git.Identity{}, err
	}
	user, _, err := r.api.Users.Get(ctx, url.PathEscape(r.bot))
	if err != nil {
		return git.Identity{}, fmt.Errorf("looking up %s: %w", r.bot, err)
	}
	return git.Identity{Name: r.bot, Email: fmt.Sprintf("%d+%s@users.noreply.%s", user.GetID(), r.bot, h.cloneURL.Hostname())}, nil
}
