package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
)

// workflowLogin is who GitHub says has acted, for every workflow's token.
const workflowLogin = "github-actions[bot]"

// NewWorkflow returns an App that acts with a workflow's GITHUB_TOKEN, and posts
// commit statuses in place of check runs. url is as in Options.
func NewWorkflow(token, url string) (*App, error) {
	if token == "" {
		return nil, errors.New("the workflow gave ork no token: set GITHUB_TOKEN to ${{ github.token }}")
	}
	root, err := parseRoot(url)
	if err != nil {
		return nil, err
	}
	a := &App{root: root, pause: retryPause, workflowToken: token}
	a.bot.Store(new(workflowLogin))
	return a, nil
}

// Find looks up a repository by its "owner/name".
func (a *App) Find(ctx context.Context, fullName string) (Ref, error) {
	owner, name, err := splitName(fullName)
	if err != nil {
		return Ref{}, err
	}
	installation, err := a.installationOn(ctx, owner, name)
	if err != nil {
		return Ref{}, err
	}
	api, err := a.clientOf(installation)
	if err != nil {
		return Ref{}, err
	}
	repo, _, err := api.Repositories.Get(ctx, owner, name)
	if status(err) == http.StatusNotFound {
		return Ref{}, fmt.Errorf("%s: %w: check the name, and that the token is for that repository", fullName, ErrGone)
	}
	if err != nil {
		return Ref{}, fmt.Errorf("looking up %s: %w", fullName, err)
	}
	return Ref{Installation: installation, ID: repo.GetID(), Owner: repo.GetOwner().GetLogin(), Name: repo.GetName()}, nil
}

func splitName(fullName string) (owner, name string, err error) {
	owner, name, _ = strings.Cut(fullName, "/")
	if owner == "" || name == "" || strings.ContainsAny(owner+name, "/?#% ") {
		return "", "", fmt.Errorf("%q is not a repository's owner/name", fullName)
	}
	return owner, name, nil
}

// installationOn gives 0 for a workflow's token, which has no installation.
func (a *App) installationOn(ctx context.Context, owner, name string) (int64, error) {
	if a.workflowToken != "" {
		return 0, nil
	}
	in, _, err := a.api.Apps.GetRepositoryInstallation(ctx, owner, name)
	if status(err) == http.StatusNotFound {
		return 0, fmt.Errorf("%s/%s: %w: check the name, and install the App on it", owner, name, ErrGone)
	}
	if err != nil {
		return 0, fmt.Errorf("looking up the App's installation on %s/%s: %w", owner, name, explain(err))
	}
	return in.GetID(), nil
}
