package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"time"

	gh "github.com/google/go-github/v93/github"
)

// tokenMargin is the least life that a token has left when it is handed out.
// A long fetch sends it again with each of its requests.
const tokenMargin = 15 * time.Minute

// tokens keeps an installation token fresh, and adds it to requests.
type tokens struct {
	app          *App
	installation int64
	scope        gh.InstallationTokenOptions // what the token is narrowed to

	mu      sync.Mutex
	token   string
	expires time.Time
}

func (t *tokens) get(ctx context.Context) (string, error) {
	if t.app.workflowToken != "" {
		return t.app.workflowToken, nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if time.Until(t.expires) > tokenMargin {
		return t.token, nil
	}
	fresh, _, err := t.app.api.Apps.CreateInstallationToken(ctx, t.installation, &t.scope)
	if refused(err, http.StatusUnprocessableEntity, "permissions requested") {
		return "", fmt.Errorf("installation %d: %w", t.installation, errNotGranted)
	}
	if code := status(err); code == http.StatusNotFound || code == http.StatusUnprocessableEntity {
		return "", fmt.Errorf("installation %d: %w", t.installation, ErrGone)
	}
	if refused(err, http.StatusForbidden, "suspended") {
		return "", fmt.Errorf("installation %d is suspended: %w", t.installation, ErrGone)
	}
	if err != nil {
		return "", fmt.Errorf("getting a token for installation %d: %w", t.installation, flatten(ctx, explain(err)))
	}
	t.token, t.expires = fresh.GetToken(), fresh.GetExpiresAt().Time
	return t.token, nil
}

// flatten hides the status of a call that was made on behalf of another, whose
// own status it could otherwise pass for.
func flatten(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if status(err) == 0 {
		return err
	}
	return errors.New(err.Error())
}

// drop forgets a token that GitHub has refused before its time.
func (t *tokens) drop(token string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.token == token {
		t.expires = time.Time{}
	}
}

// RoundTrip tries once more with a new token after a 401, which did nothing.
func (t *tokens) RoundTrip(req *http.Request) (*http.Response, error) {
	defer closeBody(req)
	resp, err := t.send(req)
	if err != nil || resp.StatusCode != http.StatusUnauthorized || t.app.workflowToken != "" {
		return resp, err
	}
	resp.Body.Close()
	return t.send(req)
}

func (t *tokens) send(req *http.Request) (*http.Response, error) {
	token, err := t.get(req.Context())
	if err != nil {
		return nil, err
	}
	req = req.Clone(req.Context())
	req.Header.Set("Authorization", "Bearer "+token)
	if req.GetBody != nil {
		if req.Body, err = req.GetBody(); err != nil {
			return nil, err
		}
	}
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err == nil && resp.StatusCode == http.StatusUnauthorized {
		t.drop(token)
	}
	return resp, err
}

// oneHost keeps credentials from following a redirect to another host. The HTTP
// client cannot see to that, since they are added below it.
type oneHost struct {
	root *url.URL
	next http.RoundTripper
}

func (h oneHost) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.URL.Scheme != h.root.Scheme || req.URL.Host != h.root.Host {
		closeBody(req)
		return nil, fmt.Errorf("redirected away from %s: set ORK_GITHUB_URL to the API's own address", h.root.Host)
	}
	return h.next.RoundTrip(req.Clone(req.Context()))
}
