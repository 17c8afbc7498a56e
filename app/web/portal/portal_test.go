package portal

import (
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"ork/app/forge/github"
	"ork/app/forge/githubtest"
)

type world struct {
	t       *testing.T
	hub     *githubtest.Server
	repo    *githubtest.Repo
	url     string
	elapsed atomic.Int64
	client  *http.Client
}

func newWorld(t *testing.T, clientSecret string) *world {
	t.Parallel()
	w := &world{t: t, hub: githubtest.New(t)}
	w.repo = w.hub.CreateRepo("acme/widget", githubtest.Files{"README.md": "Hello"})
	w.repo.SetRole("reader", "read")
	app, err := github.NewApp(github.Options{AppID: githubtest.AppID, PrivateKey: w.hub.PrivateKey, URL: w.hub.URL + "/api/v3", RetryPause: time.Millisecond})
	if err != nil {
		t.Fatal(err)
	}
	server, dir := httptest.NewUnstartedServer(nil), t.TempDir()
	w.url = "http://" + server.Listener.Addr().String()
	var settings Settings
	if clientSecret != "" {
		settings = Settings{w.url, githubtest.ClientID, clientSecret}
	}
	server.Config.Handler = New(Options{
		Settings: settings, App: app, Owners: []string{"ACME"}, MirrorDir: func(id int64) string { return filepath.Join(dir, fmt.Sprint(id)) },
		Holds: func(int64) bool { return false }, Now: func() time.Time { return time.Now().Add(time.Duration(w.elapsed.Load())) },
	})
	server.Start()
	t.Cleanup(server.Close)
	w.hub.SetCallback(Callback(w.url))
	cookies, _ := cookiejar.New(nil)
	w.client = &http.Client{Jar: cookies}
	return w
}

func (w *world) wait(d time.Duration) { w.elapsed.Add(int64(d)) }

// do follows redirects, and returns the status, where it ended, and the page.
func (w *world) do(method, path string, header ...string) (status int, at, body string) {
	w.t.Helper()
	req, err := http.NewRequestWithContext(w.t.Context(), method, w.url+path, nil)
	if err != nil {
		w.t.Fatal(err)
	}
	for i := 0; i < len(header); i += 2 {
		req.Header.Set(header[i], header[i+1])
	}
	answer, err := w.client.Do(req)
	if err != nil {
		w.t.Fatal(err)
	}
	defer answer.Body.Close()
	data, _ := io.ReadAll(answer.Body)
	return answer.StatusCode, strings.TrimPrefix(answer.Request.URL.String(), w.url), string(data)
}

func (w *world) expect(when, path string, want int, text string) {
	w.t.Helper()
	if status, _, body := w.do(http.MethodGet, path); status != want || !strings.Contains(body, text) {
		w.t.Errorf("%s, %s gives %d, want %d and %q:\n%s", when, path, status, want, text, body[strings.LastIndex(body, "</head>")+1:])
	}
}

func (w *world) signIn(login string) {
	w.t.Helper()
	w.hub.SetBrowser(login)
	w.expect("on signing in", "/ui/-/signin", http.StatusOK, "Sign out")
}

func (w *world) cookies() []*http.Cookie {
	address, _ := url.Parse(w.url)
	return w.client.Jar.Cookies(address)
}

func (w *world) setCookies(cookies ...*http.Cookie) {
	address, _ := url.Parse(w.url)
	w.client.Jar.SetCookies(address, cookies)
}

const widget = "/ui/acme/widget/"

func TestAccessEndsWhenGitHubSaysSo(t *testing.T) {
	w := newWorld(t, githubtest.ClientSecret)
	w.signIn("reader")
	w.expect("signed in", "/ui/Acme/Widget", http.StatusOK, "Nothing is recorded yet")

	w.repo.SetRole("reader", "none")
	w.wait(believeFor)
	w.expect("with no role", widget, http.StatusNotFound, "reader was not given access")

	w.repo.SetRole("reader", "triage")
	w.wait(believeFor)
	w.expect("with a role again", widget, http.StatusOK, "Goals")

	w.hub.SetDown(true)
	w.wait(believeFor)
	w.expect("in an outage", widget, http.StatusServiceUnavailable, "GitHub does not answer")
	w.hub.SetDown(false)
	w.wait(retryAfter)
	w.expect("after it", widget, http.StatusOK, "Goals")

	w.hub.ExpireTokens()
	w.wait(believeFor)
	w.expect("with a revoked token", widget, http.StatusNotFound, "Sign in to see this")

	w.signIn("reader")
	w.wait(sessionLife)
	w.expect("hours later", widget, http.StatusNotFound, "Sign in to see this")
}

