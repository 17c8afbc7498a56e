package remote

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/rs/zerolog"
)

// ErrServer means that the address is not one that a runner can work for.
var ErrServer = errors.New("--server must be the App's address")

// client makes calls to the App.
type client struct {
	root string
	http *http.Client
	log  zerolog.Logger
}

func newClient(opts Options) (*client, error) {
	u, err := url.Parse(strings.TrimSpace(opts.Server))
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Host == "" || u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		return nil, fmt.Errorf("%w, such as https://ork.example.com", ErrServer)
	}
	ip, _ := netip.ParseAddr(u.Hostname())
	if u.Scheme == "http" && !opts.AllowHTTP && !ip.IsLoopback() && u.Hostname() != "localhost" {
		return nil, fmt.Errorf("%w, with https: the token and held-out cases travel that way; on a network that you trust, pass --allow-http", ErrServer)
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = 16
	transport.HTTP2 = &http.HTTP2Config{SendPingTimeout: 15 * time.Second, PingTimeout: 10 * time.Second}
	if opts.Dial != nil {
		transport.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) { return opts.Dial(ctx) }
	}
	return &client{root: strings.TrimRight(u.String(), "/") + Root, log: opts.Log, http: &http.Client{
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// post makes one call, and hands the body of a good answer to read.
func (c *client) post(ctx context.Context, path, secret string, body any, read func(io.Reader) error) error {
	data, err := json.Marshal(body)
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.root+path, bytes.NewReader(data))
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", "Bearer "+secret)
	req.Header.Set("Content-Type", "application/json")
	resp, err := c.http.Do(req)
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return fmt.Errorf("%w, with a certificate that this machine trusts (SSL_CERT_FILE can name an authority): %w", ErrServer, err)
	} else if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode == http.StatusOK {
		return read(resp.Body)
	}
	var refusal Refusal
	_ = json.NewDecoder(io.LimitReader(resp.Body, MaxText)).Decode(&refusal) // or else it has no code
	switch {
	case refusal.Code != "":
		return &refusal
	case resp.StatusCode == http.StatusRequestEntityTooLarge:
		return &Refusal{TooLarge, "a proxy before the App refuses a request of this size; raise its limit to 64 MiB"}
	case resp.StatusCode >= 500 || resp.StatusCode == http.StatusTooManyRequests || resp.StatusCode == http.StatusRequestTimeout:
		return fmt.Errorf("the App answered %s", resp.Status)
	default:
		return fmt.Errorf("%w: %s answered %s, which is not how ork answers", ErrServer, c.root+path, resp.Status)
	}
}

// into reads an answer as JSON.
func into[T any](answer *T) func(io.Reader) error {
	return func(r io.Reader) error { return json.NewDecoder(r).Decode(answer) }
}

func ignore(r io.Reader) error {
	_, err := io.Copy(io.Discard, r)
	return err
}

// persist tries until it succeeds, the App refuses, or ctx ends. Each try gets
// at most limit, since a dead peer can leave a connection silent for long.
func (c *client) persist(ctx context.Context, limit time.Duration, try func(context.Context) error) error {
	for failures := 0; ; failures++ {
		bounded, cancel := context.WithTimeout(ctx, limit)
		err := try(bounded)
		cancel()
		if _, refused := errors.AsType[*Refusal](err); err == nil || refused {
			return err
		} else if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if failures%30 == 0 {
			c.log.Warn().Err(err).Msg("the App cannot be reached; trying again")
		}
		pause := min(50*time.Millisecond<<min(failures, 8), 2*time.Second)
		if !sleep(ctx, pause+rand.N(pause/2)) {
			return context.Cause(ctx)
		}
	}
}

func refusedWith(err error, code Code) bool {
	refusal, ok := errors.AsType[*Refusal](err)
	return ok && refusal.Code == code
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
