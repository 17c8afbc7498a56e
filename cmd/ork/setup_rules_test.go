package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"ork/app/forge/githubtest"
	"ork/app/setup"
)

// loadEnvFile returns ork's variables as a shell reads them from a file.
func loadEnvFile(t *testing.T, file string) []string {
	t.Helper()
	sh := exec.Command("sh", "-ec", `set -a; . "$0"; env`, file)
	sh.Env = []string{"PATH=" + os.Getenv("PATH")}
	out, err := sh.Output()
	if err != nil {
		t.Fatal(err)
	}
	return slices.DeleteFunc(strings.Split(string(out), "\n"), func(line string) bool { return !strings.HasPrefix(line, "ORK_") })
}

// api is an admin's call about the repository, which must succeed.
func (s *site) api(method, path, body string) string {
	s.t.Helper()
	req, _ := http.NewRequest(method, s.hub.URL+"/repos/acme/widget"+path, strings.NewReader(body))
	req.Header.Set("Authorization", "Bearer "+s.hub.PersonToken("boss"))
	req.Header.Set("Content-Type", "application/json")
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		s.t.Fatal(err)
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	if err != nil || resp.StatusCode/100 != 2 {
		s.t.Fatalf("%s %s: %s, %v: %s", method, path, resp.Status, err, reply)
	}
	return string(reply)
}

func (s *site) rulesetPath(name string) string {
	s.t.Helper()
	var sets []struct {
		ID   int64
		Name string
	}
	_ = json.Unmarshal([]byte(s.api("GET", "/rulesets", "")), &sets) // the search below fails too
	for _, set := range sets {
		if set.Name == name {
			return fmt.Sprint("/rulesets/", set.ID)
		}
	}
	s.t.Fatalf("there is no ruleset %q among %+v", name, sets)
	return ""
}

// protect runs ork setup --repo, and wants each change's action.
func (s *site) protect(actions string, flags ...string) (notes string) {
	s.t.Helper()
	out := s.exits(0, slices.Concat(s.app, s.admin), append([]string{"setup", "--json", "--repo", "acme/widget"}, flags...)...)
	var done setup.Protected
	var got []string
	err := json.Unmarshal([]byte(out), &done)
	for _, change := range done.Changes {
		got = append(got, change.Action)
	}
	if err != nil || strings.Join(got, " ") != actions {
		s.t.Fatalf("want the actions %q, got:\n%s", actions, out)
	}
	return strings.Join(done.Notes, "\n")
}

func (s *site) writes() int { return s.hub.Requests("(POST|PUT|PATCH|DELETE) .*/repos/") }

// wantGate has an admin try a merge with no checks, with a stranger's, with one
// of the App's, and with both.
func (s *site) wantGate(enforced bool) {
	s.t.Helper()
	branch := fmt.Sprint("topic-", len(s.repo.Pulls()))
	s.repo.Commit("writer", branch, "Change it", githubtest.Files{branch: "x"})
	pull := s.repo.OpenPull(githubtest.Pull{Author: "writer", Branch: branch})
	try := func(want bool, with string) {
		s.t.Helper()
		if _, err := s.repo.Merge("boss", pull.Number); (err == nil) != want {
			s.t.Fatalf("merging with %s: %v", with, err)
		}
	}
	pass := func(app int64, name string) {
		s.repo.PostCheck(githubtest.Check{App: app, Head: pull.Head, Name: name, Conclusion: "success"})
	}
	if try(!enforced, "no checks"); !enforced {
		return
	}
	pass(99, "ork/gate")
	pass(99, "ork/critic")
	try(false, "another App's checks")
	pass(githubtest.AppID, "ork/gate")
	try(false, "one check")
	pass(githubtest.AppID, "ork/critic")
	try(true, "both checks")
}

