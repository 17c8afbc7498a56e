package githubtest

import (
	"fmt"
	"maps"
	"strings"
)

// longAgo is the date of whatever the stand-in keeps no date for.
const longAgo = "2020-01-01T00:00:00Z"

// with adds fields to an object, and returns it.
func (o object) with(more object) object {
	maps.Copy(o, more)
	return o
}

func (s *Server) userJSON(login string) object {
	kind := "User"
	if strings.HasSuffix(login, "[bot]") {
		kind = "Bot"
	} else if s.registry.organisations[login] {
		kind = "Organization"
	}
	id, url := s.accountID(login), s.URL+"/users/"+login
	return object{
		"login": login, "id": id, "node_id": fmt.Sprint("U_", id), "type": kind, "site_admin": false,
		"url": url, "html_url": s.URL + "/" + login, "avatar_url": fmt.Sprint(s.URL, "/avatars/u/", id), "gravatar_id": "",
		"events_url": url + "/events{/privacy}", "received_events_url": url + "/received_events",
		"followers_url": url + "/followers", "following_url": url + "/following{/other_user}",
		"gists_url": url + "/gists{/gist_id}", "organizations_url": url + "/orgs", "repos_url": url + "/repos",
		"starred_url": url + "/starred{/owner}{/repo}", "subscriptions_url": url + "/subscriptions",
	}
}

// profileJSON is an account as it is given when asked for by name.
func (s *Server) profileJSON(login string) object {
	return s.userJSON(login).with(object{
		"user_view_type": "public", "name": nil, "email": nil, "bio": nil, "blog": "", "company": nil, "location": nil, "hireable": nil,
		"followers": 0, "following": 0, "public_gists": 0, "public_repos": 0, "created_at": longAgo, "updated_at": longAgo,
	})
}

func (s *Server) installationJSON(in *installation) object {
	url := fmt.Sprint(s.URL, "/app/installations/", in.id)
	// GitHub's description has the account be a user and an enterprise at once.
	account := s.userJSON(in.owner).with(object{"name": in.owner, "slug": in.owner, "created_at": longAgo, "updated_at": longAgo})
	o := object{
		"id": in.id, "account": account, "app_id": AppID, "app_slug": appSlug,
		"repository_selection": "selected", "target_id": s.accountID(in.owner), "target_type": "User",
		"permissions": s.granted(), "events": s.registry.events, "single_file_name": nil,
		"access_tokens_url": url + "/access_tokens", "repositories_url": s.URL + "/installation/repositories",
		"html_url":   fmt.Sprint(s.URL, "/settings/installations/", in.id),
		"created_at": longAgo, "updated_at": longAgo, "suspended_at": nil, "suspended_by": nil,
	}
	if in.suspended {
		o["suspended_at"], o["suspended_by"] = longAgo, s.userJSON(in.owner)
	}
	return o
}

func (s *Server) appJSON(id int64) object {
	slug := appSlug
	if id != AppID {
		slug = fmt.Sprint("app-", id)
	}
	return object{
		"id": id, "slug": slug, "name": slug, "node_id": fmt.Sprint("A_", id), "description": "",
		"owner": s.userJSON(slug + "-owner"), "permissions": appPermissions(), "events": appEvents(),
		"html_url": s.URL + "/apps/" + slug, "external_url": "https://example.com", "created_at": longAgo, "updated_at": longAgo,
	}
}

func appPermissions() map[string]string {
	return map[string]string{
		"checks": "write", "contents": "write", "issues": "write", "merge_queues": "read", "metadata": "read",
		"pull_requests": "write", "statuses": "write",
	}
}

func appEvents() []string {
	return []string{"check_run", "check_suite", "issue_comment", "merge_group", "pull_request", "push", "repository"}
}

func (r *Repo) briefJSON() object {
	return object{"id": r.ID, "node_id": fmt.Sprint("R_", r.ID), "name": r.Name, "full_name": r.fullName(), "private": !r.settings.Public}
}

