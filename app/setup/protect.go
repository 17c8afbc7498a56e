package setup

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"ork/app/ledger"
)

// Protection says how to protect a repository.
type Protection struct {
	Repo     string // owner/name
	Actions  bool   // ork runs with a workflow's token, not as an App
	Classic  bool   // even where there are rulesets
	UpToDate bool   // a head must contain its base
	DryRun   bool
}

// Protected is what Protect did, or in a dry run would do.
type Protected struct {
	Repo   string `json:"repo"`
	Branch string `json:"branch"`
	App    int64  `json:"app_id"`
	// Method is "rulesets" or "classic", or "none" if GitHub enforces nothing.
	Method  string   `json:"method"`
	DryRun  bool     `json:"dry_run"`
	Changes []Change `json:"changes"`
	Notes   []string `json:"notes"`
}

// Enforced reports whether GitHub can enforce rules in the repository at all.
func (p Protected) Enforced() bool { return p.Method != "none" }

// Change is what becomes of one ruleset, or of one branch's classic protection.
type Change struct {
	Action string `json:"action"` // create, update or keep
	Name   string `json:"name"`
	Does   string `json:"does"`

	writes []write
}

type write struct {
	method, path string
	body         fields
}

// planner works out every change before any is made.
type planner struct {
	Protection
	repo *repository
	app  int64  // which the checks are pinned to
	slug string // of that App, if it is ork's own and its key is at hand

	changes []Change
	notes   []string
}

// Protect has GitHub require ork's checks on the default branch, and guard the
// ledger. It only adds to the rules that are there, and is safe to repeat. With
// an error, the result has the changes that were made.
func Protect(ctx context.Context, env Env, o Protection) (Protected, error) {
	p, err := newPlanner(ctx, env, o)
	if err != nil {
		return Protected{}, err
	}
	result := Protected{Repo: p.repo.FullName, Branch: p.repo.Branch, App: p.app, DryRun: o.DryRun, Changes: []Change{}}
	if result.Method, err = p.plan(ctx); needsUpgrade(err) {
		result.Method, result.Notes = "none", []string{freePlan, freePlanFix}
		return result, nil
	} else if err != nil {
		return result, explainRights("reading the rules of "+p.repo.FullName, err)
	}
	result.Notes = p.notes
	if o.DryRun {
		result.Changes = p.changes
		return result, nil
	}
	for _, c := range p.changes {
		for _, w := range c.writes {
			if _, _, err := send[fields](ctx, p.repo.api, w.method, w.path, raw(w.body)); err != nil {
				return result, explainRights("writing "+c.Name, err)
			}
		}
		result.Changes = append(result.Changes, c)
	}
	return result, nil
}

func explainRights(doing string, err error) error {
	if hidden(err) {
		return refuse("%s: %w; the token must be an admin's, with the repo scope or write access to Administration", doing, err)
	}
	return fmt.Errorf("%s: %w", doing, err)
}

func newPlanner(ctx context.Context, env Env, o Protection) (p *planner, err error) {
	if err := checkRepo(o.Repo); err != nil {
		return nil, err
	}
	if env.Token == "" {
		return nil, refuse("set GH_TOKEN to the token of an admin of %s, as with GH_TOKEN=$(gh auth token); the App has no right to change rules", o.Repo)
	}
	if env.AppID == 0 && !o.Actions {
		return nil, refuse("ORK_APP_ID is not set: load the env file that ork setup saved, with `set -a; . FILE; set +a`, or pass --actions if ork runs with a workflow's token")
	}
	p = &planner{Protection: o, app: env.AppID}
	if p.repo, err = openRepository(ctx, env.Host.client(env.Token, nil), o.Repo); err != nil {
		return nil, err
	}
	// Any other failure is left for the calls that matter: a token may lack Contents.
	if _, err := get[fields](ctx, p.repo.api, p.repo.branchPath(p.repo.Branch)); isNoBranch(err) {
		return nil, refuse("%s has no branch %s yet, and required checks would refuse its first push; push it first", o.Repo, p.repo.Branch)
	}
	p.note("Pull requests into %s can't merge while ork is not running, and GitHub refuses a direct push that has not passed the checks.", p.repo.Branch)
	switch {
	case o.Actions:
		if p.app, err = actionsID(ctx, p.repo.api); err != nil {
			return nil, fmt.Errorf("looking up the App of GitHub Actions, which must be enabled: %w", err)
		}
		p.note("%s", actionsPin)
		p.note("GitHub can't keep %s to a workflow's token, so any writer can add to it.", ledger.Branch)
	case env.KeyFile == "":
		p.note("Without ORK_PRIVATE_KEY_FILE, ork could not check that the App %d is installed here.", p.app)
	default:
		err = p.findApp(ctx, env)
	}
	return p, err
}

// findApp refuses an App that could never post the checks that would be required.
func (p *planner) findApp(ctx context.Context, env Env) error {
	a, err := env.signIn(ctx)
	if err != nil {
		return err
	}
	in, err := a.installedOn(ctx, p.repo.FullName)
	if err != nil {
		return fmt.Errorf("asking whether the App is installed: %w", err)
	}
	if in == nil {
		return refuse("%s is not installed on %s, so its checks would never come; install it at %s", a.Slug, p.repo.FullName, a.installURL())
	}
	p.slug = a.Slug
	return nil
}

func (p *planner) plan(ctx context.Context) (method string, err error) {
	if !p.Classic {
		existing, err := list[ruleset](ctx, p.repo.api, p.repo.path("/rulesets"))
		if err == nil {
			return "rulesets", p.planRulesets(ctx, existing)
		}
		if status(err) != http.StatusNotFound {
			return "", err
		}
		p.note("This GitHub has no rulesets, so ork uses classic protection.")
	}
	return "classic", p.planClassic(ctx)
}

func (p *planner) note(format string, args ...any) {
	p.notes = append(p.notes, fmt.Sprintf(format, args...))
}

// add plans a change, which is to keep things as they are if it has no writes.
func (p *planner) add(name, does string, exists bool, writes ...write) {
	action := "create"
	if len(writes) == 0 {
		action = "keep"
	} else if exists {
		action = "update"
	}
	p.changes = append(p.changes, Change{action, name, does, writes})
}

func (p *planner) gateDoes(strict bool) string {
	from := fmt.Sprint("the App ", p.app)
	if p.Actions {
		from = "GitHub Actions"
	}
	does := fmt.Sprintf("%s requires %s from %s", p.repo.Branch, strings.Join(requiredChecks(), " and "), from)
	if strict {
		does += ", on a branch that is up to date"
	}
	return does
}
