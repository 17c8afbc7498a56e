// Package portal is the App's dashboard: the pages of all its repositories, behind
// GitHub's sign-in.
//
// A public repository's pages are for anyone, and a private one's for those who may
// read it. Held-out detail is for those who may push. GitHub is asked who that is,
// and its answer is believed for a minute. The portal stores nothing, so any replica
// can serve any request.
package portal

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"ork/app/fleet"
	"ork/app/forge/github"
	"ork/app/web"
)

// believeFor is how long a change of access, or of visibility, can go unnoticed.
const believeFor = time.Minute

// mostAtOnce bounds the pages being drawn, so that visitors can't starve the App of CPU.
const mostAtOnce = 4

// Options configure the portal.
type Options struct {
	Settings
	App    *github.App
	Owners []string     // whose repositories are served
	Fleet  *fleet.Fleet // may be nil
	// MirrorDir is where the App keeps a repository's commits.
	MirrorDir func(repoID int64) string
	// Holds reports whether this replica works on a repository, and so tends that mirror.
	Holds func(repoID int64) bool
	Log   zerolog.Logger
	Now   func() time.Time
}

type portal struct {
	Options
	signIn *github.SignIn // nil if none is set up
	jar    jar
	turns  chan struct{}

	listing memo[struct{}, map[string]github.Listed] // by owner/name, in lower case
	access  memo[string, map[int64]bool]             // by token
	sites   memo[github.Listed, *site]
}

// New returns the handler of / and of all under /ui/.
func New(o Options) http.Handler {
	if o.Now == nil {
		o.Now = time.Now
	}
	p := &portal{Options: o, jar: newJar(o.Settings, o.Now), turns: make(chan struct{}, mostAtOnce)}
	mux := http.NewServeMux()
	if o.clientID != "" {
		p.signIn = o.App.SignIn(o.clientID, o.clientSecret, Callback(o.publicURL))
		mux.HandleFunc("GET "+root+signInPath, p.beginSignIn)
		mux.HandleFunc("GET "+root+callbackPath, p.finishSignIn)
		mux.Handle("POST "+root+signOutPath, http.NewCrossOriginProtection().Handler(http.HandlerFunc(p.signOut)))
	}
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) { redirect(w, "."+root) })
	mux.HandleFunc("GET "+root+"{path...}", p.serve)
	return mux
}

// redirect leaves a relative address as it is, so that it works under a proxy's prefix.
func redirect(w http.ResponseWriter, to string) {
	w.Header().Set("Location", to)
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(http.StatusSeeOther)
}

// visitor is who has asked for a page.
type visitor struct {
	account *web.Account
	pushes  map[int64]bool // has each repository that they were given access to
}

func (v visitor) mayRead(repo github.Listed) bool {
	_, given := v.pushes[repo.ID]
	return given || repo.Public
}

func (p *portal) serve(w http.ResponseWriter, r *http.Request) {
	path := r.PathValue("path")
	who, err := p.identify(r, path)
	repos, listErr := p.repositories(r.Context())
	if err != nil || listErr != nil {
		p.fail(w, who.account, errors.Join(err, listErr))
		return
	}
	owner, rest, _ := strings.Cut(path, "/")
	name, page, inside := strings.Cut(rest, "/")
	repo, served := repos[strings.ToLower(owner+"/"+name)]
	switch {
	case path == "":
		p.send(w, http.StatusOK, p.home(who, repos))
	case !served || !who.mayRead(repo): // alike, so that nobody learns which private repositories there are
		p.send(w, http.StatusNotFound, p.refusal(who))
	case !inside:
		redirect(w, "./"+url.PathEscape(name)+"/")
	default:
		p.draw(w, r, repo, page, web.Viewer{HeldOut: who.pushes[repo.ID], Account: who.account})
	}
}

