//go:build live

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"ork/app/forge/githubtest"
)

// The tests of this file start what deploy/ holds. .ci/deploy runs them, in a
// network namespace with a Docker engine that has the images.

const (
	deployedApp   = "http://127.0.0.1:8080"
	deployedToken = "a-runner-token-that-is-long-enough-to-be-accepted"
)

// deployment is a repository of the stand-in, for a deployed App to guard.
type deployment struct {
	*githubtest.Repo
	t   *testing.T
	hub *githubtest.Server
	dir string
	env []string // as in ork.env
}

func newDeployment(t *testing.T) *deployment {
	address := os.Getenv("ORK_TEST_DEPLOY_ADDRESS")
	if address == "" {
		t.Skip("run this by .ci/deploy")
	}
	d := &deployment{t: t, hub: githubtest.NewAt(t, address), dir: removable(t)}
	d.Repo = d.hub.CreateRepo("acme/widget", costGoal("people: require\n    setup: git --version", ""))
	d.SetRole("writer", "write")
	d.env = append(d.hub.Env(), "ORK_RUNNER_TOKEN="+deployedToken)
	return d
}

// run gives a program's output, and stops the test if it fails.
func (d *deployment) run(args ...string) string {
	d.t.Helper()
	out, err := attempt(args...)
	if err != nil {
		d.t.Fatalf("%s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return out
}

func attempt(args ...string) (string, error) {
	out, err := exec.Command(args[0], args[1:]...).CombinedOutput()
	return string(bytes.TrimSpace(out)), err
}

// atEnd runs a program when the test ends, and shows its output after a failure.
func (d *deployment) atEnd(args ...string) {
	d.t.Cleanup(func() {
		if out, err := attempt(args...); err != nil || d.t.Failed() {
			d.t.Errorf("%s: %v\n%s", strings.Join(args, " "), err, out)
		}
	})
}

// awaitMetric waits for a line of /metrics, and returns them all.
func (d *deployment) awaitMetric(line string) (metrics string) {
	d.t.Helper()
	pattern := regexp.MustCompile("(?m)^" + line + "$")
	eventually(d.t, "the metric "+line, func() bool {
		resp, err := http.Get(deployedApp + "/metrics")
		if err != nil {
			return false
		}
		defer resp.Body.Close()
		metrics = string(must(io.ReadAll(resp.Body))(d.t))
		return pattern.MatchString(metrics)
	})
	return metrics
}

// offer opens a pull request that raises the cost, after running a script.
func (d *deployment) offer(script string) githubtest.Pull {
	cost := fmt.Sprint(120 + len(d.Pulls()))
	d.Commit("writer", cost, "Change it", githubtest.Files{"src/cost": cost, "src/first": script})
	return d.OpenPull(githubtest.Pull{Author: "writer", Branch: cost})
}

// awaitVerdict wants the figure that only running the pull request gives.
func (d *deployment) awaitVerdict(pull githubtest.Pull) {
	d.t.Helper()
	eventually(d.t, "a verdict", func() bool { return d.Check(pull.Head, "ork/gate").Conclusion != "" })
	check := d.Check(pull.Head, "ork/gate")
	if check.Conclusion != "failure" || !strings.Contains(check.Summary, "| 100 | "+pull.Branch+" |") {
		d.t.Fatalf("the gate says %s:\n%s", check.Conclusion, check.Summary)
	}
}

// drain stops a container's runner in the middle of a trial, which must go on.
func (d *deployment) drain(container string, stop ...string) {
	d.t.Helper()
	pull := d.offer("sleep 4")
	trial := func() string {
		return regexp.MustCompile(`(?m)^\d+ +sleep 4$`).FindString(d.run("docker", "top", container, "-o", "pid,args"))
	}
	var before string
	eventually(d.t, "a trial", func() bool { before = trial(); return before != "" })
	stopping := exec.Command(stop[0], stop[1:]...)
	if err := stopping.Start(); err != nil {
		d.t.Fatal(err)
	}
	time.Sleep(2 * time.Second)
	if after := trial(); after != before {
		d.t.Errorf("stopping the runner cut the trial %q short", before)
	}
	if err := stopping.Wait(); err != nil {
		d.t.Fatalf("%s: %v", strings.Join(stop, " "), err)
	}
	d.Commit("writer", pull.Branch, "Hurry", githubtest.Files{"src/first": ""}) // or the next runner would go on with it
}

func TestDeployedCompose(t *testing.T) {
	d := newDeployment(t)
	key, envFile := filepath.Join(d.dir, "app.pem"), filepath.Join(d.dir, "ork.env")
	if err := os.WriteFile(key, d.hub.PrivateKey, 0o640); err != nil {
		t.Fatal(err)
	}
	d.run("chgrp", "65532", key)
	const password = "p@ss/word#1"
	env := slices.DeleteFunc(slices.Clone(d.env), func(line string) bool { return strings.HasPrefix(line, "ORK_PRIVATE_KEY_FILE=") })
	env = append(env, "ORK_PRIVATE_KEY_FILE="+key, "POSTGRES_PASSWORD="+password)
	compose := func(args ...string) []string {
		return append([]string{"docker-compose", "--file", "../../deploy/compose/compose.yml", "--env-file", envFile}, args...)
	}
	for i, line := range env {
		name, _, _ := strings.Cut(line, "=")
		plant(t, envFile, strings.Join(slices.Delete(slices.Clone(env), i, i+1), "\n"))
		if out, err := attempt(compose("config", "--quiet")...); name != "ORK_GITHUB_URL" && (err == nil || !strings.Contains(out, name)) {
			t.Errorf("Compose does not ask for %s: %s", name, out)
		}
	}
	plant(t, envFile, strings.Join(env, "\n"))

	d.atEnd(compose("down", "--volumes", "--timeout", "5")...)
	d.atEnd(compose("logs")...)
	d.hub.SetQuota(4000, time.Now().Add(time.Hour))
	d.run(compose("up", "--no-build", "--wait", "--wait-timeout", "120")...)
	d.awaitMetric(`ork_runners_online(\{.*\})? 1`)
	d.hub.SendWebhooksTo(deployedApp + "/webhook")
	d.awaitVerdict(d.offer(""))
	metrics := d.awaitMetric("ork_github_quota_remaining.* 4000")
	for _, name := range regexp.MustCompile(`\bork_\w+`).FindAllString(string(must(os.ReadFile("../../deploy/prometheus/alerts.yml"))(t)), -1) {
		if !strings.Contains(metrics, "# TYPE "+name+" ") {
			t.Errorf("an alert reads %s, which the App does not report", name)
		}
	}
	if list := d.run(compose("exec", "app", "ork", "runners")...); !strings.Contains(list, "compose") {
		t.Errorf("ork runners says:\n%s", list)
	}

	given := d.run("docker", "inspect", "ork-runner-1")
	for _, secret := range []string{githubtest.Secret, password, key} {
		if strings.Contains(given, secret) {
			t.Errorf("the runner is given %q", secret)
		}
	}
	database := d.run("docker", "inspect", "--format", "{{range .NetworkSettings.Networks}}{{.IPAddress}}{{end}}", "ork-database-1")
	for container, want := range map[string]bool{"ork-app-1": true, "ork-runner-1": false} {
		if out, err := attempt("docker", "exec", container, "timeout", "2", "bash", "-c", "</dev/tcp/"+database+"/5432"); (err == nil) != want {
			t.Errorf("%s reaches the database: %v, want %v: %s", container, err == nil, want, out)
		}
	}

	d.drain("ork-runner-1", compose("stop", "runner")...)
	if code := d.run("docker", "inspect", "--format", "{{.State.ExitCode}}", "ork-runner-1"); code != "0" {
		t.Errorf("a stopped runner exits with %s", code)
	}
	for _, file := range []string{"runner.yml", "runner-gpu.yml"} {
		d.tryPod(file)
	}

	d.run(compose("stop", "database")...)
	eventually(t, "the App to be unhealthy without its database", func() bool {
		return d.run("docker", "inspect", "--format", "{{.State.Health.Status}}", "ork-app-1") == "unhealthy"
	})
}

// tryPod has a pull request measured by a Kubernetes runner's command and
// privileges, in Docker. That is no kubelet, but the kernel decides the same.
func (d *deployment) tryPod(file string) {
	d.t.Helper()
	var manifest struct {
		Spec struct {
			Template struct {
				Spec struct {
					Containers []struct {
						Command, Args []string
						Security      struct {
							RunAsUser    *int `yaml:"runAsUser"`
							Capabilities struct{ Add []string }
							Seccomp      struct{ Type string } `yaml:"seccompProfile"`
							AppArmor     struct{ Type string } `yaml:"appArmorProfile"`
							ProcMount    string                `yaml:"procMount"`
						} `yaml:"securityContext"`
					}
				}
			}
		}
	}
	readYAML(d.t, "kubernetes/"+file, &manifest)
	c := manifest.Spec.Template.Spec.Containers[0]
	name := strings.TrimSuffix(file, ".yml")
	args := []string{
		"docker", "run", "--detach", "--name", name, "--no-healthcheck", "--read-only", "--cap-drop=ALL", "--security-opt=no-new-privileges",
		"--network=host", "--add-host=app.ork.svc:127.0.0.1", "--hostname", name, "--env=ORK_RUNNER_TOKEN=" + deployedToken,
		"--volume=/var/lib/ork", "--tmpfs=/tmp", "--workdir=/",
	}
	for option, on := range map[string]bool{
		"seccomp": c.Security.Seccomp.Type == "Unconfined", "apparmor": c.Security.AppArmor.Type == "Unconfined", "systempaths": c.Security.ProcMount == "Unmasked",
	} {
		if on {
			args = append(args, "--security-opt="+option+"=unconfined")
		}
	}
	for _, capability := range c.Security.Capabilities.Add {
		args = append(args, "--cap-add="+capability)
	}
	if c.Security.RunAsUser != nil {
		args = append(args, fmt.Sprint("--user=", *c.Security.RunAsUser))
	}
	if c.Command != nil {
		args = append(args, "--entrypoint=")
	}
	d.run(slices.Concat(args, []string{"ork"}, c.Command, c.Args)...)
	d.atEnd("docker", "rm", "--force", "--volumes", name)
	d.atEnd("docker", "logs", name)
	d.awaitVerdict(d.offer(""))
	if status := d.run("docker", "exec", name, "cat", "/proc/1/status"); !strings.Contains(status, "Uid:\t65532") || !strings.Contains(status, "CapPrm:\t0000000000000000") {
		d.t.Errorf("%s keeps privileges:\n%s", name, status)
	}
	d.run("docker", "stop", name)
}

// The units are installed as docs/deploy.md says, under a systemd in a container.
func TestDeployedUnits(t *testing.T) {
	d := newDeployment(t)
	const machine = "systemd"
	in := func(script string) []string { return []string{"docker", "exec", machine, "sh", "-ec", script} }
	d.run("docker", "run", "--detach", "--name", machine, "--network=host", "--cgroupns=private", "--cap-add=SYS_ADMIN", "--cap-add=SYS_PTRACE",
		"--security-opt=seccomp=unconfined", "--security-opt=apparmor=unconfined", "--tmpfs=/run", "--env=container=docker", "local-systemd")
	d.atEnd("docker", "rm", "--force", machine)
	d.atEnd(in("journalctl --lines 200")...)
	eventually(t, "systemd to start", func() bool { _, err := attempt(in("systemctl is-active idle.target")...); return err == nil })
	// Only now, when systemd is past tuning the kernel, does /proc become a real machine's.
	d.run(in(`awk '$2 ~ "^/proc/" {print $2}' /proc/mounts | xargs umount --lazy`)...)

	d.run("docker", "create", "--name", "binary", "ork")
	d.run("docker", "cp", "binary:/usr/local/bin/ork", d.dir)
	d.run("docker", "rm", "binary")
	plant(t, filepath.Join(d.dir, "app.pem"), string(d.hub.PrivateKey))
	plant(t, filepath.Join(d.dir, "ork.env"), strings.Join(d.env, "\n"))
	plant(t, filepath.Join(d.dir, "runner.env"), "ORK_SERVER="+deployedApp+"\nORK_RUNNER_FLAGS=--name unit\nORK_RUNNER_TOKEN="+deployedToken+"-wrong")
	d.run("docker", "cp", d.dir+"/.", machine+":/given")
	d.run("docker", "cp", "../../deploy/systemd/.", machine+":/given")
	d.run(in(`cd /given
		install ork /usr/local/bin
		install -D -m 600 -t /etc/ork app.pem ork.env runner.env
		install -D -m 644 ork.sysusers /etc/sysusers.d/ork.conf
		systemd-sysusers
		install -m 644 ork.service ork-runner.service /etc/systemd/system`)...)
	if out := d.run(in("systemd-analyze verify /etc/systemd/system/ork*.service")...); out != "" { // it exits 0 after a mere warning
		t.Errorf("systemd-analyze verify: %s", out)
	}

	d.run(in("systemctl start ork ork-runner")...)
	show := func(unit string) string {
		return strings.Join(slices.Sorted(strings.FieldsSeq(d.run(in("systemctl show -p ActiveState,ExecMainStatus,NRestarts "+unit)...))), " ")
	}
	eventually(t, "a runner with the wrong token to stay down", func() bool { return show("ork-runner") == "ActiveState=failed ExecMainStatus=2 NRestarts=0" })
	d.run(in("sed -i s/-wrong// /etc/ork/runner.env; systemctl start ork-runner")...)
	d.awaitMetric(`ork_runners_online(\{.*\})? 1`)
	d.hub.SendWebhooksTo(deployedApp + "/webhook")
	d.awaitVerdict(d.offer(""))

	if list := d.run(in("runuser -u ork -- ork runners --data /var/lib/ork")...); !strings.Contains(list, "unit") {
		t.Errorf("ork runners says:\n%s", list)
	}

	d.drain(machine, in("systemctl stop ork ork-runner")...)
	for _, unit := range []string{"ork", "ork-runner"} {
		if got := show(unit); got != "ActiveState=inactive ExecMainStatus=0 NRestarts=0" {
			t.Errorf("%s, once stopped: %s", unit, got)
		}
	}
}

// The App starts the shipped workflow, and act plays GitHub Actions.
func TestDeployedWorkflow(t *testing.T) {
	d := newDeployment(t)
	d.Commit("acme", githubtest.Main, "Ask for labels", costGoal("people: require\n    runner: {labels: [big, quiet]}", ""))
	d.hub.SetPermission("actions", "write")
	runners := d.hub.CreateRepo("acme/runners", githubtest.Files{".github/workflows/ork-runner.yml": string(must(os.ReadFile(runnerWorkflow))(t))})
	dispatched := make(chan map[string]string, 8)
	runners.OnDispatch(func(_, _ string, inputs map[string]string) { dispatched <- inputs })

	pools := filepath.Join(d.dir, "pools.yml")
	plant(t, pools, `{version: 1, pools: {actions: {token_env: POOL_TOKEN, actions: {repository: acme/runners, runs_on: [ubuntu-latest], labels: [big, quiet]}}}}`)
	p := newProject(t, nil)
	p.env = append(d.hub.Env(), "POOL_TOKEN="+deployedToken)
	app := p.start("serve", "--no-runner", "--listen", strings.TrimPrefix(deployedApp, "http://"), "--data", filepath.Join(d.dir, "data"), "--pools", pools)
	t.Cleanup(func() {
		if app.exitCode(); t.Failed() {
			t.Log(app.stderr.String())
		}
	})
	d.awaitMetric(`ork_runners_online\{pool="actions"\} 0`)
	d.hub.SendWebhooksTo(deployedApp + "/webhook")
	pull := d.offer("")
	eventually(t, "a dispatch", func() bool { return len(dispatched) > 0 })
	event := string(must(json.Marshal(map[string]any{"inputs": <-dispatched}))(t))

	act := func(more ...string) (string, error) {
		out, err := actCommand(t, runnerWorkflow, "workflow_dispatch", event, append(more, "--secret", "ORK_RUNNER_TOKEN="+deployedToken)...).CombinedOutput()
		return string(out), err
	}
	if out, err := act(); err == nil || !strings.Contains(out, "variable ORK_SERVER") {
		t.Errorf("with no ORK_SERVER, act: %v\n%s", err, out)
	}
	if out, err := act("--var", "ORK_SERVER="+deployedApp); err != nil {
		t.Fatalf("act: %v\n%s", err, out)
	}
	d.awaitVerdict(pull)
}
