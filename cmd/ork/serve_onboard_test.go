package main

import (
	"testing"

	"ork/app/forge/githubtest"
	"ork/runner/runnertest"
)

func TestAppOffersAConfigThatWorks(t *testing.T) {
	t.Parallel()
	runnertest.Sandbox(t, "bubblewrap")
	a := &app{t: t, hub: githubtest.New(t), data: removable(t)}
	a.Repo = a.hub.CreateRepo("acme/new", githubtest.Files{"a.txt": "Some words.\n"})
	a.Protect(githubtest.Main, "ork/gate", "ork/critic")
	a.SetRole("writer", "write")

	p := newProject(t, nil)
	p.env = append(a.hub.Env(), "ORK_ONBOARDING=yes")
	if proc := p.start("serve", "--listen", "127.0.0.1:0", "--data", a.data); proc.exitCode() != exitBadCall {
		t.Errorf("a bad limit: %s", proc.stderr.String())
	}

	a.start()
	eventually(t, "a pull request", func() bool { return len(a.Pulls()) > 0 })
	offered := a.Pulls()[0]
	a.awaitCheck(offered, "ork/gate", "success")
	if _, err := a.Merge("writer", offered.Number); err != nil {
		t.Fatal(err)
	}
	a.awaitCheck(a.offer("grow", githubtest.Files{"b.txt": "More words than there were before.\n"}), "ork/goal/size", "failure")
}
