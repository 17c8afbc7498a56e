package setup

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"

	"ork/app/ledger"
)

const statusChecks = "required_status_checks"

// classic is a branch's classic protection, as GitHub gives it.
type classic struct {
	name, path string
	exists     bool
	now        fields
}

func (p *planner) readClassic(ctx context.Context, branch string) (classic, error) {
	c := classic{name: "the protection of " + branch, path: p.repo.branchPath(branch) + "/protection"}
	var err error
	if c.now, err = get[fields](ctx, p.repo.api, c.path); isUnprotected(err) {
		return c, nil
	}
	c.exists = err == nil
	return c, err
}

// These two go by the message, since 404 also hides what a token may not see.
func isUnprotected(err error) bool { return says(err, http.StatusNotFound, "branch not protected") }
func isNoBranch(err error) bool    { return says(err, http.StatusNotFound, "branch not found") }

func (p *planner) planClassic(ctx context.Context) error {
	gate, err := p.readClassic(ctx, p.repo.Branch)
	if err != nil {
		return err
	}
	switch record, err := p.readClassic(ctx, ledger.Branch); {
	case isNoBranch(err):
		p.note("%s is NOT protected: classic protection needs the branch to exist. Run this again once ork has recorded something.", ledger.Branch)
	case err != nil:
		return err
	default:
		if err := p.planClassicLedger(record); err != nil {
			return err
		}
	}
	return p.planClassicGate(gate)
}

func (p *planner) planClassicGate(c classic) error {
	var e edit
	required := c.required()
	required["checks"] = raw(requireChecks(&e, field[[]fields](required, "checks"), "app_id", p.app))
	if p.UpToDate {
		set(&e, required, "strict", true)
	}
	if c.exists && !c.enabled("enforce_admins") {
		p.note("Admins are exempt from %s, and ork left that as it was.", c.name)
	}

	var writes []write
	switch {
	case c.now[statusChecks] == nil:
		// GitHub turns required checks on only through a write of everything.
		body, err := c.request()
		if err != nil {
			return err
		}
		writes = c.replace(body, required)
	case e.changed:
		writes = []write{c.pin(required)}
	}
	p.add(c.name, p.gateDoes(field[bool](required, "strict")), c.exists, writes...)
	return nil
}

func (p *planner) planClassicLedger(c classic) error {
	body, err := c.request()
	if err != nil {
		return err
	}
	e := edit{changed: !c.exists}
	set(&e, body, "enforce_admins", true)
	set(&e, body, "allow_force_pushes", false)
	set(&e, body, "allow_deletions", false)

	does := "nobody deletes or force-pushes " + ledger.Branch
	switch {
	case p.Actions:
		if c.now["restrictions"] != nil {
			p.note("%s limits who pushes, which keeps the workflow out. Lift that in the branch's settings.", c.name)
		}
	case p.repo.Owner.Type != "Organization":
		p.note("On a personal account, classic protection can't keep a branch to an App, so any writer can add to %s.", ledger.Branch)
	case p.slug == "":
		p.note("Any writer can add to %s. To keep it to the App, set ORK_PRIVATE_KEY_FILE and run this again.", ledger.Branch)
	default:
		who := actorNames(c.now.object("restrictions"))
		if !slices.Contains(who["apps"], p.slug) {
			who["apps"], e.changed = append(who["apps"], p.slug), true
		}
		body["restrictions"] = raw(who)
		does += ", and pushes are restricted to a list that has " + p.slug
		p.note("Classic protection always lets admins push, so they too can add to %s.", ledger.Branch)
	}

	var writes []write
	if e.changed {
		writes = c.replace(body, c.required())
	}
	p.add(c.name, does, c.exists, writes...)
	return nil
}

func (c classic) enabled(key string) bool { return field[bool](c.now.object(key), "enabled") }

// required is the checks that are required now, in the form of a request.
func (c classic) required() fields {
	now := c.now.object(statusChecks)
	checks := field[[]fields](now, "checks")
	for _, name := range field[[]string](now, "contexts") {
		entry(&checks, "context", name)
	}
	for _, check := range checks {
		if field[int64](check, "app_id") == 0 {
			check["app_id"] = raw(-1) // anyone; left out, GitHub would pin it to whoever posted it last
		}
	}
	return fields{"strict": raw(field[bool](now, "strict")), "checks": raw(checks)}
}

// replace writes everything. The pins follow by themselves, because GitHub's
// description demands "contexts" here, and GitHub refuses that beside "checks".
func (c classic) replace(body, required fields) []write {
	checks := field[[]fields](required, "checks")
	if len(checks) == 0 && c.now[statusChecks] == nil {
		return []write{{http.MethodPut, c.path, body}}
	}
	names := []string{}
	for _, check := range checks {
		names = append(names, field[string](check, "context"))
	}
	body[statusChecks] = raw(fields{"strict": required["strict"], "contexts": raw(names)})
	if len(checks) == 0 {
		return []write{{http.MethodPut, c.path, body}}
	}
	return []write{{http.MethodPut, c.path, body}, c.pin(required)}
}

func (c classic) pin(required fields) write {
	return write{http.MethodPatch, c.path + "/" + statusChecks, required}
}

// request says all but the required checks again, in the form that a write
// takes, which resets whatever it leaves out. New protection binds admins too.
func (c classic) request() (fields, error) {
	null := json.RawMessage("null")
	body := fields{statusChecks: null, "required_pull_request_reviews": null, "restrictions": null, "enforce_admins": raw(!c.exists)}
	for key := range c.now {
		switch value := c.now.object(key); key {
		case "url", "protection_url", "name", "enabled", statusChecks:
		case "required_signatures": // it has a route of its own, and a write leaves it alone
		case "restrictions":
			body[key] = raw(actorNames(value))
		case "required_pull_request_reviews":
			delete(value, "url")
			for _, who := range []string{"dismissal_restrictions", "bypass_pull_request_allowances"} {
				if value[who] != nil {
					value[who] = raw(actorNames(value.object(who)))
				}
			}
			body[key] = raw(value)
		default:
			if body[key] = value["enabled"]; body[key] == nil {
				return nil, refuse("%s has the setting %q, which ork can't write back and would lose; use rulesets, or edit it by hand", c.name, key)
			}
		}
	}
	return body, nil
}

// actorNames turns lists of users, teams and apps into lists of their names.
func actorNames(lists fields) map[string][]string {
	names := map[string][]string{}
	for kind, key := range map[string]string{"users": "login", "teams": "slug", "apps": "slug"} {
		names[kind] = []string{}
		for _, one := range field[[]fields](lists, kind) {
			names[kind] = append(names[kind], field[string](one, key))
		}
	}
	return names
}
