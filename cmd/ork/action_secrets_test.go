package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ork/app/forge/githubtest"
	"ork/runner/model/modeltest"
)

// lookAround fails unless the one secret that it finds is the test's decoy,
// which shows that it has looked in the right place.
const lookAround = `found=$({
	env
	cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline
	find %q /box /ork -type f -exec cat {} +
} 2>/dev/null | grep -aoE 'gh[s]_[a-z]*|sk-rea[l]|PRIVATE KE[Y]|eC1hY2Nlc3MtdG9rZW[4]' | sort -u)
test "$found" = "gh""s_decoy" || { echo "found: $found" >&2; exit 1; }
`

// Setup, proposer and candidate all look around, so a merge means that none of
// them found anything.
func TestActionMergesAScheduledIterationThatSawNoSecret(t *testing.T) {
	t.Parallel()
	for _, credential := range []string{"GITHUB_TOKEN", "ORK_PRIVATE_KEY", "ORK_PRIVATE_KEY_FILE"} {
		t.Run(credential, func(t *testing.T) {
			t.Parallel()
			testScheduledIteration(t, credential)
		})
	}
}

func testScheduledIteration(t *testing.T, credential string) {
	w := newWorkflow(t, credential != "GITHUB_TOKEN", githubtest.Files{"README.md": ""})
	// A sandbox shows the folders on PATH, as it would a runner under /usr.
	shown := filepath.Join(removable(t), "bin")
	files := costGoal("merge: auto\n    schedule: hourly\n    setup: sh look.sh\n    runner: {models: [anthropic/small, openai/small]}", "sh look.sh && echo 50 > src/cost")
	files["look.sh"], files["src/first"] = fmt.Sprintf(lookAround, shown), "sh look.sh || kill $PPID"
	w.Commit("acme", githubtest.Main, "Add ork", files)

	env := w.job("", "").env
	run := newWorkflowRun(t, filepath.Join(shown, "runner"), w.hub.URL, "acme/widget", "schedule", "{}")
	run.env["PATH"] += ":" + shown
	run.env["GITHUB_TOKEN"], run.env["ACTIONS_RUNTIME_TOKEN"] = env["GITHUB_TOKEN"], "ghs_runtime"
	run.env["ORK_APP_ID"], run.env["ORK_PRIVATE_KEY"] = env["ORK_APP_ID"], env["ORK_PRIVATE_KEY"]
	for _, variable := range modeltest.New(t, func(modeltest.Request) modeltest.Reply { return modeltest.Reply{} }).Env() {
		name, value, _ := strings.Cut(variable, "=")
		run.env[name] = value
	}
	if credential == "ORK_PRIVATE_KEY_FILE" {
		run.env["ORK_PRIVATE_KEY"], run.env[credential] = "", filepath.Join(shown, "key.pem")
		plant(t, run.env[credential], env["ORK_PRIVATE_KEY"])
	}
	plant(t, filepath.Join(shown, "decoy"), "ghs_decoy\n")
	plant(t, filepath.Join(shown, "runner", ".runner"), "{}")
	plant(t, filepath.Join(shown, "runner", ".credentials"), "ghs_runner\n")
	plant(t, filepath.Join(run.env["RUNNER_TEMP"], "step.sh"), "ghs_temp\n")
	plant(t, filepath.Join(run.env["GITHUB_WORKSPACE"], ".git", "config"), "ghs_checkout\n")
	run.succeed()

	if pulls := w.Pulls(); len(pulls) != 1 || pulls[0].State != "merged" || w.File(githubtest.Main, "src/cost") != "50\n" {
		t.Fatalf("want one pull request, merged: %+v", pulls)
	}
	if !strings.Contains(run.summary(), "iteration=g/1") {
		t.Errorf("the summary is:\n%s", run.summary())
	}
	w.job("schedule", "{}").succeed()
	if log := w.Log("ork-ledger"); slices.ContainsFunc(log, func(subject string) bool { return strings.Contains(subject, "g/2") }) {
		t.Errorf("a second iteration started within the hour: %q", log)
	}
	p := newProject(t, nil)
	p.Git("remote", "add", "origin", w.Dir)
	p.Git("fetch", "--quiet", "origin")
	p.audit()
}