// wantLedger tries with real git what a token may do to the ledger, and wants a
// list of those that work: add, force and delete.
func (s *site) wantLedger(who, token, want string) {
	s.t.Helper()
	remote := strings.Replace(s.repo.CloneURL(), "://", "://x-access-token:"+token+"@", 1)
	push := func(commit string) bool {
		git := exec.Command("git", "-c", "credential.helper=", "push", "--quiet", remote, "+"+commit+":refs/heads/ork-ledger")
		git.Dir = s.Dir
		out, err := git.CombinedOutput()
		if err != nil && !strings.Contains(string(out), "rule violations") {
			s.t.Fatalf("git push: %v\n%s", err, out)
		}
		return err == nil
	}
	commit := func(message string, more ...string) string {
		tree := s.Git("hash-object", "-w", "-t", "tree", os.DevNull)
		return s.Git(slices.Concat([]string{"commit-tree", "-m", who + message, tree}, more)...)
	}
	var parent, got []string
	if tip := s.repo.Tip("ork-ledger"); tip != "" {
		s.Git("fetch", "--quiet", s.repo.Dir, "ork-ledger")
		parent = []string{"-p", tip}
	}
	if push(commit(" adds", parent...)) {
		got = append(got, "add")
	}
	if s.repo.Tip("ork-ledger") != "" && push(commit(" rewrites")) {
		got = append(got, "force")
	}
	if s.repo.Tip("ork-ledger") != "" && push("") {
		got = append(got, "delete")
	}
	if strings.Join(got, " ") != want {
		s.t.Errorf("to the ledger, %s may do %q, want %q", who, got, want)
	}
}

// appToken is one that ork doctor had GitHub issue.
func (s *site) appToken() string {
	before := s.hub.Tokens()
	s.begin(s.app, "doctor", "--sandbox", "none").exitCode()
	return slices.DeleteFunc(s.hub.Tokens(), func(token string) bool { return slices.Contains(before, token) })[0]
}

func TestSetupAddsRulesets(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.wantLedger("a writer at first", s.hub.PersonToken("writer"), "add force delete")
	wantText(t, s.protect("create create create", "--dry-run"), "can't merge while ork is not running")
	if s.writes() > 0 {
		t.Error("a dry run wrote")
	}

	s.hub.LoseNextReply("POST .*/rulesets")
	s.exits(3, slices.Concat(s.app, s.admin), "setup", "--repo", "acme/widget")
	s.wantGate(false)
	s.protect("keep create create")
	s.wantGate(true)
	s.wantLedger("an admin, before it exists", s.hub.PersonToken("boss"), "")
	s.wantLedger("the App", s.appToken(), "add")
	s.wantLedger("a writer", s.hub.PersonToken("writer"), "")
	s.wantLedger("an admin", s.hub.PersonToken("boss"), "")

	s.hub.SetPageSize(1)
	before := s.writes()
	if s.protect("keep keep keep"); s.writes() != before {
		t.Error("a repeat wrote")
	}
	s.protect("keep keep update", "--up-to-date")
	s.protect("keep keep keep")
	wantText(t, s.api("GET", "/rules/branches/main", ""), `"strict_required_status_checks_policy":true`)
}

func TestSetupKeepsWhatIsInRulesets(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.repo.Protect("release", "ci")
	theirs := s.api("GET", s.rulesetPath("protect release"), "")
	s.api("POST", "/rulesets", `{"name": "ork gate", "target": "branch", "enforcement": "disabled",
		"bypass_actors": [{"actor_id": 7, "actor_type": "Team", "bypass_mode": "pull_request"}],
		"conditions": {"ref_name": {"include": ["refs/heads/next"], "exclude": ["refs/heads/old"]}},
		"rules": [{"type": "required_linear_history"}, {"type": "required_status_checks", "parameters": {
			"do_not_enforce_on_create": true, "strict_required_status_checks_policy": false,
			"required_status_checks": [{"context": "lint"}, {"context": "ork/gate", "integration_id": 1}]}}]}`)

	wantText(t, s.protect("create create update"), "bypass list", "Team 7", "does not bind these: refs/heads/old")
	wantText(t, s.api("GET", s.rulesetPath("ork gate"), ""),
		`"enforcement":"active"`, `"actor_id":7`, `{"exclude":["refs/heads/old"],"include":["refs/heads/next","~DEFAULT_BRANCH"]}`,
		`{"type":"required_linear_history"}`, `"do_not_enforce_on_create":true`,
		`[{"context":"lint"},{"context":"ork/gate","integration_id":4242},{"context":"ork/critic","integration_id":4242}]`)
	if now := s.api("GET", s.rulesetPath("protect release"), ""); now != theirs {
		t.Errorf("another ruleset became %s", now)
	}
}

