package githubtest_test

import (
	"fmt"
	"strings"
	"testing"

	"ork/app/forge/githubtest"
)

// sent gives the event and action of the webhooks that f causes, but for
// pushes and check runs.
func sent(hub *githubtest.Server, f func()) (names []string) {
	before := len(hub.Deliveries())
	f()
	for _, d := range hub.Deliveries()[before:] {
		if d.Event != "push" && d.Event != "check_run" {
			names = append(names, strings.TrimSpace(d.Event+" "+d.Action+" "+answer{body: d.Body}.field("reason")))
		}
	}
	return names
}

func conclude(r *githubtest.Repo, head, conclusion string) {
	r.PostCheck(githubtest.Check{App: githubtest.AppID, Head: head, Name: "gate", Conclusion: conclusion})
}

func TestMergeQueue(t *testing.T) {
	c, r := setup(t)
	r.Protect(mainBranch, "gate")
	r.RequireQueue(mainBranch)
	base := r.Tip(mainBranch)
	var groups []string
	for _, branch := range []string{"one", "two", "three"} {
		p := openPull(r, branch)
		equal(t, "a group before the check", r.Enqueue("acme", p.Number), "")
		conclude(r, p.Head, "success")
		c.want(405, fmt.Sprint("PUT ", widgets, "/pulls/", p.Number, "/merge"), "")
		equal(t, "webhooks", sent(c.hub, func() { groups = append(groups, r.Enqueue("acme", p.Number)) }),
			[]string{"pull_request enqueued", "merge_group checks_requested"})
	}
	equal(t, "the second's branch", r.Tip("gh-readonly-queue/main/pr-2-"+groups[0]), groups[1])

	conclude(r, groups[2], "success")
	equal(t, "webhooks of a failure", sent(c.hub, func() { conclude(r, groups[1], "action_required") }), []string{
		"merge_group destroyed dequeued", "pull_request dequeued CI_FAILURE", "merge_group destroyed invalidated", "merge_group checks_requested",
	})
	rebuilt := r.GroupHead(3)
	equal(t, "its parents", r.Git("show", "--no-patch", "--format=%P", rebuilt), groups[0]+" "+r.Pull(3).Head)
	conclude(r, rebuilt, "success")
	equal(t, "main while the first waits", r.Tip(mainBranch), base)

	conclude(r, groups[0], "success")
	equal(t, "main", r.Tip(mainBranch), rebuilt)
	equal(t, "states", r.Pull(1).State+" "+r.Pull(2).State+" "+r.Pull(3).State, "merged open merged")
	equal(t, "branches left", r.Git("branch", "--list", "gh-*"), "")
	if m := r.Merges()[1]; !m.Queued || m.Base != groups[0] || m.Checks[0].Head != rebuilt {
		t.Errorf("got %+v", m)
	}

	first := r.Enqueue("acme", 2)
	r.Commit("acme", mainBranch, "Past the queue", nil)
	if again := r.GroupHead(2); again == first || again == "" {
		t.Errorf("after the base moved, the group %s became %q", first, again)
	}
	r.Commit("person", "two", "More", nil)
	equal(t, "the group after a push", r.GroupHead(2), "")
}

func TestMergeAsync(t *testing.T) {
	c, r := setup(t)
	p := openPull(r, "topic")
	const merge = widgets + "/pulls/1/merge-async"
	outcome := func(body string) answer {
		return c.want(200, "GET "+merge+"/"+c.want(202, "PUT "+merge, body).field("details", "uuid"), "")
	}
	r.ToDraft("person", p.Number)
	c.want(400, "PUT "+merge, "")
	r.Ready("person", p.Number)
	c.want(404, "PUT /api/v3"+merge, "")
	equal(t, "with another head", outcome(fmt.Sprintf(`{"sha": %q}`, r.Tip(mainBranch))).field("status"), "failed")
	equal(t, "with no queue", outcome(`{"merge_action": "merge_queue"}`).field("status"), "failed")
	equal(t, "commit", outcome("").field("details", "sha"), r.Tip(mainBranch))
	equal(t, "again", c.want(200, "PUT "+merge, "").field("status"), "merged")
}

