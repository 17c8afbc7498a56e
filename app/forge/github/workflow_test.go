package github_test

import (
	"strings"
	"testing"

	"ork/app/forge"
	"ork/app/forge/github"
	"ork/app/forge/githubtest"
	"ork/checks/gate"
)

// startJob has the world act as a new job of a workflow.
func (w *world) startJob() {
	w.t.Helper()
	app, err := github.NewWorkflow(w.hub.WorkflowToken(w.remote), w.hub.URL)
	check(w.t, err)
	ref, err := app.Find(w.t.Context(), "acme/widgets")
	check(w.t, err)
	w.Repo, err = app.Open(w.t.Context(), ref, w.mirror)
	check(w.t, err)
}

func (w *world) wantStatuses(head string, want ...string) {
	w.t.Helper()
	var got []string
	for _, s := range w.remote.Statuses(head) {
		got = append(got, s.State+" "+s.Description)
	}
	equal(w.t, "statuses", got, want)
}

func TestWorkflowPostsStatusesAndMerges(t *testing.T) {
	w := newWorld(t)
	w.remote.Uninstall()
	w.startJob()
	by, err := w.Identity(t.Context())
	check(t, err)
	equal(t, "who", by.Name+w.Login(), githubtest.WorkflowBot+githubtest.WorkflowBot)
	p := w.propose()
	equal(t, "ours", p.Ours, true)

	w.report(p, "", "Round 1")
	check(t, w.Abandon(t.Context(), p.Head, "Out of time"))
	w.report(p, gate.Unmeasured, "Too few")
	long := "🙂" + strings.Repeat("x", 200)
	for range 2 {
		w.report(p, gate.Failed, long)
		w.hub.SetPageSize(2)
		w.startJob()
	}
	w.hub.LoseNextReply("POST .*/statuses")
	wantFailure(t, w.Report(t.Context(), p, []forge.Check{{Name: "ork/gate", State: gate.Passed, Title: "Faster"}}, ""), "502")
	w.report(p, gate.Passed, "Faster")
	w.wantStatuses(p.Head, "pending Round 1", "error Out of time", "error Too few", "failure \uFFFD"+strings.Repeat("x", 134)+"…", "success Faster")
	equal(t, "check runs", len(w.remote.Checks(p.Head)), 0)

	check(t, w.Ready(t.Context(), p))
	_, err = w.Merge(t.Context(), p, w.tip(mainBranch), "Merge")
	check(t, err)
	equal(t, "merged by", w.remote.Merges()[0].By, githubtest.WorkflowBot)
}

func TestWorkflowTrustsOnlyItsOwnStatuses(t *testing.T) {
	w := newWorld(t)
	w.startJob()
	p := w.propose()
	w.report(p, gate.Failed, "Slower")
	w.remote.PostStatus(githubtest.Status{Creator: "person", Head: p.Head, Context: "ork/gate", State: "success", Description: "Forged"})
	w.startJob()
	w.report(p, gate.Failed, "Slower")
	w.wantStatuses(p.Head, "failure Slower", "success Forged", "failure Slower")

	// Nor does another's status stand for ork's when it says the same.
	w.remote.PostStatus(githubtest.Status{Creator: "person", Head: p.Head, Context: "ork/gate", State: "success", Description: "Faster"})
	w.startJob()
	w.report(p, gate.Passed, "Faster")
	w.wantStatuses(p.Head, "failure Slower", "success Forged", "failure Slower", "success Faster", "success Faster")
}

func TestWorkflowErrorsNameTheFix(t *testing.T) {
	w := newWorld(t)
	_, err := github.NewWorkflow("", w.hub.URL)
	wantFailure(t, err, "GITHUB_TOKEN")

	w.remote.Configure(githubtest.Settings{NoWorkflowPulls: true})
	w.remote.Commit("person", "b", "Change", nil)
	w.startJob()
	_, err = w.Propose(t.Context(), proposal("b"))
	wantFailure(t, err, `turn on "Allow GitHub Actions to create and approve pull requests"`)
}
