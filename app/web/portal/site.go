package portal

import (
	"context"
	"errors"
	"net/http"
	"os"
	"strings"
	"time"

	"ork/app/forge/github"
	"ork/app/git"
	"ork/app/ledger"
	"ork/app/web"
)

const (
	// keepSite is how long a repository's index stays in memory.
	keepSite = time.Hour
	// askEvery is how stale a page may be.
	askEvery = 2 * time.Second
	// A page goes without its diff after awaitFetch, and gives up its turn after longestTurn.
	awaitFetch  = 3 * time.Second
	longestTurn = 15 * time.Second
)

// site is one repository's pages, over the App's mirror of it. The mirror is kept fresh
// only on the replica that works on the repository, so a site asks GitHub itself.
type site struct {
	*web.Site
	mirror   *git.Repo
	onlooker *github.Onlooker
	now      func() time.Time
	tips     memo[string, string]
	fetched  memo[string, struct{}]
}

func (p *portal) open(ctx context.Context, repo github.Listed) (*site, error) {
	mirror, err := git.Init(ctx, p.MirrorDir(repo.ID))
	if err != nil {
		return nil, err
	}
	if !p.Holds(repo.ID) {
		if err := mirror.Pack(ctx); err != nil {
			return nil, err
		}
	}
	s := &site{mirror: mirror, now: p.Now}
	if s.onlooker, err = p.App.LookOn(ctx, repo.Ref, mirror); err != nil {
		return nil, err
	}
	opts := web.Options{Name: fullName(repo), URL: repo.URL, Repo: mirror, Read: ledger.New(mirror, s, git.Identity{}).Read, Fetch: s.fetch, Now: p.Now}
	if p.Fleet != nil {
		opts.Fleet = p.Fleet.Window(repo.ID, fullName(repo))
	}
	s.Site = web.New(opts)
	defer mirror.Close()
	return s, s.Prepare(ctx)
}

// Tip makes a site the ledger's Branches.
func (s *site) Tip(ctx context.Context, branch string) (string, error) {
	return s.tips.get(ctx, branch, s.now, askEvery, func(ctx context.Context) (string, error) { return s.onlooker.Tip(ctx, branch) })
}

// Move refuses: looking at a page changes nothing.
func (*site) Move(context.Context, string, string, string) error { return errors.ErrUnsupported }

// fetch goes on after the page has stopped waiting, so that the next has the commits.
func (s *site) fetch(ctx context.Context, commits ...string) error {
	ctx, cancel := context.WithTimeout(ctx, awaitFetch)
	defer cancel()
	_, err := s.fetched.get(ctx, strings.Join(commits, " "), s.now, 0, func(ctx context.Context) (struct{}, error) { return struct{}{}, s.onlooker.Fetch(ctx, commits...) })
	return err
}

func (p *portal) draw(w http.ResponseWriter, r *http.Request, repo github.Listed, path string, viewer web.Viewer) {
	s, err := p.sites.get(r.Context(), repo, p.Now, keepSite, func(ctx context.Context) (*site, error) { return p.open(ctx, repo) })
	if err == nil { // before its turn, so that a slow GitHub holds up no other repository
		_, err = s.Tip(r.Context(), ledger.Branch)
	}
	if err != nil {
		p.fail(w, viewer.Account, err)
		return
	}
	select {
	case p.turns <- struct{}{}:
	case <-r.Context().Done():
		return
	}
	page := func() web.Page {
		defer func() { <-p.turns }()
		defer s.mirror.Close() // an idle repository keeps no process
		ctx, cancel := context.WithTimeout(r.Context(), longestTurn)
		defer cancel()
		return s.Draw(ctx, path, viewer)
	}()
	if page.Err != nil && r.Context().Err() == nil {
		p.Log.Warn().Err(page.Err).Str("repo", fullName(repo)).Str("page", path).Msg("drawing a page")
		if _, err := os.Stat(p.MirrorDir(repo.ID)); err != nil { // the App was taken off it, and put back
			p.sites.forget(repo)
		}
	}
	page.Send(w) // outside its turn, which a slow reader must not hold
}
