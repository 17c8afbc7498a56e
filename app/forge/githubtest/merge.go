package githubtest

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// Merge is the record of one merge.
type Merge struct {
	By     string // who merged it, or put it in the queue
	Pull   int
	Branch string // the branch that it went into
	// Base is the commit at Branch just before, and Commit the one just after.
	Base, Head, Commit string
	Queued             bool
	// The newest of each App and name at that moment: on Head, or if it was
	// Queued, on the merge group, which is Commit.
	Checks   []Check
	Statuses []Status
}

// Merges returns every merge so far, oldest first.
func (r *Repo) Merges() []Merge {
	defer r.s.lock()()
	return slices.Clone(r.merges)
}

// Merge presses the merge button, and returns the merge commit or the reason
// for which GitHub would refuse.
func (r *Repo) Merge(login string, number int) (string, error) {
	return r.press(login, number, "merge")
}

// Squash is Merge with a commit that has the base as its only parent.
func (r *Repo) Squash(login string, number int) (string, error) {
	return r.press(login, number, "squash")
}

func (r *Repo) press(login string, number int, method string) (string, error) {
	defer r.s.lock()()
	p := r.mustPull(number)
	err := r.merge(login, p, mergeRequest{Method: method, Message: p.Title})
	if err != nil {
		return "", err
	}
	return p.MergeCommit, nil
}

type mergeRequest struct {
	SHA     string
	Title   string `json:"commit_title"`
	Message string `json:"commit_message"`
	Method  string `json:"merge_method"`
	Action  string `json:"merge_action"`
}

const headMoved = "Head branch was modified. Review and try the merge again."

// mergePull guards the head alone: GitHub offers no guard on the base.
func (r *Repo) mergePull(p *Pull, c *call) reply {
	in := mergeRequest{Message: p.Title, Method: "merge"}
	switch {
	case !c.decode(&in):
		return invalid("a field has the wrong type")
	case in.SHA != "" && in.SHA != p.Head:
		return refuse(http.StatusConflict, headMoved)
	}
	if err := r.merge(c.token.login(), p, in); err != nil {
		return refuse(http.StatusMethodNotAllowed, err.Error())
	}
	return ok(object{"sha": p.MergeCommit, "merged": true, "message": "Pull Request successfully merged"})
}

// refusal is a sentence of GitHub's that clients go by.
type refusal string

func (e refusal) Error() string { return string(e) }

func (r *Repo) merge(login string, p *Pull, in mergeRequest) error {
	base := r.branches[p.Base]
	parents := []string{base, p.Head}
	switch {
	case in.Method == "squash":
		parents = parents[:1]
	case in.Method != "merge":
		return refusal("Rebase merges are not allowed on this repository.")
	case r.settings.NoMergeCommits:
		return refusal("Merge commits are not allowed on this repository.")
	}
	if r.policy(p.Base, login).queue {
		return refusal("Repository rule violations found\n\nChanges must be made through the merge queue\n\n")
	}
	if err := r.mayMerge(login, p); err != nil {
		return err
	}
	if r.behind(login, p) {
		// GitHub does not say why: only the pull request's mergeable_state does.
		return refusal("Required status checks are expected.")
	}
	commit, err := r.combine(login, base, p.Head, cmp.Or(in.Title, r.mergeTitle(p))+"\n\n"+in.Message, parents...)
	if err != nil {
		return err
	}
	r.land(login, p, commit, false)
	return nil
}

func (r *Repo) mergeTitle(p *Pull) string {
	return fmt.Sprintf("Merge pull request #%d from %s/%s", p.Number, r.source(p).Owner, p.Branch)
}

// combine commits the merge of two commits, and moves no branch.
func (r *Repo) combine(login, ours, theirs, message string, parents ...string) (string, error) {
	tree, err := r.command("merge-tree", "--write-tree", ours, theirs).Output()
	if err != nil {
		return "", errors.New("the pull request is not mergeable: it has conflicts")
	}
	args := []string{"commit-tree", strings.TrimSpace(string(tree))}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	cmd := r.command(args...)
	cmd.Stdin = strings.NewReader(strings.TrimSpace(message) + "\n")
	cmd.Env = append(cmd.Env, "GIT_AUTHOR_NAME="+login,
		fmt.Sprintf("GIT_AUTHOR_EMAIL=%d+%s@users.noreply.github.com", r.s.accountID(login), login))
	return strings.TrimSpace(r.output(cmd)), nil
}

// land moves the base to the commit that merges a pull request.
func (r *Repo) land(login string, p *Pull, commit string, queued bool) {
	m := Merge{By: login, Pull: p.Number, Branch: p.Base, Base: r.branches[p.Base], Head: p.Head, Commit: commit, Queued: queued}
	judged := p.Head
	if queued {
		judged = commit
	}
	m.Checks, m.Statuses = r.newestChecks(judged), r.newestStatuses(judged)
	r.merges = append(r.merges, m)
	p.State, p.MergeCommit, p.ended = "merged", commit, time.Now()
	r.git("update-ref", "refs/heads/"+p.Base, commit, m.Base)
	r.sync(login)
	r.emitPull("closed", login, p, nil)
}

func (r *Repo) mayMerge(login string, p *Pull) error {
	if p.State != "open" {
		return errors.New("the pull request is not mergeable: it is " + p.State)
	}
	if p.Draft {
		return errors.New("the pull request is still a draft")
	}
	_, err := r.judge(p.Head, r.policy(p.Base, login).checks)
	return err
}

// behind reports whether strict protection wants a pull request updated.
func (r *Repo) behind(login string, p *Pull) bool {
	rules := r.policy(p.Base, login)
	return p.State == "open" && rules.strict && !rules.queue && !r.contains(p.Head, r.branches[p.Base])
}

// judge says why a commit does not meet the required checks, and whether one of
// them has failed, as opposed to being absent or unfinished. A check run and a
// status of the same name must both pass.
func (r *Repo) judge(commit string, required []requiredCheck) (failed bool, why error) {
	checks, statuses := r.newestChecks(commit), r.newestStatuses(commit)
	for _, want := range required {
		meets := func(name string, app int64) bool { return name == want.name && (want.app == 0 || want.app == app) }
		var states []string
		if i := slices.IndexFunc(checks, func(c Check) bool { return meets(c.Name, c.App) }); i >= 0 {
			states = append(states, cmp.Or(checks[i].Conclusion, "pending"))
		}
		if i := slices.IndexFunc(statuses, func(s Status) bool { return meets(s.Context, s.App) }); i >= 0 {
			states = append(states, statuses[i].State)
		}
		if states == nil {
			states = []string{"expected"}
		}
		for _, state := range states {
			if !slices.Contains([]string{"success", "neutral", "skipped"}, state) {
				why = errors.Join(why, fmt.Errorf("required status check %q is %s", want.name, state))
				failed = failed || state != "pending" && state != "expected"
			}
		}
	}
	return failed, why
}
