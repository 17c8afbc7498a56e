package githubtest_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"ork/app/forge/githubtest"
)

func TestAppAuthentication(t *testing.T) {
	c, _ := setup(t)
	c.app().want(200, "GET /app", "")
	good, other := c.app().token, c.jwt(githubtest.AppID, -time.Hour, time.Minute)
	for _, bad := range []string{
		"", c.token,
		good[:strings.LastIndex(good, ".")] + other[strings.LastIndex(other, "."):],
		c.jwt(githubtest.AppID+1, -time.Minute, time.Minute),
		c.jwt(githubtest.AppID, -time.Hour, -time.Minute),
		c.jwt(githubtest.AppID, -time.Minute, time.Hour),
		c.jwt(githubtest.AppID, 5*time.Minute, 6*time.Minute),
	} {
		c.with(bad).want(401, "GET /app", "")
	}
	c.app().want(401, "GET "+widgets, "")
}

func TestTokensAreScopedAndExpire(t *testing.T) {
	c, r := setup(t)
	sibling, foreign := c.hub.CreateRepo("acme/gadgets", nil), c.hub.CreateRepo("other/things", nil)
	narrow := c.installed(r, fmt.Sprintf(`{"repository_ids": [%d]}`, r.ID))
	reaches := func(c client, r *githubtest.Repo, status int) {
		t.Helper()
		c.want(status, "GET /repos/"+r.Owner+"/"+r.Name, "")
		_, err := c.git(t.TempDir(), "ls-remote", r.CloneURL())
		equal(t, "git reaches "+r.Name, err == nil, status == 200)
	}
	reaches(c, sibling, 200)
	reaches(c, foreign, 404)
	reaches(narrow, r, 200)
	reaches(narrow, sibling, 404)
	c.app().want(422, fmt.Sprintf("POST /app/installations/%d/access_tokens", r.Installation), fmt.Sprintf(`{"repository_ids": [%d]}`, foreign.ID))
	c.app().want(404, "POST /app/installations/1/access_tokens", "")

	c.hub.ExpireTokens()
	reaches(c, r, 401)
}

func TestGit(t *testing.T) {
	c, r := setup(t)
	first := openPull(r, "topic")
	second := r.Commit("person", "topic", "More", githubtest.Files{"a.txt": githubtest.Deleted, `odd "name"`: "x\n"})
	equal(t, "files", r.Git("ls-tree", "-z", "--name-only", "topic"), "odd \"name\"\x00topic.txt\x00")
	equal(t, "content", r.File("topic", `odd "name"`), "x\n")
	dir := t.TempDir()
	_, err := c.git(dir, "clone", "--bare", r.CloneURL(), ".")
	check(t, err)

	r.Protect(mainBranch)
	for _, refspec := range []string{"topic:main", ":main", "main:refs/pull/1/head", "main:refs/pull/9/head"} {
		if out, _ := c.git(dir, "push", "--force", "origin", refspec); !strings.Contains(out, "[remote rejected]") {
			t.Errorf("pushing %s:\n%s", refspec, out)
		}
	}
	equal(t, "head", r.Pull(1).Head, second)
	_, err = c.git(dir, "push", "--force", "origin", first.Head+":refs/heads/topic")
	check(t, err)
	equal(t, "head after a push", r.Pull(1).Head, first.Head)
	refs, err := c.git(dir, "ls-remote", "origin", "refs/pull/*")
	check(t, err)
	equal(t, "refs", refs, first.Head+"\trefs/pull/1/head")

	_, err = c.git(dir, "push", "origin", ":topic")
	check(t, err)
	equal(t, "state once the branch is gone", r.Pull(1).State, "closed")
}

func TestOpeningPulls(t *testing.T) {
	c, r := setup(t)
	const create, topic = "POST " + widgets + "/pulls", `{"title": "T", "head": "topic", "base": "main"}`
	c.want(422, create, topic)
	r.Git("branch", "topic", mainBranch)
	c.want(422, create, topic)
	r.Commit("person", "topic", "Change", nil)
	equal(t, "author", c.want(201, create, topic).field("user", "login"), githubtest.Bot)
	c.want(422, create, topic)
	c.want(200, "PATCH "+widgets+"/pulls/1", `{"state": "closed"}`)
	c.want(201, create, topic)
	c.want(422, "PATCH "+widgets+"/pulls/1", `{"state": "open"}`)

	fork := r.Fork("stranger")
	fork.Commit("stranger", "topic", "Theirs", githubtest.Files{"f": "1"})
	p := r.OpenPull(githubtest.Pull{Author: "stranger", From: fork, Branch: "topic"})
	head := fork.Commit("stranger", "topic", "More", nil)
	got := c.want(200, fmt.Sprint("GET ", widgets, "/pulls/", p.Number), "")
	equal(t, "head", got.field("head", "sha")+" "+got.field("head", "repo", "full_name"), head+" stranger/widgets")
	equal(t, "its ref", r.Git("rev-parse", "refs/pull/3/head"), head)
	c.want(404, "GET /repos/stranger/widgets", "")
}

