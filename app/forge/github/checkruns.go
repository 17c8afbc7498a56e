package github

import (
	"cmp"
	"context"
	"fmt"

	gh "github.com/google/go-github/v93/github"

	"ork/app/forge"
)

// checkRuns posts checks as an App does.
type checkRuns struct{ *Repo }

func (checkRuns) fit(c content) content { return c }

// read picks the newest itself: GitHub's "latest" can give several.
func (r checkRuns) read(ctx context.Context, h home, head string) (map[string]run, error) {
	runs := map[string]run{}
	ours := &gh.ListCheckRunsOptions{AppID: &r.app.id, Filter: new("all"), ListOptions: fullPages()}
	for c, err := range r.api.Checks.ListCheckRunsForRefIter(ctx, h.owner, h.name, head, ours) {
		if err != nil {
			return nil, err
		}
		if c.GetApp().GetID() == r.app.id && c.GetID() > runs[c.GetName()].id {
			runs[c.GetName()] = newRun(c.GetID(), content{conclusion: c.GetConclusion(), title: c.GetOutput().GetTitle(), summary: c.GetOutput().GetSummary()})
		}
	}
	return runs, nil
}

func (r checkRuns) post(ctx context.Context, h home, p forge.Pull, name string, id int64, c content) (run, error) {
	output := &gh.CheckRunOutput{Title: &c.title, Summary: &c.summary}
	state, conclusion := "in_progress", (*string)(nil)
	if c.conclusion != "" {
		state, conclusion = "completed", &c.conclusion
	}
	var posted *gh.CheckRun
	var err error
	if id != 0 {
		update := gh.UpdateCheckRunOptions{Name: name, Status: &state, Conclusion: conclusion, Output: output}
		if c.details != "" {
			update.DetailsURL = &c.details
		}
		posted, _, err = r.api.Checks.UpdateCheckRun(ctx, h.owner, h.name, id, update)
	} else {
		posted, _, err = r.api.Checks.CreateCheckRun(ctx, h.owner, h.name, gh.CreateCheckRunOptions{
			Name: name, HeadSHA: p.Head, Status: &state, Conclusion: conclusion, Output: output, DetailsURL: new(cmp.Or(c.details, detailsURL(h, p))),
		})
	}
	if err != nil {
		return run{}, err
	}
	if posted.GetConclusion() != c.conclusion {
		// The run had been completed behind ork's back, and cannot be reopened.
		return run{}, fmt.Errorf("GitHub left the run as %q", posted.GetConclusion())
	}
	return newRun(posted.GetID(), c), nil
}
