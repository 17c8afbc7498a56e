package main

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"ork/app/forge/githubtest"
	"ork/runner/runnertest"
)

func TestAppShowsEachPersonWhatTheyMaySee(t *testing.T) {
	t.Parallel()
	runnertest.Sandbox(t, "bubblewrap")
	b := newBrowser(t)

	// ork is behind a proxy, under a prefix that it never sees.
	var behind atomic.Pointer[url.URL]
	proxy := httptest.NewServer(http.StripPrefix("/tools/ork", &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(behind.Load()) }}))
	defer proxy.Close()
	public := proxy.URL + "/tools/ork"
	a := &app{t: t, hub: githubtest.New(t), data: removable(t)}
	a.env = []string{"ORK_PUBLIC_URL=" + public + "/", "ORK_CLIENT_ID=" + githubtest.ClientID, "ORK_CLIENT_SECRET=" + githubtest.ClientSecret}
	a.hub.SetCallback(public + "/ui/-/callback")
	files := shoutFiles("{command: 'true'}\n    people: require", "")
	files["src/shout.sh"] = shoutWhole
	a.Repo = a.hub.CreateRepo("acme/secret", files)
	open := a.hub.CreateRepo("acme/open", files)
	open.Configure(githubtest.Settings{Public: true})
	a.SetRole("reader", "read")
	a.SetRole("writer", "write")
	open.SetRole("writer", "write")
	a.start()
	behind.Store(must(url.Parse(a.url))(t))

	crash := githubtest.Files{"src/shout.sh": crashLoudly()}
	pull := a.offer("crash", crash)
	link := a.awaitCheck(pull, "ork/gate", "failure").DetailsURL
	if !strings.HasPrefix(link, public+"/ui/acme/secret/attempts/") || a.Check(pull.Head, "ork/goal/g").DetailsURL != link {
		t.Fatalf("the checks link to %s and %s", link, a.Check(pull.Head, "ork/goal/g").DetailsURL)
	}
	open.Commit("writer", "crash", "Change it", crash)
	openPull := open.OpenPull(githubtest.Pull{Author: "writer", Branch: "crash"})
	eventually(t, "a verdict", func() bool { return open.Check(openPull.Head, "ork/gate").Conclusion == "failure" })

	sees := func(who string, status, want int, detail bool, parts ...string) {
		t.Helper()
		b.checkLegible("app-" + who)
		mustHold(t, "the page of "+who, b.text(), parts...)
		if html := evaluate[string](b, "document.documentElement.outerHTML"); status != want || strings.Contains(html, heldOutMark) != detail || strings.Contains(html, logMark) != detail {
			t.Errorf("%s gets %d:\n%s", who, status, b.text())
		}
	}
	signIn := func(login string) int {
		b.open(link)
		a.hub.SetBrowser(login)
		return b.click("Sign in with GitHub")
	}
	if sees("visitor", b.open(public+"/"), http.StatusOK, false, "acme/open"); strings.Contains(b.text(), "secret") {
		t.Error("a visitor learns of the private repository")
	}
	sees("public", b.open(open.Check(openPull.Head, "ork/gate").DetailsURL), http.StatusOK, false, "failed (regression)", "It takes write access")
	sees("unknown", b.open(link), http.StatusNotFound, false, "Sign in to see this")
	sees("declining", signIn(""), http.StatusForbidden, false, "You are not signed in")
	sees("stranger", signIn("stranger"), http.StatusNotFound, false, "stranger was not given access")
	b.click("Sign out")
	sees("reader", signIn("reader"), http.StatusOK, false, "failed (regression)", "+echo '"+hostile("log"), "It takes write access")
	sees("reader-runners", b.click("Runners"), http.StatusOK, false, "runner 1\tidle")
	b.click("Sign out")
	sees("writer", signIn("writer"), http.StatusOK, true, heldOutMark+"0 on the head", "#1", "What the runners said")
	if b.url() != link || evaluate[string](b, "document.cookie") != "" {
		t.Errorf("the sign-in ended at %s, or scripts can read its cookie", b.url())
	}

	// The page follows a job from the queue to its runner, with no reload.
	sees("writer-runners", b.click("Runners"), http.StatusOK, false, ", in built-in\tidle", "This repository has no job")
	a.offer("slow", githubtest.Files{"src/shout.sh": "sleep 50\n"})
	eventually(t, "the page to show the job", func() bool { return strings.Contains(b.text(), "running on 1 runner") })
	sees("busy", http.StatusOK, http.StatusOK, false, "built-in\tbusy", "#2")

	b.click("Sign out")
	sees("gone", b.open(link), http.StatusNotFound, false, "Sign in to see this")
}
