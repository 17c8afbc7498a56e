package setup

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"ork/app/ledger"
)

// The names by which ork finds its own rulesets again. It edits no other. The
// ledger has two, because who may bypass one rule of a ruleset may bypass all.
const (
	gateRuleset    = "ork gate"
	historyRuleset = "ork ledger history"
	writerRuleset  = "ork ledger writer"

	ledgerRef = "refs/heads/" + ledger.Branch
)

// ruleset is for reading only. It lacks most fields.
type ruleset struct {
	ID          int64
	Name        string
	Enforcement string
	SourceType  string `json:"source_type"`
	// Bypass is nil for those who may not edit the ruleset, and in a list.
	Bypass    []actor `json:"bypass_actors"`
	CanBypass string  `json:"current_user_can_bypass"`
}

type actor struct {
	ID   int64  `json:"actor_id"`
	Type string `json:"actor_type"`
	Mode string `json:"bypass_mode"`
}

func (a actor) isApp(id int64) bool { return a.Type == "Integration" && a.ID == id }

// draft is a ruleset that is being edited.
type draft struct {
	edit
	id     int64 // 0 if it is new
	name   string
	fields fields
	rules  []fields
}

// planRulesets leaves the gate for last, so that a failure on the way blocks
// no pull request.
func (p *planner) planRulesets(ctx context.Context, existing []ruleset) error {
	var drafts [3]*draft
	for i, name := range []string{historyRuleset, writerRuleset, gateRuleset} {
		var err error
		if drafts[i], err = p.draft(ctx, existing, name); err != nil {
			return err
		}
	}
	history, writer, gate := drafts[0], drafts[1], drafts[2]

	history.enforceOn(ledgerRef)
	history.rule("deletion")
	history.rule("non_fast_forward")
	p.addRuleset(history, "nobody deletes or force-pushes "+ledger.Branch)

	if !p.Actions {
		writer.enforceOn(ledgerRef)
		writer.rule("creation")
		writer.rule("update")
		writer.exempt(p.app)
		p.addRuleset(writer, fmt.Sprintf("only the App %d creates or writes %s", p.app, ledger.Branch))
	} else if writer.id != 0 {
		set(&writer.edit, writer.fields, "enforcement", "disabled")
		p.addRuleset(writer, "disabled, or the workflow could not write "+ledger.Branch)
	}

	gate.enforceOn("~DEFAULT_BRANCH")
	p.addRuleset(gate, p.gateDoes(gate.requireChecks(p.app, p.UpToDate)))
	return nil
}

func (p *planner) draft(ctx context.Context, existing []ruleset, name string) (*draft, error) {
	i := slices.IndexFunc(existing, func(r ruleset) bool { return r.Name == name && (r.SourceType == "Repository" || r.SourceType == "") })
	if i < 0 {
		return &draft{name: name, fields: fields{"name": raw(name), "target": raw("branch")}}, nil
	}
	now, err := get[fields](ctx, p.repo.api, p.repo.rulesetPath(existing[i].ID))
	if err != nil {
		return nil, err
	}
	if target := field[string](now, "target"); target != "branch" {
		return nil, refuse("the ruleset %q is for a %s, not for branches; rename it, so that ork can make its own", name, target)
	}
	// These are GitHub's to set, or about the one who asked.
	for _, key := range []string{"id", "node_id", "_links", "source", "source_type", "created_at", "updated_at", "current_user_can_bypass"} {
		delete(now, key)
	}
	return &draft{id: existing[i].ID, name: name, fields: now, rules: field[[]fields](now, "rules")}, nil
}

func (p *planner) addRuleset(d *draft, does string) {
	name := fmt.Sprintf("the ruleset %q", d.name)
	if len(d.rules) > 0 {
		d.fields["rules"] = raw(d.rules)
	}
	switch {
	case d.id == 0:
		p.add(name, does, false, write{http.MethodPost, p.repo.path("/rulesets"), d.fields})
	case d.changed:
		p.add(name, does, true, write{http.MethodPut, p.repo.rulesetPath(d.id), d.fields})
	default:
		p.add(name, does, true)
	}
	if exclude := field[[]string](d.fields.object("conditions").object("ref_name"), "exclude"); len(exclude) > 0 {
		p.note("ork left the exclusions of %s as they were, and it does not bind these: %s.", name, strings.Join(exclude, ", "))
	}
	others := slices.DeleteFunc(field[[]actor](d.fields, "bypass_actors"), func(a actor) bool { return d.name == writerRuleset && a.isApp(p.app) })
	if len(others) > 0 && field[string](d.fields, "enforcement") == "active" {
		p.note("ork left the bypass list of %s as it was: %s.", name, nameActors(others))
	}
}

func (d *draft) enforceOn(ref string) {
	set(&d.edit, d.fields, "enforcement", "active")
	conditions := d.fields.object("conditions")
	names := conditions.object("ref_name")
	include, exclude := field[[]string](names, "include"), field[[]string](names, "exclude")
	if slices.Contains(include, ref) {
		return
	}
	names["include"], names["exclude"] = raw(append(include, ref)), raw(append([]string{}, exclude...))
	conditions["ref_name"] = raw(names)
	d.fields["conditions"], d.changed = raw(conditions), true
}

func (d *draft) rule(kind string) fields {
	before := len(d.rules)
	rule := entry(&d.rules, "type", kind)
	d.changed = d.changed || len(d.rules) > before
	return rule
}

// exempt lets an App bypass the ruleset, with a push as well as a pull request.
func (d *draft) exempt(app int64) {
	actors := field[[]fields](d.fields, "bypass_actors")
	i := slices.IndexFunc(field[[]actor](d.fields, "bypass_actors"), func(a actor) bool { return a.isApp(app) })
	if i < 0 {
		i, actors = len(actors), append(actors, fields{"actor_id": raw(app), "actor_type": raw("Integration")})
	}
	if field[string](actors[i], "bypass_mode") != "exempt" {
		set(&d.edit, actors[i], "bypass_mode", "always")
	}
	d.fields["bypass_actors"] = raw(actors)
}

// requireChecks never turns off the demand for an up-to-date branch, and reports
// whether that is on.
func (d *draft) requireChecks(app int64, upToDate bool) bool {
	const strict, checks = "strict_required_status_checks_policy", "required_status_checks"
	rule := d.rule(checks)
	parameters := rule.object("parameters")
	if parameters[strict] == nil {
		parameters[strict] = raw(false)
	}
	if upToDate {
		set(&d.edit, parameters, strict, true)
	}
	parameters[checks] = raw(requireChecks(&d.edit, field[[]fields](parameters, checks), "integration_id", app))
	rule["parameters"] = raw(parameters)
	return field[bool](parameters, strict)
}
