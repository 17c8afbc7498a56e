package githubtest

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// Status is a commit status.
type Status struct {
	ID                     int64
	App                    int64 // 0 for a person's
	Creator                string
	Head, Context          string
	State                  string // pending, success, failure or error
	Description, TargetURL string

	created time.Time
}

// Statuses returns everybody's statuses on a commit, oldest first.
func (r *Repo) Statuses(head string) []Status {
	defer r.s.lock()()
	return slices.DeleteFunc(slices.Clone(r.statuses), func(s Status) bool { return s.Head != head })
}

// PostStatus adds a status as s.Creator, which any writer can.
func (r *Repo) PostStatus(s Status) {
	defer r.s.lock()()
	r.addStatus(s)
}

func (r *Repo) addStatus(s Status) Status {
	s.ID, s.created = r.s.newID(), time.Now()
	r.statuses = append(r.statuses, s)
	r.runQueue()
	return s
}

// newestStatuses gives the newest of each App and context, newest first.
func (r *Repo) newestStatuses(head string) []Status {
	var newest []Status
	for _, s := range slices.Backward(r.statuses) {
		if s.Head == head && !slices.ContainsFunc(newest, func(o Status) bool { return o.App == s.App && o.Context == s.Context }) {
			newest = append(newest, s)
		}
	}
	return newest
}

func (r *Repo) createStatus(c *call) reply {
	in := struct {
		State, Context, Description string
		TargetURL                   string `json:"target_url"`
	}{Context: "default"}
	head := c.PathValue("ref")
	switch {
	case !c.decode(&in) || !slices.Contains([]string{"pending", "success", "failure", "error"}, in.State):
		return invalid("state is not included in the list")
	case r.commitAt(head) != head:
		return invalid("No commit found for SHA: " + head)
	case utf8.RuneCountInString(in.Description) > 140:
		return invalid("description is too long (maximum is 140 characters)")
	case strings.ContainsFunc(in.Description, func(c rune) bool { return utf8.RuneLen(c) == utf8.UTFMax }):
		return invalid("description doesn't accept 4-byte Unicode")
	}
	return created(r.statusJSON(r.addStatus(Status{
		App: c.token.app(), Creator: c.token.login(), Head: head,
		Context: in.Context, State: in.State, Description: in.Description, TargetURL: in.TargetURL,
	})))
}

func (r *Repo) listStatuses(c *call) reply {
	head := r.commitAt(c.PathValue("ref"))
	var items []object
	for _, s := range slices.Backward(r.statuses) {
		if s.Head == head {
			items = append(items, r.statusJSON(s))
		}
	}
	return r.s.page(c, "", items)
}

func (r *Repo) statusJSON(s Status) object {
	return object{
		"id": s.ID, "node_id": fmt.Sprint("SC_", s.ID), "url": r.apiURL() + "/statuses/" + s.Head, "avatar_url": nil,
		"state": s.State, "context": s.Context, "description": orNull(s.Description), "target_url": orNull(s.TargetURL),
		"creator": r.s.userJSON(s.Creator), "created_at": stamp(s.created), "updated_at": stamp(s.created),
	}
}