func TestSetupForAWorkflowsToken(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.protect("create create create")
	wantText(t, s.protect("keep update update", "--actions"), "does not identify ork", "any writer can add")
	wantText(t, s.api("GET", "/rules/branches/main", ""), `[{"context":"ork/gate","integration_id":15368},{"context":"ork/critic","integration_id":15368}]`)
	s.wantLedger("the workflow", s.hub.WorkflowToken(s.repo), "add")
	s.wantLedger("an admin", s.hub.PersonToken("boss"), "add")
	s.diagnose(0, s.admin).want("warning gate: does not identify ork", "ok ledger: refuses to delete", "warning ledger: Any writer")

	s.protect("keep update update")
	s.wantLedger("the workflow, once there is an App again", s.hub.WorkflowToken(s.repo), "")
}

func TestSetupFallsBackOnClassicProtection(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.repo.SetOffer(githubtest.ClassicOnly)
	wantText(t, s.protect("create"), "no rulesets", "ork-ledger is NOT protected")
	s.wantGate(true)

	s.repo.Commit(githubtest.Bot, "ork-ledger", "Record", nil)
	wantText(t, s.protect("create keep"), "personal account")
	s.wantLedger("a writer", s.hub.PersonToken("writer"), "add")

	s.hub.MakeOrganisation("acme")
	wantText(t, s.protect("update keep"), "lets admins push")
	s.protect("keep keep")
	s.wantLedger("a writer in an organisation", s.hub.PersonToken("writer"), "")
	s.wantLedger("an admin", s.hub.PersonToken("boss"), "add")
	s.wantLedger("the App", s.appToken(), "add")
}

func TestSetupKeepsClassicProtection(t *testing.T) {
	t.Parallel()
	const rest = `"enforce_admins": false, "required_linear_history": true, "allow_force_pushes": true, "restrictions": {"users": ["writer"], "teams": []},
		"required_pull_request_reviews": {"required_approving_review_count": 2, "bypass_pull_request_allowances": {"users": ["boss"]}}}`
	const ours = `{"app_id":4242,"context":"ork/gate"},{"app_id":4242,"context":"ork/critic"}]`
	s := newSite(t)
	s.hub.MakeOrganisation("acme")
	read := func() (checks, others string) {
		var all map[string]json.RawMessage
		_ = json.Unmarshal([]byte(s.api("GET", "/branches/main/protection", "")), &all) // the comparisons fail too
		checks = string(all["required_status_checks"])
		delete(all, "required_status_checks")
		return checks, fmt.Sprintf("%s", all)
	}
	for required, want := range map[string][]string{
		`null`:                             {`"checks":[` + ours, `"strict":false`},
		`{"strict": true, "contexts": []}`: {`"checks":[{"app_id":null,"context":"lint"},{"app_id":7,"context":"ci"},` + ours, `"strict":true`},
	} {
		s.api("PUT", "/branches/main/protection", `{"required_status_checks": `+required+`, `+rest)
		if required != "null" {
			s.api("PATCH", "/branches/main/protection/required_status_checks", `{"checks": [{"context": "lint", "app_id": -1}, {"context": "ci", "app_id": 7}]}`)
		}
		_, before := read()
		wantText(t, s.protect("update", "--classic"), "Admins are exempt")
		checks, after := read()
		if wantText(t, checks, want...); after != before {
			t.Errorf("the rest went from\n%s\nto\n%s", before, after)
		}
	}
}

func TestSetupAndDoctorExplainTheFreePlan(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.repo.SetOffer(githubtest.Neither)
	for _, flag := range []string{"--classic=false", "--classic"} {
		wantText(t, s.exits(1, slices.Concat(s.app, s.admin), "setup", "--repo", "acme/widget", flag), "free plan", "holds its own merges", "nothing was changed")
	}
	s.diagnose(0, s.app).want("warning gate: holds its own merges", "warning ledger: free plan")
}
