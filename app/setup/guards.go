package setup

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// guard is what one ruleset, or classic protection, demands of a branch. Both
// are put in the words of rulesets.
type guard struct {
	name    string
	classic bool
	rules   []string // by type
	checks  []requiredCheck
	strict  bool

	bypass []actor
	// unseen says what the credential could not see of it, if anything.
	unseen string
	// canBypass is GitHub's word on the credential that asked, if it gave one.
	canBypass string
	// pushers are those whom classic protection lets push, if it restricts that.
	pushers map[string][]string
}

// requiredCheck can be met only by app, or by anyone if that is not positive.
type requiredCheck struct {
	name string
	app  int64
}

const adminRole = 5

func (g guard) has(rule string) bool { return slices.Contains(g.rules, rule) }

// obscure reports whether it may have rules that could not be seen.
func (g guard) obscure() bool { return g.classic && g.unseen != "" }

// guards lists all that is in force on a branch, which need not exist.
func (r *repository) guards(ctx context.Context, branch string) ([]guard, error) {
	all, err := r.rulesetGuards(ctx, branch)
	if err != nil {
		return nil, err
	}
	old, err := r.classicGuard(ctx, branch)
	if old != nil {
		all = append(all, *old)
	}
	return all, err
}

func (r *repository) rulesetGuards(ctx context.Context, branch string) ([]guard, error) {
	rules, err := list[struct {
		Type       string
		Ruleset    int64 `json:"ruleset_id"`
		Parameters fields
	}](ctx, r.api, r.path("/rules/branches/"+url.PathEscape(branch)))
	if status(err) == http.StatusNotFound {
		return nil, nil // this GitHub has no rulesets
	} else if err != nil {
		return nil, err
	}
	var all []guard
	var ids []int64
	for _, rule := range rules {
		if !slices.Contains(ids, rule.Ruleset) {
			g, err := r.rulesetGuard(ctx, rule.Ruleset)
			if err != nil {
				return nil, err
			}
			all, ids = append(all, g), append(ids, rule.Ruleset)
		}
		g := &all[slices.Index(ids, rule.Ruleset)]
		g.rules = append(g.rules, rule.Type)
		if rule.Type == statusChecks {
			g.strict = field[bool](rule.Parameters, "strict_required_status_checks_policy")
			g.require(field[[]fields](rule.Parameters, statusChecks), "integration_id")
		}
	}
	return all, nil
}

func (g *guard) require(checks []fields, pin string) {
	for _, check := range checks {
		g.checks = append(g.checks, requiredCheck{field[string](check, "context"), field[int64](check, pin)})
	}
}

func (r *repository) rulesetGuard(ctx context.Context, id int64) (guard, error) {
	set, err := get[ruleset](ctx, r.api, r.rulesetPath(id))
	g := guard{name: fmt.Sprintf("the ruleset %q", set.Name), bypass: set.Bypass, canBypass: set.CanBypass}
	if hidden(err) {
		g.name, err = fmt.Sprint("the ruleset ", id), nil
	}
	if set.Bypass == nil {
		g.unseen = "who may bypass " + g.name
	}
	return g, err
}

// classicGuard falls back on the branch itself, which shows any reader its
// required checks and no more. The rest takes the Administration permission.
func (r *repository) classicGuard(ctx context.Context, branch string) (*guard, error) {
	g := &guard{name: "classic protection", classic: true}
	now, err := get[fields](ctx, r.api, r.branchPath(branch)+"/protection")
	switch {
	case isUnprotected(err) || isNoBranch(err):
		return nil, nil
	case err == nil:
		g.readClassic(classic{now: now})
		return g, nil
	case !hidden(err) || needsUpgrade(err):
		return nil, err
	}

	about, err := get[fields](ctx, r.api, r.branchPath(branch))
	if isNoBranch(err) {
		return nil, nil
	}
	summary := about.object("protection")
	if err != nil || !field[bool](summary, "enabled") {
		return nil, err
	}
	g.unseen = "classic protection's settings other than its required checks"
	level := field[string](summary.object(statusChecks), "enforcement_level")
	if level != "off" {
		g.require(field[[]fields](classic{now: summary}.required(), "checks"), "app_id")
	}
	if len(g.checks) > 0 {
		g.rules = []string{statusChecks}
	}
	if level == "non_admins" {
		g.bypass = []actor{{ID: adminRole, Type: "RepositoryRole"}}
	}
	return g, nil
}

func (g *guard) readClassic(c classic) {
	g.require(field[[]fields](c.required(), "checks"), "app_id")
	g.strict = field[bool](c.required(), "strict")
	for rule, on := range map[string]bool{
		statusChecks:          len(g.checks) > 0,
		"pull_request":        c.now["required_pull_request_reviews"] != nil,
		"required_signatures": c.enabled("required_signatures"),
		"update":              c.enabled("lock_branch"),
		"deletion":            !c.enabled("allow_deletions"),
		"non_fast_forward":    !c.enabled("allow_force_pushes"),
	} {
		if on {
			g.rules = append(g.rules, rule)
		}
	}
	if !c.enabled("enforce_admins") {
		g.bypass = []actor{{ID: adminRole, Type: "RepositoryRole"}}
	}
	if c.now["restrictions"] != nil {
		g.pushers = actorNames(c.now.object("restrictions"))
	}
}

func nameActors(actors []actor) string {
	var names []string
	for _, a := range actors {
		switch {
		case a.Type == "RepositoryRole" && a.ID == adminRole:
			names = append(names, "admins")
		case a.Type == "OrganizationAdmin":
			names = append(names, "the organisation's owners")
		case a.Type == "DeployKey":
			names = append(names, "deploy keys")
		case a.Type == "Integration":
			names = append(names, fmt.Sprint("the App ", a.ID))
		default:
			names = append(names, fmt.Sprint(a.Type, " ", a.ID))
		}
	}
	return strings.Join(names, ", ")
}
