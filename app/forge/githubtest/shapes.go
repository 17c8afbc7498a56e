package githubtest

import (
	"cmp"
	"fmt"
	"maps"
	"strings"
)

func (s *Server) userJSON(login string) object {
	kind := "User"
	if strings.HasSuffix(login, "[bot]") {
		kind = "Bot"
	}
	id := s.accountID(login)
	return object{"login": login, "id": id, "node_id": fmt.Sprint("U_", id), "type": kind, "site_admin": false, "html_url": s.URL + "/" + login}
}

func (s *Server) installationJSON(in *installation) object {
	return object{
		"id": in.id, "account": s.userJSON(in.owner), "app_id": AppID, "app_slug": appSlug,
		"repository_selection": "selected", "target_type": "User", "suspended_at": nil,
	}
}

func appJSON(id int64) object {
	slug := appSlug
	if id != AppID {
		slug = fmt.Sprint("app-", id)
	}
	return object{"id": id, "slug": slug, "name": slug, "node_id": fmt.Sprint("A_", id)}
}

func (r *Repo) briefJSON() object {
	return object{"id": r.ID, "node_id": fmt.Sprint("R_", r.ID), "name": r.Name, "full_name": r.fullName(), "private": true}
}

func (r *Repo) repoJSON() object {
	o := r.briefJSON()
	maps.Copy(o, object{
		"owner": r.s.userJSON(r.Owner), "fork": r.parent != nil, "default_branch": Main, "archived": false,
		"url": r.apiURL(), "html_url": r.htmlURL(), "clone_url": r.CloneURL(),
	})
	return o
}

func (r *Repo) pushJSON(sender, branch, before, after string) object {
	orZeros := func(commit string) string { return commit + strings.Repeat("0", 40-len(commit)) }
	return object{
		"ref": "refs/heads/" + branch, "before": orZeros(before), "after": orZeros(after),
		"created": before == "", "deleted": after == "",
		"forced":   before != "" && after != "" && !r.contains(after, before),
		"base_ref": nil, "pusher": object{"name": sender},
	}
}

// pullJSON is a pull request as lists give it, which is without "merged".
func (r *Repo) pullJSON(p *Pull) object {
	side := func(in *Repo, branch, commit string) object {
		return object{"label": in.Owner + ":" + branch, "ref": branch, "sha": commit, "user": r.s.userJSON(in.Owner), "repo": in.repoJSON()}
	}
	o := object{
		"id": p.id, "node_id": pullNode(p), "number": p.Number, "state": apiState(p), "draft": p.Draft,
		"title": p.Title, "body": orNull(p.Body), "user": r.s.userJSON(p.Author),
		"url": fmt.Sprint(r.apiURL(), "/pulls/", p.Number), "html_url": fmt.Sprint(r.htmlURL(), "/pull/", p.Number),
		"head": side(r.source(p), p.Branch, p.Head), "base": side(r, p.Base, r.branches[p.Base]),
		"closed_at": nil, "merged_at": nil,
		// Until the merge this names a test commit, on which nothing may rely.
		"merge_commit_sha": cmp.Or(p.MergeCommit, strings.Repeat("7e57", 10)),
	}
	if p.State != "open" {
		o["closed_at"] = stamp(p.ended)
	}
	if p.State == "merged" {
		o["merged_at"] = stamp(p.ended)
	}
	return o
}

// fullPullJSON is forever still working out whether a merge is possible, which
// GitHub may also be whenever it is asked.
func (r *Repo) fullPullJSON(p *Pull) object {
	o := r.pullJSON(p)
	o["merged"], o["mergeable"], o["mergeable_state"] = p.State == "merged", nil, "unknown"
	return o
}

func (r *Repo) checkJSON(run *Check) object {
	suite := r.suiteJSON(run.App, run.Head)
	return object{
		"id": run.ID, "node_id": fmt.Sprint("CR_", run.ID), "name": run.Name, "head_sha": run.Head,
		"status": run.Status, "conclusion": orNull(run.Conclusion), "details_url": orNull(run.DetailsURL),
		"html_url": fmt.Sprint(r.htmlURL(), "/runs/", run.ID),
		"output":   object{"title": orNull(run.Title), "summary": orNull(run.Summary), "text": nil, "annotations_count": 0},
		"app":      appJSON(run.App), "check_suite": suite, "pull_requests": suite["pull_requests"],
	}
}

// suiteJSON names neither branch nor pull request for a fork's commit.
func (r *Repo) suiteJSON(app int64, head string) object {
	branch, pulls := "", []object{}
	for _, p := range r.pulls {
		if p.Head == head && p.From == nil && p.State == "open" {
			branch, pulls = p.Branch, append(pulls, object{"id": p.id, "number": p.Number})
		}
	}
	return object{"id": r.ID, "head_sha": head, "head_branch": orNull(branch), "pull_requests": pulls, "app": appJSON(app)}
}

// commentJSON gives everybody the association NONE, which even a writer can
// have: it says nothing about permission.
func (r *Repo) commentJSON(c *Comment) object {
	return object{
		"id": c.ID, "node_id": fmt.Sprint("IC_", c.ID), "body": c.Body, "user": r.s.userJSON(c.Author),
		"author_association": "NONE", "issue_url": fmt.Sprint(r.apiURL(), "/issues/", c.Number),
	}
}
