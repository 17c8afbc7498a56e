package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ork/app/forge/githubtest"
	"ork/app/setup"
	"ork/runner/runnertest"
)

type diagnosis struct {
	t     *testing.T
	lines []string // each as "STATE CHECK: TEXT FIX"
}

// diagnose runs ork doctor, with no sandbox unless the flags name one.
func (s *site) diagnose(code int, env []string, flags ...string) diagnosis {
	s.t.Helper()
	before := s.writes()
	out := s.exits(code, env, append([]string{"doctor", "--json", "--sandbox", "none"}, flags...)...)
	var d setup.Diagnosis
	if err := json.Unmarshal([]byte(out), &d); err != nil || s.writes() != before {
		s.t.Fatalf("ork doctor wrote to the repository, or printed no JSON (%v):\n%s", err, out)
	}
	var lines []string
	for _, f := range d.Findings {
		lines = append(lines, fmt.Sprintf("%s %s: %s %s", f.State, f.Check, f.Text, f.Fix))
		if (f.Fix == "") != (f.State == setup.OK) {
			s.t.Errorf("all findings but ok need a fix: %+v", f)
		}
	}
	return diagnosis{s.t, lines}
}

// has takes "STATE CHECK: WORDS", and looks for the words anywhere in such a finding.
func (d diagnosis) has(finding string) bool {
	head, words, _ := strings.Cut(finding, ": ")
	return slices.ContainsFunc(d.lines, func(line string) bool { return strings.HasPrefix(line, head) && strings.Contains(line, words) })
}

func (d diagnosis) want(findings ...string) {
	d.t.Helper()
	for _, f := range findings {
		if f, unwanted := strings.CutPrefix(f, "no "); d.has(f) == unwanted {
			d.t.Errorf("%q: found is %v, in:\n%s", f, unwanted, strings.Join(d.lines, "\n"))
		}
	}
}

func TestDoctorSaysWhatEachCredentialCanSee(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	both := slices.Concat(s.app, s.admin)
	s.diagnose(1, both).want("problem gate: not require ork/gate", "problem gate: not require ork/critic", "problem ledger: delete or force-push", "no ok gate")
	s.protect("create create create")
	s.hub.SetPageSize(1)

	s.diagnose(0, both).want("ok config: goals: g", "ok app: 4242", "ok installation: permissions", "ok installation: events", "ok owners",
		"ok gate: ork/gate from this App", "ok gate: ork/critic from this App", "ok gate: Nobody may bypass", "ok ledger: Only the App",
		"warning sandbox", "no skipped", "no warning gate", "no warning ledger")
	s.diagnose(0, s.app).want("ok gate: ork/gate from this App", "skipped gate: who may bypass", "skipped ledger: the App may push",
		"no ok gate: Nobody", "no ok ledger: Nobody", "no ok ledger: Only the App")
	s.diagnose(0, s.admin).want("skipped app", "warning gate: no telling", "warning ledger: no telling", "no ok gate: this App")
	s.diagnose(0, append([]string{"GH_TOKEN=stale"}, s.app...)).want("warning repository: refuses the token", "ok gate: this App")

	calls := s.hub.APICalls()
	s.diagnose(0, nil).want("ok config", "skipped app", "skipped repository: the gate and the ledger were not checked", "no ok gate")
	s.Git("remote", "set-url", "origin", "https://user:hunter2@example.com/acme/widget.git")
	s.diagnose(0, s.admin).want("skipped repository: --repo", "no : hunter2")
	if s.hub.APICalls() != calls {
		t.Error("GitHub was asked, with no credential or about another host's repository")
	}

	s.Dir = t.TempDir()
	s.diagnose(0, both, "--repo", "acme/widget").want("skipped config", "ok gate: this App")
	s.hub.FailNext("rules/branches/main", http.StatusBadGateway)
	s.diagnose(1, both, "--repo", "acme/widget").want("problem gate: could not be checked", "no ok gate", "ok ledger")
}

func TestDoctorFindsWeakRules(t *testing.T) {
	t.Parallel()
	checks := func(list string) string {
		return `{"rules": [{"type": "required_status_checks", "parameters": {"strict_required_status_checks_policy": true, "required_status_checks": [` + list + `]}}]}`
	}
	const admins = `{"actor_id": 5, "actor_type": "RepositoryRole", "bypass_mode": "always"}`
	const theApp = `{"actor_id": 4242, "actor_type": "Integration", "bypass_mode": "always"}`
	for name, c := range map[string]struct {
		ruleset, change string
		code            int
		want            []string
	}{
		"only evaluated": {"ork gate", `{"enforcement": "evaluate"}`, 1, []string{`problem gate: set to "evaluate"`}},
		"one check": {"ork gate", checks(`{"context": "ork/gate", "integration_id": 4242}`), 1,
			[]string{"problem gate: not require ork/critic", "ok gate: ork/gate", "ok gate: must be up to date"}},
		"bad pins": {"ork gate", checks(`{"context": "ork/gate"}, {"context": "ork/critic", "integration_id": 7}`), 1,
			[]string{"problem gate: ork/gate from no App", "problem gate: ork/critic must come from the App 7"}},
		"a bypass":            {"ork gate", `{"bypass_actors": [` + admins + `]}`, 0, []string{"warning gate: admins", "no ok gate: Nobody"}},
		"a rewritable ledger": {"ork ledger history", `{"rules": [{"type": "deletion"}]}`, 1, []string{"problem ledger: would force-push"}},
		"the App may rewrite": {"ork ledger history", `{"bypass_actors": [` + theApp + `]}`, 0, []string{"warning ledger: the App 4242"}},
		"another writer":      {"ork ledger writer", `{"bypass_actors": [` + theApp + `,` + admins + `]}`, 0, []string{"warning ledger: Beside the App"}},
		"no writer":           {"ork ledger writer", `{"bypass_actors": []}`, 1, []string{"problem ledger: can record nothing"}},
		"checks on every branch": {"ork gate", `{"conditions": {"ref_name": {"include": ["~ALL"], "exclude": []}}}`, 1,
			[]string{`problem ledger: "ork gate" refuses its pushes`}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			s.protect("create create create")
			s.api("PUT", s.rulesetPath(c.ruleset), c.change)
			s.diagnose(c.code, slices.Concat(s.app, s.admin)).want(c.want...)
			if c.code == 1 {
				s.diagnose(1, s.app).want(c.want...)
			}
		})
	}
}

