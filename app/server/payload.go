package server

import (
	"encoding/json"
	"fmt"
	"strings"

	"ork/app/ledger"
	"ork/app/queue"
)

// ledgerRef is pushed to after every batch of trials. Waking on that would have
// ork chase its own tail.
const ledgerRef = "refs/heads/" + ledger.Branch

// payload is the little that ork reads of any webhook, so that a change to the
// hundreds of other fields cannot make one unreadable.
type payload struct {
	Action       string
	Ref          string
	Sender       account
	Installation struct {
		ID      int64
		Account account
	}
	Repository   repository
	Repositories []repository
	Added        []repository `json:"repositories_added"`
	Issue        struct {
		Number      int
		PullRequest *struct{} `json:"pull_request"`
	}
	Comment struct {
		ID   int64
		User account
		Body string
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
// look at. All have the same owner.
func parse(kind string, body []byte) ([]queue.Event, error) {
	read := reader(kind)
	if read == nil {
		return nil, nil
	}
	var p payload
	if err := json.Unmarshal(body, &p); err != nil {
		return nil, fmt.Errorf("the body is not the JSON of a %s event: %w", kind, err)
	}
	events := read(&p)
	for _, e := range events {
		if e.Repo.Installation == 0 {
			return nil, fmt.Errorf("this %s names no installation: send the App's webhook here, not a repository's", kind)
		}
		if e.Repo.ID == 0 || e.Repo.Owner == "" || e.Repo.Name == "" {
			return nil, fmt.Errorf("this %s names no repository", kind)
		}
	}
	return events, nil
}

func reader(kind string) func(*payload) []queue.Event {
	switch kind {
	case "pull_request":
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
		return readInstallation
	}
	return nil
}

func (p *payload) about(e queue.Event) []queue.Event {
	r := p.Repository
	e.Repo = queue.Repo{Installation: p.Installation.ID, ID: r.ID, Owner: r.Owner.Login, Name: r.Name}
	return []queue.Event{e}
}

func readPush(p *payload) []queue.Event {
	if p.Ref == ledgerRef {
		return nil
	}
	return p.about(queue.Event{})
}

// readComment passes over edits, since the editor need not be the author.
func readComment(p *payload) []queue.Event {
	c := p.Comment
	if p.Action != "created" || c.User.Type == "Bot" || !isCommand(c.Body) {
		return nil
	}
	return p.about(queue.Event{Comment: &queue.Comment{
		ID: c.ID, Number: p.Issue.Number, IsPull: p.Issue.PullRequest != nil, Author: c.User.Login, Body: c.Body,
	}})
}

func isCommand(text string) bool {
	rest, ok := strings.CutPrefix(text, "/ork")
	return ok && (rest == "" || strings.ContainsAny(rest[:1], " \t\r\n"))
}

func (p *payload) rerun(c check) []queue.Event {
	if p.Action != "rerequested" {
		return nil
	}
	return p.about(queue.Event{Rerun: &queue.Rerun{Head: c.HeadSHA, Sender: p.Sender.Login}})
}

// readInstallation passes over lost access: ork could do nothing there.
func readInstallation(p *payload) []queue.Event {
	if p.Action == "deleted" || p.Action == "suspend" {
		return nil
	}
	var events []queue.Event
	for _, r := range append(p.Repositories, p.Added...) {
		events = append(events, queue.Event{Repo: queue.Repo{
			Installation: p.Installation.ID, ID: r.ID, Owner: p.Installation.Account.Login, Name: r.Name,
		}})
	}
	return events
}
