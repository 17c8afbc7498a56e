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

// Merge presses the merge button, and returns the merge commit or the reason
// for which GitHub would refuse.
func (r *Repo) Merge(login string, number int) (string, error) {
	defer r.s.lock()()
	p := r.mustPull(number)
	if err := r.merge(login, p, "", p.Title); err != nil {
		return "", err
	}
	return p.MergeCommit, nil
}

// mergePull guards the head alone: GitHub offers no guard on the base.
func (r *Repo) mergePull(p *Pull, c *call) reply {
	in := struct {
		SHA     string
		Title   string `json:"commit_title"`
		Message string `json:"commit_message"`
		Method  string `json:"merge_method"`
	}{Message: p.Title, Method: "merge"}
	switch {
	case !c.decode(&in):
		return invalid("a field has the wrong type")
	case in.Method != "merge":
		return refuse(http.StatusMethodNotAllowed, "Only merge commits are allowed on this repository.")
	case in.SHA != "" && in.SHA != p.Head:
		return refuse(http.StatusConflict, "Head branch was modified. Review and try the merge again.")
	}
	if err := r.merge(Bot, p, in.Title, in.Message); err != nil {
		return refuse(http.StatusMethodNotAllowed, err.Error())
	}
	return ok(object{"sha": p.MergeCommit, "merged": true, "message": "Pull Request successfully merged"})
}

func (r *Repo) merge(login string, p *Pull, title, body string) error {
	if err := r.mayMerge(p); err != nil {
		return err
	}
	base := r.branches[p.Base]
	tree, err := r.command("merge-tree", "--write-tree", base, p.Head).Output()
	if err != nil {
		return errors.New("the pull request is not mergeable: it has conflicts")
	}
	title = cmp.Or(title, fmt.Sprintf("Merge pull request #%d from %s/%s", p.Number, r.source(p).Owner, p.Branch))
	cmd := r.command("commit-tree", "-p", base, "-p", p.Head, strings.TrimSpace(string(tree)))
	cmd.Stdin = strings.NewReader(strings.TrimSpace(title+"\n\n"+body) + "\n")
	cmd.Env = append(cmd.Env, "GIT_AUTHOR_NAME="+login,
		fmt.Sprintf("GIT_AUTHOR_EMAIL=%d+%s@users.noreply.github.com", r.s.accountID(login), login))
	p.MergeCommit = strings.TrimSpace(r.output(cmd))
	p.State, p.ended = "merged", time.Now()
	r.git("update-ref", "refs/heads/"+p.Base, p.MergeCommit, base)
	r.sync(login)
	r.emitPull("closed", login, p, nil)
	return nil
}

func (r *Repo) mayMerge(p *Pull) error {
	if p.State != "open" {
		return errors.New("the pull request is not mergeable: it is " + p.State)
	}
	if p.Draft {
		return errors.New("the pull request is still a draft")
	}
	for _, required := range r.policy(p.Base, Bot).checks {
		name := required.name
		run := r.newest(p.Head, name)
		if run == nil {
			return fmt.Errorf("required status check %q is expected", name)
		}
		if !slices.Contains([]string{"success", "neutral", "skipped"}, run.Conclusion) {
			return fmt.Errorf("required status check %q is %s", name, cmp.Or(run.Conclusion, run.Status))
		}
	}
	return nil
}