func TestWhatIsPublicCanStopBeingSo(t *testing.T) {
	w := newWorld(t, "")
	w.repo.Configure(githubtest.Settings{Public: true})
	w.hub.CreateRepo("other/gadget", githubtest.Files{"README.md": "Hello"}).Configure(githubtest.Settings{Public: true})
	w.expect("while public", widget, http.StatusOK, "Goals")
	w.expect("with an owner who is not served", "/ui/other/gadget/", http.StatusNotFound, "no public repository")

	w.repo.Configure(githubtest.Settings{})
	w.wait(believeFor)
	w.expect("once private", widget, http.StatusNotFound, "must set ORK_PUBLIC_URL")

	calls := w.hub.APICalls()
	_, _, private := w.do(http.MethodGet, widget)
	if _, _, absent := w.do(http.MethodGet, "/ui/acme/nothing/"); absent != private || w.hub.APICalls() != calls {
		t.Errorf("guessing a name tells a visitor something, or took %d calls", w.hub.APICalls()-calls)
	}
}

func TestOnlyACookieThatOrkSealedSignsIn(t *testing.T) {
	w := newWorld(t, githubtest.ClientSecret)
	w.signIn("reader")
	session := *w.cookies()[0]
	for _, token := range w.hub.Tokens() {
		if strings.Contains(session.Value, token) {
			t.Error("the cookie shows the token")
		}
	}
	changed := session
	changed.Value = strings.Map(func(r rune) rune { return map[bool]rune{true: 'A', false: 'B'}[r == 'B'] }, session.Value[:1]) + session.Value[1:]
	w.setCookies(&changed)
	w.expect("with a changed cookie", widget, http.StatusNotFound, "Sign in to see this")

	w.setCookies(&session)
	if status, _, _ := w.do(http.MethodPost, "/ui/-/signout", "Sec-Fetch-Site", "cross-site"); status != http.StatusForbidden {
		t.Errorf("another site's form gets %d", status)
	}
	w.expect("with the true cookie", widget, http.StatusOK, "Goals")
	w.do(http.MethodPost, "/ui/-/signout")
	w.setCookies(&session)
	w.expect("with a copy, after signing out", widget, http.StatusNotFound, "Sign in to see this")
}

func TestASignInEndsOnlyWhereItBegan(t *testing.T) {
	w := newWorld(t, githubtest.ClientSecret)
	w.hub.SetBrowser("reader")
	for next, want := range map[string]string{
		"acme/widget/runners": widget + "runners", "//127.0.0.1:1/": "/ui/", "http://127.0.0.1:1/": "/ui/", "acme/widget/../../../healthz": "/ui/", "acme/../../healthz": "/ui/", "-/signin": "/ui/",
	} {
		if _, at, _ := w.do(http.MethodGet, "/ui/-/signin?next="+url.QueryEscape(next)); at != want {
			t.Errorf("next=%s ends at %s", next, at)
		}
	}
	w.do(http.MethodPost, "/ui/-/signout")

	// Two sign-ins stop short of the callback, and the browser keeps the cookie of the second.
	var callbacks []*url.URL
	w.client.CheckRedirect = func(req *http.Request, _ []*http.Request) error {
		if strings.HasSuffix(req.URL.Path, callbackPath) {
			callbacks = append(callbacks, req.URL)
			return http.ErrUseLastResponse
		}
		return nil
	}
	w.do(http.MethodGet, "/ui/-/signin")
	w.do(http.MethodGet, "/ui/-/signin")
	w.expect("with another's state", callbacks[0].RequestURI(), http.StatusBadRequest, "another browser")
	mixed := url.Values{"state": {callbacks[1].Query().Get("state")}, "code": {callbacks[0].Query().Get("code")}}
	w.expect("with another's code", "/ui/-/callback?"+mixed.Encode(), http.StatusBadGateway, "did not confirm")
	w.expect("after all that", widget, http.StatusNotFound, "Sign in to see this")
}

func TestCookiesOverTLSAreBoundToTheHost(t *testing.T) {
	answer := httptest.NewRecorder()
	put(newJar(Settings{"https://ork.example.com", "id", "secret"}, time.Now), answer, sessionCookie, "value", time.Hour)
	if c := answer.Result().Cookies()[0]; !c.Secure || !c.HttpOnly || !strings.HasPrefix(c.Name, "__Host-") || c.Path != "/" {
		t.Errorf("the cookie is %s", c)
	}
}

func TestSettings(t *testing.T) {
	for _, c := range []struct{ public, id, secret, want string }{
		{"", "", "", ""},
		{"http://ork.internal/", "", "", ""},
		{" https://example.com/ork/\r", "id", "secret", ""},
		{"http://localhost:8080", "id", "secret", ""},
		{"ork.example.com", "", "", "such as https://"},
		{"https://example.com/?a", "", "", "such as https://"},
		{"", "id", "secret", "ORK_PUBLIC_URL must be"},
		{"https://example.com", "id", "", "set both"},
		{"http://ork.internal", "id", "secret", "put TLS in front"},
	} {
		env := map[string]string{"ORK_PUBLIC_URL": c.public, "ORK_CLIENT_ID": c.id, "ORK_CLIENT_SECRET": c.secret}
		if _, err := ReadSettings(func(name string) string { return env[name] }); (err == nil) != (c.want == "") || !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
