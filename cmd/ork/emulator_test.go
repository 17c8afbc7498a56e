package main

import (
	"bufio"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/bradleyfalzon/ghinstallation/v2"
	gh "github.com/google/go-github/v93/github"

	"ork/app/forge"
	"ork/app/forge/github"
	"ork/app/git"
	"ork/app/git/gittest"
	"ork/checks/gate"
	"ork/runner/runnertest"
)

// emulator is npm's emulate, a GitHub that ork's authors had no hand in. It has
// neither git nor GET /installation/repositories, so a front adds those two.
type emulator struct {
	t      *testing.T
	url    string
	front  *http.ServeMux
	key    []byte
	person *gh.Client
	clone  *gittest.Clone // holds the commits that the emulator speaks of
}

const emulatorSeed = `{
	"tokens": {"person": {"login": "acme", "scopes": ["repo"]}},
	"github": {
		"users": [{"login": "acme"}],
		"repos": [{"owner": "acme", "name": "widget", "private": true}],
		"apps": [{
			"app_id": 7, "slug": "ork", "name": "ork", "private_key": %q,
			"permissions": {"checks": "write", "contents": "write", "issues": "write", "metadata": "read", "pull_requests": "write"},
			"events": ["check_run", "check_suite", "issue_comment", "pull_request", "push"],
			"webhook_url": %q, "webhook_secret": "emulated",
			"installations": [{"installation_id": 8, "account": "acme"}]
		}]
	}
}`

func newEmulator(t *testing.T) *emulator {
	module := os.Getenv("ORK_TEST_EMULATOR")
	if module == "" {
		t.Skip("ORK_TEST_EMULATOR must name dist/api.js from npm's emulate@0.12.2, which needs node; see .ci/tools")
	}
	e := &emulator{t: t, front: http.NewServeMux(), clone: gittest.New(t, gittest.Files(costGoal("people: require", "")))}
	web := httptest.NewServer(e.front)
	t.Cleanup(web.Close)
	e.url = web.URL
	e.key = pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(must(rsa.GenerateKey(rand.Reader, 2048))(t))})

	// It advertises the front's address, so it has to be told its own port.
	node := exec.CommandContext(t.Context(), "node", "--input-type=module", "-e", `
		import {createServer} from "node:net";
		const [module, baseUrl, seed] = process.argv.slice(1);
		const {createEmulator} = await import(module);
		const probe = createServer().listen(0, "127.0.0.1", () => {
			const {port} = probe.address();
			probe.close(async () => {
				await createEmulator({service: "github", port, baseUrl, seed: JSON.parse(seed)});
				console.log(port);
			});
		});`, module, e.url, fmt.Sprintf(emulatorSeed, e.key, e.url+"/webhook"))
	node.Stderr = t.Output()
	out := must(node.StdoutPipe())(t)
	if err := node.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = node.Wait() }) // it is killed, as the test's context ends
	port := strings.TrimSpace(must(bufio.NewReader(out).ReadString('\n'))(t))

	e.front.Handle("/", proxyTo("127.0.0.1:"+port))
	e.front.Handle("/acme/widget.git/", &cgi.Handler{
		Path: must(exec.LookPath("git"))(t), Args: []string{"http-backend"}, Root: "/acme/widget.git",
		Env: []string{"GIT_PROJECT_ROOT=" + filepath.Join(e.clone.Dir, ".git"), "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=ork"},
	})
	e.person = must(gh.NewClient(gh.WithURLs(new(e.url+"/"), nil), gh.WithAuthToken("person")))(t)
	list := gh.ListRepositories{Repositories: []*gh.Repository{answer(e.person.Repositories.Get(t.Context(), "acme", "widget"))(t)}}
	e.front.HandleFunc("GET /installation/repositories", func(w http.ResponseWriter, _ *http.Request) { _ = json.NewEncoder(w).Encode(list) })
	e.push("main")

	// It opens the App's account only when the App first writes.
	signer := must(ghinstallation.New(http.DefaultTransport, 7, 8, e.key))(t)
	signer.BaseURL = e.url
	bot := must(gh.NewClient(gh.WithURLs(new(e.url+"/"), nil), gh.WithHTTPClient(&http.Client{Transport: signer})))(t)
	must(bot.Do(must(bot.NewRequest(t.Context(), http.MethodPost, "repos/acme/widget/issues", map[string]string{"title": "Hello"}))(t), nil))(t)
	return e
}

