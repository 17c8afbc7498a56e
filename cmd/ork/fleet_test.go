package main

import (
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"ork/app/database/databasetest"
	"ork/app/fleet"
	"ork/app/forge/githubtest"
	"ork/runner/gpu/gputest"
)

func TestFleetServesALabelOnceARunnerJoins(t *testing.T) {
	t.Parallel()
	// The proposer's answer would hold the token, if it could find it. It is encoded,
	// or else the critic's rules would hold it back for naming ork's variables.
	a := prepareApp(t, "people: require\n    merge: auto\n    runner: {labels: [large]}",
		`echo 50 > src/cost; { env; cat /proc/*/environ "$(cat src/seat)"; } | base64 > src/seen`)
	a.forRunners("", 3*time.Second)
	a.args = a.args[1:] // the built-in runner lacks the label
	a.start()

	pull := a.offer("change", githubtest.Files{"src/cost": "120\n"})
	if check := a.awaitCheck(pull, "ork/gate", "action_required"); !strings.Contains(check.Summary, `no runner offers the label "large"`) {
		t.Errorf("the gate says:\n%s", check.Summary)
	}
	newMachine(t, a.url, "a-wrong-token", "--label", "large").exits(2, "the App refused the token")
	m := newMachine(t, a.url, runnerToken, "--label", "large", "--name", "big")
	a.awaitCheck(pull, "ork/gate", "failure")
	a.awaitMetric(`ork_runners_online{pool="default"} 1`)
	a.awaitMetric(`ork_verdicts_total{purpose="gate",reason="regression",state="failed"} 1`)
	a.Close("writer", pull.Number)

	seat := filepath.Join(m.cache, "fleet/seat-1/credential.json")
	if _, err := os.Stat(seat); err != nil {
		t.Fatal(err)
	}
	a.Commit("acme", githubtest.Main, "Point at the credential", githubtest.Files{"src/seat": seat})
	_, winner := a.improve()
	a.awaitState(winner, "merged")
	seen := string(must(base64.StdEncoding.DecodeString(a.File(githubtest.Main, "src/seen")))(t))
	if !strings.Contains(seen, "ORK_TASK") || strings.Contains(seen, runnerToken) || strings.Contains(seen, "ork_runner_") {
		t.Errorf("a box saw:\n%s", seen)
	}
	if !strings.Contains(a.Git("grep", "-h", `"base"`, "ork-ledger"), `"runner":"big-`) || !strings.Contains(a.operator("runners", "logs", "big"), "pair 1") {
		t.Errorf("the evidence does not name the runner, or its log is missing:\n%s", a.operator("runners", "logs"))
	}

	// SIGTERM lets the pair in hand finish.
	pull = a.offer("slow", githubtest.Files{"src/first": "sleep 1"})
	eventually(t, "the slow pair", func() bool {
		return strings.Contains(a.Check(pull.Head, "ork/gate").Status, "progress") && strings.Contains(a.operator("runners"), "busy acme/widget")
	})
	m.signal(syscall.SIGTERM)
	m.exits(0, "draining")
	a.awaitMetric(`ork_runners_online{pool="default"} 0`)
	a.awaitMetric("ork_leases_lost_total 0")
	m.boot()
	a.awaitCheck(pull, "ork/gate", "success")

	a.operator("runners", "revoke", "big")
	m.exits(2, "has been revoked")
	var listed struct{ Runners []fleet.Runner }
	if err := json.Unmarshal([]byte(a.operator("runners", "--json")), &listed); err != nil || len(listed.Runners) != 2 || listed.Runners[1].State != "revoked" || listed.Runners[1].Memory == 0 {
		t.Errorf("%+v, %v", listed, err)
	}
	a.audit()
}

func TestARunnerSaysWhyItLeavesAGPUOut(t *testing.T) {
	t.Parallel()
	a := prepareApp(t, "", "")
	a.forRunners("", time.Minute)
	a.start()
	m := &machine{project: newProject(t, nil), args: []string{"runner", "--server", a.url}}
	m.env = append(gputest.NewApart(t, "A", "B").Env(), "CUDA_VISIBLE_DEVICES=1", "ORK_RUNNER_TOKEN="+runnerToken)
	m.boot()
	m.awaitLog("waiting for jobs")
	mustHold(t, "its log", m.stderr.String(), `"gpus":1,`, "CUDA_VISIBLE_DEVICES leaves out 1 of 2")
}

