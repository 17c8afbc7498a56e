package githubtest

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"slices"
)

// ruleset keeps all that it was given, and enforces the part that it knows.
type ruleset struct {
	id    int64
	given object
	rulesetTerms
}

type rulesetTerms struct {
	Name, Target, Enforcement string
	Conditions                struct {
		Refs struct{ Include, Exclude []string } `json:"ref_name"`
	}
	Bypass []struct {
		ID   int64  `json:"actor_id"`
		Type string `json:"actor_type"`
		Mode string `json:"bypass_mode"`
	} `json:"bypass_actors"`
	Rules []struct {
		Type       string
		Parameters struct {
			Strict bool `json:"strict_required_status_checks_policy"`
			Checks []struct {
				Context string
				App     int64 `json:"integration_id"`
			} `json:"required_status_checks"`
		}
	}
}

// recode reads a value as another type, and reports whether it fits.
func recode[From, To any](from From, to *To) bool {
	text, err := json.Marshal(from)
	return err == nil && json.Unmarshal(text, to) == nil
}

// update replaces the top-level fields that are given, and reports whether the
// result is a ruleset.
func (set *ruleset) update(given object) bool {
	set.given = object{"target": "branch", "bypass_actors": []object{}, "rules": []object{}}.with(set.given).with(given)
	set.rulesetTerms = rulesetTerms{}
	return recode(set.given, &set.rulesetTerms) && set.Name != "" && slices.Contains([]string{"active", "evaluate", "disabled"}, set.Enforcement)
}

func (r *Repo) rulesetsOn(branch string) (sets []*ruleset) {
	matches := func(pattern string) bool {
		globbed, _ := path.Match(pattern, "refs/heads/"+branch) // a bad pattern matches nothing
		return globbed || pattern == "~ALL" || pattern == "~DEFAULT_BRANCH" && branch == Main
	}
	for _, set := range r.protection.rulesets {
		refs := set.Conditions.Refs
		if set.Enforcement == "active" && set.Target == "branch" && slices.ContainsFunc(refs.Include, matches) && !slices.ContainsFunc(refs.Exclude, matches) {
			sets = append(sets, set)
		}
	}
	return sets
}

// bypassMode is in the words of current_user_can_bypass.
func (r *Repo) bypassMode(set *ruleset, login string) string {
	const adminRole = 5
	for _, a := range set.Bypass {
		if a.Type == "Integration" && a.ID == AppID && login == Bot || a.Type == "RepositoryRole" && a.ID == adminRole && r.roles[login] == "admin" {
			if a.Mode == "pull_request" {
				return "pull_requests_only"
			}
			return cmp.Or(a.Mode, "always")
		}
	}
	return "never"
}

func (set *ruleset) bind(p *policy, branchExists bool) {
	for _, rule := range set.Rules {
		switch rule.Type {
		case "creation":
			p.noPush = p.noPush || !branchExists
		case "update":
			p.noPush = p.noPush || branchExists
		case "pull_request":
			p.noPush = true
		case "deletion":
			p.noDelete = true
		case "non_fast_forward":
			p.noForce = true
		case "merge_queue":
			p.queue = true
		case "required_status_checks":
			p.strict = p.strict || rule.Parameters.Strict
			for _, check := range rule.Parameters.Checks {
				p.checks, p.noPush = append(p.checks, requiredCheck{check.Context, check.App}), true
			}
		}
	}
}

func (r *Repo) briefRulesetJSON(set *ruleset) object {
	return object{
		"id": set.id, "name": set.Name, "target": set.Target, "enforcement": set.Enforcement,
		"source_type": "Repository", "source": r.fullName(), "created_at": longAgo, "updated_at": longAgo,
	}
}

// rulesetJSON shows who may bypass it only to those who may edit it.
func (r *Repo) rulesetJSON(set *ruleset, t *token) object {
	o := maps.Clone(set.given).with(r.briefRulesetJSON(set))
	o["current_user_can_bypass"] = r.bypassMode(set, t.login())
	if !r.administers(t) {
		delete(o, "bypass_actors")
	}
	return o
}

func (r *Repo) listRulesets(c *call) reply {
	var items []object
	for _, set := range r.protection.rulesets {
		items = append(items, r.briefRulesetJSON(set))
	}
	return r.s.page(c, "", items)
}

func (r *Repo) listRules(c *call) reply {
	var items []object
	for _, set := range r.rulesetsOn(c.PathValue("branch")) {
		var rules []object
		recode(set.given["rules"], &rules)
		for _, rule := range rules {
			items = append(items, rule.with(object{"ruleset_id": set.id, "ruleset_source_type": "Repository", "ruleset_source": r.fullName()}))
		}
	}
	return r.s.page(c, "", items)
}

func (r *Repo) findRuleset(id int64) *ruleset {
	if i := slices.IndexFunc(r.protection.rulesets, func(set *ruleset) bool { return set.id == id }); i >= 0 {
		return r.protection.rulesets[i]
	}
	return nil
}

func (r *Repo) getRuleset(c *call) reply {
	if set := r.findRuleset(c.id()); set != nil {
		return ok(r.rulesetJSON(set, c.token))
	}
	return notFound()
}

func (r *Repo) createRuleset(c *call) reply {
	set := &ruleset{id: r.s.newID()}
	if why := r.revise(set, c); why != "" {
		return invalid(why)
	}
	r.protection.rulesets = append(r.protection.rulesets, set)
	return created(r.rulesetJSON(set, c.token))
}

func (r *Repo) updateRuleset(c *call) reply {
	set := r.findRuleset(c.id())
	if set == nil {
		return notFound()
	}
	if why := r.revise(set, c); why != "" {
		return invalid(why)
	}
	return ok(r.rulesetJSON(set, c.token))
}

// revise applies a request to a ruleset, or else says why not.
func (r *Repo) revise(set *ruleset, c *call) (why string) {
	var given object
	next := *set
	if !c.decode(&given) || !next.update(given) {
		return "a field is missing, or has the wrong type"
	}
	if slices.ContainsFunc(r.protection.rulesets, func(other *ruleset) bool { return other != set && other.Name == next.Name }) {
		return "Name must be unique"
	}
	for _, a := range next.Bypass {
		if a.Type == "Integration" && (a.ID == WorkflowAppID || a.ID == AppID && !r.installed) {
			return "Actor integration must be part of the ruleset source or owner organization"
		}
	}
	*set = next
	return ""
}
