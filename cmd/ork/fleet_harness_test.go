package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

const runnerToken = "a-token-for-the-runners"

// balancer stands before replicas. It takes each in turn, and skips those that
// do not answer the connection. It repeats no request.
type balancer struct {
	url string

	mu       sync.Mutex
	replicas map[*app]string
	turn     int
}

func newBalancer(t testing.TB) *balancer {
	b := &balancer{replicas: map[*app]string{}}
	server := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = "http", "ork" },
		Transport: &http.Transport{DialContext: b.dial, DisableKeepAlives: true},
		ErrorLog:  log.New(io.Discard, "", 0),
	})
	t.Cleanup(server.Close)
	b.url = server.URL
	return b
}

func (b *balancer) dial(ctx context.Context, network, _ string) (net.Conn, error) {
	b.mu.Lock()
	addresses := slices.Sorted(maps.Values(b.replicas))
	b.turn++
	turn := b.turn
	b.mu.Unlock()
	for i := range addresses {
		if conn, err := new(net.Dialer).DialContext(ctx, network, addresses[(turn+i)%len(addresses)]); err == nil {
			return conn, nil
		}
	}
	return nil, errors.New("no replica is up")
}

// start starts a replica, again if it has run before.
func (b *balancer) start(a *app) {
	a.front = b.url
	a.start()
	b.mu.Lock()
	defer b.mu.Unlock()
	b.replicas[a] = strings.TrimPrefix(a.url, "http://")
}

// forRunners makes the App one that runs no code itself. database may be empty.
func (a *app) forRunners(database string, lease time.Duration) {
	a.args = []string{"--no-runner", "--lease", lease.String()}
	a.env = []string{"ORK_RUNNER_TOKEN=" + runnerToken, "ORK_DATABASE_URL=" + database}
}

// operator runs a command beside the App.
func (a *app) operator(args ...string) string {
	a.t.Helper()
	p := newProject(a.t, nil)
	p.env = a.env
	proc := p.start(append(args, "--data", a.data)...)
	if proc.exitCode() != 0 {
		a.t.Fatalf("ork %s: %s", args, proc.stderr.String())
	}
	return proc.stdout.String()
}

func (a *app) get(path string) (status int, body string) {
	a.t.Helper()
	resp, err := http.Get(a.url + path)
	if err != nil {
		a.t.Fatal(err)
	}
	defer resp.Body.Close()
	text, _ := io.ReadAll(resp.Body)
	return resp.StatusCode, string(text)
}

func (a *app) awaitMetric(line string) {
	a.t.Helper()
	eventually(a.t, "the metric "+line, func() bool {
		_, metrics := a.get("/metrics")
		return strings.Contains(metrics, "\n"+line+"\n")
	})
}

// machine is where `ork runner` runs. It keeps its folder through restarts.
type machine struct {
	*project
	*process
	args []string
}

func newMachine(t testing.TB, server, token string, args ...string) *machine {
	m := &machine{project: newProject(t, nil), args: append([]string{"runner", "--server", server}, args...)}
	m.env = []string{"ORK_RUNNER_TOKEN=" + token}
	m.boot()
	return m
}

func (m *machine) boot() {
	proc := m.start(m.args...)
	m.process = proc
	m.t.Cleanup(func() {
		if proc.ProcessState == nil {
			proc.exitCode()
		}
		if m.t.Failed() {
			m.t.Logf("ork %s: %v\n%s", m.args, proc.ProcessState, proc.stderr.String())
		}
	})
}

func (m *machine) signal(s syscall.Signal) {
	if err := m.Process.Signal(s); err != nil {
		m.t.Fatal(err)
	}
}

func (m *machine) awaitLog(text string) {
	m.t.Helper()
	eventually(m.t, "a runner to say "+text, func() bool { return strings.Contains(m.stderr.String(), text) })
}

func (m *machine) exits(code int, saying string) {
	m.t.Helper()
	if m.exitCode() != code || !strings.Contains(m.stderr.String(), saying) {
		m.t.Errorf("want exit %d and %q, got %v:\n%s", code, saying, m.ProcessState, m.stderr.String())
	}
}

// manyCases returns a table of n cases, which is committed as cases.jsonl.
func manyCases(n int) string {
	var table strings.Builder
	for i := range n {
		fmt.Fprintf(&table, `{"id": "c%d", "input": "%[1]d"}`+"\n", i)
	}
	return table.String()
}
