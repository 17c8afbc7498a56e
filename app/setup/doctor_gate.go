package setup

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"ork/recipes/config"
)

const useAdminToken = "Run ork doctor with an admin's token in GH_TOKEN."

func (e *exam) runSetup() string {
	if e.Env.AppID == 0 {
		return "Run ork setup --repo " + e.repo.FullName + ", with the App's env file loaded or with --actions."
	}
	return "Run ork setup --repo " + e.repo.FullName
}

func (e *exam) checkGate(ctx context.Context) error {
	if e.repo == nil {
		return nil
	}
	e.checkConfigIsThere(ctx)
	all, err := e.repo.guards(ctx, e.repo.Branch)
	if needsUpgrade(err) {
		e.say(Warning, freePlanFix, "%s", freePlan)
		return nil
	} else if err != nil {
		return err
	}
	var gates []guard
	for _, name := range requiredChecks() {
		requiring := slices.DeleteFunc(slices.Clone(all), func(g guard) bool { return len(g.pins(name)) == 0 })
		if len(requiring) == 0 {
			e.say(Problem, e.runSetup(), "GitHub does not require %s on %s, so a pull request can merge without it.%s", name, e.repo.Branch, e.dormant(ctx))
			continue
		}
		e.checkPins(ctx, name, requiring)
		for _, g := range requiring {
			if !slices.ContainsFunc(gates, func(seen guard) bool { return seen.name == g.name }) {
				gates = append(gates, g)
			}
		}
	}
	if len(gates) > 0 {
		e.checkBypass("the checks", gates)
		e.checkFreshness(all)
	}
	return nil
}

// checkConfigIsThere asks GitHub, since a clone's config may never have been pushed.
func (e *exam) checkConfigIsThere(ctx context.Context) {
	switch _, err := get[struct{}](ctx, e.repo.api, e.repo.path("/contents/"+url.PathEscape(config.Path))); {
	case status(err) == http.StatusNotFound:
		e.say(Problem, "Push it, or merge the pull request that adds it.", "On GitHub, %s has no %s, so the gate passes every pull request.", e.repo.Branch, config.Path)
	case err != nil:
		e.say(Skipped, "Use a credential that may read the repository's contents.", "ork could not see if %s has %s: %v.", e.repo.Branch, config.Path, err)
	}
}

func (g guard) pins(name string) (apps []int64) {
	for _, check := range g.checks {
		if check.name == name {
			apps = append(apps, check.app)
		}
	}
	return apps
}

// dormant names a likely cause of a missing rule, if it can.
func (e *exam) dormant(ctx context.Context) string {
	sets, _ := list[ruleset](ctx, e.repo.api, e.repo.path("/rulesets")) // the finding stands without a cause
	for _, set := range sets {
		if set.Name == gateRuleset && set.Enforcement != "active" {
			return fmt.Sprintf(" The ruleset %q is set to %q.", set.Name, set.Enforcement)
		}
	}
	return ""
}

// checkPins goes by every rule, since a merge must meet them all.
func (e *exam) checkPins(ctx context.Context, name string, requiring []guard) {
	var pinned []string
	for _, g := range requiring {
		for _, app := range g.pins(name) {
			if app > 0 && app != e.Env.AppID {
				e.foreignPin(ctx, name, g, app)
				return
			}
			if app > 0 {
				pinned = append(pinned, g.name)
			}
		}
	}
	if len(pinned) == 0 {
		e.say(Problem, e.runSetup(), "%s requires %s from no App in particular, so any writer can post a pass.", e.repo.Branch, name)
		return
	}
	e.ok("%s requires %s from this App, by %s.", e.repo.Branch, name, strings.Join(pinned, " and "))
}

func (e *exam) foreignPin(ctx context.Context, name string, g guard, app int64) {
	if e.Env.AppID != 0 {
		e.say(Problem, "Pin it to this App there; ork setup --repo does so in the rules that it made.",
			"By %s, %s must come from the App %d. This App is %d, so its verdict never counts.", g.name, name, app, e.Env.AppID)
		return
	}
	if actions, err := actionsID(ctx, e.repo.api); err == nil && app == actions {
		e.say(Warning, "For a pin that only ork can meet, register an App with ork setup.", "%s requires %s from GitHub Actions. %s", e.repo.Branch, name, actionsPin)
		return
	}
	e.say(Warning, loadEnv, "%s requires %s from the App %d. Without ORK_APP_ID, there is no telling if that is ork.", e.repo.Branch, name, app)
}

func (e *exam) checkBypass(what string, guards []guard) {
	if !slices.ContainsFunc(guards, func(g guard) bool { return g.unseen != "" || len(g.bypass) > 0 }) {
		e.ok("Nobody may bypass %s, though an admin can lift them.", what)
		return
	}
	for _, g := range guards {
		if len(g.bypass) > 0 {
			e.say(Warning, "Unless that is meant, allow no bypass there.", "These may bypass %s: %s.", g.name, nameActors(g.bypass))
		}
		if g.unseen != "" {
			e.say(Skipped, useAdminToken, "ork could not see %s.", g.unseen)
		}
	}
}

// checkFreshness says what keeps a merge to the base that it was measured on.
func (e *exam) checkFreshness(all []guard) {
	switch {
	case slices.ContainsFunc(all, func(g guard) bool { return g.has("merge_queue") }):
		e.ok("Merges go through a merge queue, which asks for the checks on what it will merge.")
	case slices.ContainsFunc(all, func(g guard) bool { return g.strict }):
		e.ok("A branch must be up to date to merge.")
	case !slices.ContainsFunc(all, guard.obscure):
		e.ok("No rule that ork can read demands an up-to-date branch, which is optional: ork checks the base just before its own merges.")
	}
}
