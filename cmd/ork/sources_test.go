package main

import (
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"ork/app/forge/githubtest"
	"ork/app/git/gittest"
	"ork/checks/gate"
	"ork/recipes/config"
)

const heldTable = "id,input,expected\na,x,x\nb,y,y\n"

func pinnedGoal(url, commit string) string {
	return fmt.Sprintf("version: 1\ngoals:\n  g: {run: sh echo.sh, people: require, cases: {heldout: {git: %q, commit: %q, path: held.csv}}}\n", url, commit)
}

func TestAClonesCasesComeWithTheUsersCredentials(t *testing.T) {
	t.Parallel()
	held := gittest.New(t, gittest.Files{"held.csv": heldTable})
	first, unsound := held.Git("rev-parse", "HEAD"), held.Commit(gittest.Files{"held.csv": heldTable + "c,z,other\n"})
	backend := &cgi.Handler{Path: must(exec.LookPath("git"))(t), Args: []string{"http-backend"}, Env: []string{"GIT_HTTP_EXPORT_ALL=1", "GIT_PROJECT_ROOT=" + held.Dir}}
	server := httptest.NewServer(http.StripPrefix("/held", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "sesame" {
			w.Header().Set("WWW-Authenticate", "Basic")
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	})))
	defer server.Close()
	url, userConfig := server.URL+"/held", filepath.Join(t.TempDir(), "config")
	p := newProject(t, gittest.Files{config.Path: pinnedGoal(url, first), "echo.sh": "cat"})
	plant(t, userConfig, "[credential]\nhelper = \"!f() { echo username=me; echo password=sesame; }; f\"\n")
	p.env = []string{"GIT_CONFIG_GLOBAL=" + userConfig}
	p.Branch("wrong", gittest.Files{"echo.sh": "echo x"})
	p.Branch("same", gittest.Files{"echo.sh": "cat -"})
	p.Branch("repin", gittest.Files{config.Path: pinnedGoal(url, unsound)})
	guard := []string{"--sandbox", "none", "--claim", "guard"}

	r := p.gate(append(guard, "wrong")...)
	expect(t, r, gate.Unmeasured, gate.Unreachable)
	mustHold(t, "the report", r.Text(), "set ORK_CASE_SOURCES="+url)

	p.env = append(p.env, "ORK_CASE_SOURCES="+url)
	expect(t, p.gate(append(guard, "wrong")...), gate.Failed, gate.WrongOutput)
	r = p.gate(append(guard, "repin")...)
	expect(t, r, gate.Failed, gate.WrongOutput)
	mustHold(t, "the report", r.Text(), `case "c"`)

	p.Branch("slip", gittest.Files{config.Path: pinnedGoal(url, strings.Repeat("a", 40))})
	mustHold(t, "the report", p.gate(append(guard, "slip")...).Text(), "no such commit")

	copies := must(filepath.Glob(filepath.Join(p.cache, "cases", "*"+first+".git", "objects")))(t)
	if len(copies) != 1 || os.RemoveAll(copies[0]) != nil {
		t.Fatal("the cache has", copies)
	}
	expect(t, p.gate(append(guard, "wrong")...), gate.Failed, gate.WrongOutput)

	server.Close() // the commit is cached
	if r = p.gate(append(guard, "same")...); r.State != gate.Passed {
		t.Error(r.Text())
	}
	mustHold(t, "the red team's plan", p.output("redteam", "--dry-run"), "1 task")
	p.audit()
}

func TestTheAppKeepsCasesFromAPrivateRepository(t *testing.T) {
	t.Parallel()
	a := prepareApp(t, "", "")
	held := a.hub.CreateRepo("acme/held", githubtest.Files{"held.csv": heldTable})
	a.Commit("acme", githubtest.Main, "Pin the cases", githubtest.Files{config.Path: pinnedGoal(held.CloneURL(), held.Tip(githubtest.Main)), "echo.sh": "cat"})
	a.env = []string{"ORK_CASE_SOURCES=acme/widget=" + held.CloneURL()}
	a.start()
	wrong := a.awaitCheck(a.offer("wrong", githubtest.Files{"echo.sh": "echo x"}), "ork/gate", "failure")
	mustHold(t, "the gate", wrong.Summary, "wrong_output")

	a.kill()
	a.hub.SetFaults(func(request string) (int, bool) { // so that only the copy can serve
		if strings.Contains(request, "acme/held.git") {
			return http.StatusServiceUnavailable, false
		}
		return 0, true
	})
	a.start()
	a.awaitCheck(a.offer("same", githubtest.Files{"echo.sh": "cat -"}), "ork/gate", "success")
	a.audit()
}

func TestTheActionReadsCasesWithATokenOfTheirOwn(t *testing.T) {
	t.Parallel()
	w := newWorkflow(t, true, githubtest.Files{"echo.sh": "cat"})
	held := w.hub.CreateRepo("acme/held", githubtest.Files{"held.csv": heldTable})
	pull := w.offer("pin", githubtest.Files{config.Path: pinnedGoal(held.CloneURL(), held.Tip(githubtest.Main))})
	for _, step := range [][2]string{{"", "action_required"}, {"acme/widget=" + held.CloneURL(), "success"}} {
		run := w.job("schedule", "{}")
		run.env["ORK_CASE_SOURCES"] = step[0]
		if log := run.succeed(); w.verdict(pull.Head) != step[1] {
			t.Fatalf("with %q the gate is %q:\n%s%s", step[0], w.verdict(pull.Head), log, w.Check(pull.Head, "ork/gate").Summary)
		}
	}
}
