package githubtest

import (
	"net/http"
	"slices"
	"strings"
)

// classic is one branch's classic protection, as a request gives it.
type classic struct {
	Required     *classicChecks `json:"required_status_checks"`
	Reviews      object         `json:"required_pull_request_reviews"`
	Restrictions *actors
	Admins       bool `json:"enforce_admins"`
	Force        bool `json:"allow_force_pushes"`
	Deletions    bool `json:"allow_deletions"`
	Linear       bool `json:"required_linear_history"`
	Resolution   bool `json:"required_conversation_resolution"`
	Locked       bool `json:"lock_branch"`
}

type classicChecks struct {
	Strict   *bool
	Contexts []string
	Checks   []classicCheck
}

type classicCheck struct {
	Context string
	App     int64 `json:"app_id"`
}

// actors has no teams, as the stand-in has none.
type actors struct{ Users, Apps []string }

func (c *classic) bind(p *policy, login string, admin bool) {
	p.noForce, p.noDelete = p.noForce || !c.Force, p.noDelete || !c.Deletions
	if admin && !c.Admins {
		return
	}
	p.noPush = p.noPush || c.Locked || c.Reviews != nil
	if who := c.Restrictions; who != nil && !admin {
		slug, isApp := strings.CutSuffix(login, "[bot]")
		listed := slices.Contains(who.Users, login) || isApp && slices.Contains(who.Apps, slug)
		p.noPush = p.noPush || !listed
	}
	if c.Required != nil {
		p.strict = p.strict || *c.Required.Strict
		for _, check := range c.Required.Checks {
			p.checks, p.noPush = append(p.checks, requiredCheck{check.Context, max(check.App, 0)}), true
		}
	}
}

// settle turns contexts into checks that anybody may meet, unless there are
// checks already.
func (c *classicChecks) settle() {
	if c.Checks == nil {
		for _, name := range c.Contexts {
			c.Checks = append(c.Checks, classicCheck{Context: name})
		}
	}
}

func (c *classicChecks) listJSON() object {
	contexts, checks := []string{}, []object{}
	if c != nil {
		for _, check := range c.Checks {
			o := object{"context": check.Context, "app_id": nil}
			if check.App > 0 {
				o["app_id"] = check.App
			}
			contexts, checks = append(contexts, check.Context), append(checks, o)
		}
	}
	return object{"contexts": contexts, "checks": checks}
}

func (c *classicChecks) fullJSON(protectionURL string) object {
	url := protectionURL + "/required_status_checks"
	return c.listJSON().with(object{"strict": *c.Strict, "url": url, "contexts_url": url + "/contexts"})
}

// summary is all that a reader of the branch is told. c may be nil.
func (c *classic) summary() object {
	var required *classicChecks
	level := "off"
	if c != nil && c.Required != nil {
		required, level = c.Required, map[bool]string{true: "everyone", false: "non_admins"}[c.Admins]
	}
	return object{"enabled": c != nil, "required_status_checks": required.listJSON().with(object{"enforcement_level": level})}
}

func (r *Repo) classicURL(branch string) string {
	return r.apiURL() + "/branches/" + branch + "/protection"
}

func (r *Repo) classicJSON(branch string) object {
	c, url := r.protection.classic[branch], r.classicURL(branch)
	o := object{
		"url":                 url,
		"enforce_admins":      object{"url": url + "/enforce_admins", "enabled": c.Admins},
		"required_signatures": object{"url": url + "/required_signatures", "enabled": false},
		"allow_force_pushes":  object{"enabled": c.Force}, "allow_deletions": object{"enabled": c.Deletions},
		"required_linear_history": object{"enabled": c.Linear}, "lock_branch": object{"enabled": c.Locked},
		"required_conversation_resolution": object{"enabled": c.Resolution},
	}
	if c.Required != nil {
		o["required_status_checks"] = c.Required.fullJSON(url)
	}
	if c.Restrictions != nil {
		url := url + "/restrictions"
		o["restrictions"] = r.actorsJSON(*c.Restrictions).with(object{"url": url, "users_url": url + "/users", "teams_url": url + "/teams", "apps_url": url + "/apps"})
	}
	if c.Reviews != nil {
		reviews := object{"dismiss_stale_reviews": false, "require_code_owner_reviews": false, "url": url + "/required_pull_request_reviews"}.with(c.Reviews)
		var who actors
		if exempt := c.Reviews["bypass_pull_request_allowances"]; exempt != nil && recode(exempt, &who) {
			reviews["bypass_pull_request_allowances"] = r.actorsJSON(who)
		}
		o["required_pull_request_reviews"] = reviews
	}
	return o
}

func (r *Repo) actorsJSON(who actors) object {
	users, apps := []object{}, []object{}
	for _, login := range who.Users {
		users = append(users, r.s.userJSON(login))
	}
	if slices.Contains(who.Apps, appSlug) {
		apps = append(apps, r.s.appJSON(AppID))
	}
	return object{"users": users, "teams": []object{}, "apps": apps}
}

func (r *Repo) getClassic(c *call) reply {
	switch branch := c.PathValue("branch"); {
	case r.branches[branch] == "":
		return noBranch()
	case r.protection.classic[branch] == nil:
		return refuse(http.StatusNotFound, "Branch not protected")
	default:
		return ok(r.classicJSON(branch))
	}
}

// putClassic resets whatever the request leaves out.
func (r *Repo) putClassic(c *call) reply {
	branch := c.PathValue("branch")
	var in classic
	switch {
	case r.branches[branch] == "":
		return noBranch()
	case !c.decode(&in):
		return refuseInput("a field has the wrong type")
	case in.Required != nil && (in.Required.Strict == nil || (in.Required.Checks == nil) == (in.Required.Contexts == nil)):
		return refuseInput("required_status_checks needs strict, and exactly one of contexts and checks")
	case in.Restrictions != nil && !r.s.registry.organisations[r.Owner]:
		return refuseInput("Only organization repositories can have users and team restrictions")
	case in.Required != nil:
		in.Required.settle()
	}
	if r.protection.classic == nil {
		r.protection.classic = map[string]*classic{}
	}
	r.protection.classic[branch] = &in
	return ok(r.classicJSON(branch))
}

// refuseInput is the plainer form of a 422, with strings for errors.
func refuseInput(why string) reply {
	body := errorJSON(http.StatusUnprocessableEntity, "Validation Failed").with(object{"errors": []string{why}})
	return reply{status: http.StatusUnprocessableEntity, body: body}
}

func (r *Repo) patchClassicChecks(c *call) reply {
	branch := c.PathValue("branch")
	now := r.protection.classic[branch]
	if now == nil || now.Required == nil {
		return refuse(http.StatusNotFound, "Required status checks not enabled")
	}
	var in classicChecks
	if !c.decode(&in) {
		return invalid("a field has the wrong type")
	}
	if in.settle(); in.Checks != nil {
		now.Required.Checks = in.Checks
	}
	if in.Strict != nil {
		now.Required.Strict = in.Strict
	}
	return ok(now.Required.fullJSON(r.classicURL(branch)))
}
