// Package github is the forge of the GitHub App. Branches and commits travel
// by git, which has no rate limit to speak of and a true compare-and-swap.
// Pull requests, checks and comments go through the API.
package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/bradleyfalzon/ghinstallation/v2"
	gh "github.com/google/go-github/v93/github"

	"ork/app/forge"
)

// Options identifies the App.
type Options struct {
	AppID      int64
	PrivateKey []byte // PEM
	// URL is the API's root, by default https://api.github.com. That of an
	// Enterprise Server is https://HOST/api/v3.
	URL string
	// RetryPause comes before the first retry of a read that met a server error.
	// The second and last retry waits four times as long.
	RetryPause time.Duration
	// Details, if set, gives the page behind a check of the repository owner/name, or "".
	Details func(repo string, c forge.Check) string
}

const retryPause = 100 * time.Millisecond

// App is a GitHub App. It is safe for concurrent use.
type App struct {
	id      int64
	root    *url.URL   // ends in a slash
	api     *gh.Client // acts as the App itself, not as an installation
	bot     atomic.Pointer[string]
	pause   time.Duration
	details func(string, forge.Check) string
	limits  limits
	quotas  quotas
	// workflowToken, if set, serves for every installation, and id and api are unset.
	workflowToken string
}

// Ref names a repository that the App is installed on.
type Ref struct {
	Installation, ID int64
	Owner, Name      string
}

// Listed is a repository as an installation lists it.
type Listed struct {
	Ref
	Public bool
	URL    string // of its page
}

// NewApp checks the options. It makes no request, so that ork can start while
// GitHub is down.
func NewApp(o Options) (*App, error) {
	if o.AppID <= 0 {
		return nil, errors.New("the App has no id: set ORK_APP_ID to the App ID on its settings page")
	}
	root, err := parseRoot(o.URL)
	if err != nil {
		return nil, err
	}
	signer, err := ghinstallation.NewAppsTransport(http.DefaultTransport, o.AppID, o.PrivateKey)
	if err != nil {
		return nil, fmt.Errorf("ORK_PRIVATE_KEY_FILE must be the .pem file generated on the App's settings page: %w", err)
	}
	a := &App{id: o.AppID, root: root, pause: cmp.Or(o.RetryPause, retryPause), details: o.Details}
	if a.api, err = a.client(patient{app: a, next: signer}); err != nil {
		return nil, err
	}
	return a, nil
}

func parseRoot(address string) (*url.URL, error) {
	root, err := url.Parse(strings.TrimRight(cmp.Or(address, "https://api.github.com"), "/") + "/")
	if err != nil || !isWeb(root) || root.RawQuery != "" {
		return nil, errors.New("ORK_GITHUB_URL must be the API's root, such as https://api.github.com or https://HOST/api/v3")
	}
	return root, nil
}

func isWeb(u *url.URL) bool {
	return (u.Scheme == "https" || u.Scheme == "http") && u.Host != "" && u.User == nil
}

func (a *App) client(auth http.RoundTripper) (*gh.Client, error) {
	return gh.NewClient(
		gh.WithHTTPClient(&http.Client{Transport: oneHost{a.root, auth}, CheckRedirect: followReads, Timeout: time.Minute}),
		gh.WithURLs(new(a.root.String()), nil),
		gh.WithUserAgent("ork"),
		gh.WithDisableRateLimitCheck(), // its check is for one client, and a limit is for an installation
	)
}

// clientOf reaches all of an installation's repositories.
func (a *App) clientOf(installation int64) (*gh.Client, error) {
	return a.client(patient{a, installation, &tokens{app: a, installation: installation}})
}

// followReads keeps Go from repeating a redirected write as a GET.
func followReads(_ *http.Request, via []*http.Request) error {
	if via[0].Method != http.MethodGet || len(via) > 5 {
		return http.ErrUseLastResponse
	}
	return nil
}

// login is that of the App's bot account. No person's login can have brackets.
func (a *App) login(ctx context.Context) (string, error) {
	if login := a.bot.Load(); login != nil {
		return *login, nil
	}
	app, _, err := a.api.Apps.Get(ctx, "")
	if err != nil {
		return "", fmt.Errorf("signing in as the App: %w", explain(err))
	}
	login := app.GetSlug() + "[bot]"
	a.bot.Store(&login)
	return login, nil
}

// Repositories lists the repositories of all installations that are not
// suspended, but for archived ones. One installation's failure does not hide
// the others: with an error, the list has what could be read.
func (a *App) Repositories(ctx context.Context) ([]Listed, error) {
	if a.workflowToken != "" {
		return a.repositoriesOf(ctx, 0)
	}
	var refs []Listed
	var errs []error
	for in, err := range a.api.Apps.ListInstallationsIter(ctx, new(fullPages())) {
		if err != nil {
			return refs, fmt.Errorf("listing the App's installations: %w", explain(err))
		}
		if in.SuspendedAt != nil {
			continue
		}
		more, err := a.repositoriesOf(ctx, in.GetID())
		if err != nil {
			errs = append(errs, fmt.Errorf("listing the repositories of %s: %w", in.GetAccount().GetLogin(), err))
		}
		refs = append(refs, more...)
	}
	return refs, errors.Join(errs...)
}

// CountRepositories returns how many an installation has, archived ones included.
func (a *App) CountRepositories(ctx context.Context, installation int64) (int, error) {
	api, err := a.clientOf(installation)
	if err != nil {
		return 0, err
	}
	page, _, err := api.Apps.ListRepos(ctx, &gh.ListOptions{PerPage: 1})
	if err != nil {
		return 0, fmt.Errorf("counting the installation's repositories: %w", err)
	}
	return page.GetTotalCount(), nil
}

func (a *App) repositoriesOf(ctx context.Context, installation int64) ([]Listed, error) {
	api, err := a.clientOf(installation)
	if err != nil {
		return nil, err
	}
	var refs []Listed
	for r, err := range api.Apps.ListReposIter(ctx, new(fullPages())) {
		if err != nil {
			return refs, err
		}
		if r.GetArchived() {
			continue
		}
		// An enterprise's internal repositories are private too.
		refs = append(refs, Listed{Ref{installation, r.GetID(), r.GetOwner().GetLogin(), r.GetName()}, r.Private != nil && !*r.Private, r.GetHTMLURL()})
	}
	return refs, nil
}