func TestDoctorReadsClassicProtection(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	both := slices.Concat(s.app, s.admin)
	s.hub.MakeOrganisation("acme")
	s.api("PUT", "/branches/main/protection", `{"required_status_checks": {"strict": false, "contexts": ["ork/gate"]},
		"enforce_admins": false, "required_pull_request_reviews": null, "restrictions": null}`)
	s.diagnose(1, s.app).want("problem gate: ork/gate from no App", "problem gate: not require ork/critic", "problem ledger: delete or force-push")

	s.repo.Commit(githubtest.Bot, "ork-ledger", "Record", nil)
	s.protect("create update", "--classic", "--up-to-date")
	s.diagnose(0, both).want("ok gate: ork/gate from this App, by classic", "warning gate: admins", "ok gate: must be up to date",
		"ok ledger: refuses to delete", "warning ledger: admins, ork", "no skipped")
	s.diagnose(0, s.app).want("ok gate: ork/gate from this App, by classic", "warning gate: admins", "skipped gate: could not see",
		"skipped ledger: could not see", "no ok gate: up", "no ok ledger", "no warning ledger")

	s.repo.RequireQueue(githubtest.Main)
	s.diagnose(0, s.app).want("ok gate: merge queue")
}

func TestDoctorExaminesTheApp(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.protect("create create create")
	with := func(variables ...string) []string { return slices.Concat(s.app, variables) }
	s.diagnose(1, with("ORK_APP_ID=1")).want("problem app: clock", "skipped repository")
	s.diagnose(1, with("ORK_PRIVATE_KEY_FILE=.github/ork.yml")).want("problem app: .pem")
	s.diagnose(1, with("ORK_OWNERS=acme-inc, other")).want("problem owners: acme is not")
	s.diagnose(0, with("ORK_OWNERS=other,ACME", "ORK_WEBHOOK_SECRET=")).want("ok owners", "warning installation: ORK_WEBHOOK_SECRET")

	s.hub.ListEvents()
	s.diagnose(0, with("ORK_WEBHOOK_SECRET=", "ORK_OWNERS=")).want("ok installation: no webhook")
	s.hub.ListEvents("push", "pull_request", "repository")
	s.hub.SetPermission("checks", "read")
	s.hub.SetPermission("administration", "write")
	s.diagnose(1, s.app).want("problem installation: lacks checks: write", "warning installation: administration",
		"problem installation: hear of issue_comment, merge_group.")
	s.repo.Suspend(true)
	s.diagnose(1, s.app).want("problem installation: suspended")
	s.repo.Uninstall()
	s.diagnose(1, s.app).want("problem installation: /installations/new", "skipped repository")

	wantText(t, s.exits(2, with("ORK_APP_ID=ork"), "doctor"), "ORK_APP_ID must be")
	wantText(t, s.exits(2, nil, "doctor", "--repo", "widget"), "OWNER/NAME")
}

func TestDoctorReadsTheCommittedConfig(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	write := func(goal string) {
		if err := os.WriteFile(filepath.Join(s.Dir, ".github/ork.yml"), []byte("version: 1\ngoals:\n  g: "+goal+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	write("{rnu: echo}")
	s.diagnose(0, nil).want("ok config")
	s.Git("commit", "-qam", "Break it")
	s.diagnose(2, nil).want("problem config: ork.yml:3")
	wantText(t, s.exits(2, nil, "doctor", "--sandbox", "none"), "problem  config", "rnu", "-> Mend it", "Problems: 1.")

	write("{run: echo, runner: {labels: [big]}}")
	s.Git("commit", "-qam", "Ask for more")
	s.diagnose(1, nil).want(`problem sandbox: the label "big"`)
	s.diagnose(0, nil, "--label", "big")
}

func TestDoctorTriesTheSandbox(t *testing.T) {
	t.Parallel()
	runnertest.Sandbox(t, "bubblewrap")
	newSite(t).diagnose(0, nil, "--sandbox", "bubblewrap").want("ok sandbox: bubblewrap works")
}

func TestDoctorSeesThatTheConfigWasNeverPushed(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.protect("create create create")
	s.repo.Commit("acme", githubtest.Main, "Drop it", githubtest.Files{".github/ork.yml": githubtest.Deleted})
	s.diagnose(1, s.app).want("ok config", "problem gate: passes every pull request")
}
