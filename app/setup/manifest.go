package setup

import (
	"cmp"
	"net/url"
	"strings"

	"ork/app/web"
	"ork/app/web/portal"
)

// manifest describes the App that GitHub is asked to create.
type manifest struct {
	Name        string            `json:"name,omitempty"`
	URL         string            `json:"url"`
	Description string            `json:"description"`
	RedirectURL string            `json:"redirect_url"`
	Public      bool              `json:"public"`
	Permissions map[string]string `json:"default_permissions"`
	Callbacks   []string          `json:"callback_urls,omitempty"` // where a sign-in to the dashboard may end
	// With no webhook both are left out: GitHub wants a URL even for an inactive one.
	Hook   *hook    `json:"hook_attributes,omitempty"`
	Events []string `json:"default_events,omitempty"`
}

type hook struct {
	URL    string `json:"url"`
	Active bool   `json:"active"`
}

func (o Registration) manifest(redirect string) manifest {
	m := manifest{
		Name: o.Name, URL: o.Host.web + "/" + o.Org, RedirectURL: redirect, Permissions: map[string]string{},
		Description: "Lets agents improve a repository, and merges only what measurement proves.",
	}
	if o.Org != "" {
		m.Name = cmp.Or(o.Name, "ork-"+o.Org) // a name must be unique on all of GitHub
	}
	for _, p := range permissions() {
		m.Permissions[p.Name] = p.Access
	}
	if o.WebhookURL != "" {
		m.Hook, m.Events = &hook{o.WebhookURL, true}, events()
	}
	if public := o.publicURL(); public != "" {
		m.Callbacks = []string{portal.Callback(public)}
	}
	return m
}

// publicURL is where browsers can reach `ork serve`, if the webhook's URL shows that.
func (o Registration) publicURL() string {
	root, routed := strings.CutSuffix(o.WebhookURL, "/webhook")
	if !routed || !strings.HasPrefix(root, "https://") {
		return ""
	}
	return root
}

// settingsURL is where the account's Apps are listed.
func (o Registration) settingsURL() string {
	if o.Org != "" {
		return o.Host.web + "/organizations/" + o.Org + "/settings/apps"
	}
	return o.Host.web + "/settings/apps"
}

// webhookURL adds the route of `ork serve` to a URL that has no path.
func webhookURL(raw string) (string, error) {
	u, err := url.Parse(raw)
	if err != nil || !isWeb(u) {
		return "", refuse("--webhook-url must be where GitHub can reach `ork serve`, such as https://ork.example.com/webhook")
	}
	if web.IsLoopback(u.Hostname()) {
		return "", refuse("GitHub can't send webhooks to %s; give --webhook-url the public address of a proxy or tunnel in front of `ork serve`", u.Hostname())
	}
	if u.Path == "" || u.Path == "/" {
		u.Path = "/webhook"
	}
	return u.String(), nil
}