func proxyTo(host string) http.Handler {
	return httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: host})
}

// push gives the emulator a branch of the clone, whose commit it must name as
// git does. The commit's parent must be there already.
func (e *emulator) push(branch string) {
	t, ctx, git := e.t, e.t.Context(), e.clone.Git
	var entries []*gh.TreeEntry
	for path := range strings.FieldsSeq(git("ls-tree", "-r", "--name-only", branch)) {
		entries = append(entries, &gh.TreeEntry{Path: &path, Mode: new("100644"), Type: new("blob"), Content: new(git("show", branch+":"+path))})
	}
	about := func(format string) string { return git("show", "--no-patch", "--format="+format, branch, "--") }
	by := func(date string) *gh.CommitAuthor {
		return &gh.CommitAuthor{Name: new(about("%an")), Email: new(about("%ae")), Date: &gh.Timestamp{Time: must(time.Parse(time.RFC3339, about(date)))(t)}}
	}
	// go-github would leave out an empty list of parents, which the emulator insists on.
	request := must(e.person.NewRequest(ctx, http.MethodPost, "repos/acme/widget/git/commits", map[string]any{
		"message": about("%B"), "author": by("%aI"), "committer": by("%cI"), "parents": strings.Fields(about("%P")),
		"tree": answer(e.person.Git.CreateTree(ctx, "acme", "widget", "", entries))(t).GetSHA(),
	}))(t)
	var commit gh.Commit
	must(e.person.Do(request, &commit))(t)
	id := commit.GetSHA()
	if id != about("%H") {
		t.Fatalf("git has %s at %s, and the emulator at %s", branch, about("%H"), id)
	}
	if branch == "main" {
		answer(e.person.Git.UpdateRef(ctx, "acme", "widget", "heads/main", gh.UpdateRef{SHA: id, Force: new(true)}))(t)
	} else {
		answer(e.person.Git.CreateRef(ctx, "acme", "widget", gh.CreateRef{Ref: "refs/heads/" + branch, SHA: id}))(t)
	}
}

// branch makes a branch with a new cost, and returns its commit.
func (e *emulator) branch(name, cost string) string {
	head := e.clone.Branch(name, gittest.Files{"src/cost": cost})
	e.push(name)
	return head
}

// checks returns the runs of a name on a commit.
func (e *emulator) checks(head, name string) []*gh.CheckRun {
	which := &gh.ListCheckRunsOptions{CheckName: &name, Filter: new("all")}
	return answer(e.person.Checks.ListCheckRunsForRef(e.t.Context(), "acme", "widget", head, which))(e.t).CheckRuns
}

func (e *emulator) comments(number int) (bodies []string) {
	for _, c := range answer(e.person.Issues.ListComments(e.t.Context(), "acme", "widget", number, nil))(e.t) {
		bodies = append(bodies, c.GetBody())
	}
	return bodies
}

