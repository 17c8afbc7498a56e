package github

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ork/app/git"
)

// remoteName is a remote that exists only in the environment of a command.
const remoteName = "github"

// remoteCmd is a git command that talks to GitHub.
type remoteCmd struct {
	args  []string
	stdin string
	// track is a refspec by which a push updates the mirror's own ref too.
	track string
}

// remote runs a command, and again if its token had died, if the repository has
// a new name, or if it is a read that met a server error.
func (r *Repo) remote(ctx context.Context, c remoteCmd) (string, error) {
	h, err := r.locate(ctx)
	// The API's rate limit does not bind git.
	if _, limited := RetryAt(err); err != nil && !limited {
		return "", err
	}
	for try := 0; ; try++ {
		out, err := r.runRemote(ctx, h, c)
		switch {
		case err == nil || try == retries:
			return out, err
		case wantsPassword(err) && r.app.workflowToken == "":
		case gitSays(err, "returned error: 30", "returned error: 403", "' not found"):
			r.Relocate()
			now, lookup := r.locate(ctx)
			if errors.Is(lookup, ErrGone) {
				return "", lookup
			}
			if now.path() == h.path() {
				return "", errors.Join(err, lookup)
			}
			h = now
		case c.args[0] != "push" && gitSays(err, "returned error: 5", "RPC failed; HTTP 5"):
			if err := r.app.wait(ctx, try); err != nil {
				return "", err
			}
		default:
			return "", err
		}
	}
}

func (r *Repo) runRemote(ctx context.Context, h home, c remoteCmd) (string, error) {
	token, err := r.tokens.get(ctx)
	if err != nil {
		return "", err
	}
	out, err := runWithToken(ctx, r.mirror, c, h.cloneURL.String(), token)
	if wantsPassword(err) {
		r.tokens.drop(token)
	}
	return out, err
}

// runWithToken sends no credential if token is empty.
func runWithToken(ctx context.Context, repo *git.Repo, c remoteCmd, url, token string) (string, error) {
	var credential string
	if token != "" {
		credential = base64.StdEncoding.EncodeToString([]byte("x-access-token:" + token))
	}
	out, err := repo.Run(ctx, git.Cmd{Args: c.args, Env: c.env(url, credential), Stdin: strings.NewReader(c.stdin)})
	if failed, ok := errors.AsType[*git.Error](err); ok && token != "" {
		// Git repeats what a server or a proxy says, which may quote the request.
		redact := strings.NewReplacer(token, "[token]", credential, "[token]").Replace
		failed.Stdout, failed.Stderr = redact(failed.Stdout), redact(failed.Stderr)
	}
	return out, err
}

// wantsPassword recognises how git ends after a 401.
func wantsPassword(err error) bool {
	return gitSays(err, "could not read Username", "Authentication failed")
}

func gitSays(err error, phrases ...string) bool {
	failed, ok := errors.AsType[*git.Error](err)
	return ok && slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(failed.Stderr, phrase) })
}

// env configures git through the environment, since other users can read a
// command line, and a file would outlive the command.
func (c remoteCmd) env(url, credential string) []string {
	config := [][2]string{
		{"remote." + remoteName + ".url", url},
		{"http.followRedirects", "false"}, // git would take the header along
		// A dead connection must not hold a repository's turn for ever.
		{"http.lowSpeedLimit", "1"},
		{"http.lowSpeedTime", "120"},
	}
	if credential != "" {
		config = append(config, [2]string{"http.extraHeader", "Authorization: Basic " + credential})
	}
	if c.track != "" {
		config = append(config, [2]string{"remote." + remoteName + ".fetch", c.track})
	}
	env := []string{"GIT_ASKPASS=", "GIT_ALLOW_PROTOCOL=http:https", fmt.Sprint("GIT_CONFIG_COUNT=", len(config))}
	for i, c := range config {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, c[0]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, c[1]))
	}
	return env
}
