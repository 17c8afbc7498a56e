package githubtest

import (
	"cmp"
	"crypto/rand"
	"net/http"
	"time"
)

const (
	// WorkflowBot is the login that every workflow's token acts as.
	WorkflowBot = "github-actions[bot]"
	// WorkflowAppID is that of GitHub Actions.
	WorkflowAppID int64 = 15368

	notAccessible = "Resource not accessible by integration"
)

// WorkflowToken returns a GITHUB_TOKEN for a job in a repository, whether or not
// the App is installed there. It has the permissions that the App has at first.
func (s *Server) WorkflowToken(r *Repo) string {
	defer s.lock()()
	secret := "ghs_" + rand.Text()
	s.tokens[secret] = &token{workflow: r, expires: time.Now().Add(6 * time.Hour)}
	return secret
}

func (t *token) login() string {
	if t.workflow != nil {
		return WorkflowBot
	}
	return cmp.Or(t.person, Bot)
}

func (t *token) app() int64 {
	if t.workflow != nil {
		return WorkflowAppID
	}
	return AppID
}

// SetPermission gives the App a permission, such as "workflows", at the level
// "read" or "write", or takes it away with "". At first it may write checks,
// contents, issues, pull_requests and statuses.
func (s *Server) SetPermission(name, level string) {
	defer s.lock()()
	s.permissions[name] = level
}

func (s *Server) permits(t *token, name, level string) bool {
	has := s.permissions[name]
	if t.workflow != nil || t.person != "" {
		has = appPermissions()[name]
	}
	return suffices(has, level) && (t.permissions == nil || suffices(t.permissions[name], level))
}

func suffices(has, level string) bool { return has == "write" || has == level }

// needs refuses a token that lacks a permission: to read for a GET, else to
// write. Of several names, any one will do.
func (s *Server) needs(h handler, names ...string) handler {
	return s.asInstallation(func(c *call) reply {
		level := "write"
		if c.Method == http.MethodGet {
			level = "read"
		}
		for _, name := range names {
			if s.permits(c.token, name, level) {
				return h(c)
			}
		}
		return refuse(http.StatusForbidden, notAccessible)
	})
}
