package server_test

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"ork/app/forge/githubtest"
	"ork/app/queue"
	"ork/app/server"
)

type store struct {
	mu     sync.Mutex
	events []queue.Event
	adds   int
	err    error
}

func (s *store) Add(ctx context.Context, events ...queue.Event) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := errors.Join(s.err, ctx.Err()); err != nil {
		return err
	}
	s.events = append(s.events, events...)
	s.adds++
	return nil
}

func (s *store) Known(installation int64) []queue.Repo {
	return map[int64][]queue.Repo{1: {{Installation: 1, ID: 7, Owner: "old-name", Name: "known"}}}[installation]
}

func (s *store) take() []queue.Event {
	s.mu.Lock()
	defer s.mu.Unlock()
	events := s.events
	s.events = nil
	return events
}

func newServer(t *testing.T, secret string) (http.Handler, *store) {
	t.Helper()
	s := &store{}
	h, err := server.New(server.Options{Secret: secret, Owners: []string{"", " ACME "}}, s)
	if err != nil {
		t.Fatal(err)
	}
	return h, s
}

func sign(secret, body string) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(body))
	return fmt.Sprintf("sha256=%x", mac.Sum(nil))
}

func webhook(event, body string) *http.Request {
	r := httptest.NewRequest(http.MethodPost, "/webhook", strings.NewReader(body))
	r.Header.Set("X-GitHub-Event", event)
	r.Header.Set("X-GitHub-Delivery", "guid")
	r.Header.Set("X-Hub-Signature-256", sign(githubtest.Secret, body))
	return r
}

func serve(h http.Handler, r *http.Request) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	h.ServeHTTP(w, r)
	return w
}

const (
	inWidgets = `"installation": {"id": 1}, "repository": {"id": 2, "name": "widgets", "owner": {"login": "Acme"}}`
	push      = `{"ref": "refs/heads/main", ` + inWidgets + `}`
)

func TestRefusesToStartOpen(t *testing.T) {
	for fix, options := range map[string][]server.Options{
		"ORK_WEBHOOK_SECRET": {{Owners: []string{"acme"}}, {Secret: " \n", Owners: []string{"acme"}}},
		"ORK_OWNERS":         {{Secret: "s"}, {Secret: "s", Owners: []string{"", " "}}},
	} {
		for _, o := range options {
			if _, err := server.New(o, &store{}); err == nil || !strings.Contains(err.Error(), fix) {
				t.Errorf("%+v: got %v, want it to name %s", o, err, fix)
			}
		}
	}
}

func TestGitHubsSignatureVector(t *testing.T) {
	h, _ := newServer(t, "It's a Secret to Everybody")
	r := webhook("ping", "Hello, World!")
	r.Header.Set("X-Hub-Signature-256", "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17")
	if w := serve(h, r); w.Code != http.StatusOK {
		t.Errorf("got %d %s", w.Code, w.Body)
	}
}

func TestNothingIsStoredFrom(t *testing.T) {
	with := func(header, value string) *http.Request {
		r := webhook("push", push)
		r.Header.Set(header, value)
		return r
	}
	const signature = "X-Hub-Signature-256"
	huge := push + strings.Repeat(" ", 25<<20)
	chunked := webhook("push", huge)
	chunked.ContentLength = -1
	edited := `{"action": "edited", "comment": {"body": "/ork revert"}, ` + inWidgets + `}`

	for name, c := range map[string]struct {
		request *http.Request
		status  int
	}{
		"no signature":                 {with(signature, ""), 401},
		"an empty signature":           {with(signature, "sha256="), 401},
		"a short signature":            {with(signature, sign(githubtest.Secret, push)[:69]), 401},
		"a signature and more":         {with(signature, sign(githubtest.Secret, push)+"zz"), 401},
		"another secret":               {with(signature, sign("", push)), 401},
		"another body's signature":     {with(signature, sign(githubtest.Secret, "{}")), 401},
		"a huge body":                  {webhook("push", huge), 413},
		"a huge body of no length":     {chunked, 413},
		"no GUID":                      {with("X-GitHub-Delivery", ""), 400},
		"a form":                       {webhook("push", "payload=%7B%7D"), 400},
		"no installation":              {webhook("push", strings.Replace(push, "installation", "x", 1)), 400},
		"no repository":                {webhook("push", strings.Replace(push, "repository", "x", 1)), 400},
		"another owner":                {webhook("push", strings.Replace(push, "Acme", "acme-inc", 1)), 200},
		"another owner's installation": {webhook("installation", `{"action": "suspend", "installation": {"id": 1, "account": {"login": "other"}}}`), 200},
		"an unknown installation":      {webhook("installation", `{"action": "suspend", "installation": {"id": 5, "account": {"login": "acme"}}}`), 200},
		"another event":                {webhook("star", push), 200},
		"an edited comment":            {webhook("issue_comment", edited), 200},
	} {
		h, s := newServer(t, githubtest.Secret)
		if w := serve(h, c.request); w.Code != c.status || len(s.events) > 0 {
			t.Errorf("%s: got %d %q and %d events, want %d and none", name, w.Code, w.Body, len(s.events), c.status)
		}
	}
}