func (r *Repo) repoJSON() object {
	url := r.apiURL()
	return r.briefJSON().with(object{
		"owner": r.s.userJSON(r.Owner), "fork": r.parent != nil, "default_branch": Main, "archived": r.settings.Archived, "disabled": false,
		"visibility": map[bool]string{false: "private", true: "public"}[r.settings.Public], "description": nil, "homepage": nil, "language": nil, "license": nil, "topics": []string{},
		"created_at": stamp(r.created), "updated_at": stamp(r.created), "pushed_at": stamp(r.pushed),
		"has_issues": !r.settings.NoIssues, "has_projects": false, "has_wiki": false, "has_pages": false, "has_downloads": false, "has_discussions": false,
		"size": 0, "forks": 0, "forks_count": 0, "network_count": 0, "open_issues": 0, "open_issues_count": 0,
		"stargazers_count": 0, "subscribers_count": 0, "watchers": 0, "watchers_count": 0,

		"url": url, "html_url": r.htmlURL(), "clone_url": r.CloneURL(), "mirror_url": nil, "svn_url": r.htmlURL(),
		"git_url": "git://example.com/" + r.fullName() + ".git", "ssh_url": "git@example.com:" + r.fullName() + ".git",
		"archive_url": url + "/{archive_format}{/ref}", "assignees_url": url + "/assignees{/user}",
		"blobs_url": url + "/git/blobs{/sha}", "branches_url": url + "/branches{/branch}",
		"collaborators_url": url + "/collaborators{/collaborator}", "comments_url": url + "/comments{/number}",
		"commits_url": url + "/commits{/sha}", "compare_url": url + "/compare/{base}...{head}",
		"contents_url": url + "/contents/{+path}", "contributors_url": url + "/contributors",
		"deployments_url": url + "/deployments", "downloads_url": url + "/downloads", "events_url": url + "/events",
		"forks_url": url + "/forks", "git_commits_url": url + "/git/commits{/sha}", "git_refs_url": url + "/git/refs{/sha}",
		"git_tags_url": url + "/git/tags{/sha}", "hooks_url": url + "/hooks",
		"issue_comment_url": url + "/issues/comments{/number}", "issue_events_url": url + "/issues/events{/number}",
		"issues_url": url + "/issues{/number}", "keys_url": url + "/keys{/key_id}", "labels_url": url + "/labels{/name}",
		"languages_url": url + "/languages", "merges_url": url + "/merges", "milestones_url": url + "/milestones{/number}",
		"notifications_url": url + "/notifications{?since,all,participating}", "pulls_url": url + "/pulls{/number}",
		"releases_url": url + "/releases{/id}", "stargazers_url": url + "/stargazers", "statuses_url": url + "/statuses/{sha}",
		"subscribers_url": url + "/subscribers", "subscription_url": url + "/subscription", "tags_url": url + "/tags",
		"teams_url": url + "/teams", "trees_url": url + "/git/trees{/sha}",
	})
}

// pushJSON lists no commits. GitHub's list can be cut short, so nothing may
// rely on it.
func (r *Repo) pushJSON(sender, branch, before, after string) object {
	orZeros := func(commit string) string { return commit + strings.Repeat("0", 40-len(commit)) }
	return object{
		"ref": "refs/heads/" + branch, "before": orZeros(before), "after": orZeros(after),
		"created": before == "", "deleted": after == "",
		"forced":   before != "" && after != "" && !r.contains(after, before),
		"base_ref": nil, "pusher": object{"name": sender}, "commits": []object{}, "head_commit": nil,
		"compare": fmt.Sprintf("%s/compare/%.12s...%.12s", r.htmlURL(), orZeros(before), orZeros(after)),
	}
}

func (r *Repo) commitJSON(id string) object {
	f := strings.SplitN(r.git("show", "--no-patch", "--format=%T%n%cI%n%an%n%ae%n%cn%n%ce%n%B", id, "--")+"\n", "\n", 7)
	return object{
		"id": id, "tree_id": f[0], "timestamp": f[1], "message": strings.TrimSpace(f[6]),
		"author": object{"name": f[2], "email": f[3]}, "committer": object{"name": f[4], "email": f[5]},
	}
}