func TestPaging(t *testing.T) {
	c, r := setup(t)
	issue := r.OpenIssue()
	for range 31 {
		r.Comment("person", issue, "text")
	}
	const comments = widgets + "/issues/1/comments"
	page := func(query string) (int, string) {
		got := c.want(200, "GET "+comments+query, "")
		return strings.Count(string(got.body), `"text"`), got.link
	}
	n, link := page("")
	if n != 30 || !strings.HasPrefix(link, "<"+c.hub.URL+comments+`?page=2>; rel="next"`) {
		t.Errorf("the first page has %d items and the link %s", n, link)
	}
	if n, link = page("?page=2"); n != 1 || link != "" {
		t.Errorf("the last page has %d items and the link %s", n, link)
	}
}

func TestCheckRuns(t *testing.T) {
	c, r := setup(t)
	head := r.Tip(mainBranch)
	post := func(status int, fields string) answer {
		t.Helper()
		return c.want(status, "POST "+widgets+"/check-runs", fmt.Sprintf(`{"name": "n", "head_sha": %q, %s}`, head, fields))
	}
	output := func(summary string) string { return fmt.Sprintf(`"output": {"title": "T", "summary": %q}`, summary) }
	post(422, `"status": "completed"`)
	post(422, `"conclusion": "stale"`)
	c.invalid().want(422, "POST "+widgets+"/check-runs", fmt.Sprintf(`{"name": "n", "head_sha": %q, "output": {"title": "T"}}`, head))
	post(422, `"head_sha": "`+strings.Repeat("1", 40)+`"`)
	post(422, output(strings.Repeat("é", 32768)))
	post(201, output(strings.Repeat("x", 65535)))

	patch := "PATCH " + widgets + "/check-runs/"
	id := post(201, `"status": "in_progress"`).field("id")
	c.want(200, patch+id, `{"conclusion": "success"}`)
	equal(t, "status", c.want(200, patch+id, `{"status": "in_progress"}`).field("status"), "completed")

	foreign := r.PostCheck(githubtest.Check{App: 7, Head: head, Name: "n"})
	c.want(403, fmt.Sprint(patch, foreign), `{"conclusion": "success"}`)
	list := "GET " + widgets + "/commits/" + head + "/check-runs"
	equal(t, "all runs", c.want(200, list, "").field("total_count"), "3")
	equal(t, "one App's", c.want(200, list+"?app_id=7", "").field("total_count"), "1")
}

func TestRequiredChecks(t *testing.T) {
	c, r := setup(t)
	r.Protect(mainBranch, "gate", "critic")
	for _, pass := range []string{"success", "neutral", "skipped"} {
		p := openPull(r, pass)
		merge := fmt.Sprint("PUT ", widgets, "/pulls/", p.Number, "/merge")
		post := func(app int64, name, conclusion string) {
			r.PostCheck(githubtest.Check{App: app, Head: p.Head, Name: name, Conclusion: conclusion})
		}
		post(githubtest.AppID, "gate", "success")
		post(7, "critic", "success")
		c.want(405, merge, "")
		post(githubtest.AppID, "critic", "success")
		for _, block := range []string{"", "failure", "action_required", "cancelled", "timed_out"} {
			post(githubtest.AppID, "gate", block)
			c.want(405, merge, "")
		}
		post(githubtest.AppID, "gate", pass)
		post(7, "gate", "failure")
		c.want(200, merge, "")
	}

	p := openPull(r, "pushed")
	r.Protect(mainBranch, "gate")
	r.PostCheck(githubtest.Check{App: githubtest.AppID, Head: p.Head, Name: "gate", Conclusion: "success"})
	r.Commit("person", "pushed", "After the check", nil)
	if _, err := r.Merge("acme", p.Number); err == nil {
		t.Error("a check on an earlier head let a person merge")
	}
}

func TestMerge(t *testing.T) {
	c, r := setup(t)
	head := r.Commit("person", "topic", "Change", githubtest.Files{"b.txt": "ours"})
	r.OpenPull(githubtest.Pull{Author: "person", Branch: "topic", Draft: true})
	const pull = widgets + "/pulls/1"
	const merge = "PUT " + pull + "/merge"
	c.invalid().want(200, "PATCH "+pull, `{"draft": false}`)
	c.want(405, merge, "")
	ready := func(node string) answer {
		return c.want(200, "POST /graphql", fmt.Sprintf(`{"variables": {"id": %q},
			"query": "mutation($id: ID!) { markPullRequestReadyForReview(input: {pullRequestId: $id}) { clientMutationId } }"}`, node))
	}
	equal(t, "an unknown node is an error", ready("PR_0").field("errors") != "", true)
	equal(t, "errors", ready(c.want(200, "GET "+pull, "").field("node_id")).field("errors"), "")

	c.want(409, merge, fmt.Sprintf(`{"sha": %q}`, r.Tip(mainBranch)))
	r.Commit("acme", mainBranch, "Conflict", githubtest.Files{"b.txt": "theirs"})
	c.want(405, merge, "")
	base := r.Commit("acme", mainBranch, "Move on", githubtest.Files{"b.txt": githubtest.Deleted, "c.txt": "theirs"})
	commit := c.want(200, merge, fmt.Sprintf(`{"sha": %q, "commit_title": "Title", "commit_message": "Body"}`, head)).field("sha")
	equal(t, "commit", r.Git("show", "--no-patch", "--format=%H %P%n%B", mainBranch), commit+" "+base+" "+head+"\nTitle\n\nBody")
	equal(t, "content", r.File(mainBranch, "b.txt")+" "+r.File(mainBranch, "c.txt"), "ours theirs")
	equal(t, "merge_commit_sha", c.want(200, "GET "+pull, "").field("merge_commit_sha"), commit)
	c.want(405, merge, "")
}

