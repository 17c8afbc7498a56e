package setup

import (
	"cmp"
	"net/url"
	"regexp"
	"strings"

	"ork/app/forge/github"
)

const publicAPI = "https://api.github.com"

// Host is one GitHub: github.com, or an enterprise's own.
type Host struct{ api, web string }

// parseHost takes the API's root, or "" for that of github.com.
func parseHost(api string) (Host, error) {
	api = strings.TrimRight(cmp.Or(api, publicAPI), "/")
	u, err := url.Parse(api)
	if err != nil || !isWeb(u) || u.RawQuery != "" || u.Fragment != "" {
		return Host{}, refuse("ORK_GITHUB_URL must be the API's root, such as %s or https://HOST/api/v3", publicAPI)
	}
	return Host{api, github.WebRoot(api)}, nil
}

func isWeb(u *url.URL) bool {
	return (u.Scheme == "https" || u.Scheme == "http") && u.Hostname() != "" && u.User == nil
}

var (
	loginPattern = regexp.MustCompile(`^\w[\w-]*$`)
	namePattern  = regexp.MustCompile(`^[\w.-]+$`)
	// scpPattern is git's short form of an SSH address.
	scpPattern = regexp.MustCompile(`^([^/:]+):/?([^/].*)$`)
)

func isRepo(fullName string) bool {
	owner, name, _ := strings.Cut(fullName, "/")
	return loginPattern.MatchString(owner) && namePattern.MatchString(name) && name != "." && name != ".."
}

func checkRepo(fullName string) error {
	if !isRepo(fullName) {
		return refuse("--repo takes OWNER/NAME, such as acme/widgets")
	}
	return nil
}

// repoAt returns the repository that a git remote names, or "" if it is not on
// this host, where one of the same name could be a stranger's.
func (h Host) repoAt(remote string) string {
	u, err := url.Parse(scpPattern.ReplaceAllString(remote, "ssh://$1/$2"))
	if strings.Contains(remote, "://") {
		u, err = url.Parse(remote)
	}
	web, webErr := url.Parse(h.web)
	if err != nil || webErr != nil || !strings.EqualFold(strings.TrimPrefix(u.Hostname(), "ssh."), web.Hostname()) {
		return ""
	}
	if fullName := strings.TrimSuffix(strings.Trim(u.Path, "/"), ".git"); isRepo(fullName) {
		return fullName
	}
	return ""
}
