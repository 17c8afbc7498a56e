package githubtest

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// mutationCall matches the one form of query that the stand-in understands.
var mutationCall = regexp.MustCompile(`^mutation\(.*\)\{(\w+)\(input:\{(.*)\}\)\{`)

var errNoNode = errors.New("no such node")

// graphQL knows one query and three mutations. Like GitHub, it reports errors with status 200.
func (s *Server) graphQL(c *call) reply {
	var in struct {
		Query     string
		Variables struct{ ID, Head string }
	}
	fail := func(kind, message string) reply {
		return ok(object{"data": nil, "errors": []object{{"type": kind, "message": message}}})
	}
	var parts []string
	if c.decode(&in) {
		query := strings.Join(strings.Fields(in.Query), "")
		if query == "query($id:ID!){node(id:$id){...onIssueComment{lastEditedAt}}}" {
			return ok(object{"data": object{"node": s.commentNode(c.token, in.Variables.ID)}})
		}
		parts = mutationCall.FindStringSubmatch(query)
	}
	if parts == nil {
		return fail("INVALID", "The stand-in knows only single mutations with variables.")
	}
	var permission string
	var mutate func(r *Repo, login, node, head string) error
	switch parts[1] + " " + parts[2] {
	case "markPullRequestReadyForReview pullRequestId:$id":
		permission, mutate = "pull_requests", (*Repo).readyNode
	case "enqueuePullRequest pullRequestId:$id,expectedHeadOid:$head":
		permission, mutate = "contents", (*Repo).enqueueNode
	case "pinIssue issueId:$id":
		permission, mutate = "issues", (*Repo).pinNode
	default:
		return fail("INVALID", "The stand-in does not know "+parts[1]+" with that input.")
	}
	if !s.permits(c.token, permission, "write") {
		return fail("FORBIDDEN", notAccessible)
	}
	for _, r := range s.repos {
		if !c.token.reaches(r) {
			continue
		}
		if err := mutate(r, c.token.login(), in.Variables.ID, in.Variables.Head); err == nil {
			return ok(object{"data": object{parts[1]: object{"clientMutationId": nil}}})
		} else if !errors.Is(err, errNoNode) {
			return fail("UNPROCESSABLE", err.Error())
		}
	}
	return fail("NOT_FOUND", "Could not resolve to a node with the global id of '"+in.Variables.ID+"'")
}

func (s *Server) commentNode(t *token, node string) object {
	for _, r := range s.repos {
		for _, c := range r.comments {
			if node != fmt.Sprint("IC_", c.ID) || !t.reaches(r) {
				continue
			}
			if c.Edits == 0 {
				return object{"lastEditedAt": nil}
			}
			return object{"lastEditedAt": stamp(c.updated)}
		}
	}
	return nil
}

func (r *Repo) pullAt(node string) *Pull {
	for _, p := range r.pulls {
		if pullNode(p) == node {
			return p
		}
	}
	return nil
}

func (r *Repo) readyNode(login, node, _ string) error {
	p := r.pullAt(node)
	if p == nil {
		return errNoNode
	}
	if p.State != "open" {
		return errors.New("the pull request is closed")
	}
	r.ready(login, p)
	return nil
}

func (r *Repo) enqueueNode(login, node, head string) error {
	p := r.pullAt(node)
	switch {
	case p == nil:
		return errNoNode
	case p.Head != head:
		return refusal(headMoved)
	case r.groupOf(p) != nil:
		return refusal("Pull request is already in the queue")
	}
	_, err := r.enqueue(login, p)
	return err
}

func (r *Repo) pinNode(_, node, _ string) error {
	var issue *Issue
	pinned := 0
	for _, i := range r.issues {
		if r.issueNode(i.Number) == node {
			issue = i
		} else if i.Pinned {
			pinned++
		}
	}
	if issue == nil {
		return errNoNode
	}
	if pinned >= 3 {
		return errors.New("a repository can have three pinned issues at most")
	}
	issue.Pinned = true
	return nil
}
