package githubtest

import (
	"cmp"
	"fmt"
	"strings"
)

// pullJSON is a pull request as lists give it, which is without "merged".
func (r *Repo) pullJSON(p *Pull) object {
	side := func(in *Repo, branch, commit string) object {
		return object{"label": in.Owner + ":" + branch, "ref": branch, "sha": commit, "user": r.s.userJSON(in.Owner), "repo": in.repoJSON()}
	}
	url, issue := fmt.Sprint(r.apiURL(), "/pulls/", p.Number), fmt.Sprint(r.apiURL(), "/issues/", p.Number)
	page, statuses, remark := fmt.Sprint(r.htmlURL(), "/pull/", p.Number), r.apiURL()+"/statuses/"+p.Head, r.apiURL()+"/pulls/comments{/number}"
	link := func(url string) object { return object{"href": url} }
	o := object{
		"id": p.id, "node_id": pullNode(p), "number": p.Number, "state": apiState(p), "draft": p.Draft,
		"title": p.Title, "body": orNull(p.Body), "user": r.s.userJSON(p.Author), "author_association": "NONE",
		"head": side(r.source(p), p.Branch, p.Head), "base": side(r, p.Base, r.branches[p.Base]),
		"created_at": stamp(p.created), "updated_at": stamp(p.updated), "closed_at": nil, "merged_at": nil,
		// Until the merge this names a test commit, on which nothing may rely.
		"merge_commit_sha": cmp.Or(p.MergeCommit, strings.Repeat("7e57", 10)),

		"assignee": nil, "assignees": []object{}, "requested_reviewers": []object{}, "requested_teams": []object{},
		"labels": []object{}, "milestone": nil, "locked": false, "active_lock_reason": nil, "auto_merge": nil,
		"url": url, "html_url": page, "diff_url": page + ".diff", "patch_url": page + ".patch",
		"issue_url": issue, "comments_url": issue + "/comments", "commits_url": url + "/commits",
		"review_comments_url": url + "/comments", "review_comment_url": remark, "statuses_url": statuses,
		"_links": object{
			"self": link(url), "html": link(page), "issue": link(issue), "comments": link(issue + "/comments"),
			"commits": link(url + "/commits"), "review_comments": link(url + "/comments"),
			"review_comment": link(remark), "statuses": link(statuses),
		},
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
// GitHub may also be whenever it is asked. It counts nothing.
func (r *Repo) fullPullJSON(p *Pull) object {
	return r.pullJSON(p).with(object{
		"merged": p.State == "merged", "merged_by": nil, "mergeable": nil, "mergeable_state": "unknown", "maintainer_can_modify": false,
		"additions": 0, "deletions": 0, "changed_files": 0, "commits": 0, "comments": 0, "review_comments": 0,
	})
}

// commentJSON gives everybody the association NONE, which even a writer can
// have: it says nothing about permission.
func (r *Repo) commentJSON(c *Comment) object {
	url := fmt.Sprint(r.apiURL(), "/issues/comments/", c.ID)
	return object{
		"id": c.ID, "node_id": fmt.Sprint("IC_", c.ID), "body": c.Body, "user": r.s.userJSON(c.Author), "author_association": "NONE",
		"performed_via_github_app": nil, "reactions": reactionsJSON(url, c.Reactions...),
		"created_at": stamp(c.created), "updated_at": stamp(c.updated),
		"url": url, "issue_url": fmt.Sprint(r.apiURL(), "/issues/", c.Number),
		"html_url": fmt.Sprint(r.pageOf(c.Number), "#issuecomment-", c.ID),
	}
}

// reactionsJSON counts the reactions to what is at url.
func reactionsJSON(url string, reactions ...string) object {
	counts := map[string]int{"+1": 0, "-1": 0, "laugh": 0, "confused": 0, "heart": 0, "hooray": 0, "eyes": 0, "rocket": 0}
	for _, content := range reactions {
		counts[content]++
	}
	o := object{"url": url + "/reactions", "total_count": len(reactions)}
	for content, n := range counts {
		o[content] = n
	}
	return o
}

func (s *Server) reactionJSON(c *Comment, login, content string) object {
	return object{"id": c.ID, "node_id": fmt.Sprint("RE_", c.ID), "content": content, "user": s.userJSON(login), "created_at": longAgo}
}
