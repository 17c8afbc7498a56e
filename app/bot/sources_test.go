package bot

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"ork/app/forge/githubtest"
	"ork/app/sources"
	"ork/recipes/config"
)

func pinnedConfig(url, commit string) files {
	return files{config.Path: configWith("people: require", fmt.Sprintf("cases: {heldout: {git: %q, commit: %q, path: held.csv}}", url, commit))}
}

// pinnedWorld has its cases in a second private repository, which it has not been granted.
func pinnedWorld(t *testing.T) (*world, *githubtest.Repo) {
	w := newWorld(t)
	held := w.hub.CreateRepo("acme/held", files{"held.csv": "id,input\na,1\n", "secret-name.csv": ""})
	w.pushMain(pinnedConfig(held.CloneURL(), held.Tip(trunk)))
	return w, held
}

func (w *world) grant(entries string) {
	var err error
	w.grants, err = sources.ParseGrants(entries)
	w.check(err)
	w.restart()
}

func (w *world) gateIs(pull int, conclusion string, saying ...string) {
	w.t.Helper()
	w.settle()
	got := w.Check(w.Pull(pull).Head, gated)
	if got.Conclusion != conclusion {
		w.t.Fatalf("the gate is %q, want %q:\n%s", got.Conclusion, conclusion, got.Summary)
	}
	w.holds(got.Summary, saying...)
}

func TestCasesComeOnlyFromWhatTheOperatorGrants(t *testing.T) {
	w, held := pinnedWorld(t)
	pull := w.offer("writer", "work", files{"src/cost": "90"})
	w.grant("acme/other=" + held.CloneURL() + ", acme/widget=" + w.hub.URL + "/acme/held-too")
	w.gateIs(pull, unmeasured, "unreachable", "ORK_CASE_SOURCES")
	w.gateIs(w.offer("writer", "docs", files{"README.md": "Words."}), passed)
	if n := w.hub.Requests("acme/held"); n > 0 {
		t.Errorf("GitHub was asked about it %d times", n)
	}

	w.grant("ACME/widget=" + strings.TrimSuffix(held.CloneURL(), ".git"))
	w.refuse(`acme/held\.git`, http.StatusServiceUnavailable)
	w.gateIs(pull, unmeasured, "503")
	w.hub.SetFaults(nil)
	w.ahead += time.Minute
	w.gateIs(pull, passed)

	w.grant("") // though the commit is cached by now
	w.gateIs(w.offer("writer", "more", files{"src/cost": "80"}), unmeasured, "ORK_CASE_SOURCES")
}

func TestAPinThatCannotBeFetchedBlocksItsChangeAndCanBeMended(t *testing.T) {
	w, held := pinnedWorld(t)
	mended := held.Commit("acme", trunk, "Add a case", files{"held.csv": "id,input\na,1\nb,2\n"})
	w.grant(held.CloneURL())
	w.gateIs(w.offer("writer", "missing", pinnedConfig(held.CloneURL(), strings.Repeat("a", 40))), unmeasured, "could not be fetched")

	w.pushMain(pinnedConfig(held.CloneURL(), strings.Repeat("b", 40)))
	w.gateIs(w.offer("writer", "mend", pinnedConfig(held.CloneURL(), mended)), passed)
}

func TestAStrangersConfigLearnsNothingOfASource(t *testing.T) {
	w, held := pinnedWorld(t)
	w.grant(held.CloneURL())
	prying := pinnedConfig(held.CloneURL(), held.Tip(trunk))
	prying[config.Path] = strings.Replace(prying[config.Path], "held.csv", "secret-name.csv", 1)
	_, pull := w.forked(prying)
	w.gateIs(pull, unmeasured, "not_asked")
}

func TestAnotherHostGetsNoTokenAndCannotRedirect(t *testing.T) {
	var asked, credentials, redirected atomic.Int32
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { redirected.Add(1) }))
	defer elsewhere.Close()
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if asked.Add(1); r.Header.Get("Authorization") != "" {
			credentials.Add(1)
		}
		http.Redirect(w, r, elsewhere.URL+r.URL.RequestURI(), http.StatusFound)
	}))
	defer other.Close()
	w, url := newWorld(t), other.URL+"/acme/widget"
	pull := w.offer("writer", "pin", pinnedConfig(url, strings.Repeat("a", 40)))
	if w.gateIs(pull, unmeasured, "ORK_CASE_SOURCES"); asked.Load() > 0 {
		t.Error("a host that is not granted was asked")
	}
	w.grant(url)
	if w.gateIs(pull, unmeasured, "302"); asked.Load() == 0 || credentials.Load()+redirected.Load() > 0 {
		t.Errorf("%d requests, %d with credentials, %d after a redirect", asked.Load(), credentials.Load(), redirected.Load())
	}
}
