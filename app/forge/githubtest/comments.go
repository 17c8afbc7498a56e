package githubtest

import (
	"slices"
	"strings"
	"time"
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

	created, updated time.Time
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
	gone := r.mustComment(id)
	r.comments = slices.DeleteFunc(r.comments, func(c *Comment) bool { return c == gone })
	r.emitComment("deleted", login, gone, nil)
}

// EditComment edits anybody's comment, as any writer can.
func (r *Repo) EditComment(login string, id int64, body string) {
	defer r.s.lock()()
	r.edit(login, r.mustComment(id), body)
}

// SkewComment dates a comment's update a second after its creation, as GitHub
// sometimes does with no edit.
func (r *Repo) SkewComment(id int64) {
	defer r.s.lock()()
	c := r.mustComment(id)
	c.updated = c.created.Add(time.Second)
}

func (r *Repo) mustComment(id int64) *Comment {
	c := r.findComment(id)
	if c == nil {
		r.s.t.Fatalf("githubtest: %s has no comment %d", r.fullName(), id)
	}
	return c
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

func (r *Repo) findComment(id int64) *Comment {
	if i := slices.IndexFunc(r.comments, func(c *Comment) bool { return c.ID == id }); i >= 0 {
		return r.comments[i]
	}
	return nil
}

func (r *Repo) comment(login string, number int, body string) *Comment {
	c := &Comment{ID: r.s.newID(), Number: number, Author: login, Body: body, created: time.Now()}
	c.updated = c.created
	r.comments = append(r.comments, c)
	r.emitComment("created", login, c, nil)
	return c
}

// edit dates the change a second after the comment at least, as GitHub's times
// go no finer and a test is quicker than any person.
func (r *Repo) edit(login string, c *Comment, body string) {
	changes := object{"body": object{"from": c.Body}}
	c.Body, c.updated = body, c.created.Add(max(time.Since(c.created), time.Second))
	c.Edits++
	r.emitComment("edited", login, c, object{"changes": changes})
}

func (r *Repo) emitComment(action, sender string, c *Comment, more object) {
	r.emit("issue_comment", sender, object{"action": action, "issue": r.issueJSON(c.Number), "comment": r.commentJSON(c)}.with(more))
}

// listAllComments heeds the direction only along with a sort, as GitHub does.
func (r *Repo) listAllComments(c *call) reply {
	query := c.URL.Query()
	since, _ := time.Parse(time.RFC3339, query.Get("since")) // without one, all time
	comments := slices.Clone(r.comments)
	if query.Get("sort") == "updated" {
		slices.SortStableFunc(comments, func(a, b *Comment) int { return a.updated.Compare(b.updated) })
	}
	if query.Has("sort") && query.Get("direction") == "desc" {
		slices.Reverse(comments)
	}
	var items []object
	for _, comment := range comments {
		if !comment.updated.Before(since) {
			items = append(items, r.commentJSON(comment))
		}
	}
	return r.s.page(c, "", items)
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
	return created(r.commentJSON(r.comment(c.token.login(), int(c.id()), body)))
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
	r.edit(c.token.login(), comment, body)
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
	reaction := r.s.reactionJSON(comment, c.token.login(), in.Content)
	if slices.Contains(comment.Reactions, in.Content) {
		return ok(reaction)
	}
	comment.Reactions = append(comment.Reactions, in.Content)
	return created(reaction)
}
