// Package proxy is the HTTP proxy by which a box reaches some hosts and no others.
package proxy

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"slices"
	"strings"
	"time"

	"ork/recipes/plan"
)

// Proxy serves CONNECT and plain HTTP. All that it does for a request ends with
// the request's context.
type Proxy struct {
	hosts  []string
	dialer net.Dialer
	plain  httputil.ReverseProxy
}

// New returns a proxy to these hosts, which are written as by plan.ParseHost.
func New(hosts []string) *Proxy {
	p := &Proxy{hosts: hosts, dialer: net.Dialer{Timeout: 30 * time.Second}}
	p.plain = httputil.ReverseProxy{
		// The request goes on as it came, even with a query that Go cannot parse.
		Rewrite: func(r *httputil.ProxyRequest) { r.Out.URL.RawQuery = r.In.URL.RawQuery },
		// A connection that was kept would outlive the box.
		Transport:    &http.Transport{DialContext: p.dialer.DialContext, DisableKeepAlives: true, DisableCompression: true},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) { fail(w, http.StatusBadGateway, err.Error()) },
		ErrorLog:     log.New(io.Discard, "", 0),
	}
	return p
}

// Env returns the variables that send a box's requests to the proxy at address.
func (p *Proxy) Env(address string) map[string]string {
	// A box's own servers are reached directly, unless the name is a host's.
	direct := slices.DeleteFunc([]string{"localhost", "127.0.0.1"}, func(own string) bool {
		return slices.ContainsFunc(p.hosts, func(host string) bool { return host == own || strings.HasPrefix(host, own+":") })
	})
	env := map[string]string{}
	for name, value := range map[string]string{"HTTP_PROXY": "http://" + address, "HTTPS_PROXY": "http://" + address, "NO_PROXY": strings.Join(direct, ",")} {
		env[name], env[strings.ToLower(name)] = value, value
	}
	return env
}

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch address := net.JoinHostPort(r.URL.Hostname(), cmp.Or(r.URL.Port(), "80")); {
	case r.Method == http.MethodConnect:
		p.tunnel(w, r)
	case r.URL.Scheme != "http":
		fail(w, http.StatusBadRequest, "this proxy takes CONNECT, or a whole http:// URL")
	case !p.allows(address):
		fail(w, http.StatusForbidden, refusal(address))
	default:
		p.plain.ServeHTTP(w, r)
	}
}

func (p *Proxy) allows(address string) bool {
	host, ok := plan.ParseHost(address)
	return ok && slices.Contains(p.hosts, host)
}

func refusal(address string) string {
	return fmt.Sprintf("%.300q is not in the goal's runner.network; add it there, and offer it with --allow-host", address)
}

func (p *Proxy) tunnel(w http.ResponseWriter, r *http.Request) {
	client, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer client.Close()
	address := r.URL.Host
	if !p.allows(address) {
		failTunnel(client, http.StatusForbidden, refusal(address))
		return
	}
	server, err := p.dialer.DialContext(r.Context(), "tcp", address)
	if err != nil {
		failTunnel(client, http.StatusBadGateway, err.Error())
		return
	}
	defer server.Close()
	defer context.AfterFunc(r.Context(), func() { client.Close(); server.Close() })()

	early, _ := buffered.Peek(buffered.Reader.Buffered())
	_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n") // if it is gone, the relays end
	sent := make(chan struct{})
	go func() {
		defer close(sent)
		_, _ = server.Write(early)
		relay(server, client)
	}()
	relay(client, server)
	<-sent
}

// relay copies one way, and passes the end on.
func relay(to, from net.Conn) {
	_, err := io.Copy(to, from)
	if half, ok := to.(interface{ CloseWrite() error }); err != nil || !ok || half.CloseWrite() != nil {
		to.Close()
		from.Close()
	}
}

func fail(w http.ResponseWriter, status int, cause string) { http.Error(w, "ork: "+cause, status) }

// failTunnel puts the cause in the status line too, as most clients show nothing
// else of the answer to a CONNECT.
func failTunnel(client io.Writer, status int, cause string) {
	cause = "ork: " + strings.Join(strings.Fields(cause), " ")
	_, _ = fmt.Fprintf(client, "HTTP/1.1 %d %s\r\nContent-Type: text/plain\r\nContent-Length: %d\r\nConnection: close\r\n\r\n%[2]s\n", status, cause, len(cause)+1)
}
