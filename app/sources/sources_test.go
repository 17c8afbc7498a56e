package sources

import (
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"ork/app/git"
	"ork/app/git/gittest"
	"ork/recipes/config"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eagerUser has every setting that would give a password to whoever asks.
func eagerUser(t *testing.T, trusted *httptest.Server) {
	home := t.TempDir()
	for name, text := range map[string]string{
		".gitconfig": "[credential]\nhelper = \"!f() { echo username=me; echo password=sesame; }; f\"\n[http]\nextraHeader = Authorization: Bearer sesame\n",
		".netrc":     "default login me password sesame\n",
		"askpass":    "#!/bin/sh\necho sesame\n",
		"ca.pem":     string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: trusted.Certificate().Raw})),
	} {
		check(t, os.WriteFile(filepath.Join(home, name), []byte(text), 0o700))
	}
	for variable, name := range map[string]string{"HOME": "", "GIT_CONFIG_GLOBAL": ".gitconfig", "GIT_ASKPASS": "askpass", "SSH_ASKPASS": "askpass", "GIT_SSL_CAINFO": "ca.pem"} {
		t.Setenv(variable, filepath.Join(home, name))
	}
}

func TestAUsersCredentialsGoOnlyToOriginsHostAndWhatTheyGrant(t *testing.T) {
	var asked, credentials atomic.Int32
	demand := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if asked.Add(1); r.Header.Get("Authorization") != "" {
			credentials.Add(1)
		}
		w.Header().Set("WWW-Authenticate", "Basic")
		w.WriteHeader(http.StatusUnauthorized)
	})
	secure, plain := httptest.NewTLSServer(demand), httptest.NewServer(demand)
	defer secure.Close()
	defer plain.Close()
	moved := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, secure.URL+r.URL.RequestURI(), http.StatusFound)
	}))
	defer moved.Close()
	clone := gittest.New(t, gittest.Files{"a": ""})
	eagerUser(t, secure)

	const elsewhere = "git@example.com:acme/widget.git"
	url := secure.URL + "/acme/held"
	for _, c := range []struct {
		origin, grants, url string
		asked, credentials  bool
	}{
		{elsewhere, "", url, true, false},
		{elsewhere, "acme/other=" + url + " " + url + "-too", url, true, false},
		{elsewhere, "acme/widget=" + url, url, true, true},
		{secure.URL + "/acme/widget", "", url, true, true},
		{moved.URL + "/acme/widget", "", url, true, false}, // another port
		{moved.URL + "/acme/widget", "", moved.URL + "/acme/held", false, false},
		{plain.URL + "/acme/widget", "", plain.URL + "/acme/held", false, false},
	} {
		asked.Store(0)
		credentials.Store(0)
		clone.Git("config", "remote.origin.url", c.origin)
		grants, err := ParseGrants(c.grants)
		check(t, err)
		store := New(t.TempDir(), User{Clone: git.At(filepath.Join(clone.Dir, ".git")), Grants: grants}, time.Now)
		_, err = store.Files(t.Context(), config.Pin{URL: c.url, Commit: strings.Repeat("a", 40)})
		if err == nil || asked.Load() > 0 != c.asked || credentials.Load() > 0 != c.credentials {
			t.Errorf("%+v: %d requests, %d with credentials: %v", c, asked.Load(), credentials.Load(), err)
		}
	}
}

func TestSplitRemote(t *testing.T) {
	for remote, want := range map[string]string{
		"https://me:pw@Example.com/a/b.git": "example.com a/b",
		"https://example.com:8443/a/b/":     "example.com:8443 a/b",
		"ssh://git@example.com:22/a/b":      "example.com a/b",
		"git@example.com:a/b.git":           "example.com a/b",
		"http://example.com/a/b":            " ",
		"/srv/example.com:a":                " ",
	} {
		if host, repository := splitRemote(remote); host+" "+repository != want {
			t.Errorf("%s: got %q and %q", remote, host, repository)
		}
	}
}

func TestABadGrantIsRefusedWithoutBeingQuoted(t *testing.T) {
	for _, entry := range []string{"acme/held", "acme=https://example.com/a", "acme/*=https://example.com/a", "https://example.com/*", "https://me:sesame@example.com/a"} {
		if _, err := ParseGrants("https://example.com/a,\n" + entry); err == nil || !strings.Contains(err.Error(), "entry 2") || strings.Contains(err.Error(), "sesame") {
			t.Errorf("%s: got %v", entry, err)
		}
	}
}