func TestComments(t *testing.T) {
	c, r := setup(t)
	const create = "POST " + widgets + "/issues/1/comments"
	c.want(404, create, `{"body": "text"}`)
	r.OpenIssue()
	c.want(422, create, `{"body": ""}`)
	c.want(422, create, fmt.Sprintf(`{"body": %q}`, strings.Repeat("é", 32769)))
	react := "POST " + widgets + "/issues/comments/" + c.want(201, create, `{"body": "text"}`).field("id") + "/reactions"
	c.invalid().want(422, react, `{"content": "wave"}`)
	c.want(201, react, `{"content": "eyes"}`)
	c.want(200, react, `{"content": "eyes"}`)
}

func TestFaults(t *testing.T) {
	c, r := setup(t)
	r.OpenIssue()
	comment := func(status int) { c.want(status, "POST "+widgets+"/issues/1/comments", `{"body": "text"}`) }
	c.hub.FailNext("POST .*/comments", 500)
	c.hub.LoseNextReply("POST .*/comments")
	c.want(200, "GET "+widgets+"/issues/1/comments", "")
	comment(500)
	equal(t, "comments after a failure", len(r.Comments(1)), 0)
	comment(502)
	equal(t, "comments after a lost reply", len(r.Comments(1)), 1)
	c.hub.SetDown(true)
	comment(503)
	c.hub.SetDown(false)
	comment(201)
	equal(t, "requests", c.hub.Requests("POST .*/comments"), 4)
}

func TestWebhooks(t *testing.T) {
	c, r := setup(t)
	received := make(chan string, 100)
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		mac := hmac.New(sha256.New, []byte(githubtest.Secret))
		mac.Write(body)
		equal(t, "signature", req.Header.Get("X-Hub-Signature-256"), fmt.Sprintf("sha256=%x", mac.Sum(nil)))
		payload := answer{body: body}
		equal(t, "installation", payload.field("installation", "id"), fmt.Sprint(r.Installation))
		c.want(200, "GET "+widgets, "") // a receiver may call back
		received <- strings.Join(strings.Fields(req.Header.Get("X-GitHub-Event")+" "+payload.field("action")+" "+payload.field("ref")), " ")
		w.WriteHeader(http.StatusAccepted)
	}))
	defer receiver.Close()
	expect := func(want ...string) {
		t.Helper()
		c.hub.FlushWebhooks()
		var got []string
		for len(received) > 0 {
			got = append(got, <-received)
		}
		equal(t, "webhooks", got, want)
	}

	c.hub.SendWebhooksTo(receiver.URL)
	expect()
	missed := c.hub.Deliveries()[0]
	equal(t, "status", c.hub.Redeliver(missed.GUID), http.StatusAccepted)
	expect("installation created")

	p := openPull(r, "topic")
	r.Commit("person", "topic", "More", nil)
	expect("push refs/heads/topic", "pull_request opened", "push refs/heads/topic", "pull_request synchronize")

	c.hub.HoldWebhooks()
	r.Comment("person", p.Number, "Lost")
	c.hub.DropWebhooks()
	_, err := r.Merge("acme", p.Number)
	check(t, err)
	expect()
	c.hub.ReleaseWebhooks()
	expect("push refs/heads/main", "pull_request closed")
}

func TestEnv(t *testing.T) {
	c, _ := setup(t)
	c.hub.CreateRepo("other/things", nil)
	env := map[string]string{}
	for _, variable := range c.hub.Env() {
		name, value, _ := strings.Cut(variable, "=")
		env[name] = value
	}
	key, err := os.ReadFile(env["ORK_PRIVATE_KEY_FILE"])
	check(t, err)
	equal(t, "key", key, c.hub.PrivateKey)
	delete(env, "ORK_PRIVATE_KEY_FILE")
	equal(t, "the rest", env, map[string]string{
		"ORK_APP_ID": "4242", "ORK_WEBHOOK_SECRET": githubtest.Secret, "ORK_GITHUB_URL": c.hub.URL, "ORK_OWNERS": "acme,other",
	})
}
