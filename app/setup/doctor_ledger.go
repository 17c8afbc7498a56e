package setup

import (
	"context"
	"slices"
	"strings"

	"ork/app/ledger"
)

func (e *exam) checkLedger(ctx context.Context) error {
	if e.repo == nil {
		return nil
	}
	all, err := e.repo.guards(ctx, ledger.Branch)
	if needsUpgrade(err) {
		e.say(Warning, freePlanFix, "On the free plan, any writer can delete or rewrite %s.", ledger.Branch)
		return nil
	} else if err != nil {
		return err
	}
	if i := slices.IndexFunc(all, guard.obscure); i >= 0 {
		e.say(Skipped, useAdminToken, "%s is protected, but ork could not see %s.", ledger.Branch, all[i].unseen)
	}
	e.checkHistory(all)
	e.checkWriters(all)
	return nil
}

func (e *exam) checkHistory(all []guard) {
	var keepers []guard
	var open []string
	for _, harm := range []struct{ rule, verb string }{{"deletion", "delete"}, {"non_fast_forward", "force-push"}} {
		found := strongest(all, harm.rule)
		if found == nil {
			open = append(open, harm.verb)
		} else if len(keepers) == 0 || keepers[0].name != found.name {
			keepers = append(keepers, *found)
		}
	}
	switch {
	case len(open) == 0:
		e.ok("GitHub refuses to delete or force-push %s.", ledger.Branch)
		e.checkBypass("the rules on its history", keepers)
	case !slices.ContainsFunc(all, guard.obscure):
		e.say(Problem, e.runSetup(), "No rule stops a writer who would %s %s.", strings.Join(open, " or "), ledger.Branch)
	}
}

// strongest is the guard with a rule that the fewest are known to bypass.
func strongest(all []guard, rule string) (best *guard) {
	for i, g := range all {
		if g.has(rule) && (best == nil || g.unseen == "" && (best.unseen != "" || len(g.bypass) < len(best.bypass))) {
			best = &all[i]
		}
	}
	return best
}

// checkWriters wants ork to be able to push the ledger, and nobody else.
func (e *exam) checkWriters(all []guard) {
	restricted := false
	for _, g := range all {
		if g.pushers != nil {
			restricted = true
			e.checkPushers(g)
		}
		// Each of these refuses a plain push of an unsigned commit.
		if slices.ContainsFunc([]string{"update", "pull_request", "merge_queue", "required_deployments", "required_signatures", statusChecks}, g.has) {
			restricted = restricted || g.has("update")
			e.checkExemption(g)
		}
	}
	switch {
	case restricted || slices.ContainsFunc(all, guard.obscure):
	case e.Env.AppID == 0:
		e.say(Warning, "GitHub can keep a branch to an App, and not to a workflow's token. Register one with ork setup.", "Any writer can add to %s.", ledger.Branch)
	default:
		e.say(Warning, e.runSetup(), "Any writer can add to %s.", ledger.Branch)
	}
}

func (e *exam) checkExemption(g guard) {
	isOrk := func(a actor) bool { return a.isApp(e.Env.AppID) && a.Mode != "pull_request" }
	exempt, known := slices.ContainsFunc(g.bypass, isOrk), g.unseen == "" || g.classic
	if e.asApp && g.canBypass != "" {
		exempt, known = g.canBypass == "always" || g.canBypass == "exempt", true
	}
	others := slices.DeleteFunc(slices.Clone(g.bypass), isOrk)
	switch {
	case !known:
		e.say(Skipped, useAdminToken, "Pushes to %s are restricted, but ork could not see %s.", ledger.Branch, g.unseen)
	case e.Env.AppID == 0 && slices.ContainsFunc(g.bypass, func(a actor) bool { return a.Type == "Integration" }):
		e.say(Warning, loadEnv, "Only these may push %s: %s. Without ORK_APP_ID, there is no telling if ork is one.", ledger.Branch, nameActors(g.bypass))
	case !exempt:
		e.say(Problem, "Let the App bypass it, or leave "+ledger.Branch+" out of it.", "ork can record nothing: %s refuses its pushes to %s.", g.name, ledger.Branch)
	case !g.has("update"):
	case g.unseen != "":
		e.say(Skipped, useAdminToken, "Pushes to %s are restricted and the App may push, but ork could not see who else may.", ledger.Branch)
	case len(others) > 0:
		e.say(Warning, "Take them off the bypass list of "+g.name+".", "Beside the App, these may push %s: %s.", ledger.Branch, nameActors(others))
	default:
		e.ok("Only the App may push %s.", ledger.Branch)
	}
}

func (e *exam) checkPushers(g guard) {
	if e.app != nil && !slices.Contains(g.pushers["apps"], e.app.Slug) {
		e.say(Problem, e.runSetup()+" --classic", "ork can record nothing: %s does not let it push %s.", g.name, ledger.Branch)
		return
	}
	who := slices.Concat([]string{"admins"}, g.pushers["users"], g.pushers["teams"], g.pushers["apps"])
	e.say(Warning, "Classic protection always lets admins push. A ruleset need not: run ork setup --repo without --classic.",
		"These may push %s: %s.", ledger.Branch, strings.Join(who, ", "))
}
