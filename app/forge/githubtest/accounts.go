package githubtest

import (
	"slices"
)

// installation is the App on one owner's account.
type installation struct {
	id        int64
	owner     string
	suspended bool
}

func (s *Server) install(repos ...*Repo) {
	owner := repos[0].Owner
	i := slices.IndexFunc(s.installations, func(in *installation) bool { return in.owner == owner })
	known := i >= 0
	if !known {
		i, s.installations = len(s.installations), append(s.installations, &installation{id: s.newID(), owner: owner})
	}
	in := s.installations[i]
	var listed []object
	for _, r := range repos {
		r.installed, r.Installation, listed = true, in.id, append(listed, r.briefJSON())
	}
	if !known {
		s.announce(in, "installation", object{"action": "created", "repositories": listed})
		return
	}
	s.announce(in, "installation_repositories", object{
		"action": "added", "repository_selection": "selected", "repositories_added": listed, "repositories_removed": []object{},
	})
}

// Install puts the App on repositories of one owner that lack it, in one act.
func (s *Server) Install(repos ...*Repo) {
	defer s.lock()()
	s.install(repos...)
}

// Uninstall takes the App off the repository, and off its owner's account if
// that was the last one there.
func (r *Repo) Uninstall() {
	s := r.s
	defer s.lock()()
	if !r.installed {
		s.t.Fatalf("githubtest: the App is not installed on %s", r.fullName())
	}
	r.installed = false
	i := slices.IndexFunc(s.installations, func(in *installation) bool { return in.id == r.Installation })
	if slices.ContainsFunc(s.repos, func(o *Repo) bool { return o.installed && o.Installation == r.Installation }) {
		s.announce(s.installations[i], "installation_repositories", object{
			"action": "removed", "repository_selection": "selected",
			"repositories_added": []object{}, "repositories_removed": []object{r.briefJSON()},
		})
		return
	}
	s.announce(s.installations[i], "installation", object{"action": "deleted", "repositories": []object{r.briefJSON()}})
	s.installations = slices.Delete(s.installations, i, i+1)
}

func (s *Server) announce(in *installation, event string, payload object) {
	payload["installation"], payload["sender"] = s.installationJSON(in), s.userJSON(in.owner)
	payload["requester"] = nil
	s.send(event, payload)
}

// SetRole gives a person a role in the repository: admin, maintain, write,
// triage, read or none. At first the owner is an admin and nobody else has one.
func (r *Repo) SetRole(login, role string) {
	defer r.s.lock()()
	if permissionOf(role) == "" {
		r.s.t.Fatalf("githubtest: %q is not a role", role)
	}
	r.s.accountID(login)
	r.roles[login] = role
}

func permissionOf(role string) string {
	return map[string]string{
		"admin": "admin", "maintain": "write", "write": "write", "triage": "read", "read": "read", "none": "none",
	}[role]
}

func (r *Repo) getPermission(c *call) reply {
	login := c.PathValue("login")
	if r.s.accounts[login] == 0 {
		return notFound()
	}
	role := r.roles[login]
	if role == "" {
		role = "none"
	}
	return ok(object{"permission": permissionOf(role), "role_name": role, "user": r.s.userJSON(login).with(object{"role_name": role})})
}

func (s *Server) getApp(*call) reply { return ok(s.appJSON(AppID)) }

func (s *Server) getUser(c *call) reply {
	login := c.PathValue("login")
	if login != Bot && login != WorkflowBot && s.accounts[login] == 0 {
		return notFound()
	}
	return ok(s.profileJSON(login))
}

func (s *Server) listInstallations(c *call) reply {
	var items []object
	for _, in := range s.installations {
		items = append(items, s.installationJSON(in))
	}
	return s.page(c, "", items)
}

func (s *Server) getInstallation(c *call) reply {
	name := c.PathValue("owner") + "/" + c.PathValue("repo")
	if r := s.renamedFrom(name); r != nil && r.installed {
		return r.redirect(c, name)
	}
	if r := s.find(name); r != nil && r.installed {
		return ok(s.installationJSON(s.installation(r.Installation)))
	}
	return notFound()
}

func (s *Server) listRepositories(c *call) reply {
	var items []object
	for _, r := range s.repos {
		if c.token.reaches(r) {
			items = append(items, r.repoJSON())
		}
	}
	return s.page(c, "repositories", items)
}

// accountID opens an account for a login when it is first mentioned.
func (s *Server) accountID(login string) int64 {
	if s.accounts[login] == 0 {
		s.accounts[login] = s.newID()
	}
	return s.accounts[login]
}
