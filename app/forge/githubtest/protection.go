package githubtest

import (
	"fmt"
	"net/http"
	"slices"
)

// policy is all that a repository's rules together demand of one branch.
type policy struct {
	checks []requiredCheck
	strict bool // a head must contain its base
	queue  bool // merges go through a merge queue
	// The pushes that the one who asked may not make.
	noPush, noForce, noDelete bool
}

// requiredCheck is met only by the App app, or by anybody if that is 0.
type requiredCheck struct {
	name string
	app  int64
}

// protection is a repository's rules.
type protection struct {
	offer    Offer
	rulesets []*ruleset
	classic  map[string]*classic // by branch
}

// Offer is the kinds of protection that a repository can have.
type Offer int

// Every repository starts with Both.
const (
	Both        Offer = iota
	ClassicOnly       // as on an old Enterprise Server
	Neither           // as for a private repository on the free plan
)

// SetOffer changes the kinds of protection that the API offers.
func (r *Repo) SetOffer(o Offer) {
	defer r.s.lock()()
	r.protection.offer = o
}

// policy gives the rules that bind a login on a branch. Where checks are
// required it refuses every push, even of a commit that has passed them.
func (r *Repo) policy(branch, login string) (p policy) {
	for _, set := range r.rulesetsOn(branch) {
		switch r.bypassMode(set, login) {
		case "never":
			set.bind(&p, r.branches[branch] != "")
		case "pull_requests_only":
			var pushes policy
			set.bind(&pushes, r.branches[branch] != "")
			p.noPush, p.noForce, p.noDelete = p.noPush || pushes.noPush, p.noForce || pushes.noForce, p.noDelete || pushes.noDelete
		}
	}
	if c := r.protection.classic[branch]; c != nil {
		c.bind(&p, login, r.roles[login] == "admin")
	}
	return p
}

// impose replaces the ruleset that a test has made for one purpose on a branch.
func (r *Repo) impose(purpose, branch string, rules ...object) {
	defer r.s.lock()()
	set := &ruleset{id: r.s.newID()}
	if !set.update(object{
		"name": purpose + " " + branch, "enforcement": "active", "rules": rules,
		"conditions": object{"ref_name": object{"include": []string{"refs/heads/" + branch}, "exclude": []string{}}},
	}) {
		r.s.t.Fatalf("githubtest: these are no rules: %v", rules)
	}
	r.protection.rulesets = append(slices.DeleteFunc(r.protection.rulesets, func(old *ruleset) bool { return old.Name == set.Name }), set)
}

func checksRule(strict bool, names ...string) object {
	checks := []object{}
	for _, name := range names {
		checks = append(checks, object{"context": name, "integration_id": AppID})
	}
	return object{"type": "required_status_checks", "parameters": object{"required_status_checks": checks, "strict_required_status_checks_policy": strict}}
}

// Protect makes a branch refuse pushes, and take a merge only when the named
// checks, pinned to the App, pass on the head.
func (r *Repo) Protect(branch string, checks ...string) {
	r.impose("protect", branch, object{"type": "deletion"}, object{"type": "non_fast_forward"}, object{"type": "pull_request"}, checksRule(false, checks...))
}

// RequireUpToDate makes a branch take only heads that contain it.
func (r *Repo) RequireUpToDate(branch string) { r.impose("up to date", branch, checksRule(true)) }

// RequireQueue makes a branch take merges only through its merge queue.
func (r *Repo) RequireQueue(branch string) { r.impose("queue", branch, object{"type": "merge_queue"}) }

// protectionRoutes serves rulesets and classic protection, and the rest of what
// setting them up takes.
func (s *Server) protectionRoutes() map[string]handler {
	const (
		repo    = "/repos/{owner}/{repo}"
		classic = repo + "/branches/{branch}/protection"
	)
	return map[string]handler{
		"POST /app-manifests/{code}/conversions": s.convertManifest,
		"GET /apps/{slug}":                       s.asInstallation(s.getAppBySlug),

		"GET " + repo + "/rules/branches/{branch}": s.offered(Both, (*Repo).listRules),
		"GET " + repo + "/rulesets":                s.offered(Both, (*Repo).listRulesets),
		"GET " + repo + "/rulesets/{id}":           s.offered(Both, (*Repo).getRuleset),
		"POST " + repo + "/rulesets":               s.offered(Both, forAdmins((*Repo).createRuleset)),
		"PUT " + repo + "/rulesets/{id}":           s.offered(Both, forAdmins((*Repo).updateRuleset)),

		"GET " + repo + "/branches/{branch}":           s.inRepo((*Repo).getBranch),
		"GET " + classic:                               s.offered(ClassicOnly, forAdmins((*Repo).getClassic)),
		"PUT " + classic:                               s.offered(ClassicOnly, forAdmins((*Repo).putClassic)),
		"PATCH " + classic + "/required_status_checks": s.offered(ClassicOnly, forAdmins((*Repo).patchClassicChecks)),
	}
}

func (s *Server) offered(least Offer, h func(*Repo, *call) reply) handler {
	return s.inRepo(func(r *Repo, c *call) reply {
		switch offer := r.protection.offer; {
		case offer == Neither:
			return refuse(http.StatusForbidden, "Upgrade to GitHub Pro or make this repository public to enable this feature.")
		case offer > least:
			return notFound()
		}
		return h(r, c)
	})
}

func (r *Repo) administers(t *token) bool { return t.person != "" && r.roles[t.person] == "admin" }

// forAdmins refuses an App outright, while to a person it denies that there is
// anything to see.
func forAdmins(h func(*Repo, *call) reply) func(*Repo, *call) reply {
	return func(r *Repo, c *call) reply {
		switch {
		case r.administers(c.token):
			return h(r, c)
		case c.token.person == "":
			return refuse(http.StatusForbidden, notAccessible)
		}
		return notFound()
	}
}

func (r *Repo) getBranch(c *call) reply {
	name := c.PathValue("branch")
	tip := r.branches[name]
	if tip == "" {
		return noBranch()
	}
	url, commitURL := r.apiURL()+"/branches/"+name, r.apiURL()+"/commits/"+tip
	about := r.commitJSON(tip)
	return ok(object{
		"name": name, "_links": object{"self": url, "html": r.htmlURL() + "/tree/" + name},
		"protected":  r.protection.classic[name] != nil || len(r.rulesetsOn(name)) > 0,
		"protection": r.protection.classic[name].summary(), "protection_url": url + "/protection",
		"commit": object{
			"sha": tip, "node_id": "C_" + tip, "url": commitURL, "comments_url": commitURL + "/comments",
			"html_url": r.htmlURL() + "/commit/" + tip, "author": nil, "committer": nil, "parents": []object{},
			"commit": object{
				"url": r.apiURL() + "/git/commits/" + tip, "message": about["message"], "comment_count": 0,
				"author": about["author"], "committer": about["committer"],
				"tree": object{"sha": about["tree_id"], "url": fmt.Sprint(r.apiURL(), "/git/trees/", about["tree_id"])},
			},
		},
	})
}

func noBranch() reply { return refuse(http.StatusNotFound, "Branch not found") }
