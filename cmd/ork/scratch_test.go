package main

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	gh "github.com/google/go-github/v93/github"

	"ork/app/forge/githubtest"
	"ork/app/git/gittest"
	"ork/runner/runnertest"
)

// scratch is the body of TestLive. It knows GitHub only by its address, so the
// tests below can run it against the stand-in.
type scratch struct {
	t              *testing.T
	api            string
	repository     string // owner/name
	token          string // a person's, who may write there
	appID, keyFile string

	owner, name, trunk string
	person             *gh.Client
	clone              *gittest.Clone
}

// open refuses a repository that holds anything that somebody could miss.
func (s *scratch) open() error {
	t := s.t
	if s.owner, s.name, _ = strings.Cut(s.repository, "/"); !strings.HasPrefix(s.name, "ork-scratch") {
		return errors.New("its name must start with ork-scratch")
	}
	s.person = must(gh.NewClient(gh.WithURLs(new(strings.TrimRight(s.api, "/")+"/"), nil), gh.WithAuthToken(s.token)))(t)
	repo := answer(s.person.Repositories.Get(t.Context(), s.owner, s.name))(t)
	s.trunk, s.clone = repo.GetDefaultBranch(), gittest.New(t, nil)

	// In a file, since a failed command's arguments are printed.
	plant(t, filepath.Join(s.clone.Dir, ".git", "credentials"), fmt.Sprintf("[http]\nextraHeader = Authorization: Basic %s\n",
		base64.StdEncoding.EncodeToString([]byte("x-access-token:"+s.token))))
	git := s.clone.Git
	git("config", "include.path", "credentials")
	git("remote", "add", "origin", repo.GetCloneURL())
	git("fetch", "--quiet", "origin")
	switch {
	case !slices.Equal(s.branches(), []string{s.trunk}):
		return errors.New("it must have its default branch and no other")
	case git("rev-list", "--count", "origin/"+s.trunk) != "1" || git("ls-tree", "--name-only", "origin/"+s.trunk) != "README.md":
		return errors.New("it must have one commit, with a README.md alone")
	case len(s.openPulls(t.Context()))+len(s.openIssues(t.Context())) > 0:
		return errors.New("it must have no open issue or pull request")
	}
	return nil
}

func (s *scratch) branches() (names []string) {
	for line := range strings.Lines(s.clone.Git("ls-remote", "--heads", "origin")) {
		_, name, _ := strings.Cut(strings.TrimSpace(line), "refs/heads/")
		names = append(names, name)
	}
	return names
}

func (s *scratch) openPulls(ctx context.Context) []*gh.PullRequest {
	return answer(s.person.PullRequests.List(ctx, s.owner, s.name, nil))(s.t)
}

func (s *scratch) openIssues(ctx context.Context) []*gh.Issue {
	return slices.DeleteFunc(answer(s.person.Issues.ListByRepo(ctx, s.owner, s.name, nil))(s.t), (*gh.Issue).IsPullRequest)
}

// restore leaves the repository so that open accepts it again.
func (s *scratch) restore(first string) {
	ctx := context.WithoutCancel(s.t.Context())
	for _, pull := range s.openPulls(ctx) {
		answer(s.person.PullRequests.Edit(ctx, s.owner, s.name, pull.GetNumber(), &gh.PullRequest{State: new("closed")}))(s.t)
	}
	for _, issue := range s.openIssues(ctx) {
		answer(s.person.Issues.Update(ctx, s.owner, s.name, issue.GetNumber(), gh.UpdateIssueRequest{State: new("closed")}))(s.t)
	}
	push := []string{"push", "--quiet", "--force", "origin", first + ":refs/heads/" + s.trunk}
	for _, branch := range s.branches() {
		if branch == "ork-ledger" || strings.HasPrefix(branch, "ork/") || strings.HasPrefix(branch, "live") {
			push = append(push, ":refs/heads/"+branch)
		}
	}
	s.clone.Git(push...)
}

// push commits files on top of the default branch, and pushes that to a branch.
func (s *scratch) push(branch string, files gittest.Files) string {
	s.clone.Git("fetch", "--quiet", "origin")
	s.clone.Git("switch", "--quiet", "--detach", "origin/"+s.trunk)
	head := s.clone.Commit(files)
	s.clone.Git("push", "--quiet", "origin", "HEAD:refs/heads/"+branch)
	return head
}

