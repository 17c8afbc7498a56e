package githubtest

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"time"
)

// registry is what people have set up outside any repository.
type registry struct {
	organisations map[string]bool
	codes         map[string]pendingApp
	events        []string
}

func newRegistry() registry { return registry{map[string]bool{}, map[string]pendingApp{}, appEvents()} }

// pendingApp is an App whose credentials have yet to be fetched.
type pendingApp struct {
	owner   string
	webhook bool
}

// PersonToken returns a person's token. It reaches the repositories in which
// they have a role, and only the rules of branches hold it back there.
func (s *Server) PersonToken(login string) string {
	defer s.lock()()
	secret := "ghp_" + rand.Text()
	s.tokens[secret] = &token{person: login, expires: time.Now().Add(24 * time.Hour)}
	return secret
}

// MakeOrganisation makes an account an organisation, not a person.
func (s *Server) MakeOrganisation(login string) {
	defer s.lock()()
	s.registry.organisations[login] = true
}

// ListEvents changes the events that installations say the App is subscribed
// to. All are sent regardless.
func (s *Server) ListEvents(events ...string) {
	defer s.lock()()
	s.registry.events = append([]string{}, events...)
}

// granted is the permissions that the App now holds.
func (s *Server) granted() map[string]string {
	held := maps.Clone(s.permissions)
	maps.DeleteFunc(held, func(_, level string) bool { return level == "" })
	return held
}

// SubmitManifest is a person who posts a manifest to GitHub's page at action,
// and confirms there. It returns where GitHub then sends the browser. The App
// that comes of it is the one that the Server knows.
func (s *Server) SubmitManifest(login, action, manifest string) (string, error) {
	defer s.lock()()
	page := regexp.MustCompile(`^` + regexp.QuoteMeta(s.URL) + `(?:/organizations/([^/]+))?/settings/apps/new\?state=(\w+)$`).FindStringSubmatch(action)
	if page == nil || page[1] != "" && !s.registry.organisations[page[1]] {
		return "", fmt.Errorf("there is no page %s", action)
	}
	var in struct {
		URL      string
		Redirect string                `json:"redirect_url"`
		Hook     *struct{ URL string } `json:"hook_attributes"`
		Events   []string              `json:"default_events"`
	}
	if err := json.Unmarshal([]byte(manifest), &in); err != nil {
		return "", err
	}
	back, err := url.Parse(in.Redirect)
	if err != nil || back.Host == "" || in.URL == "" || (in.Hook == nil || in.Hook.URL == "") && (in.Hook != nil || len(in.Events) > 0) {
		return "", errors.New("the manifest lacks a URL")
	}
	code, app := rand.Text(), pendingApp{login, in.Hook != nil}
	if page[1] != "" {
		app.owner = page[1]
	}
	s.registry.codes[code] = app
	back.RawQuery = url.Values{"code": {code}, "state": {page[2]}}.Encode()
	return back.String(), nil
}

func (s *Server) convertManifest(c *call) reply {
	app, found := s.registry.codes[c.PathValue("code")]
	if !found {
		return notFound()
	}
	delete(s.registry.codes, c.PathValue("code"))
	o := s.appJSON(AppID).with(object{
		"owner": s.userJSON(app.owner), "pem": string(s.PrivateKey), "webhook_secret": nil, "client_id": ClientID, "client_secret": ClientSecret,
	})
	if app.webhook {
		o["webhook_secret"] = Secret
	}
	return created(o)
}

func (s *Server) getAppBySlug(c *call) reply {
	if c.PathValue("slug") != "github-actions" {
		return notFound()
	}
	return ok(s.appJSON(WorkflowAppID).with(object{"slug": "github-actions", "name": "GitHub Actions"}))
}
