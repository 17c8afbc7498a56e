package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"ork/app/forge/githubtest"
	"ork/runner/runnertest"
)

// costGoal is a repository with one goal, whose cost is the number in src/cost.
// keys are more of its config, and propose is its proposer.
func costGoal(keys, propose string) githubtest.Files {
	return githubtest.Files{
		".github/ork.yml": `version: 1
goals:
  g:
    edit: [src]
    verifier: [check.sh]
    run: sh src/first; cat src/cost
    verify: sh check.sh
    metrics: {cost: {improve: 0, better: lower, deterministic: true}}
    proposer: {command: sh propose.sh}
    ` + keys,
		"check.sh":   `echo "{\"cost\": $(cat "$ORK_STDOUT")}"`,
		"propose.sh": propose,
		"src/cost":   "100",
		"src/first":  "",
	}
}

// workflow is a protected repository of the stand-in that runs `ork action`.
type workflow struct {
	*githubtest.Repo
	t       *testing.T
	hub     *githubtest.Server
	withApp bool
}

func newWorkflow(t *testing.T, withApp bool, files githubtest.Files) *workflow {
	runnertest.Sandbox(t, "bubblewrap")
	w := &workflow{t: t, hub: githubtest.New(t), withApp: withApp}
	w.Repo = w.hub.CreateRepo("acme/widget", files)
	w.SetRole("writer", "write")
	if withApp {
		w.Protect(githubtest.Main, "ork/gate", "ork/critic")
		return w
	}
	w.Uninstall()
	admin := newProject(t, nil)
	admin.env = []string{"ORK_GITHUB_URL=" + w.hub.URL, "GH_TOKEN=" + w.hub.PersonToken("acme")}
	if proc := admin.start("setup", "--repo", "acme/widget", "--actions"); proc.exitCode() != 0 {
		t.Fatalf("ork setup:\n%s%s", proc.stdout.String(), proc.stderr.String())
	}
	return w
}

// inBothModes runs a test with an App's credentials, and with the workflow's token.
func inBothModes(t *testing.T, files githubtest.Files, test func(*testing.T, *workflow)) {
	t.Parallel()
	for name, withApp := range map[string]bool{"app": true, "token": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newWorkflow(t, withApp, files))
		})
	}
}

// offer opens a person's pull request.
func (w *workflow) offer(branch string, files githubtest.Files) githubtest.Pull {
	w.Commit("writer", branch, "Change it", files)
	return w.OpenPull(githubtest.Pull{Author: "writer", Branch: branch})
}

// verdict is the newest state of ork/gate, as a check run or as a status.
func (w *workflow) verdict(head string) (state string) {
	if w.withApp {
		return w.Check(head, "ork/gate").Conclusion
	}
	for _, s := range w.Statuses(head) {
		if s.Context == "ork/gate" && s.Creator == githubtest.WorkflowBot {
			state = strings.TrimPrefix(s.State, "pending")
		}
	}
	return state
}

// job is one job of the workflow, with folders of its own.
func (w *workflow) job(event, payload string) *workflowRun {
	run := newWorkflowRun(w.t, removable(w.t), w.hub.URL, "acme/widget", event, payload)
	run.env["GITHUB_TOKEN"] = w.hub.WorkflowToken(w.Repo)
	if w.withApp {
		run.env["ORK_APP_ID"], run.env["ORK_PRIVATE_KEY"] = fmt.Sprint(githubtest.AppID), string(w.hub.PrivateKey)
	}
	return run
}

// workflowRun is the environment that a runner gives a step, and nothing else.
type workflowRun struct {
	t   *testing.T
	env map[string]string
}

// newWorkflowRun lays out a runner's folders under dir.
func newWorkflowRun(t *testing.T, dir, api, repository, event, payload string) *workflowRun {
	work := filepath.Join(dir, "_work")
	r := &workflowRun{t: t, env: map[string]string{
		"PATH": os.Getenv("PATH"), "HOME": t.TempDir(), "GORACE": os.Getenv("GORACE"),
		"GITHUB_API_URL": api, "GITHUB_REPOSITORY": repository, "GITHUB_EVENT_NAME": event,
		"GITHUB_EVENT_PATH": filepath.Join(work, "_temp", "event.json"), "GITHUB_STEP_SUMMARY": filepath.Join(work, "_temp", "summary"),
		"RUNNER_TEMP": filepath.Join(work, "_temp"), "GITHUB_WORKSPACE": filepath.Join(work, "widget", "widget"),
	}}
	plant(t, r.env["GITHUB_EVENT_PATH"], payload)
	if err := os.MkdirAll(r.env["GITHUB_WORKSPACE"], 0o755); err != nil {
		t.Fatal(err)
	}
	return r
}

// plant writes a file that anybody may read.
func plant(t *testing.T, path, content string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
		t.Fatal(err)
	}
}

func (r *workflowRun) start(args ...string) *process {
	r.t.Helper()
	proc := &process{Cmd: exec.CommandContext(r.t.Context(), "ork", append([]string{"action"}, args...)...)}
	proc.Dir, proc.Stdout, proc.Stderr = r.env["GITHUB_WORKSPACE"], &proc.stdout, &proc.stderr
	for name, value := range r.env {
		proc.Env = append(proc.Env, name+"="+value)
	}
	if err := proc.Start(); err != nil {
		r.t.Fatal(err)
	}
	return proc
}

// succeed runs the step to its end, and returns its log.
func (r *workflowRun) succeed(args ...string) string {
	r.t.Helper()
	return r.await(r.start(args...), exitPassed)
}

// await wants an exit code, and that nothing of ork's is left on the runner.
func (r *workflowRun) await(proc *process, code int) (log string) {
	r.t.Helper()
	got := proc.exitCode()
	log = proc.stdout.String() + proc.stderr.String()
	r.t.Log(log)
	if got != code {
		r.t.Fatalf("ork action exited with %d, want %d", got, code)
	}
	for _, pattern := range []string{r.env["RUNNER_TEMP"] + "/ork*", r.env["HOME"] + "/*", proc.Dir + "/ork*"} {
		if left, _ := filepath.Glob(pattern); len(left) > 0 {
			r.t.Errorf("ork action left %s", left)
		}
	}
	return log
}

func (r *workflowRun) summary() string {
	r.t.Helper()
	return string(must(os.ReadFile(r.env["GITHUB_STEP_SUMMARY"]))(r.t))
}
