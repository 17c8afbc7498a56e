package github

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// homeTTL is how long a repository's name and default branch are trusted.
const homeTTL = time.Hour

// home is where a repository is now. Any of it can change.
type home struct {
	owner, name   string
	defaultBranch string
	cloneURL      *url.URL
	htmlURL       string
	noIssues      bool
	fork          bool
}

// path is the repository's, from the API's root.
func (h home) path() string { return "repos/" + h.owner + "/" + h.name }

// locate gives the last known home along with any error.
func (r *Repo) locate(ctx context.Context) (home, error) {
	r.homeMu.Lock()
	defer r.homeMu.Unlock()
	if time.Since(r.homeRead) < homeTTL {
		return r.home, nil
	}
	for repo, err := range r.api.Apps.ListReposIter(ctx, new(fullPages())) {
		if refused(err, http.StatusForbidden, "suspended") {
			return r.home, fmt.Errorf("the installation is suspended: %w", ErrGone)
		}
		if err != nil {
			return r.home, fmt.Errorf("looking up the repository: %w", err)
		}
		if repo.GetID() != r.id {
			continue
		}
		if repo.GetArchived() {
			return r.home, fmt.Errorf("%s is archived: %w", repo.GetFullName(), ErrGone)
		}
		clone, err := url.Parse(repo.GetCloneURL())
		if err != nil || !isWeb(clone) {
			return r.home, fmt.Errorf("GitHub gives %s no HTTP clone URL", repo.GetFullName())
		}
		r.home = home{
			owner: repo.GetOwner().GetLogin(), name: repo.GetName(), defaultBranch: repo.GetDefaultBranch(),
			cloneURL: clone, htmlURL: repo.GetHTMLURL(), noIssues: repo.HasIssues != nil && !*repo.HasIssues, fork: repo.GetFork(),
		}
		r.homeRead = time.Now()
		return r.home, nil
	}
	return r.home, ErrGone
}

// Relocate has the next call look up the repository's name, default branch and
// settings afresh.
func (r *Repo) Relocate() {
	r.homeMu.Lock()
	defer r.homeMu.Unlock()
	r.homeRead = time.Time{}
}

// DefaultBranch names the default branch, as of the last Relocate or an hour ago.
func (r *Repo) DefaultBranch(ctx context.Context) (string, error) {
	h, err := r.locate(ctx)
	return h.defaultBranch, err
}

// IsFork reports whether the repository is a fork of another.
func (r *Repo) IsFork(ctx context.Context) (bool, error) {
	h, err := r.locate(ctx)
	return h.fork, err
}

// follower repeats a call under the repository's new name. It goes by the
// repository's id and not by the redirect, after which an HTTP client may turn
// a write into a read that seems to succeed.
type follower struct {
	repo *Repo
	next http.RoundTripper
}

func (f follower) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := f.next.RoundTrip(req)
	root := f.repo.app.root.Path
	parts := strings.SplitN(strings.TrimPrefix(req.URL.EscapedPath(), root), "/", 4)
	if err != nil || len(parts) < 4 || parts[0] != "repos" || !mayHaveLeft(resp.StatusCode) {
		return resp, err
	}
	f.repo.Relocate()
	h, err := f.repo.locate(req.Context())
	if err == nil && h.owner == parts[1] && h.name == parts[2] {
		return resp, nil
	}
	resp.Body.Close()
	if err != nil {
		return nil, flatten(req.Context(), err)
	}
	again := req.Clone(req.Context())
	if again.URL, err = req.URL.Parse(root + h.path() + "/" + parts[3]); err != nil {
		return nil, err
	}
	again.URL.RawQuery = req.URL.RawQuery
	return f.next.RoundTrip(again)
}

// mayHaveLeft takes in 403, which a repository gives once it is archived, and a
// public one that has taken this one's former name.
func mayHaveLeft(status int) bool {
	return status/100 == 3 && status != http.StatusNotModified || status == http.StatusNotFound || status == http.StatusForbidden
}
