package setup

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"path/filepath"
	"sync"
	"time"

	"ork/app/web"
)

// Registration says what App to register.
type Registration struct {
	Host       Host
	Org        string // "" for the person's own account
	Name       string // which the person can still change on GitHub
	WebhookURL string // "" for an App that only the Action uses
	Dir        string // where the credentials go
	Listen     string // a loopback address for the page
	// Say is given each line of progress.
	Say func(string)
}

// Registered is the new App. It holds no secret.
type Registered struct {
	ID         int64    `json:"app_id"`
	Slug       string   `json:"slug"`
	Owner      string   `json:"owner"`
	KeyFile    string   `json:"key_file"`
	EnvFile    string   `json:"env_file"`
	InstallURL string   `json:"install_url"`
	Notes      []string `json:"notes"`
}

// credentials are what GitHub trades a code for, once.
type credentials struct {
	app
	ID            int64
	Owner         struct{ Login string }
	PEM           string
	WebhookSecret string `json:"webhook_secret"`
	ClientID      string `json:"client_id"`
	ClientSecret  string `json:"client_secret"`
}

// Register serves a page that sends a person to GitHub with the App's manifest,
// and saves the credentials when GitHub sends them back.
func Register(ctx context.Context, o Registration) (Registered, error) {
	f, err := newFlow(o)
	if err != nil {
		return Registered{}, err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", o.Listen)
	if err != nil {
		return Registered{}, refuse("%w; choose another address with --listen", err)
	}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /{$}", f.guarded(f.start))
	routes.HandleFunc("GET /done", f.guarded(f.finish))
	server := &http.Server{Handler: routes, ReadHeaderTimeout: 10 * time.Second}

	address := listener.Addr().String()
	_, port, _ := net.SplitHostPort(address)
	o.Say(fmt.Sprintf("Open this page in a browser that is signed in to %s:\n\n  http://%s/?state=%s\n", o.Host.web, address, f.state))
	o.Say(fmt.Sprintf("If the browser is on another machine, first run there: ssh -N -L %s:%s THIS-MACHINE", port, address))

	stopped := make(chan error, 1)
	go func() { stopped <- server.Serve(listener) }()
	select {
	case <-f.done:
	case err = <-stopped:
	case <-ctx.Done():
		err = ctx.Err()
	case <-time.After(time.Hour):
		err = errors.New("GitHub allows an hour for this, and that has passed; run ork setup again")
	}
	// Shutdown would wait for the spare connections that browsers open.
	defer server.Close()
	f.mu.Lock() // a trade that is under way must be saved
	defer f.mu.Unlock()
	if f.over {
		return f.result, f.err
	}
	f.over = true
	return Registered{}, err
}

// flow is one run of GitHub's manifest flow.
type flow struct {
	Registration
	secrets secrets
	state   string
	done    chan struct{}

	mu     sync.Mutex
	over   bool
	result Registered
	err    error
}

func newFlow(o Registration) (f *flow, err error) {
	if o.Org != "" && !loginPattern.MatchString(o.Org) {
		return nil, refuse("--org takes an organisation's login, as in %s/LOGIN", o.Host.web)
	}
	if o.WebhookURL != "" {
		if o.WebhookURL, err = webhookURL(o.WebhookURL); err != nil {
			return nil, err
		}
	}
	if _, _, err := net.SplitHostPort(o.Listen); err != nil || !web.IsLoopback(o.Listen) {
		return nil, refuse("--listen must be a loopback address, such as 127.0.0.1:8123; reach it from elsewhere through an SSH tunnel")
	}
	dir, err := filepath.Abs(o.Dir)
	if err != nil {
		return nil, err
	}
	f = &flow{Registration: o, secrets: secrets{dir}, state: rand.Text(), done: make(chan struct{})}
	return f, f.secrets.ready()
}

// guarded wants the state even for the first page, which holds it. Otherwise
// another user of this machine, or any web site, could slip in their own App.
func (f *flow) guarded(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.URL.Query().Get("state")), []byte(f.state)) != 1 {
			show(w, http.StatusForbidden, page{Title: "This link is not from this run of ork setup", Text: "Open the link that it printed."})
			return
		}
		next(w, r)
	}
}

// start has GitHub come back to the address that the browser used, since a
// tunnel's port need not be the listener's.
func (f *flow) start(w http.ResponseWriter, r *http.Request) {
	back := url.URL{Scheme: "http", Host: r.Host, Path: "/done"}
	if !web.IsLoopback(back.Hostname()) {
		show(w, http.StatusForbidden, page{Title: "Open this page on loopback", Text: "Anywhere else, the code for the App's key would cross the network unencrypted."})
		return
	}
	text, _ := json.Marshal(f.manifest(back.String())) // it holds only strings and booleans
	show(w, http.StatusOK, page{
		Title: "Register ork as a GitHub App", Text: "GitHub will let you name the App. It asks for these permissions:",
		Permissions: permissions(), Action: f.settingsURL() + "/new?state=" + f.state, Manifest: string(text),
	})
}

func (f *flow) finish(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.over {
		show(w, http.StatusGone, page{Title: "This run of ork setup is over", Text: "See the terminal."})
		return
	}
	c, err := f.trade(context.WithoutCancel(r.Context()), r.URL.Query().Get("code"))
	if err != nil {
		f.Say("Nothing is saved yet: " + err.Error())
		show(w, http.StatusBadGateway, page{Title: "Nothing is saved yet", Text: err.Error() + ". Reload this page to try again."})
		return
	}
	f.over = true
	defer close(f.done)
	if f.result, f.err = f.save(c); f.err != nil {
		show(w, http.StatusInternalServerError, page{Title: "Saving failed", Text: f.err.Error()})
		return
	}
	show(w, http.StatusOK, page{Title: c.Slug + " is registered", Text: "Its credentials are saved, and the terminal has the next steps.", Install: c.installURL()})
}

func (f *flow) trade(ctx context.Context, code string) (credentials, error) {
	if !namePattern.MatchString(code) {
		return credentials{}, errors.New("the link has no code from GitHub")
	}
	// Minutes have passed since the first check, and the code can be spent only once.
	if err := f.secrets.ready(); err != nil {
		return credentials{}, err
	}
	c, _, err := send[credentials](ctx, f.Host.client("", nil), http.MethodPost, "/app-manifests/"+code+"/conversions", nil)
	if status(err) == http.StatusNotFound {
		return c, fmt.Errorf("the code is spent or over an hour old; if the App is at %s, delete it, and open the first link again", f.settingsURL())
	}
	return c, err
}

func (f *flow) save(c credentials) (Registered, error) {
	quoted, err := f.secrets.save(f.Registration, c)
	if err != nil {
		return Registered{}, fmt.Errorf("the App %d exists, but saving its credentials failed (%w); make a new key and webhook secret at %s/%s",
			c.ID, err, f.settingsURL(), c.Slug)
	}
	r := Registered{c.ID, c.Slug, c.Owner.Login, f.secrets.keyFile(), f.secrets.envFile(), c.installURL(), []string{}}
	if quoted {
		r.Notes = append(r.Notes, "A value in the env file is quoted, for a shell and systemd. For docker --env-file, take the quotes off.")
	}
	if f.WebhookURL != "" && c.WebhookSecret == "" {
		r.Notes = append(r.Notes, "GitHub made no webhook secret. Set one at "+f.settingsURL()+"/"+c.Slug+", and add it to the env file as ORK_WEBHOOK_SECRET.")
	}
	return r, nil
}
