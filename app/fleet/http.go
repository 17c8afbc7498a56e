package fleet

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"ork/runner/remote"
)

const (
	// transferLimit bounds a report on its way in, and files on their way out.
	transferLimit = 10 * time.Minute
	mostValues    = 500_000
)

var taskID = regexp.MustCompile(`^[a-z0-9]{1,40}$`)

// call is one request from a runner.
type call struct {
	*Fleet
	w http.ResponseWriter
	r *http.Request
	// closing ends when calls are no longer to be held open.
	closing context.Context
}

// Handler serves the paths under remote.Root. Once closing ends, it holds no
// call open, so that a server can shut down.
func (f *Fleet) Handler(closing context.Context) http.Handler {
	mux := http.NewServeMux()
	route := func(path string, serve func(*call) error) {
		mux.HandleFunc("POST "+remote.Root+path, func(w http.ResponseWriter, r *http.Request) {
			c := &call{f, w, r, closing}
			if err := serve(c); err != nil {
				c.fail(err)
			}
		})
	}
	route("join", (*call).join)
	route("lease", asMember((*call).lease))
	route("leave", asMember(func(c *call, m *member) error { return c.leave(c.r.Context(), m) }))
	const task = "tasks/{task}/{attempt}/"
	route(task+"renew", asHolder((*call).renew))
	route(task+"log", asHolder((*call).log))
	route(task+"trees/{digest}", asHolder((*call).manifest))
	route(task+"trees/{digest}/blobs", asHolder((*call).blobs))
	route(task+"report", asHolder((*call).report))
	return mux
}

func (c *call) secret() string {
	return strings.TrimPrefix(c.r.Header.Get("Authorization"), "Bearer ")
}

// asMember and asHolder find out who calls before any of the body is read.
func asMember(serve func(*call, *member) error) func(*call) error {
	return func(c *call) error {
		m, err := c.identify(c.r.Context(), c.secret())
		if err != nil {
			return err
		}
		return serve(c, m)
	}
}

func asHolder(serve func(*call, *tenure) error) func(*call) error {
	return asMember(func(c *call, m *member) error {
		attempt, err := strconv.ParseInt(c.r.PathValue("attempt"), 10, 32)
		if err != nil || !taskID.MatchString(c.r.PathValue("task")) {
			return notLeased()
		}
		held, err := c.tenure(c.r.Context(), m, c.r.PathValue("task"), int(attempt))
		if err != nil {
			return err
		}
		return serve(c, held)
	})
}

func (c *call) fail(err error) {
	refusal, refused := errors.AsType[*remote.Refusal](err)
	if !refused {
		if c.r.Context().Err() == nil {
			c.seldom.Warn().Err(err).Str("call", c.r.Pattern).Msg("a runner's call failed")
		}
		http.Error(c.w, "the request did not arrive whole, or the App's database failed; try again", http.StatusServiceUnavailable)
		return
	}
	c.metrics.refusals.WithLabelValues(string(refusal.Code)).Inc()
	c.opts.Log.Warn().Str("call", c.r.Pattern).Str("from", c.r.RemoteAddr).Str("why", refusal.Reason).Msg("a runner's call was refused")
	c.w.Header().Set("Content-Type", "application/json")
	c.w.WriteHeader(refusal.Code.Status())
	_ = reply(c, refusal)
}

// read takes all of the body, after which the server notices if the runner hangs up.
func read[T any](c *call, limit int64) (body T, err error) {
	tooLarge := refuse(remote.TooLarge, "the body is over the limit of %d bytes", limit)
	if c.r.ContentLength > limit {
		return body, tooLarge
	}
	data, err := io.ReadAll(http.MaxBytesReader(c.w, c.r.Body, limit))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return body, tooLarge
	} else if err != nil {
		return body, err
	}
	if values(data) > mostValues {
		return body, refuse(remote.TooLarge, "the body has more than %d values", mostValues)
	}
	if err := json.Unmarshal(data, &body); err != nil {
		return body, refuse(remote.Malformed, "the body is not the JSON that this call takes: %.200s", err)
	}
	return body, nil
}

