package github_test

import (
	"testing"

	"ork/app/forge/github"
	"ork/app/forge/githubtest"
	"ork/checks/gate"
)

func TestRenameIsFollowed(t *testing.T) {
	for _, root := range []string{"", "/api/v3"} {
		w := newWorld(t)
		w.open(w.hub.URL + root)
		p := w.propose()
		w.report(p, "", "Round 1")

		w.remote.Rename("for-a-write")
		check(t, w.Report(t.Context(), p, nil, "Measuring."))
		w.wantComments(p.Number, "ork[bot]: Measuring.")

		w.remote.Rename("for-a-read")
		w.Refresh()
		equal(t, "heads", w.heads(), []string{p.Head})

		w.remote.Rename("for-a-push")
		check(t, w.Move(t.Context(), "topic", "", p.Head))

		w.remote.Rename("for-a-name-reused")
		w.hub.CreateRepo("acme/for-a-push", nil)
		w.report(p, gate.Passed, "Faster")
		w.wantRuns(p, "completed success Faster")

		w.remote.Rename("announced")
		w.Relocate()
		equal(t, "calls when told", w.calls(func() { w.report(p, gate.Failed, "Slower") }), 2)
	}
}

func TestArchivedAndSuspendedAreGone(t *testing.T) {
	for name, end := range map[string]func(*world){
		"archived":                 func(w *world) { w.remote.Configure(githubtest.Settings{Archived: true}) },
		"suspended":                func(w *world) { w.remote.Suspend(true) },
		"suspended, with no token": func(w *world) { w.remote.Suspend(true); w.hub.ExpireTokens() },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			p, byAPI := w.propose(), w.Repo
			w.restart()
			end(w)
			wantIs(t, byAPI.Report(t.Context(), p, nil, "Text."), github.ErrGone)
			wantIs(t, w.Move(t.Context(), "topic", "", p.Head), github.ErrGone)

			app := newApp(t, w.hub, w.hub.URL)
			_, err := app.Open(t.Context(), refOf(w.remote), w.mirror)
			wantIs(t, err, github.ErrGone)
			refs, err := app.Repositories(t.Context())
			check(t, err)
			equal(t, "repositories", refs, nil)
		})
	}
}

func TestFind(t *testing.T) {
	w := newWorld(t)
	workflow, err := github.NewWorkflow(w.hub.WorkflowToken(w.remote), w.hub.URL)
	check(t, err)
	w.remote.Rename("gadgets")
	for installation, app := range map[int64]*github.App{w.remote.Installation: newApp(t, w.hub, w.hub.URL), 0: workflow} {
		for _, name := range []string{"acme/gadgets", "acme/widgets"} {
			ref, err := app.Find(t.Context(), name)
			check(t, err)
			equal(t, name, ref, github.Ref{Installation: installation, ID: w.remote.ID, Owner: "acme", Name: "gadgets"})
		}
		_, err = app.Find(t.Context(), "acme/missing")
		wantIs(t, err, github.ErrGone)
		_, err = app.Find(t.Context(), "acme/gadgets/pulls")
		wantFailure(t, err, "owner/name")
	}
}

func TestRole(t *testing.T) {
	w := newWorld(t)
	for role, want := range map[string]github.Role{
		"admin": github.Maintainer, "maintain": github.Maintainer, "write": github.Writer, "triage": github.Outsider, "none": github.Outsider,
	} {
		w.remote.SetRole("person", role)
		got, err := w.Role(t.Context(), "person")
		check(t, err)
		equal(t, role, got, want)
	}
}
