package setup

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

const loadEnv = "Load the env file that ork setup saved: set -a; . FILE; set +a"

func (e *exam) checkApp(ctx context.Context) (err error) {
	if e.Env.AppID == 0 || e.Env.KeyFile == "" {
		e.say(Skipped, loadEnv, "Without both ORK_APP_ID and ORK_PRIVATE_KEY_FILE, the App and its installation were not checked.")
		return nil
	}
	if e.app, err = e.Env.signIn(ctx); err == nil {
		e.ok("The key is that of the App %s (%d).", e.app.Slug, e.Env.AppID)
	}
	return err
}

func (e *exam) checkInstallation(ctx context.Context) error {
	if e.app == nil || e.Repo == "" {
		return nil // the checks of those say why
	}
	in, err := e.app.installedOn(ctx, e.Repo)
	switch {
	case err != nil:
		return err
	case in == nil:
		e.say(Problem, "Install it at "+e.app.installURL(), "The App is not installed on %s.", e.Repo)
	case in.Suspended != "":
		e.say(Problem, "Unsuspend it at "+in.Page, "The App's installation on %s is suspended.", e.Repo)
	default:
		e.installation = in
		e.checkPermissions(in)
		e.checkEvents(in)
	}
	return nil
}

func (e *exam) checkPermissions(in *installation) {
	var missing []string
	extra := maps.Clone(in.Permissions)
	for _, p := range permissions() {
		if has := in.Permissions[p.Name]; has != p.Access && has != "write" {
			missing = append(missing, p.Name+": "+p.Access+" ("+p.Why+")")
		}
		delete(extra, p.Name)
	}
	if len(missing) > 0 {
		e.say(Problem, "Add that in the App's settings, then accept it at "+in.Page, "The installation lacks %s.", strings.Join(missing, ", "))
	} else {
		e.ok("The App is installed on %s, with the permissions that it needs.", e.Repo)
	}
	if len(extra) > 0 {
		e.say(Warning, "Take that away in the App's settings.", "The App holds what ork never uses: %s.", strings.Join(slices.Sorted(maps.Keys(extra)), ", "))
	}
}

func (e *exam) checkEvents(in *installation) {
	// The permission to write checks brings their events, listed or not.
	missing := slices.DeleteFunc(events(), func(event string) bool {
		return slices.Contains(in.Events, event) || strings.HasPrefix(event, "check_")
	})
	switch {
	case len(in.Events) == 0 && !e.Env.Webhooks:
		e.ok("The App has no webhook, which suits the Action and not ork serve.")
	case len(missing) > 0:
		e.say(Problem, "Subscribe to that in the App's settings.", "The App does not hear of %s.", strings.Join(missing, ", "))
	case !e.Env.Webhooks:
		e.say(Warning, loadEnv, "ORK_WEBHOOK_SECRET is not set, and ork serve won't start without it.")
	default:
		e.ok("It is subscribed to the events that ork serve needs.")
	}
}

// checkRepository finds a credential that can read the rules. A person's comes
// first, because an admin's sees more of them than the App's.
func (e *exam) checkRepository(ctx context.Context) (err error) {
	switch {
	case e.Repo == "":
		e.say(Skipped, "Pass --repo OWNER/NAME, and for an enterprise's GitHub set ORK_GITHUB_URL.",
			"No origin here names a repository on %s, so the installation, the gate and the ledger were not checked.", e.Env.Host.web)
		return nil
	case e.Env.Token == "" && e.installation == nil:
		e.say(Skipped, "Set GH_TOKEN to an admin's token, or load the credentials of an installed App.",
			"Nothing here can read %s, so the gate and the ledger were not checked.", e.Repo)
		return nil
	}
	if e.Env.Token != "" {
		if e.repo, err = openRepository(ctx, e.Env.Host.client(e.Env.Token, nil), e.Repo); err == nil {
			e.ok("%s is read with your token.", e.repo.FullName)
			return nil
		}
		const fix = "Check the repository's name, and GH_TOKEN or GITHUB_TOKEN."
		if e.installation == nil {
			e.say(Problem, fix, "The gate and the ledger were not checked: %v.", err)
			return nil
		}
		e.say(Warning, fix, "Your token was of no use: %v.", err)
	}
	path := "/app/installations/" + strconv.FormatInt(e.installation.ID, 10) + "/access_tokens"
	granted, _, err := send[struct{ Token string }](ctx, e.app.api, http.MethodPost, path, nil)
	if err != nil {
		return err
	}
	if e.repo, err = openRepository(ctx, e.Env.Host.client(granted.Token, nil), e.Repo); err == nil {
		e.asApp = true
		e.ok("%s is read as the App, which can't see all of its rules.", e.repo.FullName)
	}
	return err
}

func (e *exam) checkOwners(context.Context) error {
	if e.Repo == "" || len(e.Env.Owners) == 0 && !e.Env.Webhooks {
		return nil // only ork serve has a list
	}
	owner, _, _ := strings.Cut(e.Repo, "/")
	if e.repo != nil {
		owner = e.repo.Owner.Login // it may have moved since it was cloned
	}
	if slices.ContainsFunc(e.Env.Owners, func(listed string) bool { return strings.EqualFold(listed, owner) }) {
		e.ok("%s is in ORK_OWNERS.", owner)
	} else {
		e.say(Problem, "Add it to ORK_OWNERS, and restart ork serve.", "%s is not in ORK_OWNERS, so ork serve ignores its repositories.", owner)
	}
	return nil
}
