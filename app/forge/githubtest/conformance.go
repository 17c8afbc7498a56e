package githubtest

import (
	"bytes"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"

	"ork/app/forge/githubtest/openapi"
)

const (
	// RESTDescription is the variable that names GitHub's description of its
	// REST API. If it is set, a request or a reply that departs from it fails the
	// test, whichever test that is.
	RESTDescription = "ORK_TEST_OPENAPI"
	// WebhookDescription is the same for webhooks.
	WebhookDescription = "ORK_TEST_OPENAPI_WEBHOOKS"

	// MeantInvalid is a header for a test of the stand-in's own refusals. A
	// request that has it must depart from the description.
	MeantInvalid = "Githubtest-Meant-Invalid"
)

// The descriptions are shared by all servers because they take long to read.
var (
	restDescription    = describedBy(RESTDescription)
	webhookDescription = describedBy(WebhookDescription)
)

func describedBy(variable string) func() (*openapi.Description, error) {
	return sync.OnceValues(func() (*openapi.Description, error) {
		if os.Getenv(variable) == "" {
			return nil, nil
		}
		return openapi.Load(os.Getenv(variable))
	})
}

// conforming holds all that passes through next to the REST description.
// Injected faults get no exemption: a test may stage only what GitHub can do.
func (s *Server) conforming(next http.HandlerFunc) http.HandlerFunc {
	rest, err := restDescription()
	if err != nil {
		s.t.Fatalf("githubtest: %s: %v", RESTDescription, err)
	}
	if rest == nil {
		return next
	}
	return func(w http.ResponseWriter, r *http.Request) {
		if !isREST(r.URL.Path) {
			next(w, r)
			return
		}
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // the client has gone
		}
		request, name := openapi.Request{Request: r.Clone(r.Context()), Body: body}, r.Method+" "+r.URL.RequestURI()
		switch err, meant := rest.CheckRequest(request), r.Header.Get(MeantInvalid) != ""; {
		case err != nil && !meant:
			s.t.Errorf("githubtest: the request %s departs from GitHub's description:\n%v", name, err)
		case err == nil && meant:
			s.t.Errorf("githubtest: the request %s is valid, but has the header %s", name, MeantInvalid)
		}

		r.Body = io.NopCloser(bytes.NewReader(body))
		tap := &tap{ResponseWriter: w, status: http.StatusOK}
		next(tap, r)
		if err := rest.CheckReply(request, openapi.Reply{Status: tap.status, Header: w.Header(), Body: tap.body}); err != nil {
			s.t.Errorf("githubtest: the reply %d to %s departs from GitHub's description:\n%v", tap.status, name, err)
		}
	}
}

func isREST(path string) bool {
	return !isGit(path) && strings.TrimPrefix(path, "/api") != "/graphql" && !strings.HasPrefix(path, "/login/")
}

// tap keeps a copy of a reply.
type tap struct {
	http.ResponseWriter
	status int
	body   []byte
}

func (t *tap) WriteHeader(status int) {
	t.status = status
	t.ResponseWriter.WriteHeader(status)
}

func (t *tap) Write(p []byte) (int, error) {
	t.body = append(t.body, p...)
	return t.ResponseWriter.Write(p)
}

// checkWebhooks holds every webhook so far, sent or not, to their description.
func (s *Server) checkWebhooks() {
	webhooks, err := webhookDescription()
	if err != nil {
		s.t.Errorf("githubtest: %s: %v", WebhookDescription, err)
	}
	if webhooks == nil {
		return
	}
	for _, d := range s.Deliveries() {
		if err := webhooks.CheckWebhook(d.Event, d.Body); err != nil {
			s.t.Errorf("githubtest: the webhook %s %s departs from GitHub's description:\n%v", d.Event, d.Action, err)
		}
	}
}
