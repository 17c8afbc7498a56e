package chat

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	// retries is how often an SDK repeats a request after a 429, a 5xx or a failed
	// connection, backing off or waiting as Retry-After says.
	retries = 4
	// recuts is how often a reply that broke off is asked for again. The SDKs leave
	// that to their callers, since each try is paid for.
	recuts = 2
	// silence ends a request, and is the SDKs' own time-out. A long reply is no fault as long as it keeps coming.
	silence = 10 * time.Minute
)

// Model is one model at one address. It is safe for concurrent use.
type Model struct {
	name string
	wire wire
}

// wire is a provider's format.
type wire interface {
	send(ctx context.Context, c *Conversation, message Message) (Reply, error)
}

// endpoint is what a wire is made from.
type endpoint struct {
	model, url, key string
	client          *http.Client
}

// Open finds the model PROVIDER/NAME at the address that the environment gives.
// There is no default address, so that no call can go around the gateway.
func Open(name string, getenv func(string) string) (*Model, error) {
	return open(name, getenv, silence)
}

func open(name string, getenv func(string) string, silence time.Duration) (*Model, error) {
	provider, model, _ := strings.Cut(name, "/")
	newWire := map[string]func(endpoint) wire{"anthropic": newMessages, "openai": newCompletions}[provider]
	if newWire == nil || model == "" {
		return nil, fmt.Errorf("%q is not a model: write anthropic/NAME, or openai/NAME for anything compatible with OpenAI", name)
	}
	prefix := strings.ToUpper(provider)
	e := endpoint{model: model, url: getenv(prefix + "_BASE_URL"), key: getenv(prefix + "_API_KEY"), client: newClient(silence)}
	if u, err := url.Parse(e.url); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, fmt.Errorf("%s_BASE_URL must be the http or https address of %s; in a box, the gateway sets it for the models that the config names", prefix, name)
	}
	return &Model{name: name, wire: newWire(e)}, nil
}

func (m *Model) retrying(ctx context.Context, c *Conversation, message Message) (Reply, error) {
	for try := 0; ; try++ {
		reply, err := m.wire.send(ctx, c, message)
		if !errors.Is(err, errCut) || try == recuts {
			return reply, err
		}
		select {
		case <-ctx.Done():
			return Reply{}, ctx.Err()
		case <-time.After(100 * time.Millisecond << (3 * try)):
		}
	}
}

func newClient(silence time.Duration) *http.Client {
	dial := func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := (&net.Dialer{Timeout: 30 * time.Second}).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return impatient{conn, silence}, nil
	}
	return &http.Client{
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, DialContext: dial, IdleConnTimeout: time.Minute},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// impatient is a connection that fails once nothing has passed either way for a
// while. It sits below the SDKs, which hide a provider's keep-alive events.
type impatient struct {
	net.Conn
	silence time.Duration
}

func (c impatient) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.silence)) // if it fails, so does the read
	return c.Conn.Read(p)
}

func (c impatient) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.silence))
	return c.Conn.Write(p)
}
