package github_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"ork/app/forge/github"
	"ork/app/forge/githubtest"
)

func TestRateLimitIsWaitedOut(t *testing.T) {
	w := newWorld(t)
	app := newApp(t, w.hub, w.hub.URL)
	open := func(remote *githubtest.Repo) *github.Repo {
		r, err := app.Open(t.Context(), refOf(remote), w.mirror)
		check(t, err)
		return r
	}
	w.Repo = open(w.remote)
	sibling, foreign := open(w.hub.CreateRepo("acme/gadgets", nil)), open(w.hub.CreateRepo("other/things", nil))

	until := time.Now().Add(time.Hour / 2).Truncate(time.Second)
	w.hub.RateLimit(until)
	wantLimited := func(r *github.Repo) {
		t.Helper()
		_, err := r.Pulls(t.Context())
		if at, limited := github.RetryAt(err); !limited || at.Sub(until).Abs() > time.Second {
			t.Errorf("got %v, want a rate limit until %v", err, until)
		}
	}
	equal(t, "calls", w.calls(func() {
		wantLimited(w.Repo)
		wantLimited(w.Repo)
		wantLimited(sibling)
		w.Relocate()
		equal(t, "git goes on", w.tip(mainBranch), w.remote.Tip(mainBranch))
	}), 1)

	w.hub.RateLimit(time.Time{})
	_, err := foreign.Pulls(t.Context())
	check(t, err)
}

func TestRateLimitEnds(t *testing.T) {
	w := newWorld(t)
	w.hub.RateLimit(time.Now().Add(time.Second))
	_, err := w.Pulls(t.Context())
	at, limited := github.RetryAt(err)
	equal(t, "limited", limited, true)
	time.Sleep(time.Until(at) + time.Millisecond)
	w.pulls()
}

func TestSignsOfARateLimit(t *testing.T) {
	reset := fmt.Sprint(time.Now().Add(20 * time.Minute).Unix())
	for name, c := range map[string]struct {
		status  int
		header  http.Header
		message string
		want    time.Duration
	}{
		"retry-after comes first": {403, http.Header{"Retry-After": {"300"}, "X-Ratelimit-Remaining": {"0"}, "X-Ratelimit-Reset": {reset}}, "", 5 * time.Minute},
		"primary":                 {429, http.Header{"X-Ratelimit-Remaining": {"0"}, "X-Ratelimit-Reset": {reset}}, "", 20 * time.Minute},
		"secondary":               {403, http.Header{"X-Ratelimit-Remaining": {"9"}, "X-Ratelimit-Reset": {reset}}, "You have exceeded a secondary rate limit.", time.Minute},
		"bare":                    {429, nil, "", time.Minute},
		"absurd":                  {429, http.Header{"Retry-After": {"999999999"}}, "", time.Hour},
		"no permission":           {403, http.Header{"X-Ratelimit-Remaining": {"9"}, "X-Ratelimit-Reset": {reset}}, "Resource not accessible", 0},
	} {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				for key := range c.header {
					w.Header().Set(key, c.header.Get(key))
				}
				w.WriteHeader(c.status)
				fmt.Fprintf(w, `{"message": %q}`, c.message)
			}))
			defer server.Close()
			app, err := github.NewWorkflow("token", server.URL)
			check(t, err)
			_, err = app.Find(t.Context(), "acme/widgets")
			at, limited := github.RetryAt(err)
			if c.want == 0 {
				wantFailure(t, err, c.message)
			}
			if limited != (c.want != 0) || limited && (time.Until(at)-c.want).Abs() > 10*time.Second {
				t.Errorf("got %v, want a wait of %v", err, c.want)
			}
		})
	}
}

func TestOnlyReadsAreRepeated(t *testing.T) {
	w := newWorld(t)
	issue := w.remote.OpenIssue()
	for range 2 {
		w.hub.FailNext("GET .*/comments", http.StatusBadGateway)
		w.hub.FailNext("git-upload-pack", http.StatusServiceUnavailable)
	}
	equal(t, "tip", w.tip(mainBranch), w.remote.Tip(mainBranch))
	w.hub.FailNext("POST .*/comments", http.StatusBadGateway)
	wantFailure(t, w.Tell(t.Context(), issue, "key", "Text."), "502")
	equal(t, "writes", w.hub.Requests("POST .*/comments"), 1)
}
