package githubtest

import (
	"net/http"
	"slices"
	"strings"
)

// Settings are the ways in which a repository can differ from the usual one.
type Settings struct {
	NoMergeCommits  bool // squashes are allowed
	NoDrafts        bool // as for a private repository on some plans
	NoIssues        bool
	NoWorkflowPulls bool // a workflow's token may not open pull requests
	Archived        bool
	Public          bool // only its description changes: tokens reach it as before
}

// Configure replaces the repository's settings.
func (r *Repo) Configure(settings Settings) {
	defer r.s.lock()()
	was := r.settings.Archived
	r.settings = settings
	if settings.Archived != was {
		r.emit("repository", r.Owner, object{"action": map[bool]string{true: "archived", false: "unarchived"}[settings.Archived]})
	}
}

// Rename gives the repository another name. The old one redirects, until
// another repository takes it.
func (r *Repo) Rename(name string) {
	defer r.s.lock()()
	if r.s.find(r.Owner+"/"+name) != nil {
		r.s.t.Fatalf("githubtest: %s/%s is taken", r.Owner, name)
	}
	from := r.Name
	r.formerly, r.Name = append(r.formerly, strings.ToLower(r.fullName())), name
	r.emit("repository", r.Owner, object{"action": "renamed", "changes": object{"repository": object{"name": object{"from": from}}}})
}

// renamedFrom finds the repository that once had a name which none has now.
func (s *Server) renamedFrom(fullName string) *Repo {
	for _, r := range s.repos {
		if slices.Contains(r.formerly, strings.ToLower(fullName)) && s.find(fullName) == nil {
			return r
		}
	}
	return nil
}

// redirect answers a call that used the repository's former name.
func (r *Repo) redirect(c *call, former string) reply {
	status := http.StatusTemporaryRedirect
	if c.Method == http.MethodGet {
		status = http.StatusMovedPermanently
	}
	moved := refuse(status, "Moved Permanently")
	moved.location = r.s.URL + strings.Replace(c.URL.RequestURI(), "/repos/"+former, "/repos/"+r.fullName(), 1)
	return moved
}

// Suspend suspends the App's installation on the owner's account, or ends that.
func (r *Repo) Suspend(suspended bool) {
	defer r.s.lock()()
	in := r.s.installation(r.Installation)
	if in == nil {
		r.s.t.Fatalf("githubtest: the App is not installed on %s", r.Owner)
		return
	}
	in.suspended = suspended
	r.s.announce(in, "installation", object{"action": map[bool]string{true: "suspend", false: "unsuspend"}[suspended]})
}

func (s *Server) installation(id int64) *installation {
	if i := slices.IndexFunc(s.installations, func(in *installation) bool { return in.id == id }); i >= 0 {
		return s.installations[i]
	}
	return nil
}

func (s *Server) suspended(installation int64) bool {
	in := s.installation(installation)
	return in != nil && in.suspended
}

const suspendedMessage = "This installation has been suspended"