func TestAcknowledgesOnlyWhatIsStored(t *testing.T) {
	h, s := newServer(t, githubtest.Secret)
	s.err = errors.New("/private/path: disk full")
	if w := serve(h, webhook("push", push)); w.Code != http.StatusServiceUnavailable || strings.Contains(w.Body.String(), "/private") {
		t.Errorf("with a failing store, got %d %q", w.Code, w.Body)
	}

	s.err = nil
	hungUp, cancel := context.WithCancel(t.Context())
	cancel()
	w := serve(h, webhook("push", push).WithContext(hungUp))
	want := []queue.Event{{Delivery: "guid", Kind: "push", Repo: queue.Repo{Installation: 1, ID: 2, Owner: "Acme", Name: "widgets"}}}
	if w.Code != http.StatusAccepted || !reflect.DeepEqual(s.events, want) {
		t.Errorf("got %d and %+v", w.Code, s.events)
	}
}

func TestEachWebhookIsStoredInOneGo(t *testing.T) {
	const (
		acme = `"installation": {"id": 1, "account": {"login": "Acme"}}`
		two  = `[{"id": 2, "name": "widgets"}, {"id": 3, "name": "gadgets"}]`
	)
	in := func(id int64, name string) queue.Repo {
		return queue.Repo{Installation: 1, ID: id, Owner: "Acme", Name: name}
	}
	one, both := []queue.Repo{in(2, "widgets")}, []queue.Repo{in(2, "widgets"), in(3, "gadgets")}
	for _, c := range []struct {
		kind, action, rest string
		repos              []queue.Repo
	}{
		{"installation", "created", acme + `, "repositories": ` + two, both},
		{"installation", "deleted", acme + `, "repositories": ` + two, both},
		{"installation", "suspend", acme, []queue.Repo{in(7, "known")}},
		{"installation_repositories", "removed", acme + `, "repositories_removed": ` + two, both},
		{"merge_group", "checks_requested", inWidgets, one},
		{"repository", "renamed", inWidgets, one},
		{"push", "", inWidgets + `, "ref": "refs/heads/ork-ledger", "forced": true`, one},
		{"push", "", inWidgets + `, "ref": "refs/heads/ork-ledger", "deleted": true`, one},
	} {
		h, s := newServer(t, githubtest.Secret)
		serve(h, webhook(c.kind, fmt.Sprintf(`{"action": %q, "sender": {"login": "person"}, %s}`, c.action, c.rest)))
		var want []queue.Event
		for _, r := range c.repos {
			want = append(want, queue.Event{Delivery: "guid", Repo: r, Kind: c.kind, Action: c.action, Sender: "person"})
		}
		if !reflect.DeepEqual(s.events, want) || s.adds != 1 {
			t.Errorf("%s %s: got %+v in %d goes", c.kind, c.action, s.events, s.adds)
		}
	}
}

func TestCommentKeepsItsTime(t *testing.T) {
	h, s := newServer(t, githubtest.Secret)
	serve(h, webhook("issue_comment", `{"action": "created", "comment": {"body": "/ork", "created_at": "2026-01-02T03:04:05Z"}, `+inWidgets+`}`))
	if len(s.events) != 1 || !s.events[0].Comment.Created.Equal(time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)) {
		t.Errorf("got %+v", s.events)
	}
}

