package githubtest

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"slices"
)

// queueBot is who GitHub says has pushed a merge group's branch.
const queueBot = "github-merge-queue[bot]"

// mergeQueue holds the queues of all of a repository's branches.
type mergeQueue struct {
	groups  []*group
	busy    bool
	results map[string]object // of asynchronous merges, by UUID
}

// group is one pull request, merged on top of those before it in the queue.
type group struct {
	pull                 *Pull
	by, base, head       string // as when it was queued
	parent, commit, name string // empty until it is built
}

// Enqueue presses "Merge when ready", and returns the merge group's commit, or
// "" if GitHub would refuse. The group is merged once its required checks pass
// and all before it are merged, and dropped if one of them fails. Those behind
// it are then built anew.
func (r *Repo) Enqueue(login string, number int) (groupHead string) {
	defer r.s.lock()()
	g, err := r.enqueue(login, r.mustPull(number))
	if err != nil {
		return ""
	}
	return g.commit
}

// GroupHead returns the commit of a pull request's merge group as it is now, or
// "" if the pull request is not in the queue.
func (r *Repo) GroupHead(number int) string {
	defer r.s.lock()()
	if g := r.groupOf(r.mustPull(number)); g != nil {
		return g.commit
	}
	return ""
}

func (r *Repo) groupOf(p *Pull) *group {
	if i := slices.IndexFunc(r.queue.groups, func(g *group) bool { return g.pull == p }); i >= 0 {
		return r.queue.groups[i]
	}
	return nil
}

func (r *Repo) enqueue(login string, p *Pull) (*group, error) {
	if g := r.groupOf(p); g != nil {
		return g, nil
	}
	if !r.policy(p.Base, queueBot).queue {
		return nil, errors.New("the base has no queue")
	}
	if err := r.mayMerge(login, p); err != nil {
		return nil, err
	}
	g := &group{pull: p, by: login, base: p.Base, head: p.Head}
	r.queue.groups = append(r.queue.groups, g)
	r.emitPull("enqueued", login, p, nil)
	if r.runQueue(); g.commit == "" {
		return nil, errors.New("the pull request has conflicts")
	}
	return g, nil
}

// runQueue follows whatever may bear on the queue. Its own pushes call it too.
func (r *Repo) runQueue() {
	if r.queue.busy {
		return
	}
	r.queue.busy = true
	for r.stepQueue() {
	}
	r.queue.busy = false
}

// stepQueue makes the first change that is due, and reports whether there was one.
func (r *Repo) stepQueue() bool {
	last := map[string]string{} // the commit of each base's last group so far
	for _, g := range r.queue.groups {
		parent, waits := last[g.base]
		if !waits {
			parent = r.branches[g.base]
		}
		failed, unmet := r.judge(g.commit, r.policy(g.base, queueBot).checks)
		switch p := g.pull; {
		case p.State != "open" || p.Draft || p.Head != g.head || p.Base != g.base:
			r.dequeue(g, "dequeued", "MANUAL")
		case g.parent != parent:
			r.build(g, parent)
		case failed:
			r.dequeue(g, "dequeued", "CI_FAILURE")
		case unmet == nil && !waits:
			r.land(g.by, p, g.commit, true)
			r.dequeue(g, "merged", "MERGE")
		default:
			last[g.base] = g.commit
			continue
		}
		return true
	}
	return false
}

func (r *Repo) build(g *group, parent string) {
	r.destroy(g, "invalidated")
	commit, err := r.combine(g.by, parent, g.head, r.mergeTitle(g.pull)+"\n\n"+g.pull.Title, parent, g.head)
	if err != nil {
		r.dequeue(g, "dequeued", "MERGE_CONFLICT")
		return
	}
	g.parent, g.commit, g.name = parent, commit, fmt.Sprintf("gh-readonly-queue/%s/pr-%d-%s", g.base, g.pull.Number, parent)
	r.git("update-ref", "refs/heads/"+g.name, commit)
	r.sync(queueBot)
	r.emit("merge_group", g.by, object{"action": "checks_requested", "merge_group": r.groupJSON(g)})
}

func (r *Repo) destroy(g *group, reason string) {
	if g.name == "" {
		return
	}
	r.git("update-ref", "-d", "refs/heads/"+g.name)
	r.sync(queueBot)
	r.emit("merge_group", g.by, object{"action": "destroyed", "reason": reason, "merge_group": r.groupJSON(g)})
	g.name = ""
}

func (r *Repo) dequeue(g *group, groupReason, pullReason string) {
	r.destroy(g, groupReason)
	r.queue.groups = slices.DeleteFunc(r.queue.groups, func(o *group) bool { return o == g })
	r.emitPull("dequeued", queueBot, g.pull, object{"reason": pullReason})
}

func (r *Repo) groupJSON(g *group) object {
	return object{
		"head_sha": g.commit, "head_ref": "refs/heads/" + g.name, "head_commit": r.commitJSON(g.commit),
		"base_sha": g.parent, "base_ref": "refs/heads/" + g.base,
	}
}

// mergeAsync does the work at once, but as on GitHub only a second call tells
// how it ended.
func (r *Repo) mergeAsync(p *Pull, c *call) reply {
	in := mergeRequest{SHA: p.Head, Message: p.Title, Method: "merge", Action: "default"}
	switch {
	case c.enterprise():
		return notFound()
	case !c.decode(&in):
		return invalid("a field has the wrong type")
	case p.State == "merged" || r.groupOf(p) != nil:
		return ok(asyncJSON(p, nil))
	case p.State != "open" || p.Draft:
		return reply{status: http.StatusBadRequest, body: asyncJSON(p, r.mayMerge(c.token.login(), p))}
	}
	var err error
	switch {
	case in.SHA != p.Head:
		err = refusal(headMoved)
	case in.Action == "merge_queue" || in.Action == "default" && r.policy(p.Base, queueBot).queue:
		_, err = r.enqueue(c.token.login(), p)
	default:
		err = r.merge(c.token.login(), p, in)
	}
	if r.queue.results == nil {
		r.queue.results = map[string]object{}
	}
	uuid := rand.Text()
	r.queue.results[uuid] = asyncJSON(p, err)
	return reply{status: http.StatusAccepted, body: object{"status": "pending", "details": object{
		"message": "Merge request accepted.", "uuid": uuid, "merge_method": in.Method, "merge_action": in.Action, "expected_head_sha": in.SHA,
	}}}
}

func (r *Repo) getMergeResult(_ *Pull, c *call) reply {
	if result := r.queue.results[c.PathValue("uuid")]; result != nil {
		return ok(result)
	}
	return notFound()
}

func asyncJSON(p *Pull, err error) object {
	switch {
	case err != nil:
		return object{"status": "failed", "details": object{"message": err.Error()}}
	case p.State == "merged":
		return object{"status": "merged", "details": object{"message": "Pull request was merged.", "sha": p.MergeCommit}}
	}
	return object{"status": "enqueued", "details": object{"message": "Pull request is in the merge queue."}}
}
