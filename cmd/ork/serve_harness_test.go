package main

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"ork/app/forge/githubtest"
	"ork/runner/runnertest"
)

// app is `ork serve`, installed on one protected repository of the stand-in.
type app struct {
	*githubtest.Repo
	t    testing.TB
	hub  *githubtest.Server
	data string
	proc *process
	url  string
	// args and env are more for ork serve. front, if set, gets the webhooks.
	args, env []string
	front     string
}

// newApp serves a goal whose cost is the number in src/cost. keys are more of
// its config, and propose is its proposer.
func newApp(t testing.TB, keys, propose string) *app {
	a := prepareApp(t, keys, propose)
	a.start()
	return a
}

func prepareApp(t testing.TB, keys, propose string) *app {
	runnertest.Sandbox(t, "bubblewrap")
	a := &app{t: t, hub: githubtest.New(t), data: removable(t)}
	a.Repo = a.createRepo("acme/widget", keys, propose)
	return a
}

func (a *app) createRepo(name, keys, propose string) *githubtest.Repo {
	files := costGoal(keys, propose)
	files["check.sh"], files["src/cost"] = `test "$(cat "$ORK_STDOUT")" -gt 0 && `+files["check.sh"], "100\n"
	r := a.hub.CreateRepo(name, files)
	r.Protect(githubtest.Main, "ork/gate", "ork/critic")
	r.SetRole("writer", "write")
	r.SetRole("reader", "read")
	return r
}

func (a *app) start() {
	p := newProject(a.t, nil)
	p.env = append(a.hub.Env(), a.env...)
	proc := p.start(append([]string{"serve", "--listen", "127.0.0.1:0", "--data", a.data}, a.args...)...)
	proc.Cancel = func() error { return proc.Process.Signal(syscall.SIGTERM) }
	a.t.Cleanup(func() {
		if proc.ProcessState == nil && proc.exitCode() != 0 || a.t.Failed() {
			a.t.Errorf("ork serve: %v\n%s", proc.ProcessState, proc.stderr.String())
		}
	})
	address := regexp.MustCompile(`"address":"(.*?)"`)
	eventually(a.t, "ork to listen", func() bool { return address.MatchString(proc.stderr.String()) })
	a.proc, a.url = proc, "http://"+address.FindStringSubmatch(proc.stderr.String())[1]
	a.hub.SendWebhooksTo(cmp.Or(a.front, a.url) + "/webhook")
}

func (a *app) kill() {
	if err := a.proc.Process.Kill(); err != nil {
		a.t.Fatal(err)
	}
	a.proc.exitCode()
}

// improve asks for an iteration, and returns the issue that it asked on and
// the pull request that comes of it.
func (a *app) improve() (issue int, pull githubtest.Pull) {
	a.t.Helper()
	issue, before := a.OpenIssue(), len(a.Pulls())
	a.Comment("writer", issue, "/ork improve")
	eventually(a.t, "a pull request", func() bool { return len(a.Pulls()) > before })
	return issue, a.Pulls()[before]
}

func (a *app) awaitState(pull githubtest.Pull, state string) {
	a.t.Helper()
	eventually(a.t, pull.Branch+" to be "+state, func() bool { return a.Pull(pull.Number).State == state })
}

func (a *app) awaitCheck(pull githubtest.Pull, name, conclusion string) githubtest.Check {
	a.t.Helper()
	eventually(a.t, name+" to be "+conclusion, func() bool { return a.Check(pull.Head, name).Conclusion == conclusion })
	return a.Check(pull.Head, name)
}

func (a *app) awaitLedger(subject string) {
	a.t.Helper()
	eventually(a.t, "the ledger to say "+subject, func() bool {
		return a.Tip("ork-ledger") != "" && slices.ContainsFunc(a.Log("ork-ledger"), func(s string) bool { return strings.Contains(s, subject) })
	})
}

func (a *app) awaitReply(number int, text string) {
	a.t.Helper()
	eventually(a.t, "a comment with "+text, func() bool {
		return slices.ContainsFunc(a.Comments(number), func(c githubtest.Comment) bool { return c.Author == githubtest.Bot && strings.Contains(c.Body, text) })
	})
}

// offer opens a person's pull request.
func (a *app) offer(branch string, files githubtest.Files) githubtest.Pull {
	a.Commit("writer", branch, "Change it", files)
	return a.OpenPull(githubtest.Pull{Author: "writer", Branch: branch})
}

// audit checks the App's ledger as anyone would: in a clone.
func (a *app) audit() {
	a.t.Helper()
	p := newProject(a.t, nil)
	p.Git("remote", "add", "origin", a.Dir)
	p.Git("fetch", "--quiet", "origin")
	p.audit()
}