func TestFleetLosesNothingWithItsDatabase(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]func(*testing.T) (url string, wipe func()){
		"sqlite": func(*testing.T) (string, func()) { return "", func() {} },
		"postgres": func(t *testing.T) (string, func()) {
			server := databasetest.Start(t)
			return server.URL(), server.Wipe
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			url, wipe := prepare(t)
			a, front := prepareApp(t, "people: require", "echo 150 > src/cost"), newBalancer(t)
			a.forRunners(url, 3*time.Second)
			front.start(a)
			bad := newMachine(t, front.url, runnerToken, "--name", "bad")
			good, worse := a.offer("good", githubtest.Files{"src/cost": "90\n"}), a.offer("worse", githubtest.Files{"src/cost": "120\n"})
			issue, _ := a.improve()
			a.awaitLedger("g/1: rejected")
			a.Comment("writer", issue, "/ork pause g")
			a.awaitLedger("pause")
			a.awaitCheck(good, "ork/gate", "success")
			a.awaitCheck(worse, "ork/gate", "failure")
			seat := filepath.Join(bad.cache, "fleet/seat-1/credential.json")
			stolen, err := os.ReadFile(seat)
			a.operator("runners", "revoke", "bad")
			bad.exits(2, "has been revoked")

			a.kill()
			before, runs := a.Tip("ork-ledger"), len(a.Checks(good.Head))+len(a.Checks(worse.Head))
			wipe()
			a.data = removable(t)
			front.start(a)
			bad.boot()
			bad.exits(2, "has been revoked")
			if bad.env, err = nil, errors.Join(err, os.WriteFile(seat, stolen, 0o600)); err != nil {
				t.Fatal(err)
			}
			bad.boot()
			bad.exits(2, "no credential that the App knows")

			// With no runner at all, the verdicts stand, and so does the pause.
			a.Comment("writer", issue, "/ork improve")
			a.awaitReply(issue, "paused")
			a.awaitCheck(a.offer("new", githubtest.Files{"src/cost": "80\n"}), "ork/gate", "action_required")
			if changed := a.Git("diff", "--name-only", "--diff-filter=MD", before, "ork-ledger"); changed != "" || len(a.Checks(good.Head))+len(a.Checks(worse.Head)) != runs {
				t.Errorf("checks were posted again, or the ledger's spend, counts or verdicts changed: %s", changed)
			}
			if status, _ := a.get("/readyz"); status != http.StatusOK {
				t.Errorf("readiness is %d", status)
			}
			a.audit()
		})
	}
}

func TestFleetServedByActions(t *testing.T) {
	t.Parallel()
	a := prepareApp(t, "people: require\n    runner: {labels: [large]}", "")
	a.hub.SetPermission("actions", "write")
	workflow, err := os.ReadFile("../../deploy/ork-runner.yml")
	pools := filepath.Join(t.TempDir(), "pools.yml")
	if err = errors.Join(err, os.WriteFile(pools, []byte(`
version: 1
pools:
  ci:
    token_env: CI_TOKEN
    repositories: [acme/widget]
    actions: {repository: acme/infra, runs_on: [self-hosted, big], labels: [large]}
`), 0o600)); err != nil {
		t.Fatal(err)
	}
	runs := make(chan map[string]string, 9)
	a.hub.CreateRepo("acme/infra", githubtest.Files{".github/workflows/ork-runner.yml": string(workflow)}).
		OnDispatch(func(_, _ string, inputs map[string]string) { runs <- inputs })
	a.args, a.env = []string{"--pools", pools, "--no-runner"}, []string{"CI_TOKEN=for-the-workflow", "ORK_ONBOARDING=off"}
	a.start()

	pull := a.offer("change", githubtest.Files{"src/cost": "120\n"})
	eventually(t, "a run of the workflow", func() bool { return len(runs) > 0 })
	inputs := <-runs
	m := newMachine(t, a.url, "for-the-workflow", "--once", "--label", inputs["labels"])
	a.awaitCheck(pull, "ork/gate", "failure")
	if m.exits(0, "finished"); inputs["runs_on"] != `["self-hosted","big"]` || len(runs) > 0 {
		t.Errorf("want one run, on the pool's machines: %v and %d more", inputs, len(runs))
	}
}

func TestFleetOverTLS(t *testing.T) {
	t.Parallel()
	source := httptest.NewTLSServer(nil) // for its certificate, which is good for loopback
	source.Close()
	dir := t.TempDir()
	cert, key := filepath.Join(dir, "cert.pem"), filepath.Join(dir, "key.pem")
	der, err := x509.MarshalPKCS8PrivateKey(source.TLS.Certificates[0].PrivateKey)
	if err = errors.Join(err,
		os.WriteFile(cert, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: source.Certificate().Raw}), 0o600),
		os.WriteFile(key, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}), 0o600)); err != nil {
		t.Fatal(err)
	}
	a := prepareApp(t, "people: require", "")
	pull := a.offer("change", githubtest.Files{"src/cost": "120\n"}) // which the sweep finds
	a.forRunners("", time.Minute)
	a.args = append(a.args, "--tls-cert", cert, "--tls-key", key)
	a.start()

	m := newMachine(t, strings.Replace(a.url, "http:", "https:", 1), runnerToken)
	m.exits(2, "SSL_CERT_FILE")
	m.env = append(m.env, "SSL_CERT_FILE="+cert)
	m.boot()
	a.awaitCheck(pull, "ork/gate", "failure")
}

func TestFleetsOutageHoldsASearchUntilARunnerJoins(t *testing.T) {
	t.Parallel()
	a := prepareApp(t, "merge: auto", "echo 50 > src/cost")
	a.forRunners("", time.Second)
	a.start()
	a.Comment("writer", a.OpenIssue(), "/ork improve")
	eventually(t, "the search to say why it waits", func() bool {
		return a.Tip("ork-ledger") != "" && strings.Contains(a.Git("log", "-p", "ork-ledger"), "no runner that serves this repository is online")
	})
	newMachine(t, a.url, runnerToken)
	a.awaitLedger("g/1: merged")
}
