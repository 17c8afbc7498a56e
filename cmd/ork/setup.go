package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"ork/app/setup"
	"ork/checks/report"
)

func (c *call) setupCommand() *cobra.Command {
	var app setup.Registration
	var rules setup.Protection
	var noWebhook bool
	cmd := &cobra.Command{
		Use:   "setup",
		Short: "Register the GitHub App, or have GitHub enforce its checks",
		Long: `Set ork up on GitHub, in two calls.

The first registers the App through your browser, and saves its key and an env
file. The second, with --repo, makes the default branch require ork's checks and
protects the ledger. That one needs an admin's token in GH_TOKEN or GITHUB_TOKEN,
keeps the rules that are there, and is safe to repeat. Make it once ork is
running, since pull requests wait for the checks from then on.

For an enterprise's own GitHub, set ORK_GITHUB_URL to its API's root.`,
		Example: `  ork setup --org acme --webhook-url https://ork.example.com/webhook
  GH_TOKEN=$(gh auth token) ork setup --repo acme/widgets --dry-run`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			protects := cmd.Flags().Changed("repo")
			if err := checkSetupFlags(cmd, protects); err != nil {
				return err
			}
			env, err := setup.ReadEnv(os.Getenv)
			if err != nil {
				return err
			}
			if protects {
				return c.protect(cmd.Context(), env, rules)
			}
			if noWebhook == (app.WebhookURL != "") {
				return refuse("to register the App, pass either --webhook-url URL or, if only the Action will use it, --no-webhook; to protect a repository, pass --repo OWNER/NAME")
			}
			app.Host = env.Host
			return c.register(cmd.Context(), app)
		},
	}
	f := cmd.Flags()
	f.SortFlags = false
	f.StringVar(&app.WebhookURL, "webhook-url", "", "register an App that sends its webhooks here")
	f.BoolVar(&noWebhook, "no-webhook", false, "register an App with no webhook, for the Action")
	f.StringVar(&app.Org, "org", "", "the organisation to own the App (default: your own account)")
	f.StringVar(&app.Name, "name", "", "the App's name, which GitHub lets you change")
	f.StringVar(&app.Dir, "dir", "", "the folder for the key and the env file (default: ork in your config folder)")
	f.StringVar(&app.Listen, "listen", "127.0.0.1:0", "the loopback address of the page")
	f.StringVar(&rules.Repo, "repo", "", "protect this repository, given as OWNER/NAME")
	f.BoolVar(&rules.Actions, "actions", false, "pin the checks to GitHub Actions, for an ork that runs with a workflow's token")
	f.BoolVar(&rules.Classic, "classic", false, "use classic branch protection, not rulesets")
	f.BoolVar(&rules.UpToDate, "up-to-date", false, "also require a branch to be up to date before it merges")
	f.BoolVar(&rules.DryRun, "dry-run", false, "show what would change, and change nothing")
	c.addJSONFlag(cmd)
	return cmd
}

func checkSetupFlags(cmd *cobra.Command, protects bool) error {
	foreign, why := []string{"actions", "classic", "up-to-date", "dry-run"}, "--%s needs --repo OWNER/NAME"
	if protects {
		foreign = []string{"webhook-url", "no-webhook", "org", "name", "dir", "listen"}
		why = "--%s is for registering the App; do that first, install it, and then run ork setup --repo by itself"
	}
	for _, name := range foreign {
		if cmd.Flags().Changed(name) {
			return refuse(why, name)
		}
	}
	return nil
}

func (c *call) register(ctx context.Context, o setup.Registration) error {
	if o.Dir == "" {
		dir, err := os.UserConfigDir()
		if err != nil {
			return refuse("there is no folder for the App's key (%w); name one with --dir", err)
		}
		o.Dir = filepath.Join(dir, "ork")
	}
	o.Say = func(line string) { fmt.Fprintln(c.stderr, report.Plain(line)) }
	app, err := setup.Register(ctx, o)
	if errors.Is(err, context.Canceled) {
		o.Say("ork: interrupted, and nothing is saved. If GitHub has already created the App, delete it in your settings there.")
		c.code = exitUnmeasured
		return nil
	} else if err != nil {
		return err
	}
	if c.json {
		return printJSON(c.stdout, app)
	}
	run := "Start it, behind the proxy that answers at the webhook URL:\n     ork serve --listen 127.0.0.1:8080"
	if o.WebhookURL == "" {
		run = "Give your workflow the App's id, and its key as a secret."
	}
	_, err = fmt.Fprint(c.stdout, report.Plain(fmt.Sprintf(`Registered the App %s (%d) for %s, and saved these for you alone to read:
  %s
  %s

1. Install it on your repositories:
     %s
2. Load its settings:
     set -a; . %s; set +a
3. %s
4. Have GitHub enforce its checks, and see that all is well:
     GH_TOKEN=$(gh auth token) ork setup --repo %[3]s/NAME
     GH_TOKEN=$(gh auth token) ork doctor --repo %[3]s/NAME
`, app.Slug, app.ID, app.Owner, app.KeyFile, app.EnvFile, app.InstallURL, setup.Quote(app.EnvFile), run)+noteLines(app.Notes)))
	return err
}

func (c *call) protect(ctx context.Context, env setup.Env, o setup.Protection) error {
	done, err := setup.Protect(ctx, env, o)
	if err != nil {
		if len(done.Changes) > 0 {
			fmt.Fprint(c.stderr, report.Plain("Done so far, and safe to repeat:\n"+changeLines(done.Changes)))
		}
		return err
	}
	if !done.Enforced() {
		c.code = exitFailed
	}
	if c.json {
		return printJSON(c.stdout, done)
	}
	title := "In " + done.Repo + ":"
	if !done.Enforced() {
		title = done.Repo + " can't be protected, and nothing was changed."
	} else if done.DryRun {
		title = "Nothing was changed. In " + done.Repo + ", ork would:"
	}
	_, err = fmt.Fprint(c.stdout, report.Plain(title+"\n"+changeLines(done.Changes)+noteLines(done.Notes)))
	return err
}

func changeLines(changes []setup.Change) string {
	var b strings.Builder
	for _, change := range changes {
		fmt.Fprintf(&b, "  %-6s  %s: %s\n", change.Action, change.Name, change.Does)
	}
	return b.String()
}

func noteLines(notes []string) string {
	if len(notes) == 0 {
		return ""
	}
	return "\n" + strings.Join(notes, "\n") + "\n"
}
