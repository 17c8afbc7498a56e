package github_test

import (
	"encoding/base64"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"ork/app/forge/github"
	"ork/app/forge/githubtest"
)

func TestNewApp(t *testing.T) {
	hub := githubtest.New(t)
	for fix, o := range map[string]github.Options{
		"ORK_APP_ID":           {PrivateKey: hub.PrivateKey, URL: hub.URL},
		"ORK_PRIVATE_KEY_FILE": {AppID: 1, PrivateKey: []byte("not a key"), URL: hub.URL},
		"ORK_GITHUB_URL":       {AppID: 1, PrivateKey: hub.PrivateKey, URL: strings.TrimPrefix(hub.URL, "http://")},
	} {
		_, err := github.NewApp(o)
		wantFailure(t, err, fix)
	}
	newApp(t, hub, hub.URL)
	equal(t, "requests", hub.Requests(""), 0)

	other, err := github.NewApp(github.Options{AppID: githubtest.AppID + 1, PrivateKey: hub.PrivateKey, URL: hub.URL})
	check(t, err)
	_, err = other.Repositories(t.Context())
	wantFailure(t, err, "check ORK_APP_ID")
}

func TestRepositories(t *testing.T) {
	hub := githubtest.New(t)
	hub.SetPageSize(1)
	var want []github.Listed
	for _, name := range []string{"acme/a", "acme/b", "other/c"} {
		r := hub.CreateRepo(name, nil)
		r.Configure(githubtest.Settings{Public: r.Name == "b"})
		want = append(want, github.Listed{Ref: refOf(r), Public: r.Name == "b", URL: hub.URL + "/" + name})
	}
	app := newApp(t, hub, hub.URL)
	got, err := app.Repositories(t.Context())
	check(t, err)
	equal(t, "repositories", got, want)

	failRead(hub, "GET /installation/repositories", http.StatusInternalServerError)
	got, err = app.Repositories(t.Context())
	wantFailure(t, err, "acme")
	equal(t, "the other installation's", got, want[2:])
}

func TestOpenGoesByID(t *testing.T) {
	w := newWorld(t)
	ref := refOf(w.remote)
	ref.Name = w.hub.CreateRepo("acme/decoy", githubtest.Files{"x": ""}).Name
	var err error
	w.Repo, err = newApp(t, w.hub, w.hub.URL).Open(t.Context(), ref, w.mirror)
	check(t, err)
	branch, err := w.DefaultBranch(t.Context())
	check(t, err)
	equal(t, "tip", w.tip(branch), w.remote.Tip(mainBranch))
}

func TestUninstalled(t *testing.T) {
	for _, others := range []int{0, 1} {
		w := newWorld(t)
		for range others {
			w.hub.CreateRepo("acme/stays", nil)
		}
		w.remote.Uninstall()
		_, err := newApp(t, w.hub, w.hub.URL).Open(t.Context(), refOf(w.remote), w.mirror)
		wantIs(t, err, github.ErrGone)

		// With a token that is still alive.
		_, err = w.Tip(t.Context(), mainBranch)
		wantIs(t, err, github.ErrGone)
	}
}

func TestEnterpriseServer(t *testing.T) {
	w := newWorld(t)
	w.open(w.hub.URL + "/api/v3/")
	check(t, w.Ready(t.Context(), w.propose()))
	equal(t, "calls to GraphQL", w.hub.Requests("POST /api/graphql"), 1)
	equal(t, "calls outside /api/v3", w.hub.Requests(" /repos/"), 0)
}

func TestTokensAreReusedAndRenewed(t *testing.T) {
	w := newWorld(t)
	p := w.propose()
	equal(t, "tokens", len(w.hub.Tokens()), 1)

	w.hub.ExpireTokens()
	equal(t, "tip", w.tip(mainBranch), w.remote.Tip(mainBranch))
	w.hub.BeforeNext("POST .*/comments", w.hub.ExpireTokens)
	check(t, w.Reply(t.Context(), p.Number, 1, "sent twice"))
	equal(t, "comments", len(w.remote.Comments(p.Number)), 1)
	equal(t, "tokens", len(w.hub.Tokens()), 3)
}

func TestTokensStayOutOfSight(t *testing.T) {
	w := newWorld(t)
	program, err := exec.LookPath("git")
	check(t, err)
	bin := t.TempDir()
	argv := filepath.Join(bin, "argv")
	check(t, os.WriteFile(filepath.Join(bin, "git"), fmt.Appendf(nil, "#!/bin/sh\necho \"$@\" >>%q\nexec %q \"$@\"\n", argv, program), 0o700))
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))

	base := w.tip(mainBranch)
	check(t, w.Move(t.Context(), "topic", "", w.commit(base, "Topic")))
	w.hub.SetDown(true)
	_, gitErr := w.Tip(t.Context(), mainBranch)
	_, apiErr := w.Pulls(t.Context())
	wantFailure(t, gitErr, "503")
	wantFailure(t, apiErr, "503")

	commands, err := os.ReadFile(argv)
	check(t, err)
	if !strings.Contains(string(commands), " push ") {
		t.Fatalf("no push among the recorded commands:\n%s", commands)
	}
	seen := map[string]string{"a command line": string(commands), "an error": gitErr.Error() + apiErr.Error()}
	check(t, filepath.WalkDir(w.dir, func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		seen[path] = string(content)
		return err
	}))
	token := w.hub.Tokens()[0]
	for where, text := range seen {
		if strings.Contains(text, token) || strings.Contains(text, base64.StdEncoding.EncodeToString([]byte("x-access-token:"+token))) {
			t.Errorf("the token is in %s", where)
		}
	}
}

func TestRedirectToAnotherHostIsNotFollowed(t *testing.T) {
	var reached atomic.Bool
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
	defer elsewhere.Close()
	front := httptest.NewServer(http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect))
	defer front.Close()

	_, err := newApp(t, githubtest.New(t), front.URL).Repositories(t.Context())
	wantFailure(t, err, "redirect")
	equal(t, "the other host was reached", reached.Load(), false)
}

func TestWhoCanWrite(t *testing.T) {
	w := newWorld(t)
	for role, want := range map[string]bool{"admin": true, "maintain": true, "write": true, "triage": false, "read": false, "none": false} {
		w.remote.SetRole("person", role)
		got, err := w.canWrite("person")
		check(t, err)
		equal(t, role, got, want)
	}
	got, err := w.canWrite("no-such-account")
	check(t, err)
	equal(t, "a missing account", got, false)

	failRead(w.hub, "/permission", http.StatusBadGateway)
	_, err = w.canWrite("acme")
	wantFailure(t, err, "502")
}

func TestIdentity(t *testing.T) {
	id, err := newWorld(t).Identity(t.Context())
	check(t, err)
	if id.Name != githubtest.Bot || !regexp.MustCompile(`^[1-9]\d*\+ork\[bot\]@users\.noreply\.127\.0\.0\.1$`).MatchString(id.Email) {
		t.Errorf("got %+v", id)
	}
}

func (w *world) canWrite(login string) (bool, error) {
	role, err := w.Role(w.t.Context(), login)
	return role >= github.Writer, err
}