func (p *portal) identify(r *http.Request, path string) (who visitor, err error) {
	who.account = &web.Account{Home: "./" + strings.Repeat("../", strings.Count(path, "/"))}
	if p.signIn == nil {
		return who, nil
	}
	// Cookies belong to the public address, whichever this request came by.
	who.account.SignIn = p.publicURL + root + signInPath + "?" + url.Values{"next": {path}}.Encode()
	person, signedIn := open[github.Person](p.jar, r, sessionCookie)
	if !signedIn {
		return who, nil
	}
	who.pushes, err = p.access.get(r.Context(), person.Token, p.Now, believeFor, func(ctx context.Context) (map[int64]bool, error) { return p.signIn.Access(ctx, person) })
	if errors.Is(err, github.ErrSignedOut) {
		return who, nil
	}
	who.account.Login, who.account.SignOut = person.Login, who.account.Home+signOutPath
	return who, err
}

// repositories are listed all at once, so that a stranger's guesses cost no calls.
func (p *portal) repositories(ctx context.Context) (map[string]github.Listed, error) {
	return p.listing.get(ctx, struct{}{}, p.Now, believeFor, func(ctx context.Context) (map[string]github.Listed, error) {
		listed, err := p.App.Repositories(ctx)
		repos := map[string]github.Listed{}
		for _, repo := range listed {
			if slices.ContainsFunc(p.Owners, func(owner string) bool { return strings.EqualFold(owner, repo.Owner) }) {
				repos[strings.ToLower(fullName(repo))] = repo
			}
		}
		if err != nil && len(repos) > 0 { // one installation's trouble must not hide the others
			p.Log.Warn().Err(err).Msg("listing repositories for the dashboard")
			err = nil
		}
		return repos, err
	})
}

func fullName(repo github.Listed) string { return repo.Owner + "/" + repo.Name }

func (p *portal) home(who visitor, repos map[string]github.Listed) web.Notice {
	n := web.Notice{Title: "Repositories", Text: "ork is installed on these, of those that you may read.", Account: who.account}
	for _, key := range slices.Sorted(maps.Keys(repos)) {
		if repo := repos[key]; who.mayRead(repo) {
			n.Links = append(n.Links, web.Link{Text: fullName(repo), Href: "./" + fullName(repo) + "/"})
		}
	}
	if len(n.Links) == 0 {
		n.Text = "ork is installed on none that you may read."
	}
	if who.account.Login == "" {
		n.Text += " " + p.howToSignIn()
	}
	return n
}

func (p *portal) howToSignIn() string {
	if p.signIn == nil {
		return "Private repositories need a sign-in, for which this server's operator must set ORK_PUBLIC_URL, ORK_CLIENT_ID and ORK_CLIENT_SECRET. In a clone, `ork ui` shows the same pages."
	}
	return "Private repositories need a sign-in."
}

func (p *portal) refusal(who visitor) web.Notice {
	if who.account.Login != "" {
		return web.Notice{Title: "No such repository", Text: "ork is not installed on it, or " + who.account.Login + " was not given access to it. A change takes up to a minute to show.", Account: who.account}
	}
	n := web.Notice{Title: "Sign in to see this", Text: "There is no public repository at this address. " + p.howToSignIn(), Account: who.account}
	if p.signIn != nil {
		n.Links = []web.Link{{Text: "Sign in with GitHub", Href: who.account.SignIn}}
	}
	return n
}

func (p *portal) send(w http.ResponseWriter, status int, n web.Notice) {
	page := n.Page(status)
	if page.Send(w); page.Err != nil {
		p.Log.Error().Err(page.Err).Msg("drawing a notice")
	}
}

// fail shows nothing that it might have, had GitHub answered.
func (p *portal) fail(w http.ResponseWriter, account *web.Account, err error) {
	p.Log.Warn().Err(err).Msg("the dashboard can't ask GitHub")
	p.send(w, http.StatusServiceUnavailable, web.Notice{Title: "GitHub does not answer", Text: "Try again in a moment. The server's log has the cause.", Account: account})
}
