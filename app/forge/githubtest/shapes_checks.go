package githubtest

import (
	"cmp"
	"fmt"
)

func (r *Repo) checkJSON(run *Check) object {
	suite, url := r.suiteJSON(run.App, run.Head), fmt.Sprint(r.apiURL(), "/check-runs/", run.ID)
	o := object{
		"id": run.ID, "node_id": fmt.Sprint("CR_", run.ID), "name": run.Name, "head_sha": run.Head, "external_id": "",
		"status": run.Status, "conclusion": orNull(run.Conclusion), "started_at": longAgo, "completed_at": nil,
		"url": url, "html_url": fmt.Sprint(r.htmlURL(), "/runs/", run.ID), "details_url": cmp.Or(run.DetailsURL, "https://example.com"),
		"output": object{
			"title": orNull(run.Title), "summary": orNull(run.Summary), "text": nil,
			"annotations_count": 0, "annotations_url": url + "/annotations",
		},
		"app": suite["app"], "check_suite": suite, "pull_requests": suite["pull_requests"],
	}
	if run.Status == "completed" {
		o["completed_at"] = longAgo
	}
	return o
}

// suiteJSON names neither branch nor pull request for a fork's commit.
func (r *Repo) suiteJSON(app int64, head string) object {
	side := func(branch, commit string) object {
		return object{"ref": branch, "sha": commit, "repo": object{"id": r.ID, "name": r.Name, "url": r.apiURL()}}
	}
	branch, pulls := "", []object{}
	for _, p := range r.pulls {
		if p.Head == head && p.From == nil && p.State == "open" {
			branch, pulls = p.Branch, append(pulls, object{
				"id": p.id, "number": p.Number, "url": fmt.Sprint(r.apiURL(), "/pulls/", p.Number),
				"head": side(p.Branch, p.Head), "base": side(p.Base, r.branches[p.Base]),
			})
		}
	}
	return object{
		"id": r.ID, "node_id": fmt.Sprint("CS_", r.ID), "head_sha": head, "head_branch": orNull(branch), "before": nil, "after": head,
		"status": "queued", "conclusion": nil, "pull_requests": pulls, "app": r.s.appJSON(app),
		"url": fmt.Sprint(r.apiURL(), "/check-suites/", r.ID), "created_at": longAgo, "updated_at": longAgo,
	}
}

// fullSuiteJSON is a suite as its own webhooks give it.
func (r *Repo) fullSuiteJSON(app int64, head string) object {
	owner := r.s.appJSON(app)
	delete(owner, "events") // here the description knows no merge_group among them
	return r.suiteJSON(app, head).with(object{
		"app": owner, "head_commit": r.commitJSON(head), "latest_check_runs_count": 0,
		"check_runs_url": fmt.Sprint(r.apiURL(), "/check-suites/", r.ID, "/check-runs"),
	})
}
