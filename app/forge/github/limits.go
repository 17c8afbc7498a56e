package github

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"
)

// rateLimited is a call that GitHub refused, or would have, until a time.
type rateLimited struct{ until time.Time }

func (e *rateLimited) Error() string {
	return "GitHub's rate limit is reached until " + e.until.UTC().Format(time.RFC3339)
}

// RetryAt tells the queue when to try again.
func (e *rateLimited) RetryAt() time.Time { return e.until }

// RetryAt says when the rate limit ends, if that is what caused an error.
func RetryAt(err error) (time.Time, bool) {
	if limited, ok := errors.AsType[*rateLimited](err); ok {
		return limited.until, true
	}
	return time.Time{}, false
}

// limits holds the end of each installation's rate limit, which all of its
// repositories share. The App's own is under 0.
type limits struct {
	mu    sync.Mutex
	until map[int64]time.Time
}

func (l *limits) check(installation int64) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	maps.DeleteFunc(l.until, func(_ int64, end time.Time) bool { return time.Now().After(end) })
	if end, limited := l.until[installation]; limited {
		return &rateLimited{end}
	}
	return nil
}

func (l *limits) reach(installation int64, end time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.until == nil {
		l.until = map[int64]time.Time{}
	}
	if end.After(l.until[installation]) {
		l.until[installation] = end
	}
}

// patient makes no call while a rate limit lasts, since GitHub bans those who
// persist, and repeats a read that met a server error.
type patient struct {
	app          *App
	installation int64
	next         http.RoundTripper
}

func (p patient) RoundTrip(req *http.Request) (*http.Response, error) {
	for try := 0; ; try++ {
		if err := p.app.limits.check(p.installation); err != nil {
			closeBody(req)
			return nil, err
		}
		resp, err := p.next.RoundTrip(req)
		if err != nil {
			return nil, err
		}
		p.app.quotas.note(p.installation, resp.Header)
		if end, limited := limitOf(resp); limited {
			resp.Body.Close()
			p.app.limits.reach(p.installation, end)
			return nil, &rateLimited{end}
		}
		if resp.StatusCode < http.StatusInternalServerError || req.Method != http.MethodGet || try == retries {
			return resp, nil
		}
		resp.Body.Close()
		if err := p.app.wait(req.Context(), try); err != nil {
			return nil, err
		}
	}
}

// retries is how often a read is repeated. A longer outage is the caller's to
// wait out, without holding a repository's turn.
const retries = 2

// wait pauses before a retry, longer for each one.
func (a *App) wait(ctx context.Context, try int) error {
	select {
	case <-time.After(a.pause << (2 * try)):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// limitOf reads the end of a rate limit from a reply, in the order that GitHub
// prescribes. A 403 with no sign of one is a lack of permission.
func limitOf(resp *http.Response) (end time.Time, limited bool) {
	if resp.StatusCode != http.StatusForbidden && resp.StatusCode != http.StatusTooManyRequests {
		return time.Time{}, false
	}
	after := func(d time.Duration) time.Time { return time.Now().Add(min(max(d, time.Second), time.Hour)) }
	if seconds, err := strconv.ParseInt(resp.Header.Get("Retry-After"), 10, 32); err == nil {
		return after(time.Duration(seconds) * time.Second), true
	}
	if reset, err := strconv.ParseInt(resp.Header.Get("X-Ratelimit-Reset"), 10, 64); err == nil && resp.Header.Get("X-Ratelimit-Remaining") == "0" {
		return after(time.Until(time.Unix(reset, 0))), true
	}
	return after(time.Minute), resp.StatusCode == http.StatusTooManyRequests || says(resp, "rate limit")
}

// says looks for a phrase, given in lower case, at the start of a reply, which
// can still be read afterwards.
func says(resp *http.Response, phrase string) bool {
	start, _ := io.ReadAll(io.LimitReader(resp.Body, 4096)) // the next reader meets the same error
	resp.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(start), resp.Body), resp.Body}
	return strings.Contains(strings.ToLower(string(start)), phrase)
}

// closeBody is a RoundTripper's duty to a request that it does not send.
func closeBody(req *http.Request) {
	if req.Body != nil {
		req.Body.Close()
	}
}
