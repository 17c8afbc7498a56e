package githubtest

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	// Main is every repository's default branch.
	Main = "main"
	// Deleted removes a file when a commit gives it as the content.
	Deleted = "\x00deleted"
)

// Files maps paths to contents.
type Files map[string]string

// Repo is a private repository. Its methods act as people do, and send the
// webhooks that GitHub would. A login that ends in "[bot]" is another App's.
type Repo struct {
	ID           int64
	Installation int64 // 0 for a fork
	Owner, Name  string
	// Dir is the bare repository. Change it only through the methods.
	Dir string

	s               *Server
	parent          *Repo
	installed       bool
	branches        map[string]string // as last announced
	protection      protection
	roles           map[string]string
	lastNumber      int // issues and pull requests share one sequence
	pulls           []*Pull
	checks          []*Check
	comments        []*Comment
	reviews         []Review
	issues          []*Issue
	statuses        []Status
	merges          []Merge
	queue           mergeQueue
	listed          []*Pull // what lists give in place of pulls, while they lag
	settings        Settings
	onDispatch      func(workflow, ref string, inputs map[string]string)
	formerly        []string // full names, in lower case
	created, pushed time.Time
}

// CreateRepo creates "owner/name" with one commit on Main, and installs the App.
func (s *Server) CreateRepo(fullName string, files Files) *Repo {
	defer s.lock()()
	r := s.newRepo(fullName)
	r.commit(r.Owner, Main, "Initial commit", files)
	s.install(r)
	return r
}

// CreateUninstalled is CreateRepo without the App. With no files, it has no commit.
func (s *Server) CreateUninstalled(fullName string, files Files) *Repo {
	defer s.lock()()
	r := s.newRepo(fullName)
	if len(files) > 0 {
		r.commit(r.Owner, Main, "Initial commit", files)
	}
	return r
}

// Fork copies the repository to a person's account, where the App has no access.
func (r *Repo) Fork(owner string) *Repo {
	defer r.s.lock()()
	fork := r.s.newRepo(owner + "/" + r.Name)
	fork.parent = r
	fork.git("fetch", "--quiet", r.Dir, "refs/heads/*:refs/heads/*")
	fork.sync(owner)
	return fork
}

func (s *Server) newRepo(fullName string) *Repo {
	owner, name, found := strings.Cut(fullName, "/")
	if !found || s.find(fullName) != nil {
		s.t.Fatalf("githubtest: %q must be an unused owner/name", fullName)
	}
	r := &Repo{
		ID: s.newID(), Owner: owner, Name: name, s: s,
		roles: map[string]string{owner: "admin"}, created: time.Now(),
	}
	r.Dir = filepath.Join(s.dir, fmt.Sprint(r.ID, ".git"))
	r.git("init", "--quiet", "--bare", "--template=", "--initial-branch="+Main)
	s.repos = append(s.repos, r)
	return r
}

func (s *Server) find(fullName string) *Repo {
	for _, r := range s.repos {
		if strings.EqualFold(r.fullName(), fullName) {
			return r
		}
	}
	return nil
}

func (r *Repo) fullName() string { return r.Owner + "/" + r.Name }
func (r *Repo) htmlURL() string  { return r.s.URL + "/" + r.fullName() }
func (r *Repo) apiURL() string   { return r.s.URL + "/repos/" + r.fullName() }

// CloneURL is where git finds the repository, given an installation token.
func (r *Repo) CloneURL() string { return r.htmlURL() + ".git" }

// Commit pushes a commit that changes the given files, and returns it. A new
// branch starts from Main. Like an admin, the author may bypass protection.
func (r *Repo) Commit(author, branch, message string, files Files) string {
	defer r.s.lock()()
	return r.commit(author, branch, message, files)
}

func (r *Repo) commit(author, branch, message string, files Files) string {
	var in strings.Builder
	fmt.Fprintf(&in, "commit refs/heads/%s\ncommitter %s <%[2]s@example.com> %d +0000\ndata %d\n%s\n\n",
		branch, author, time.Now().Unix(), len(message)+1, message)
	if parent := r.branches[branch]; parent != "" {
		fmt.Fprintln(&in, "from", parent)
	} else if parent := r.branches[Main]; parent != "" {
		fmt.Fprintln(&in, "from", parent)
	}
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	for _, path := range slices.Sorted(maps.Keys(files)) {
		if content := files[path]; content == Deleted {
			fmt.Fprintf(&in, "D \"%s\"\n", quote(path))
		} else {
			fmt.Fprintf(&in, "M 100644 inline \"%s\"\ndata %d\n%s\n", quote(path), len(content), content)
		}
	}
	cmd := r.command("fast-import", "--quiet")
	cmd.Stdin = strings.NewReader(in.String())
	r.output(cmd)
	r.sync(author)
	return r.branches[branch]
}

// Git runs git in the bare repository and returns its trimmed output. If that
// moves a branch, the owner is taken to have pushed it.
func (r *Repo) Git(args ...string) string {
	defer r.s.lock()()
	out := r.git(args...)
	r.sync(r.Owner)
	return out
}

// Tip returns the commit at a branch, or "" if there is no such branch.
func (r *Repo) Tip(branch string) string {
	defer r.s.lock()()
	return r.branches[branch]
}

// File returns a file's content at a revision.
func (r *Repo) File(rev, path string) string {
	return r.output(r.command("cat-file", "blob", rev+":"+path))
}

// Log returns the subjects of a revision's first-parent history, newest first.
func (r *Repo) Log(rev string) []string {
	return strings.Split(r.git("log", "--first-parent", "--format=%s", rev, "--"), "\n")
}

// sync announces the branches that have moved, and has pull requests follow.
func (r *Repo) sync(sender string) {
	before, now := r.branches, map[string]string{}
	for line := range strings.Lines(r.git("for-each-ref", "--format=%(objectname) %(refname:lstrip=2)", "refs/heads")) {
		commit, branch, _ := strings.Cut(strings.TrimSpace(line), " ")
		now[branch] = commit
	}
	r.branches = now
	either := maps.Clone(now)
	maps.Copy(either, before)
	for _, branch := range slices.Sorted(maps.Keys(either)) {
		if before[branch] != now[branch] {
			r.pushed = time.Now()
			r.emit("push", sender, r.pushJSON(sender, branch, before[branch], now[branch]))
		}
	}
	r.followPushes(sender)
	if r.parent != nil {
		r.parent.followPushes(sender)
	}
}

func (r *Repo) contains(commit, ancestor string) bool {
	return r.command("merge-base", "--is-ancestor", ancestor, commit).Run() == nil
}

func (r *Repo) getRepository(*call) reply { return ok(r.repoJSON()) }

// command prepares a run of git that nothing in the environment can steer.
func (r *Repo) command(args ...string) *exec.Cmd {
	cmd := exec.Command("git", slices.Concat([]string{"-c", "gc.auto=0", "-c", "maintenance.auto=false"}, args)...)
	cmd.Dir = r.s.dir
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "GIT_DIR=" + r.Dir, "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=" + r.Owner, "GIT_AUTHOR_EMAIL=" + r.Owner + "@example.com",
		"GIT_COMMITTER_NAME=GitHub", "GIT_COMMITTER_EMAIL=noreply@github.com",
	}
	return cmd
}

// output does not stop the test on a failure, as it may run in a handler.
func (r *Repo) output(cmd *exec.Cmd) string {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		r.s.t.Errorf("githubtest: %s: %v: %v\n%s", r.fullName(), cmd, err, &stderr)
	}
	return string(out)
}

func (r *Repo) git(args ...string) string { return strings.TrimSpace(r.output(r.command(args...))) }
