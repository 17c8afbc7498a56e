package setup

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// The commands as a whole are tested in cmd/ork. Here is what the stand-in can't
// stage: other hosts, and fields that GitHub's description lacks.

func TestHostsAndRemotes(t *testing.T) {
	for _, c := range []struct{ api, web, remote, repo string }{
		{"", "https://github.com", "https://github.com/acme/widget.git", "acme/widget"},
		{"", "https://github.com", "https://user:token@GitHub.com/acme/widget.js/", "acme/widget.js"},
		{"", "https://github.com", "git@github.com:acme/widget.git", "acme/widget"},
		{"", "https://github.com", "ssh://git@ssh.github.com:443/acme/widget", "acme/widget"},
		{"", "https://github.com", "git@example.com:acme/widget.git", ""},
		{"", "https://github.com", "https://github.com/acme", ""},
		{"", "https://github.com", "../acme/widget", ""},
		{"", "https://github.com", "", ""},
		{"https://git.example.com/api/v3/", "https://git.example.com", "git@git.example.com:a/b.git", "a/b"},
		{"https://api.example.com/api/v3", "https://api.example.com", "git@github.com:a/b.git", ""},
		{"https://api.acme.ghe.com", "https://acme.ghe.com", "acme@acme.ghe.com:a/b.git", "a/b"},
	} {
		h, err := parseHost(c.api)
		if got := h.repoAt(c.remote); err != nil || h.web != c.web || got != c.repo {
			t.Errorf("%+v: got %s and %q, %v", c, h.web, got, err)
		}
	}
}

func parse(t *testing.T, text string) (f fields) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &f); err != nil {
		t.Fatal(err)
	}
	return f
}

func TestUnknownFieldsOfARulesetSurvive(t *testing.T) {
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"id": 1, "name": "ork gate", "target": "branch", "new_a": 9007199254740993, "conditions": {"new_b": 1}, "rules": [
			{"type": "new_c", "parameters": {"new_d": 1}},
			{"type": "required_status_checks", "new_e": 1, "parameters": {"new_f": 1, "required_status_checks": [{"context": "ork/gate", "new_g": 1}]}}]}`)
	}))
	defer hub.Close()
	p := &planner{app: 7, repo: &repository{FullName: "a/b", api: Host{api: hub.URL}.client("token", nil)}}
	if err := p.planRulesets(t.Context(), []ruleset{{ID: 1, Name: gateRuleset}}); err != nil {
		t.Fatal(err)
	}
	body := string(raw(p.changes[2].writes[0].body))
	if strings.Count(body, `"new_`) != 7 || !strings.Contains(body, "9007199254740993") || strings.Count(body, `"integration_id":7`) != 2 {
		t.Errorf("it would write %s", body)
	}
}

func TestClassicProtectionIsWrittenBackWholeOrNotAtAll(t *testing.T) {
	body, err := classic{exists: true, now: parse(t, `{"url": "u", "new_switch": {"enabled": true}, "required_pull_request_reviews":
		{"url": "u", "new_count": 2, "dismissal_restrictions": {"url": "u", "teams": [{"slug": "core", "id": 1}]}}}`)}.request()
	const want = `{"enforce_admins":false,"new_switch":true,"required_pull_request_reviews":` +
		`{"dismissal_restrictions":{"apps":[],"teams":["core"],"users":[]},"new_count":2},"required_status_checks":null,"restrictions":null}`
	if got := string(raw(body)); err != nil || got != want {
		t.Errorf("got %s, %v", got, err)
	}
	if _, err := (classic{now: parse(t, `{"new_rule": {"limit": 3}}`)}).request(); err == nil || !strings.Contains(err.Error(), "new_rule") {
		t.Errorf("a setting that would be lost gave %v", err)
	}
}

func TestRedirectsCarryNoTokenAwayAndFakeNoWrite(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("another server was called") }))
	defer other.Close()
	routes := http.NewServeMux()
	routes.Handle("/away", http.RedirectHandler(other.URL, http.StatusTemporaryRedirect))
	routes.Handle("/old", http.RedirectHandler("/new", http.StatusMovedPermanently))
	routes.HandleFunc("/new", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "{}") })
	hub := httptest.NewServer(routes)
	defer hub.Close()
	for call, works := range map[string]bool{"GET /old": true, "POST /old": false, "GET /away": false} {
		method, path, _ := strings.Cut(call, " ")
		if _, _, err := send[fields](t.Context(), Host{api: hub.URL}.client("token", nil), method, path, nil); (err == nil) != works {
			t.Errorf("%s: %v", call, err)
		}
	}
}
