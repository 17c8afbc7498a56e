package githubtest_test

import (
	"strings"
	"testing"
	"time"

	"ork/app/forge/githubtest"
)

func TestPeoplesChangesAreAnnounced(t *testing.T) {
	c, r := setup(t)
	p, issue := openPull(r, "topic"), r.OpenIssue()
	comment := r.Comment("person", p.Number, "Before")
	r.Git("branch", "release", mainBranch)
	for _, step := range []struct {
		do         func()
		want       string
		path, from string
	}{
		{func() { r.Retarget("acme", p.Number, "release") }, "pull_request edited", "changes base ref from", mainBranch},
		{func() { r.ToDraft("acme", p.Number) }, "pull_request converted_to_draft", "pull_request draft", "true"},
		{func() { r.EditComment("acme", comment, "After") }, "issue_comment edited", "changes body from", "Before"},
		{func() { r.CloseIssue("acme", issue) }, "issues closed", "issue state", "closed"},
		{func() { r.Rename("gadgets") }, "repository renamed", "changes repository name from", "widgets"},
		{func() { r.Configure(githubtest.Settings{Archived: true}) }, "repository archived", "repository archived", "true"},
		{func() { r.Suspend(true) }, "installation suspend", "installation suspended_by login", "acme"},
	} {
		equal(t, "webhooks", sent(c.hub, step.do), []string{step.want})
		all := c.hub.Deliveries()
		equal(t, step.path, answer{body: all[len(all)-1].Body}.field(strings.Fields(step.path)...), step.from)
	}
}

func TestPermissions(t *testing.T) {
	c, r := setup(t)
	r.Commit("acme", "theirs", "A workflow", githubtest.Files{".github/workflows/ci.yml": "on: push\n"})
	fork := r.Fork("stranger")
	fork.Commit("stranger", "new", "Another", githubtest.Files{".github/workflows/ci.yml": "on: fork\n"})
	dir := t.TempDir()
	_, err := c.git(dir, "clone", "--bare", r.CloneURL(), ".")
	check(t, err)
	_, err = c.git(dir, "fetch", fork.Dir, "new:new")
	check(t, err)

	_, err = c.git(dir, "push", "origin", "theirs:refs/heads/copy")
	check(t, err)
	if out, _ := c.git(dir, "push", "origin", "new"); !strings.Contains(out, "without `workflows` permission") {
		t.Errorf("pushing a new workflow:\n%s", out)
	}
	c.hub.SetPermission("workflows", "write")
	_, err = c.git(dir, "push", "origin", "new")
	check(t, err)

	c.hub.SetPermission("contents", "read")
	if out, _ := c.git(dir, "push", "origin", ":new"); !strings.Contains(out, "403") {
		t.Errorf("pushing with no permission:\n%s", out)
	}
	c.hub.SetPermission("issues", "read")
	c.want(200, "GET "+widgets+"/issues", "")
	c.want(403, "POST "+widgets+"/issues", `{"title": "T"}`)
	c.with(c.hub.WorkflowToken(r)).want(201, "POST "+widgets+"/issues", `{"title": "T"}`)
	c.with(c.hub.WorkflowToken(fork)).want(404, "GET "+widgets, "")
	c.hub.SetPermission("issues", "")
	c.want(403, "GET "+widgets+"/issues", "")
}

func TestLagLimitAndChaos(t *testing.T) {
	c, r := setup(t)
	c.hub.Lag(true)
	openPull(r, "topic")
	equal(t, "the list", string(c.want(200, "GET "+widgets+"/pulls", "").body), "[]\n")
	c.want(200, "GET "+widgets+"/pulls/1", "")

	c.hub.RateLimit(time.Now().Add(time.Hour))
	c.want(403, "GET "+widgets, "")
	c.hub.RateLimit(time.Time{})

	for act, comments := range []int{0, 1} {
		c.hub.SetFaults(func(request string) (int, bool) {
			if strings.HasPrefix(request, "POST") {
				return 500, act == 1
			}
			return 0, false
		})
		c.want(200, "GET "+widgets, "")
		c.want(500, "POST "+widgets+"/issues/1/comments", `{"body": "text"}`)
		equal(t, "comments", len(r.Comments(1)), comments)
	}
}
