package github_test

import (
	"net/http"
	"testing"

	"ork/app/forge/github"
	"ork/app/forge/githubtest"
)

const runnerWorkflow = `on:
  schedule: [{cron: "0 0 * * *"}]
  workflow_dispatch:
    inputs: {runs_on: {required: true}, labels: {}}
`

func newWorkflows(t *testing.T) (*githubtest.Server, *githubtest.Repo, *github.App) {
	hub := githubtest.New(t)
	hub.SetPermission("actions", "write")
	remote := hub.CreateRepo("acme/ci", githubtest.Files{
		".github/workflows/runner.yml": runnerWorkflow,
		".github/workflows/push.yml":   "on: [push]",
	})
	return hub, remote, newApp(t, hub, hub.URL)
}

func TestDispatch(t *testing.T) {
	hub, remote, app := newWorkflows(t)
	hub.CreateRepo("acme/other", nil)
	remote.Commit("acme", "next", "Change", nil)
	runs := make(chan []any, 2)
	remote.OnDispatch(func(workflow, ref string, inputs map[string]string) {
		runs <- []any{workflow, remote.Tip(ref), inputs}
	})
	inputs := map[string]string{"runs_on": `["self-hosted","gpu"]`, "labels": ""}
	for ref, branch := range map[string]string{"": mainBranch, "next": "next"} {
		check(t, app.Dispatch(t.Context(), "acme/ci", "runner.yml", ref, inputs))
		equal(t, "the run", <-runs, []any{"runner.yml", remote.Tip(branch), inputs})
	}

	for _, token := range hub.Tokens() {
		for path, want := range map[string]int{"ci": http.StatusOK, "ci/pulls": http.StatusForbidden, "other": http.StatusNotFound} {
			req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, hub.URL+"/repos/acme/"+path, nil)
			check(t, err)
			req.Header.Set("Authorization", "Bearer "+token)
			resp, err := http.DefaultClient.Do(req)
			check(t, err)
			resp.Body.Close()
			equal(t, "what its token gets from "+path, resp.StatusCode, want)
		}
	}
}

func TestDispatchSaysWhyItFails(t *testing.T) {
	hub, remote, app := newWorkflows(t)
	remote.OnDispatch(func(workflow, _ string, _ map[string]string) { t.Errorf("%s has started", workflow) })
	good := map[string]string{"runs_on": "[]"}
	refused := func(repository, workflow, ref string, inputs map[string]string, want string) {
		t.Helper()
		wantFailure(t, app.Dispatch(t.Context(), repository, workflow, ref, inputs), want)
	}
	refused("ci", "runner.yml", "", good, "not a repository's owner/name")
	refused("acme/absent", "runner.yml", "", good, "install the App on it")
	refused("acme/ci", "absent.yml", "", good, "absent.yml: acme/ci has no such workflow")
	refused("acme/ci", ".github/workflows/runner.yml", "", good, "give the name of a file in")
	refused("acme/ci", "runner.yml", "absent", good, "No ref found for: absent; name a branch")
	refused("acme/ci", "push.yml", "", good, "'workflow_dispatch' trigger; give the workflow")
	refused("acme/ci", "runner.yml", "", nil, "'runs_on' not provided; give the workflow")
	refused("acme/ci", "runner.yml", "", map[string]string{"runs_on": "[]", "size": "9"}, `["size"]; give the workflow`)

	hub.FailNext("POST .*/dispatches", http.StatusBadGateway) // repeating it could start a second run
	refused("acme/ci", "runner.yml", "", good, "502")

	hub.BeforeNext("POST .*/dispatches", func() { hub.SetPermission("actions", "read") })
	for range 2 { // first the call is refused, and then its token
		refused("acme/ci", "runner.yml", "", good, "lacks the permission Actions: write")
	}

	hub.SetPermission("actions", "write")
	remote.Rename("runners")
	refused("acme/ci", "runner.yml", "", good, "its present name")
}
