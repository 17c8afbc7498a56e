package githubtest

import (
	"slices"
	"strings"
)

// maxBody is the limit on a comment or a description. GitHub speaks of
// characters, but counts bytes elsewhere, so the stand-in counts bytes.
const maxBody = 65536

// Comment is a comment on an issue, or in a pull request's conversation.
type Comment struct {
	ID           int64
	Number       int
	Author, Body string
	Edits        int
	Reactions    []string // the App's
}

// OpenIssue opens an issue and returns its number.
func (r *Repo) OpenIssue() int {
	defer r.s.lock()()
	r.lastNumber++
	return r.lastNumber
}

// Comment comments on an issue or a pull request, and returns the comment's id.
func (r *Repo) Comment(login string, number int, body string) int64 {
	defer r.s.lock()()
	if !r.hasIssue(int64(number)) {
		r.s.t.Fatalf("githubtest: %s has no #%d", r.fullName(), number)
	}
	return r.comment(login, number, body).ID
}

// DeleteComment deletes anybody's comment.
func (r *Repo) DeleteComment(login string, id int64) {
	defer r.s.lock()()
	gone := r.findComment(id)
	if gone == nil {
		r.s.t.Fatalf("githubtest: %s has no comment %d", r.fullName(), id)
	}
	r.comments = slices.DeleteFunc(r.comments, func(c *Comment) bool { return c == gone })
	r.emitComment("deleted", login, gone)
}

// Comments returns the comments on an issue or a pull request, oldest first.
func (r *Repo) Comments(number int) []Comment {
	defer r.s.lock()()
	var comments []Comment
	for _, c := range r.comments {
		if c.Number == number {
			comments = append(comments, *c)
		}
	}
	return comments
}

func (r *Repo) hasIssue(number int64) bool { return number > 0 && number <= int64(r.lastNumber) }

func (r *Repo) findComment(id int64) *Comment {
	if i := slices.IndexFunc(r.comments, func(c *Comment) bool { return c.ID == id }); i >= 0 {
		return r.comments[i]
	}
	return nil
}

func (r *Repo) comment(login string, number int, body string) *Comment {
	c := &Comment{ID: r.s.newID(), Number: number, Author: login, Body: body}
	r.comments = append(r.comments, c)
	r.emitComment("created", login, c)
	return c
}

// emitComment marks a pull request as GitHub does, without saying its head.
func (r *Repo) emitComment(action, sender string, c *Comment) {
	issue := r.plainIssueJSON(c.Number)
	if p := r.findPull(c.Number); p != nil {
		full := r.pullJSON(p)
		issue["state"], issue["title"], issue["user"] = full["state"], full["title"], full["user"]
		issue["pull_request"] = object{"url": full["url"], "html_url": full["html_url"], "merged_at": full["merged_at"]}
	}
	payload := object{"action": action, "issue": issue, "comment": r.commentJSON(c)}
	if action == "edited" {
		payload["changes"] = object{}
	}
	r.emit("issue_comment", sender, payload)
}

func (r *Repo) listComments(c *call) reply {
	if !r.hasIssue(c.id()) {
		return notFound()
	}
	var items []object
	for _, comment := range r.comments {
		if comment.Number == int(c.id()) {
			items = append(items, r.commentJSON(comment))
		}
	}
	return r.s.page(c, "", items)
}

const badBody = "Body is blank or too long (maximum is 65536 characters)"

func commentBody(c *call) (string, bool) {
	var in struct{ Body string }
	fits := c.decode(&in) && strings.TrimSpace(in.Body) != "" && len(in.Body) <= maxBody
	return in.Body, fits
}

func (r *Repo) createComment(c *call) reply {
	if !r.hasIssue(c.id()) {
		return notFound()
	}
	body, fits := commentBody(c)
	if !fits {
		return invalid(badBody)
	}
	return created(r.commentJSON(r.comment(Bot, int(c.id()), body)))
}

// updateComment lets the App edit anybody's comment, as any writer can.
func (r *Repo) updateComment(c *call) reply {
	comment := r.findComment(c.id())
	if comment == nil {
		return notFound()
	}
	body, fits := commentBody(c)
	if !fits {
		return invalid(badBody)
	}
	comment.Body = body
	comment.Edits++
	r.emitComment("edited", Bot, comment)
	return ok(r.commentJSON(comment))
}

func (r *Repo) createReaction(c *call) reply {
	comment := r.findComment(c.id())
	if comment == nil {
		return notFound()
	}
	var in struct{ Content string }
	if !c.decode(&in) || !slices.Contains([]string{"+1", "-1", "laugh", "confused", "heart", "hooray", "rocket", "eyes"}, in.Content) {
		return invalid("content is not a reaction")
	}
	reaction := r.s.reactionJSON(comment, Bot, in.Content)
	if slices.Contains(comment.Reactions, in.Content) {
		return ok(reaction)
	}
	comment.Reactions = append(comment.Reactions, in.Content)
	return created(reaction)
}
