package github

import (
	"context"
	"errors"
	"fmt"
	"strings"

	gh "github.com/google/go-github/v93/github"

	"ork/app/git"
)

// FetchOther runs a fetch from another repository's URL, which args name. If the App is
// installed on that one, it sends a token that can only read it. Any other is asked
// with no credential. The caller must know that this repository may read it.
func (r *Repo) FetchOther(ctx context.Context, into *git.Repo, url string, args []string) error {
	h, err := r.locate(ctx)
	if err != nil {
		return err
	}
	var token string
	fullName, here := strings.CutPrefix(strings.TrimSuffix(strings.TrimSuffix(url, "/"), ".git"), h.cloneURL.Scheme+"://"+h.cloneURL.Host+"/")
	if here {
		if token, err = r.app.readToken(ctx, fullName); err != nil {
			return err
		}
	}
	_, err = runWithToken(ctx, into, remoteCmd{args: args}, url, token)
	if here && (wantsPassword(err) || gitSays(err, "' not found")) {
		return fmt.Errorf("%w; if %s is private, ork must run as an App that is installed on it too", err, fullName)
	}
	return err
}

// readToken gives "" for a repository that ork has no way into.
func (a *App) readToken(ctx context.Context, fullName string) (string, error) {
	ref, err := a.Find(ctx, fullName)
	if errors.Is(err, ErrGone) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	scope := gh.InstallationTokenOptions{RepositoryIDs: []int64{ref.ID}, Permissions: &gh.InstallationPermissions{Contents: new("read")}}
	return (&tokens{app: a, installation: ref.Installation, scope: scope}).get(ctx)
}
