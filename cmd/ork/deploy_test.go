package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"ork/app/forge/githubtest"
)

const (
	shippedWorkflow = "../../deploy/ork.yml"
	runnerWorkflow  = "../../deploy/ork-runner.yml"
)

func tool(t *testing.T, variable, name string) string {
	if os.Getenv(variable) == "" {
		t.Skipf("%s must name the program %s; see .ci/tools", variable, name)
	}
	return os.Getenv(variable)
}

func TestWorkflowsPassActionlint(t *testing.T) {
	t.Parallel()
	lint := exec.Command(tool(t, "ORK_TEST_ACTIONLINT", "actionlint"), shippedWorkflow, runnerWorkflow, "../../.github/workflows/ci.yml", "../../.github/workflows/release.yml")
	if out, err := lint.CombinedOutput(); err != nil {
		t.Errorf("actionlint: %v\n%s", err, out)
	}
}

// readYAML reads the first document of a file in deploy/.
func readYAML(t *testing.T, name string, into any) {
	t.Helper()
	if err := yaml.Unmarshal(must(os.ReadFile("../../deploy/"+name))(t), into); err != nil {
		t.Fatalf("%s: %v", name, err)
	}
}

// A runner pastes an expression's value into the script, where it would be code.
func TestActionsScriptsHoldNoExpression(t *testing.T) {
	for _, file := range []string{"action/action.yml", "action/runner/action.yml"} {
		var action struct {
			Runs struct{ Steps []struct{ Run string } }
		}
		if readYAML(t, file, &action); len(action.Runs.Steps) == 0 {
			t.Errorf("%s has no steps", file)
		}
		for _, step := range action.Runs.Steps {
			if strings.Contains(step.Run, "${{") {
				t.Errorf("%s: pass the value through env: %s", file, step.Run)
			}
		}
	}
}

// The workflow is run as shipped, so the Action builds ork from this source.
func TestShippedWorkflowRunsUnderAct(t *testing.T) {
	t.Parallel()
	w := newWorkflow(t, false, costGoal("people: require", ""))
	pull := w.offer("worse", githubtest.Files{"src/cost": "120"})
	cmd := actCommand(t, shippedWorkflow, "pull_request_target", fromFork(w.ID, w.ID),
		"--secret", "GITHUB_TOKEN="+w.hub.WorkflowToken(w.Repo),
		"--env", "GITHUB_API_URL="+w.hub.URL, "--env", "GITHUB_REPOSITORY=acme/widget")
	if out, err := cmd.CombinedOutput(); err != nil || w.verdict(pull.Head) != "failure" {
		t.Errorf("act: %v; the gate says %q to a regression\n%s", err, w.verdict(pull.Head), out)
	}
}

func TestActionsInputsReachTheGoal(t *testing.T) {
	t.Parallel()
	w := newWorkflow(t, false, costGoal("people: require\n    runner: {labels: [big, quiet], data: [one, two], network: [a.invalid, 'b.invalid:8080']}", ""))
	pull := w.offer("worse", githubtest.Files{"src/first": `cat "$ORK_DATA/one" "$ORK_DATA/two" >src/cost`})
	dir := removable(t)
	one, two, workflow := filepath.Join(dir, "one"), filepath.Join(dir, "two, with a comma"), filepath.Join(dir, "ork.yml")
	plant(t, one, "1")
	plant(t, two, "37")
	run := func(cacheSize string) ([]byte, error) {
		plant(t, workflow, string(must(os.ReadFile(shippedWorkflow))(t))+`
          labels: big, quiet
          allow-hosts: a.invalid, b.invalid:8080
          cache-size: `+cacheSize+`
          data-sets: |
            one=`+one+`
            two=`+two+"\n")
		return actCommand(t, workflow, "pull_request_target", fromFork(w.ID, w.ID),
			"--secret", "GITHUB_TOKEN="+w.hub.WorkflowToken(w.Repo),
			"--env", "GITHUB_API_URL="+w.hub.URL, "--env", "GITHUB_REPOSITORY=acme/widget").CombinedOutput()
	}
	if out, err := run("plenty"); err == nil || !strings.Contains(string(out), "give a size") {
		t.Errorf("with a bad cache-size, act: %v\n%s", err, out)
	}
	out, err := run("1GiB")
	if comments := w.Comments(pull.Number); err != nil || len(comments) != 1 || !strings.Contains(comments[0].Body, "| 100 | 137 |") {
		t.Errorf("act: %v; the comments are %+v\n%s", err, comments, out)
	}
}

// actCommand runs a workflow on this machine, with this source as the user's copy of ork.
func actCommand(t *testing.T, workflow, event, payload string, more ...string) *exec.Cmd {
	home := removable(t)
	plant(t, filepath.Join(home, "event.json"), payload)
	cmd := exec.CommandContext(t.Context(), tool(t, "ORK_TEST_ACT", "act"), event,
		"--workflows", must(filepath.Abs(workflow))(t), "--eventpath", filepath.Join(home, "event.json"),
		"--local-repository", "_OWNER_/ork@_COMMIT_="+must(filepath.Abs("../.."))(t),
		"--platform", "ubuntu-latest=-self-hosted", "--container-daemon-socket", "-", "--no-cache-server", "--action-offline-mode")
	cmd.Args = append(cmd.Args, more...)
	cmd.Dir = newProject(t, nil).Dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "ACT_DISABLE_VERSION_CHECK=1"}
	for _, name := range []string{"GOCACHE", "GOMODCACHE", "GOPROXY"} {
		cmd.Env = append(cmd.Env, name+"="+strings.TrimSpace(string(must(exec.Command("go", "env", name).Output())(t))))
	}
	return cmd
}