func TestEmulatorTakesTheClientsCalls(t *testing.T) {
	t.Parallel()
	e, ctx := newEmulator(t), t.Context()
	head := e.branch("ork/g/1", "50")
	app := must(github.NewApp(github.Options{AppID: 7, PrivateKey: e.key, URL: e.url}))(t)
	mirror := must(git.Init(ctx, t.TempDir()))(t)
	defer mirror.Close()
	open := func() *github.Repo { return must(app.Open(ctx, must(app.Find(ctx, "acme/widget"))(t), mirror))(t) }

	// The second time, a client that remembers nothing must find what the first
	// did. That leaves out checks, which the emulator credits to no App.
	var pull forge.Pull
	for _, checks := range [][]forge.Check{{{Name: "ork/gate"}, {Name: "ork/gate", State: gate.Unmeasured, Title: "No runner"}}, nil} {
		repo := open()
		pull = must(repo.Propose(ctx, forge.Proposal{Branch: "ork/g/1", Base: "main", Title: "Halve it", Body: "Why."}))(t)
		if !pull.Ours || !pull.Draft || pull.Fork || pull.Head != head || pull.Number != 2 {
			t.Fatalf("the pull request is %+v", pull)
		}
		if err := repo.Report(ctx, pull, checks, "A report"); err != nil {
			t.Fatal(err)
		}
	}
	if runs, comments := e.checks(head, "ork/gate"), e.comments(pull.Number); len(runs) != 1 || runs[0].GetConclusion() != "action_required" || len(comments) != 1 {
		t.Errorf("want one run and one comment, got %v and %q", runs, comments)
	}
	if err := open().Close(ctx, pull); err != nil {
		t.Fatal(err)
	}
	if now := must(open().Pull(ctx, pull.Number))(t); now.State != forge.Closed {
		t.Errorf("after Close it is %s", now.State)
	}
}

func TestEmulatorDrivesTheApp(t *testing.T) {
	t.Parallel()
	runnertest.Sandbox(t, "bubblewrap")
	e, p := newEmulator(t), newProject(t, nil)
	keyFile := filepath.Join(t.TempDir(), "key.pem")
	if err := os.WriteFile(keyFile, e.key, 0o600); err != nil {
		t.Fatal(err)
	}
	p.env = []string{"ORK_APP_ID=7", "ORK_PRIVATE_KEY_FILE=" + keyFile, "ORK_WEBHOOK_SECRET=emulated", "ORK_OWNERS=acme", "ORK_GITHUB_URL=" + e.url}
	proc := p.start("serve", "--listen", "127.0.0.1:0", "--data", removable(t))
	proc.Cancel = func() error { return proc.Process.Signal(syscall.SIGTERM) }
	t.Cleanup(func() {
		if proc.exitCode() != 0 || t.Failed() {
			t.Errorf("ork serve: %v\n%s", proc.ProcessState, proc.stderr.String())
		}
	})
	listening := regexp.MustCompile(`"address":"(.*?)"`)
	eventually(t, "ork to listen", func() bool { return listening.MatchString(proc.stderr.String()) })
	address := listening.FindStringSubmatch(proc.stderr.String())[1]
	e.front.Handle("/webhook", proxyTo(address))

	head := e.branch("worse", "120")
	pull := answer(e.person.PullRequests.Create(t.Context(), "acme", "widget", gh.CreatePullRequest{Title: new("Worse"), Head: "worse", Base: "main"}))(t)
	eventually(t, "the gate to fail", func() bool {
		return slices.ContainsFunc(e.checks(head, "ork/gate"), func(run *gh.CheckRun) bool { return run.GetConclusion() == "failure" })
	})
	answer(e.person.Issues.CreateComment(t.Context(), "acme", "widget", pull.GetNumber(), gh.IssueCommentRequest{Body: "/ork help"}))(t)
	eventually(t, "help", func() bool { return strings.Contains(strings.Join(e.comments(pull.GetNumber()), ""), "`/ork improve") })

	page := httptest.NewRecorder()
	proxyTo(address).ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	metrics := page.Body.String()
	for _, want := range []string{`"bad_signature"} 0`, `"malformed"} 0`, `"stored"} [1-9]`} {
		if !regexp.MustCompile(want).MatchString(metrics) {
			t.Errorf("want webhooks with %s:\n%s", want, metrics)
		}
	}
}