// runUntil runs `ork action`, which unlike `ork serve` needs no public address
// and keeps to one repository. GitHub's lists can lag, so it tries a few times.
func (s *scratch) runUntil(what string, happened func() bool) {
	for try := range 4 {
		time.Sleep(time.Duration(try) * 5 * time.Second)
		run := newWorkflowRun(s.t, removable(s.t), s.api, s.repository, "workflow_dispatch", "{}")
		run.env["ORK_APP_ID"], run.env["ORK_PRIVATE_KEY_FILE"] = s.appID, s.keyFile
		if run.succeed("--time-limit", "2m"); happened() {
			return
		}
	}
	s.t.Fatalf("gave up waiting for %s", what)
}

func (s scratch) play() {
	t, ctx := s.t, s.t.Context()
	runnertest.Sandbox(t, "bubblewrap")
	if err := s.open(); err != nil {
		t.Fatalf("%s is not plainly a scratch repository: %v", s.repository, err)
	}
	first := s.clone.Git("rev-parse", "origin/"+s.trunk)
	t.Cleanup(func() { s.restore(first) })

	// GitHub never forgets a pull request, so each run's branches need new names.
	goal := fmt.Sprint("live", time.Now().UnixMilli())
	files := gittest.Files(costGoal("merge: auto\n    people: require\n    schedule: daily", "echo 50 > src/cost"))
	files[".github/ork.yml"] = strings.Replace(files[".github/ork.yml"], " g:", " "+goal+":", 1)
	s.push(s.trunk, files)
	s.runUntil("an iteration to merge", func() bool {
		s.clone.Git("fetch", "--quiet", "origin")
		return s.clone.Git("show", "origin/"+s.trunk+":src/cost") == "50"
	})
	if trailers := s.clone.Git("log", "-1", "--format=%(trailers)", "origin/"+s.trunk); !strings.Contains(trailers, "Ork-Verdict: passed") {
		t.Errorf("the merge's trailers are:\n%s", trailers)
	}

	head := s.push(goal, gittest.Files{"src/cost": "120"})
	answer(s.person.PullRequests.Create(ctx, s.owner, s.name, gh.CreatePullRequest{Title: new("Make it worse"), Head: goal, Base: s.trunk}))(t)
	s.runUntil("the gate to fail a regression", func() bool {
		runs := answer(s.person.Checks.ListCheckRunsForRef(ctx, s.owner, s.name, head, &gh.ListCheckRunsOptions{CheckName: new("ork/gate")}))(t)
		return slices.ContainsFunc(runs.CheckRuns, func(run *gh.CheckRun) bool {
			return run.GetConclusion() == "failure" && strings.Contains(run.GetOutput().GetSummary(), "| 50 | 120 |")
		})
	})
}

func standInScratch(t *testing.T, hub *githubtest.Server, repository string) scratch {
	keyFile := filepath.Join(t.TempDir(), "key.pem")
	if err := os.WriteFile(keyFile, hub.PrivateKey, 0o600); err != nil {
		t.Fatal(err)
	}
	return scratch{t: t, api: hub.URL, repository: repository, token: hub.PersonToken("acme"), appID: fmt.Sprint(githubtest.AppID), keyFile: keyFile}
}

func TestLiveTestWorksOnTheStandIn(t *testing.T) {
	t.Parallel()
	hub := githubtest.New(t)
	r := hub.CreateRepo("acme/ork-scratch", githubtest.Files{"README.md": "Scratch"})
	// The second run shows that the first has cleaned up.
	for _, name := range []string{"first", "second"} {
		t.Run(name, func(t *testing.T) { standInScratch(t, hub, "acme/ork-scratch").play() })
	}
	if branches := r.Git("branch", "--format=%(refname:short)"); branches != githubtest.Main {
		t.Errorf("left behind:\n%s", branches)
	}
}

func TestLiveTestRefusesARepositoryInUse(t *testing.T) {
	t.Parallel()
	hub := githubtest.New(t)
	for name, tc := range map[string]struct {
		use  func(*githubtest.Repo)
		want string
	}{
		"widget":        {func(*githubtest.Repo) {}, "its name"},
		"ork-scratch-1": {func(r *githubtest.Repo) { r.Commit("acme", "work", "Work", nil) }, "no other"},
		"ork-scratch-2": {func(r *githubtest.Repo) { r.Commit("acme", githubtest.Main, "Work", nil) }, "one commit"},
		"ork-scratch-3": {func(r *githubtest.Repo) { r.OpenIssue() }, "no open issue"},
	} {
		tc.use(hub.CreateRepo("acme/"+name, githubtest.Files{"README.md": "Scratch"}))
		s := standInScratch(t, hub, "acme/"+name)
		if err := s.open(); err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%s: got %v, want %q", name, err, tc.want)
		}
	}
}
