package github_test

import (
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	"ork/app/forge"
	"ork/app/forge/github"
	"ork/app/forge/githubtest"
	"ork/app/git"
)

const mainBranch = githubtest.Main

// world is one repository, as GitHub has it and as ork sees it.
type world struct {
	*github.Repo
	t      *testing.T
	hub    *githubtest.Server
	remote *githubtest.Repo
	mirror *git.Repo
	dir    string // the mirror's
}

func newWorld(t *testing.T) *world {
	t.Helper()
	w := &world{t: t, hub: githubtest.New(t), dir: t.TempDir()}
	w.remote = w.hub.CreateRepo("acme/widgets", githubtest.Files{"a.txt": "one\n"})
	var err error
	w.mirror, err = git.Init(t.Context(), w.dir)
	check(t, err)
	t.Cleanup(w.mirror.Close)
	w.restart()
	return w
}

// restart loses all that the client remembers.
func (w *world) restart() { w.open(w.hub.URL) }

func (w *world) open(url string) {
	w.t.Helper()
	var err error
	w.Repo, err = newApp(w.t, w.hub, url).Open(w.t.Context(), refOf(w.remote), w.mirror)
	check(w.t, err)
}

func newApp(t *testing.T, hub *githubtest.Server, url string) *github.App {
	t.Helper()
	app, err := github.NewApp(github.Options{AppID: githubtest.AppID, PrivateKey: hub.PrivateKey, URL: url, RetryPause: time.Millisecond})
	check(t, err)
	return app
}

func refOf(r *githubtest.Repo) github.Ref {
	return github.Ref{Installation: r.Installation, ID: r.ID, Owner: r.Owner, Name: r.Name}
}

func (w *world) tip(branch string) string {
	w.t.Helper()
	tip, err := w.Tip(w.t.Context(), branch)
	check(w.t, err)
	return tip
}

// commit makes a commit that only the mirror has.
func (w *world) commit(parent, message string) string {
	w.t.Helper()
	id, err := w.mirror.CommitTree(w.t.Context(), parent, git.Identity{Name: "ork", Email: "ork@example.com"}, message, parent)
	check(w.t, err)
	return id
}

func proposal(branch string) forge.Proposal {
	return forge.Proposal{Branch: branch, Base: mainBranch, Title: "Try " + branch, Body: "Why."}
}

// propose opens a pull request from the branch ork/g/1.
func (w *world) propose() forge.Pull {
	const branch = "ork/g/1"
	w.t.Helper()
	w.remote.Commit(githubtest.Bot, branch, "Improve", githubtest.Files{"b.txt": branch})
	p, err := w.Propose(w.t.Context(), proposal(branch))
	check(w.t, err)
	return p
}

func (w *world) theirs(author, branch string) githubtest.Pull {
	w.remote.Commit(author, branch, "Change", githubtest.Files{"c.txt": branch})
	return w.remote.OpenPull(githubtest.Pull{Author: author, Branch: branch})
}

func (w *world) wantMirrored(commit string) {
	w.t.Helper()
	if _, err := w.mirror.Run(w.t.Context(), git.Cmd{Args: []string{"rev-list", "--objects", commit}}); err != nil {
		w.t.Errorf("the mirror lacks %s: %v", commit, err)
	}
}

// calls counts the API calls that f makes.
func (w *world) calls(f func()) int {
	before := w.hub.APICalls()
	f()
	return w.hub.APICalls() - before
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func wantIs(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got the error %v, want %v", err, want)
	}
}

// wantFailure wants an error that no caller would take for an expected outcome.
func wantFailure(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) || errors.Is(err, forge.ErrStale) || errors.Is(err, forge.ErrBlocked) {
		t.Errorf("got the error %v, want a plain one with %q", err, text)
	}
}

// failRead fails the next read that matches, and both of its retries.
func failRead(hub *githubtest.Server, pattern string, status int) {
	for range 3 {
		hub.FailNext(pattern, status)
	}
}

func (w *world) pulls() []forge.Pull {
	w.t.Helper()
	pulls, err := w.Pulls(w.t.Context())
	check(w.t, err)
	return pulls
}

// heads gives those of the open pull requests.
func (w *world) heads() (heads []string) {
	w.t.Helper()
	for _, p := range w.pulls() {
		heads = append(heads, p.Head)
	}
	return heads
}