func TestConversation(t *testing.T) {
	h, s := newServer(t, githubtest.Secret)
	web := httptest.NewServer(h)
	defer web.Close()
	hub := githubtest.New(t)
	hub.SendWebhooksTo(web.URL + "/webhook")
	expect := func(after string, r *githubtest.Repo, want ...queue.Event) {
		t.Helper()
		hub.FlushWebhooks()
		got := s.take()
		for i := range got {
			got[i].Delivery, got[i].Kind, got[i].Action, got[i].Sender = "", "", "", ""
			if got[i].Comment != nil {
				got[i].Comment.Created = time.Time{}
			}
		}
		for i := range want {
			want[i].Repo = queue.Repo{Installation: r.Installation, ID: r.ID, Owner: r.Owner, Name: r.Name}
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("after %s:\n got %+v\nwant %+v", after, got, want)
		}
	}
	hint := queue.Event{}

	r := hub.CreateRepo("acme/widgets", nil)
	expect("installing", r, hint)
	second := hub.CreateRepo("acme/gadgets", nil)
	expect("adding a repository", second, hint)
	hub.CreateRepo("stranger/widgets", nil).Commit("stranger", githubtest.Main, "Change", nil)
	expect("a stranger's installation", nil)

	r.Commit(githubtest.Bot, "ork-ledger", "Record", nil)
	expect("a push to the ledger", r)
	head := r.Commit("person", "topic", "Change", nil)
	expect("a push", r, hint)
	pull := r.OpenPull(githubtest.Pull{Author: "person", Branch: "topic"}).Number
	expect("opening", r, hint)

	id := r.Comment("person", pull, "/ork measure\r\nplease")
	expect("a command", r, queue.Event{Comment: &queue.Comment{ID: id, Number: pull, IsPull: true, Author: "person", Body: "/ork measure\r\nplease"}})
	issue := r.OpenIssue()
	id = r.Comment("person", issue, "/ork")
	expect("a command on an issue", r, queue.Event{Comment: &queue.Comment{ID: id, Number: issue, Author: "person", Body: "/ork"}})
	r.DeleteComment("person", id)
	r.Comment("other[bot]", pull, "/ork revert")
	r.Comment("person", pull, "Thanks, ork")
	expect("comments that are no commands", r)
	for _, text := range []string{"> /ork revert", "Try\n/Ork revert"} {
		id = r.Comment("person", issue, text)
		expect("a mention", r, queue.Event{Comment: &queue.Comment{ID: id, Number: issue, Author: "person", Body: text}})
	}

	r.PostCheck(githubtest.Check{App: githubtest.AppID, Head: head, Name: "ork/gate", Conclusion: "failure"})
	r.Rerun("person", head, "ork/gate")
	r.RerunAll("acme", head)
	expect("re-runs", r, queue.Event{Rerun: &queue.Rerun{Head: head, Sender: "person"}}, queue.Event{Rerun: &queue.Rerun{Head: head, Sender: "acme"}})
	for _, event := range []string{"check_run", "check_suite"} {
		serve(h, webhook(event, `{"action": "completed", `+inWidgets+`}`))
	}
	expect("other check events", r)

	second.Uninstall()
	expect("removing a repository", second, hint)
	r.Uninstall()
	expect("uninstalling", r, hint)
	for _, d := range hub.Deliveries() {
		if d.Status/100 != 2 {
			t.Errorf("%s %s was answered with %d", d.Event, d.Action, d.Status)
		}
	}
}

func TestHealthAndMetrics(t *testing.T) {
	registry := prometheus.NewRegistry()
	registry.MustRegister(prometheus.NewGauge(prometheus.GaugeOpts{Name: "callers_own"}))
	h, err := server.New(server.Options{Secret: githubtest.Secret, Owners: []string{"acme"}, Registry: registry}, &store{})
	if err != nil {
		t.Fatal(err)
	}
	serve(h, webhook("push", push))
	serve(h, webhook("push", push))
	serve(h, httptest.NewRequest(http.MethodPost, "/webhook", http.NoBody))

	for path, lines := range map[string][]string{
		"/healthz": {"ok"},
		"/metrics": {
			"callers_own 0", `ork_webhooks_total{outcome="stored"} 2`,
			`ork_webhooks_total{outcome="bad_signature"} 1`, `ork_webhooks_total{outcome="store_failed"} 0`,
		},
	} {
		w := serve(h, httptest.NewRequest(http.MethodGet, path, http.NoBody))
		for _, line := range lines {
			if w.Code != http.StatusOK || !strings.Contains(w.Body.String(), line+"\n") {
				t.Errorf("%s gave %d without %q:\n%s", path, w.Code, line, w.Body)
			}
		}
	}
}
