package portal

import (
	"errors"
	"net/url"
	"strings"

	"ork/app/forge"
	"ork/app/web"
)

// The portal's routes. No account on GitHub can be named "-".
const (
	root         = "/ui/"
	signInPath   = "-/signin"
	callbackPath = "-/callback"
	signOutPath  = "-/signout"
)

// Callback is the URL that the App's settings must list, for a server at publicURL.
func Callback(publicURL string) string { return publicURL + root + callbackPath }

// Settings are the operator's. With none, public repositories' pages are served, and
// nothing links to them.
type Settings struct {
	publicURL              string // with no slash at its end
	clientID, clientSecret string
}

// ReadSettings reads the environment.
func ReadSettings(getenv func(string) string) (Settings, error) {
	value := func(name string) string { return strings.TrimSpace(getenv(name)) }
	s := Settings{strings.TrimRight(value("ORK_PUBLIC_URL"), "/"), value("ORK_CLIENT_ID"), value("ORK_CLIENT_SECRET")}
	if s == (Settings{}) {
		return s, nil
	}
	switch u, err := url.Parse(s.publicURL); {
	case err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Hostname() == "" || u.User != nil || strings.ContainsAny(s.publicURL, "?#"):
		return s, errors.New("ORK_PUBLIC_URL must be where browsers reach this server, such as https://ork.example.com")
	case (s.clientID == "") != (s.clientSecret == ""):
		return s, errors.New("set both ORK_CLIENT_ID and ORK_CLIENT_SECRET, from the App's settings page, or neither")
	case s.clientID != "" && u.Scheme == "http" && !web.IsLoopback(u.Host):
		return s, errors.New("anyone on the way could take over a sign-in to an http:// address; put TLS in front of ork, and begin ORK_PUBLIC_URL with https://")
	}
	return s, nil
}

// Details returns the page behind a check of the repository owner/name, or "".
func (s Settings) Details(repo string, c forge.Check) string {
	if path := web.PathOf(c); path != "" && s.publicURL != "" {
		return s.publicURL + root + repo + "/" + path
	}
	return ""
}