// values counts, roughly, those in a JSON text. Decoded, each can take a hundred
// times the room that it takes there.
func values(data []byte) (n int) {
	for i, quoted := 0, false; i < len(data); i++ {
		switch c := data[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case c == ',' && !quoted:
			n++
		}
	}
	return n
}

func reply[T any](c *call, body T) error {
	c.w.Header().Set("Content-Type", "application/json")
	_, _ = c.w.Write(encode(body)) // a runner that gets no answer calls again
	return nil
}

// holding ends when a call that waits for news is to be answered without.
func (c *call) holding(limit time.Duration) (context.Context, func()) {
	ctx, cancel := context.WithTimeout(c.r.Context(), limit)
	stop := context.AfterFunc(c.closing, cancel)
	return ctx, func() { stop(); cancel() }
}

func (c *call) join() error {
	pool, err := c.poolOf(c.secret())
	if err != nil {
		return err
	}
	hello, err := read[remote.Hello](c, remote.MaxCall)
	if err != nil {
		return err
	}
	welcome, err := c.Fleet.join(c.r.Context(), pool, c.secret(), hello)
	if err != nil {
		return err
	}
	return reply(c, welcome)
}

func (c *call) lease(m *member) error {
	ask, err := read[remote.Ask](c, remote.MaxCall)
	if err != nil {
		return err
	}
	offer, err := offerText(ask.Offer)
	if err == nil {
		err = errors.Join(c.see(c.r.Context(), m, offer), c.takeBack(c.r.Context(), m.id, true))
	}
	if err != nil {
		return err
	}
	limit := c.hold()
	if ask.Patience > 0 {
		limit = min(limit, ask.Patience)
	}
	ctx, release := c.holding(limit)
	defer release()
	m.offer = m.pool.bound(ask.Offer)
	return reply(c, c.desk.wait(ctx, m, ask.Warm))
}

func (c *call) renew(held *tenure) error {
	if _, err := read[struct{}](c, remote.MaxCall); err != nil {
		return err
	}
	if err := c.Fleet.renew(c.r.Context(), held); err != nil {
		return err
	}
	// The head says that the lease is renewed, and the body what comes of the wait.
	c.w.Header().Set("Content-Type", "application/json")
	c.w.Header().Set("X-Accel-Buffering", "no")
	_ = http.NewResponseController(c.w).Flush()
	ctx, release := c.holding(c.hold())
	defer release()
	return reply(c, remote.Renewal{Cancel: c.awaitCancel(ctx, held)})
}

func (c *call) log(held *tenure) error {
	log, err := read[remote.Log](c, remote.MaxCall)
	if err != nil {
		return err
	}
	return c.storeLog(c.r.Context(), c.db, held, log)
}

func (c *call) manifest(held *tenure) error {
	manifest, err := c.Fleet.manifest(c.r.Context(), held, c.r.PathValue("digest"))
	if err == nil {
		c.w.Header().Set("Content-Type", "application/octet-stream")
		_, _ = c.w.Write(manifest) // the runner checks it against the digest
	}
	return err
}

func (c *call) blobs(held *tenure) error {
	wanted, err := read[remote.Blobs](c, remote.MaxCall)
	if err != nil {
		return err
	}
	files, err := c.filesOf(c.r.Context(), held, c.r.PathValue("digest"), wanted.IDs)
	if err != nil {
		return err
	}
	control := http.NewResponseController(c.w)
	_ = control.SetWriteDeadline(time.Now().Add(transferLimit))
	defer control.SetWriteDeadline(time.Time{}) //nolint:errcheck // as above, a server without deadlines does no harm
	c.w.Header().Set("Content-Type", "application/octet-stream")
	out := bufio.NewWriterSize(c.w, 32<<10)
	if err := c.copyFiles(c.r.Context(), out, held.repo, files); err != nil || out.Flush() != nil {
		c.opts.Log.Debug().Err(err).Msg("sending files to a runner failed")
		panic(http.ErrAbortHandler) // it is too late for a status
	}
	return nil
}

func (c *call) report(held *tenure) error {
	_ = http.NewResponseController(c.w).SetReadDeadline(time.Now().Add(transferLimit))
	report, err := read[remote.Report](c, remote.MaxReport)
	if err != nil {
		return err
	}
	return c.finish(c.r.Context(), held, report)
}
