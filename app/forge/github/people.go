package github

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	gh "github.com/google/go-github/v93/github"

	"ork/app/git"
)

// Role is what a person may do in a repository. Each includes those before it.
type Role int

// The roles.
const (
	Outsider   Role = iota // may read or triage at most
	Writer                 // may push
	Maintainer             // has the maintain or the admin role
)

// Role asks what a person may do in the repository right now.
func (r *Repo) Role(ctx context.Context, login string) (Role, error) {
	h, err := r.locate(ctx)
	if err != nil {
		return Outsider, err
	}
	level, _, err := r.api.Repositories.GetPermissionLevel(ctx, h.owner, h.name, url.PathEscape(login))
	switch {
	case status(err) == http.StatusNotFound:
		return Outsider, nil
	case err != nil:
		return Outsider, fmt.Errorf("asking what %s may do: %w", login, err)
	case level.GetPermission() == "admin":
		return Maintainer, nil
	case level.GetPermission() != "write":
		return Outsider, nil
	// A custom role has its own name, and shows what it builds on only in the permissions.
	case level.GetRoleName() == "maintain" || level.GetUser().GetPermissions().GetMaintain():
		return Maintainer, nil
	}
	return Writer, nil
}

// Login is that of the account that ork acts as.
func (r *Repo) Login() string { return r.bot }

func (r *Repo) isBot(u *gh.User) bool { return u.GetType() == "Bot" && u.GetLogin() == r.bot }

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