func TestAStatusCountsBesideACheckRun(t *testing.T) {
	c, r := setup(t)
	r.Protect(mainBranch, "gate")
	p := openPull(r, "topic")
	const merge = "PUT " + widgets + "/pulls/1/merge"
	post := func(c client, status int, state, description string) {
		c.want(status, "POST "+widgets+"/statuses/"+p.Head, fmt.Sprintf(`{"context": "gate", "state": %q, "description": %q}`, state, description))
	}
	post(c, 422, "success", strings.Repeat("x", 141))
	post(c, 422, "success", "🙂")
	post(c.with(c.hub.WorkflowToken(r)), 201, "success", "Not the App that it is pinned to")
	c.want(405, merge, "")
	post(c, 201, "error", "")
	conclude(r, p.Head, "success")
	c.want(405, merge, "")
	post(c, 201, "success", "")
	c.want(200, merge, "")
}

func TestStrictProtectionAndSquash(t *testing.T) {
	c, r := setup(t)
	r.Protect(mainBranch, "gate")
	r.RequireUpToDate(mainBranch)
	fork := r.Fork("stranger")
	old := fork.Commit("stranger", "topic", "Change", githubtest.Files{"b.txt": "theirs"})
	r.OpenPull(githubtest.Pull{Author: "stranger", From: fork, Branch: "topic"})
	conclude(r, old, "success")
	base := r.Commit("acme", mainBranch, "Move on", githubtest.Files{"c.txt": "ours"})
	equal(t, "state", c.want(200, "GET "+widgets+"/pulls/1", "").field("mergeable_state"), "behind")
	c.want(405, "PUT "+widgets+"/pulls/1/merge", "")

	var head string
	equal(t, "webhooks", sent(c.hub, func() { head = r.UpdateBranch("acme", 1) }), []string{"pull_request synchronize"})
	equal(t, "parents", fork.Git("show", "--no-patch", "--format=%H %P", "topic"), head+" "+old+" "+base)
	conclude(r, head, "failure")
	conclude(r, head, "success")
	commit, err := r.Squash("acme", 1)
	check(t, err)
	equal(t, "the squash's parents", r.Git("show", "--no-patch", "--format=%P", commit), base)
	equal(t, "merges", r.Merges(), []githubtest.Merge{{
		By: "acme", Pull: 1, Branch: mainBranch, Base: base, Head: head, Commit: commit, Checks: []githubtest.Check{r.Check(head, "gate")},
	}})
}

func TestRulesBindWhoeverPushesOrMerges(t *testing.T) {
	c, r := setup(t)
	admin := c.with(c.hub.PersonToken("acme"))
	impose := func(branch, bypass, rules string) {
		admin.want(201, "POST "+widgets+"/rulesets", fmt.Sprintf(`{"name": %q, "enforcement": "active", "bypass_actors": [%s], "rules": [%s],
			"conditions": {"ref_name": {"include": ["refs/heads/%[1]s"], "exclude": []}}}`, branch, bypass, rules))
	}
	p := openPull(r, "topic")
	r.Git("branch", "grows", mainBranch)
	r.Git("branch", "apps", mainBranch)
	impose("grows", "", `{"type": "non_fast_forward"}, {"type": "deletion"}`)
	impose("apps", fmt.Sprintf(`{"actor_id": %d, "actor_type": "Integration", "bypass_mode": "always"}`, githubtest.AppID), `{"type": "update"}`)
	dir := t.TempDir()
	_, err := c.git(dir, "clone", "--bare", r.CloneURL(), ".")
	check(t, err)
	pushes := func(who client, refspec string, want bool) {
		t.Helper()
		_, err := who.git(dir, "push", "--force", "origin", refspec)
		equal(t, "pushing "+refspec, err == nil, want)
	}
	pushes(c, "topic:grows", true)
	pushes(c, "main:grows", false)
	pushes(c, ":grows", false)
	pushes(admin, "topic:apps", false)
	pushes(c, "topic:apps", true)

	impose(mainBranch, "", `{"type": "required_status_checks", "parameters":
		{"strict_required_status_checks_policy": false, "required_status_checks": [{"context": "gate"}]}}`)
	c.want(405, "PUT "+widgets+"/pulls/1/merge", "")
	r.PostStatus(githubtest.Status{Creator: "person", Head: p.Head, Context: "gate", State: "success"})
	c.want(200, "PUT "+widgets+"/pulls/1/merge", "")
}
