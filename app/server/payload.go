package server

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"ork/app/ledger"
	"ork/app/queue"
)

// ledgerRef is pushed to after every batch of trials. Waking on that would have
// ork chase its own tail.
const ledgerRef = "refs/heads/" + ledger.Branch

// payload is the little that ork reads of any webhook, so that a change to the
// hundreds of other fields cannot make one unreadable.
type payload struct {
	Action          string
	Ref             string
	Forced, Deleted bool
	Sender          account
	Installation    struct {
		ID      int64
		Account account
	}
	Repository   repository
	Repositories []repository
	Added        []repository `json:"repositories_added"`
	Removed      []repository `json:"repositories_removed"`
	Issue        struct {
		Number      int
		PullRequest *struct{} `json:"pull_request"`
	}
	Comment struct {
		ID      int64
		User    account
		Body    string
		Created time.Time `json:"created_at"`
	}
	CheckRun   check `json:"check_run"`
	CheckSuite check `json:"check_suite"`
}

type account struct{ Login, Type string }

type repository struct {
	ID    int64
	Name  string
	Owner account
}

type check struct {
	HeadSHA string `json:"head_sha"`
}

// parse returns an event for each repository that a webhook gives ork reason to
// look at. All have the same owner. known lists an installation's repositories.
func parse(kind string, body []byte, known func(installation int64) []queue.Repo) ([]queue.Event, error) {
	read := reader(kind, known)
	if read == nil {
		return nil, nil
	}
	var p payload
	if err := json.Unmarshal(body, &p); err != nil {
		return nil, fmt.Errorf("the body is not the JSON of a %s event: %w", kind, err)
	}
	events := read(&p)
	for i := range events {
		e := &events[i]
		e.Kind, e.Action, e.Sender = kind, p.Action, p.Sender.Login
		if e.Repo.Installation == 0 {
			return nil, fmt.Errorf("this %s names no installation: send the App's webhook here, not a repository's", kind)
		}
		if e.Repo.ID == 0 || e.Repo.Owner == "" || e.Repo.Name == "" {
			return nil, fmt.Errorf("this %s names no repository", kind)
		}
	}
	return events, nil
}

func reader(kind string, known func(int64) []queue.Repo) func(*payload) []queue.Event {
	switch kind {
	case "pull_request", "merge_group", "repository":
		return func(p *payload) []queue.Event { return p.about(queue.Event{}) }
	case "push":
		return readPush
	case "issue_comment":
		return readComment
	case "check_run":
		return func(p *payload) []queue.Event { return p.rerun(p.CheckRun) }
	case "check_suite":
		return func(p *payload) []queue.Event { return p.rerun(p.CheckSuite) }
	case "installation", "installation_repositories":
		return func(p *payload) []queue.Event { return p.installed(known) }
	}
	return nil
}

func (p *payload) about(e queue.Event) []queue.Event {
	r := p.Repository
	e.Repo = queue.Repo{Installation: p.Installation.ID, ID: r.ID, Owner: r.Owner.Login, Name: r.Name}
	return []queue.Event{e}
}

// readPush lets through a ledger that was rewound or deleted, which is never
// ork's own doing.
func readPush(p *payload) []queue.Event {
	if p.Ref == ledgerRef && !p.Forced && !p.Deleted {
		return nil
	}
	return p.about(queue.Event{})
}

// readComment passes over edits, since the editor need not be the author.
// Whether a mention is a command, and not quoted or fenced, is the bot's to say.
func readComment(p *payload) []queue.Event {
	c := p.Comment
	if p.Action != "created" || c.User.Type == "Bot" || !strings.Contains(strings.ToLower(c.Body), "/ork") {
		return nil
	}
	return p.about(queue.Event{Comment: &queue.Comment{
		ID: c.ID, Number: p.Issue.Number, IsPull: p.Issue.PullRequest != nil, Author: c.User.Login, Body: c.Body,
		Created: c.Created.UTC(),
	}})
}

func (p *payload) rerun(c check) []queue.Event {
	if p.Action != "rerequested" {
		return nil
	}
	return p.about(queue.Event{Rerun: &queue.Rerun{Head: c.HeadSHA, Sender: p.Sender.Login}})
}

// installed reads access that was gained or lost. An event about a whole
// installation, such as its suspension, need not list its repositories.
func (p *payload) installed(known func(int64) []queue.Repo) []queue.Event {
	var repos []queue.Repo
	listed := slices.Concat(p.Repositories, p.Added, p.Removed)
	for _, r := range listed {
		repos = append(repos, queue.Repo{Installation: p.Installation.ID, ID: r.ID, Name: r.Name})
	}
	if len(listed) == 0 {
		repos = known(p.Installation.ID)
	}
	events := make([]queue.Event, len(repos))
	for i, r := range repos {
		r.Owner = p.Installation.Account.Login
		if events[i].Repo = r; p.Action == "added" {
			events[i].Others = len(repos) - 1
		}
	}
	return events
}
