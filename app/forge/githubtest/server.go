// Package githubtest is a stand-in for GitHub, for tests.
//
// A Server runs on loopback. It holds real git repositories and serves them
// over HTTP, authenticates one App, enforces required checks, and sends signed
// webhooks. The code under test talks to it over the network, while the test
// plays the people through the methods of Repo.
//
// It follows GitHub's documented behaviour for the calls that ork makes, and
// answers 404 to all others. It has no approvals, and a rate limit only when a
// test asks for one.
package githubtest

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

const (
	// AppID identifies the App that a Server knows.
	AppID int64 = 4242
	// Bot is the login of the App's own account.
	Bot = appSlug + "[bot]"
	// Secret signs the webhooks.
	Secret = "stand-in webhook secret"

	appSlug = "ork"
)

// appKey is shared by all servers because it takes long to generate.
var appKey = sync.OnceValues(func() (*rsa.PrivateKey, error) { return rsa.GenerateKey(rand.Reader, 2048) })

// Server is one GitHub. Its methods, and those of Repo, are safe for concurrent
// use, and fail the test when they are misused.
type Server struct {
	// URL is the API's root. URL + "/api/v3" is too, as on Enterprise Server.
	URL string
	// PrivateKey is the App's key, as PEM.
	PrivateKey []byte

	t      testing.TB
	dir    string
	key    *rsa.PublicKey
	routes *http.ServeMux

	mu            sync.Mutex // guards all state, that of each Repo too
	lastID        int64
	accounts      map[string]int64
	repos         []*Repo
	installations []*installation
	tokens        map[string]*token
	permissions   map[string]string // the App's
	registry      registry
	signIns       signIns
	pageSize      int
	traffic       traffic
	outbox        outbox
}

// New starts a server, which stops when the test ends.
func New(t testing.TB) *Server {
	t.Helper()
	return NewAt(t, "127.0.0.1")
}

// NewAt is New on another of this machine's addresses, for a client in a container.
func NewAt(t testing.TB, ip string) *Server {
	t.Helper()
	key, err := appKey()
	if err != nil {
		t.Fatal(err)
	}
	s := &Server{
		PrivateKey:  pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}),
		t:           t,
		dir:         t.TempDir(),
		key:         &key.PublicKey,
		lastID:      1000,
		accounts:    map[string]int64{},
		tokens:      map[string]*token{},
		permissions: appPermissions(),
		registry:    newRegistry(),
		pageSize:    100,
	}
	if err := os.WriteFile(s.keyFile(), s.PrivateKey, 0o600); err != nil {
		t.Fatal(err)
	}
	s.routes = s.route()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", net.JoinHostPort(ip, "0"))
	if err != nil {
		t.Fatal(err)
	}
	web := &httptest.Server{Listener: listener, Config: &http.Server{Handler: s.conforming(s.serve)}}
	web.Start()
	s.URL = web.URL
	t.Cleanup(s.checkWebhooks)
	t.Cleanup(s.startCourier())
	t.Cleanup(web.Close)
	return s
}

func (s *Server) keyFile() string { return filepath.Join(s.dir, "app.pem") }

// Env returns the variables, as NAME=value, that point ork serve at this
// server. ORK_OWNERS lists the owners that have installed the App so far.
func (s *Server) Env() []string {
	defer s.lock()()
	var owners []string
	for _, in := range s.installations {
		owners = append(owners, in.owner)
	}
	return []string{
		fmt.Sprint("ORK_APP_ID=", AppID),
		"ORK_PRIVATE_KEY_FILE=" + s.keyFile(),
		"ORK_WEBHOOK_SECRET=" + Secret,
		"ORK_GITHUB_URL=" + s.URL,
		"ORK_OWNERS=" + strings.Join(owners, ","),
	}
}

// SetPageSize caps every list at n items a page, to make a client page.
func (s *Server) SetPageSize(n int) {
	defer s.lock()()
	s.pageSize = n
}

func (s *Server) lock() (unlock func()) {
	s.mu.Lock()
	return s.mu.Unlock
}

func (s *Server) newID() int64 {
	s.lastID++
	return s.lastID
}
