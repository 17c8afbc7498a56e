package setup

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"

	"github.com/bradleyfalzon/ghinstallation/v2"
)

// Env is what the environment says of GitHub. Any part but Host may be missing.
type Env struct {
	Host     Host
	Token    string // a person's
	AppID    int64
	KeyFile  string
	Webhooks bool // whether there is a webhook secret
	Owners   []string
}

// ReadEnv reads the variables of `ork serve`, and a person's token.
func ReadEnv(getenv func(string) string) (Env, error) {
	value := func(name string) string { return strings.TrimSpace(getenv(name)) }
	env := Env{
		Token: value("GH_TOKEN"), KeyFile: getenv("ORK_PRIVATE_KEY_FILE"), Webhooks: value("ORK_WEBHOOK_SECRET") != "",
		Owners: strings.Fields(strings.ReplaceAll(value("ORK_OWNERS"), ",", " ")),
	}
	if env.Token == "" {
		env.Token = value("GITHUB_TOKEN")
	}
	var err error
	if id := value("ORK_APP_ID"); id != "" {
		if env.AppID, err = strconv.ParseInt(id, 10, 64); err != nil || env.AppID <= 0 {
			return env, refuse("ORK_APP_ID must be the number that the App's settings page calls App ID")
		}
	}
	env.Host, err = parseHost(value("ORK_GITHUB_URL"))
	return env, err
}

// app is the App, signed in as itself.
type app struct {
	Slug string
	Page string `json:"html_url"`

	api *api
}

func (e Env) signIn(ctx context.Context) (*app, error) {
	key, err := os.ReadFile(e.KeyFile)
	if err != nil {
		return nil, refuse("ORK_PRIVATE_KEY_FILE must name the App's private key: %w", err)
	}
	signer, err := ghinstallation.NewAppsTransport(http.DefaultTransport, e.AppID, key)
	if err != nil {
		return nil, refuse("ORK_PRIVATE_KEY_FILE must be the App's .pem file: %w", err)
	}
	client := e.Host.client("", signer)
	a, err := get[app](ctx, client, "/app")
	if status(err) == http.StatusUnauthorized || hidden(err) {
		return nil, refuse("GitHub refuses the App's credentials (%w): check ORK_APP_ID, ORK_PRIVATE_KEY_FILE and this machine's clock", err)
	} else if err != nil {
		return nil, fmt.Errorf("signing in as the App: %w", err)
	}
	a.api = client
	return &a, nil
}

func (a *app) installURL() string { return a.Page + "/installations/new" }

// installation has what its owner has agreed to, which can be less than what
// the App now asks for.
type installation struct {
	ID          int64
	Permissions map[string]string
	Events      []string
	Suspended   string `json:"suspended_at"`
	Page        string `json:"html_url"`
}

// installedOn returns nil if the App is not installed there.
func (a *app) installedOn(ctx context.Context, fullName string) (*installation, error) {
	in, err := get[*installation](ctx, a.api, "/repos/"+fullName+"/installation")
	if status(err) == http.StatusNotFound {
		return nil, nil
	}
	return in, err
}

// actionsID is that of the App which a workflow's token acts as. An enterprise's
// own GitHub numbers its Apps by itself.
func actionsID(ctx context.Context, a *api) (int64, error) {
	if a.root == publicAPI {
		return 15368, nil
	}
	actions, err := get[struct{ ID int64 }](ctx, a, "/apps/github-actions")
	return actions.ID, err
}
