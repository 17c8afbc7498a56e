package github

import (
	"context"
	"strings"
	"unicode/utf8"

	gh "github.com/google/go-github/v93/github"

	"ork/app/forge"
)

// statuses posts checks as commit statuses. A check run that a workflow's token
// creates joins some workflow's suite, and may not count as a required check.
type statuses struct{ *Repo }

// fit keeps the title alone, less the four-byte characters that GitHub refuses
// there. A conclusion becomes the state of the same name, or else "error".
func (statuses) fit(c content) content {
	title := strings.Map(func(r rune) rune {
		if utf8.RuneLen(r) == utf8.UTFMax {
			return utf8.RuneError
		}
		return r
	}, c.title)
	if c.conclusion != "" && c.conclusion != "success" && c.conclusion != "failure" {
		c.conclusion = "error"
	}
	return content{conclusion: c.conclusion, title: cut(title, maxDescription)}
}

// read gives nothing for a name whose newest status is somebody else's. Any
// writer can post one, and GitHub shows it in place of ork's until ork posts again.
func (r statuses) read(ctx context.Context, h home, head string) (map[string]run, error) {
	newest := map[string]*gh.RepoStatus{}
	for s, err := range r.api.Repositories.ListStatusesIter(ctx, h.owner, h.name, head, new(fullPages())) {
		if err != nil {
			return nil, err
		}
		if s.GetID() > newest[s.GetContext()].GetID() {
			newest[s.GetContext()] = s
		}
	}
	runs := map[string]run{}
	for name, s := range newest {
		c := content{conclusion: s.GetState(), title: s.GetDescription()}
		if c.conclusion == "pending" {
			c.conclusion = ""
		}
		if r.isBot(s.GetCreator()) {
			runs[name] = newRun(s.GetID(), c)
		}
	}
	return runs, nil
}

// post always adds a status, as none can be changed.
func (r statuses) post(ctx context.Context, h home, p forge.Pull, name string, _ int64, c content) (run, error) {
	state := c.conclusion
	if state == "" {
		state = "pending"
	}
	posted, _, err := r.api.Repositories.CreateStatus(ctx, h.owner, h.name, p.Head, gh.RepoStatus{
		Context: &name, State: &state, Description: &c.title, TargetURL: new(detailsURL(h, p)),
	})
	return newRun(posted.GetID(), c), err
}
