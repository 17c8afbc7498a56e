package setup

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// api calls GitHub with one credential. It is not go-github, whose types drop
// the fields that they don't know: rules written back must keep them all.
type api struct {
	root  string
	token string
	http  *http.Client
}

// client signs with token, or else leaves that to the transport.
func (h Host) client(token string, transport http.RoundTripper) *api {
	return &api{h.api, token, &http.Client{Transport: transport, Timeout: time.Minute, CheckRedirect: followRename}}
}

// followRename keeps credentials on their host, and a write from being turned
// into a read that succeeds.
func followRename(next *http.Request, via []*http.Request) error {
	if first := via[0]; len(via) > 3 || next.Method != first.Method || next.URL.Scheme != first.URL.Scheme || next.URL.Host != first.URL.Host {
		return errors.New("the request was redirected: set ORK_GITHUB_URL to the API's own address")
	}
	return nil
}

// denial is GitHub's answer that a call failed.
type denial struct {
	status  int
	Message string
	Errors  json.RawMessage
}

func (d *denial) Error() string {
	return strings.TrimSpace(fmt.Sprintf("GitHub answered %d: %s %s", d.status, d.Message, []byte(d.Errors)))
}

// status is that of a denial, or 0 for any other error.
func status(err error) int {
	if d, ok := errors.AsType[*denial](err); ok {
		return d.status
	}
	return 0
}

func says(err error, code int, words string) bool {
	d, ok := errors.AsType[*denial](err)
	return ok && d.status == code && strings.Contains(strings.ToLower(d.Message), words)
}

func needsUpgrade(err error) bool { return says(err, http.StatusForbidden, "upgrade to github") }

// hidden reports whether a credential lacks the right to a call. GitHub often
// says that with 404.
func hidden(err error) bool {
	code := status(err)
	return (code == http.StatusForbidden || code == http.StatusNotFound) && !says(err, code, "rate limit")
}

// send makes a call with an optional body, and says if the reply has a next page.
func send[T any](ctx context.Context, a *api, method, path string, body []byte) (reply T, more bool, err error) {
	req, err := http.NewRequestWithContext(ctx, method, a.root+path, bytes.NewReader(body))
	if err != nil {
		return reply, false, err
	}
	req.Header.Set("Accept", "application/vnd.github+json")
	req.Header.Set("X-GitHub-Api-Version", "2022-11-28")
	req.Header.Set("User-Agent", "ork")
	if body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	if a.token != "" {
		req.Header.Set("Authorization", "Bearer "+a.token)
	}
	resp, err := a.http.Do(req)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err // without the path, which can hold a secret code
	}
	if err != nil {
		return reply, false, fmt.Errorf("reaching %s: %w", a.root, err)
	}
	defer resp.Body.Close()
	text := json.NewDecoder(io.LimitReader(resp.Body, 32<<20))
	if resp.StatusCode >= http.StatusMultipleChoices {
		d := &denial{status: resp.StatusCode, Message: http.StatusText(resp.StatusCode)}
		_ = text.Decode(d) // a proxy's page says no more than its status
		return reply, false, d
	}
	if err := text.Decode(&reply); err != nil {
		return reply, false, fmt.Errorf("%s does not answer as GitHub's API does (%w): check ORK_GITHUB_URL", a.root, err)
	}
	return reply, strings.Contains(resp.Header.Get("Link"), `rel="next"`), nil
}

func get[T any](ctx context.Context, a *api, path string) (T, error) {
	reply, _, err := send[T](ctx, a, http.MethodGet, path, nil)
	return reply, err
}

func list[T any](ctx context.Context, a *api, path string) ([]T, error) {
	var all []T
	for page := 1; ; page++ {
		items, more, err := send[[]T](ctx, a, http.MethodGet, fmt.Sprintf("%s?per_page=100&page=%d", path, page), nil)
		if all = append(all, items...); err != nil || !more || len(items) == 0 {
			return all, err
		}
	}
}

// repository is one that a credential can read.
type repository struct {
	FullName string `json:"full_name"`
	Branch   string `json:"default_branch"`
	Owner    struct{ Login, Type string }

	api *api
}

func openRepository(ctx context.Context, a *api, fullName string) (*repository, error) {
	r, err := get[repository](ctx, a, "/repos/"+fullName)
	switch {
	case status(err) == http.StatusUnauthorized:
		return nil, refuse("GitHub refuses the token (%w)", err)
	case hidden(err):
		return nil, refuse("there is no %s, or the token can't see it (%w)", fullName, err)
	case err != nil:
		return nil, fmt.Errorf("reading %s: %w", fullName, err)
	}
	r.api = a
	return &r, nil
}

func (r *repository) path(rest string) string { return "/repos/" + r.FullName + rest }

func (r *repository) branchPath(branch string) string {
	return r.path("/branches/" + url.PathEscape(branch))
}

func (r *repository) rulesetPath(id int64) string { return r.path(fmt.Sprint("/rulesets/", id)) }
