package githubtest_test

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"

	"ork/app/forge/githubtest"
)

// witness takes the errors that would have failed a test.
type witness struct {
	testing.TB
	mu     sync.Mutex
	errors []string
}

func (w *witness) Errorf(format string, args ...any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.errors = append(w.errors, fmt.Sprintf(format, args...))
}

// complaints returns all that a server objects to in a conversation.
func complaints(t *testing.T, talk func(client, *githubtest.Repo)) string {
	w := &witness{}
	t.Run("conversation", func(t *testing.T) {
		w.TB = t
		hub := githubtest.New(w)
		r := hub.CreateRepo("acme/widgets", githubtest.Files{"a.txt": "one\n"})
		talk(client{t: t, hub: hub}.installed(r, ""), r)
	})
	return strings.Join(w.errors, "\n")
}

func needs(t *testing.T, variable, pkg string) {
	if os.Getenv(variable) == "" {
		t.Skipf("%s must name api.github.com.json from npm's %s; see .ci/tools", variable, pkg)
	}
}

func TestDeparturesFromTheRESTDescriptionFailTheTest(t *testing.T) {
	needs(t, githubtest.RESTDescription, "@octokit/openapi")
	for name, tc := range map[string]struct {
		want string
		talk func(client)
	}{
		"path":       {"no such operation", func(c client) { c.want(404, "GET "+widgets+"/pull", "") }},
		"enterprise": {`no query parameter "stat"`, func(c client) { c.want(200, "GET /api/v3"+widgets+"/pulls?stat=all", "") }},
		"excuse":     {"is valid, but", func(c client) { c.invalid().want(200, "GET "+widgets, "") }},
		"fault": {"does not answer this with 409", func(c client) {
			c.hub.FailNext("GET .*/pulls", http.StatusConflict)
			c.want(409, "GET "+widgets+"/pulls", "")
		}},
	} {
		t.Run(name, func(t *testing.T) {
			if got := complaints(t, func(c client, _ *githubtest.Repo) { tc.talk(c) }); !strings.Contains(got, tc.want) {
				t.Errorf("want a complaint with %q, got %q", tc.want, got)
			}
		})
	}
}

func TestDeparturesFromTheWebhookDescriptionFailTheTest(t *testing.T) {
	needs(t, githubtest.WebhookDescription, "@octokit/openapi-webhooks")
	got := complaints(t, func(_ client, r *githubtest.Repo) {
		r.PostCheck(githubtest.Check{App: githubtest.AppID, Head: r.Tip(mainBranch), Name: "n", Conclusion: "splendid"})
		r.Rerun("acme", r.Tip(mainBranch), "n")
	})
	if !strings.Contains(got, "check_run rerequested departs") || !strings.Contains(got, "/check_run/conclusion") {
		t.Errorf("want a complaint about the conclusion, got %q", got)
	}
}
