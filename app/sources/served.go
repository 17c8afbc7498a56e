package sources

import (
	"context"
	"fmt"

	"ork/app/git"
)

// Host fetches for a repository that ork serves.
type Host interface {
	FetchOther(ctx context.Context, into *git.Repo, url string, args []string) error
}

// Served is the Access of the App and the Action. There a repository's file would steer
// another's machine and credentials, so only what the operator has granted it is read.
type Served struct {
	Grants     Grants
	Repository func() string // OWNER/NAME, as it is now
	Host       Host
}

// Allow fails unless the repository has been granted the URL.
func (s Served) Allow(url string) error {
	if repository := s.Repository(); !s.Grants.allow(repository, url) {
		return fmt.Errorf("this repository may not read it; whoever runs ork can add %s=%s to %s", repository, url, Variable)
	}
	return nil
}

// Fetch leaves the credentials to the host.
func (s Served) Fetch(ctx context.Context, repo *git.Repo, url string, args []string) error {
	return s.Host.FetchOther(ctx, repo, url, args)
}
