package githubtest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"time"
)

// Issue is an issue that is not a pull request.
type Issue struct {
	Number              int
	Author, Title, Body string
	State               string // open or closed
	Pinned              bool
	Edits               int

	created, updated time.Time
}

// OpenIssue has the owner open an issue, and returns its number.
func (r *Repo) OpenIssue() int {
	defer r.s.lock()()
	return r.openIssue(r.Owner, fmt.Sprint("Issue ", r.lastNumber+1), "").Number
}

// Issues returns all issues, whatever their state, oldest first.
func (r *Repo) Issues() []Issue {
	defer r.s.lock()()
	var issues []Issue
	for _, i := range r.issues {
		issues = append(issues, *i)
	}
	return issues
}

// CloseIssue closes an issue.
func (r *Repo) CloseIssue(login string, number int) {
	defer r.s.lock()()
	r.setIssueState(login, r.mustIssue(number), "closed")
}

// ReopenIssue reopens an issue.
func (r *Repo) ReopenIssue(login string, number int) {
	defer r.s.lock()()
	r.setIssueState(login, r.mustIssue(number), "open")
}

// DeleteIssue deletes an issue and its comments.
func (r *Repo) DeleteIssue(number int) {
	defer r.s.lock()()
	gone := r.mustIssue(number)
	r.issues = slices.DeleteFunc(r.issues, func(i *Issue) bool { return i == gone })
	r.comments = slices.DeleteFunc(r.comments, func(c *Comment) bool { return c.Number == number })
}

func (r *Repo) findIssue(number int) *Issue {
	if i := slices.IndexFunc(r.issues, func(i *Issue) bool { return i.Number == number }); i >= 0 {
		return r.issues[i]
	}
	return nil
}

func (r *Repo) mustIssue(number int) *Issue {
	issue := r.findIssue(number)
	if issue == nil {
		r.s.t.Fatalf("githubtest: %s has no issue #%d", r.fullName(), number)
	}
	return issue
}

// hasIssue counts pull requests as issues, as GitHub does.
func (r *Repo) hasIssue(number int64) bool {
	return r.findIssue(int(number)) != nil || r.findPull(int(number)) != nil
}

func (r *Repo) openIssue(login, title, body string) *Issue {
	r.lastNumber++
	issue := &Issue{Number: r.lastNumber, Author: login, Title: title, Body: body, State: "open", created: time.Now(), updated: time.Now()}
	r.issues = append(r.issues, issue)
	r.emitIssue("opened", login, issue, nil)
	return issue
}

func (r *Repo) setIssueState(login string, issue *Issue, state string) {
	if issue.State != state {
		issue.State = state
		r.emitIssue(map[string]string{"open": "reopened", "closed": "closed"}[state], login, issue, nil)
	}
}

func (r *Repo) emitIssue(action, sender string, issue *Issue, more object) {
	issue.updated = time.Now()
	r.emit("issues", sender, object{"action": action, "issue": r.issueJSON(issue.Number)}.with(more))
}

// listIssues gives pull requests too, as GitHub does.
func (r *Repo) listIssues(c *call) reply {
	query := c.URL.Query()
	state, creator := cmp.Or(query.Get("state"), "open"), query.Get("creator")
	var items []object
	for number := r.lastNumber; number > 0; number-- {
		if i := r.asIssue(number); i != nil && (state == "all" || state == i.State) && (creator == "" || creator == i.Author) {
			items = append(items, r.issueJSON(number))
		}
	}
	if query.Get("direction") == "asc" {
		slices.Reverse(items)
	}
	return r.s.page(c, "", items)
}

func issuesOff() reply {
	return refuse(http.StatusGone, "Issues has been disabled in this repository.")
}

func (r *Repo) createIssue(c *call) reply {
	var in struct{ Title, Body string }
	if r.settings.NoIssues {
		return issuesOff()
	}
	if !c.decode(&in) {
		return invalid("a field has the wrong type")
	}
	if err := checkText(in.Title, in.Body); err != nil {
		return invalid(err.Error())
	}
	return created(r.issueJSON(r.openIssue(c.token.login(), in.Title, in.Body).Number))
}

func (r *Repo) updateIssue(c *call) reply {
	issue := r.findIssue(int(c.id()))
	switch {
	case r.settings.NoIssues:
		return issuesOff()
	case !r.hasIssue(c.id()) && c.id() <= int64(r.lastNumber):
		return refuse(http.StatusGone, "This issue was deleted")
	case issue == nil:
		return notFound()
	}
	in := struct{ Title, Body, State string }{issue.Title, issue.Body, issue.State}
	if !c.decode(&in) || in.State != "open" && in.State != "closed" {
		return invalid("a field has the wrong type or value")
	}
	if err := checkText(in.Title, in.Body); err != nil {
		return invalid(err.Error())
	}
	r.setIssueState(c.token.login(), issue, in.State)
	if in.Title != issue.Title || in.Body != issue.Body {
		changes := object{"title": object{"from": issue.Title}, "body": object{"from": issue.Body}}
		issue.Title, issue.Body = in.Title, in.Body
		issue.Edits++
		r.emitIssue("edited", c.token.login(), issue, object{"changes": changes})
	}
	return ok(r.issueJSON(issue.Number))
}

// asIssue gives an issue, a pull request seen as one, or nil.
func (r *Repo) asIssue(number int) *Issue {
	if p := r.findPull(number); p != nil {
		return &Issue{Number: number, Author: p.Author, Title: p.Title, Body: p.Body, State: apiState(p), created: p.created, updated: p.updated}
	}
	return r.findIssue(number)
}

func (r *Repo) issueNode(number int) string { return fmt.Sprint("I_", r.ID, "_", number) }

// pageOf is where people see an issue or a pull request.
func (r *Repo) pageOf(number int) string {
	if r.findPull(number) != nil {
		return fmt.Sprint(r.htmlURL(), "/pull/", number)
	}
	return fmt.Sprint(r.htmlURL(), "/issues/", number)
}

// issueJSON marks a pull request as GitHub does, without saying its head.
func (r *Repo) issueJSON(number int) object {
	i, url := r.asIssue(number), fmt.Sprint(r.apiURL(), "/issues/", number)
	o := object{
		"id": r.ID*1e6 + int64(number), "node_id": r.issueNode(number), "number": number, "state": i.State,
		"title": i.Title, "body": orNull(i.Body), "user": r.s.userJSON(i.Author), "author_association": "NONE",
		"assignee": nil, "assignees": []object{}, "labels": []object{}, "milestone": nil, "locked": false, "active_lock_reason": nil,
		"comments": 0, "reactions": reactionsJSON(url), "created_at": stamp(i.created), "updated_at": stamp(i.updated), "closed_at": nil,
		"url": url, "html_url": r.pageOf(number), "repository_url": r.apiURL(),
		"comments_url": url + "/comments", "events_url": url + "/events", "labels_url": url + "/labels{/name}",
	}
	if i.State != "open" {
		o["closed_at"] = stamp(i.updated)
	}
	if p := r.findPull(number); p != nil {
		full, links := r.pullJSON(p), object{}
		for _, key := range []string{"url", "html_url", "diff_url", "patch_url", "merged_at"} {
			links[key] = full[key]
		}
		o["pull_request"] = links
	}
	return o
}
