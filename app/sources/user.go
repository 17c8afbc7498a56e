package sources

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"

	"ork/app/git"
	"ork/recipes/config"
)

// User is the Access of a person's own clone. The config may be a stranger's, and a
// credential helper may answer for any host, so their credentials go only to the host
// of the clone's origin and to the URLs that they have granted.
type User struct {
	Clone  *git.Repo
	Grants Grants
}

// Allow allows all, since what is cached is the user's own.
func (User) Allow(string) error { return nil }

// Fetch runs git with the user's config, or else as nobody, and then by https alone.
func (u User) Fetch(ctx context.Context, repo *git.Repo, url string, args []string) error {
	origin, _ := u.Clone.Run(ctx, git.Cmd{Args: []string{"config", "remote.origin.url"}}) // it fails if there is none
	host, repository := splitRemote(origin)
	if u.Grants.allow(repository, url) || host != "" && strings.HasPrefix(strings.ToLower(url), "https://"+host+"/") {
		// Git would ask the helpers again for wherever it was sent.
		if _, err := repo.Run(ctx, git.Cmd{Args: []string{"config", "http.followRedirects", "false"}}); err != nil {
			return err
		}
		_, err := repo.Run(ctx, git.Cmd{Args: args, AsUser: true})
		return err
	}
	nobody := []string{"GIT_ALLOW_PROTOCOL=https", "GIT_ASKPASS=", "HOME=" + os.DevNull, "NETRC=" + os.DevNull}
	if _, err := repo.Run(ctx, git.Cmd{Args: args, Env: nobody}); err != nil {
		return fmt.Errorf("%w; to fetch it with your own git config and credentials, set %s=%s", err, Variable, url)
	}
	return nil
}

var (
	webRemote = regexp.MustCompile(`^https://(?:[^/]*@)?([^/]+)/(.*)$`)
	sshRemote = regexp.MustCompile(`^(?:ssh://(?:[^/]*@)?([^/:]+)(?::\d+)?/|(?:[^/]*@)?([^/:]+):)([^/].*)$`)
)

// splitRemote gives a remote's host as an https URL would have it, and its path.
func splitRemote(remote string) (host, repository string) {
	if m := webRemote.FindStringSubmatch(remote); m != nil {
		host, repository = m[1], m[2]
	} else if m := sshRemote.FindStringSubmatch(remote); m != nil {
		host, repository = m[1]+m[2], m[3]
	}
	return strings.ToLower(host), config.SourceName(repository)
}
