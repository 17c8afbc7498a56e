// Package modeltest is a scripted model server for tests. It speaks Anthropic's
// Messages and OpenAI's Chat Completions and Responses, streamed or not, and a
// script sees the same Request whichever was used.
package modeltest

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// The prices that Env gives every model, in dollars for a million tokens.
const (
	InputPrice  = 1
	OutputPrice = 5
)

// Reply is what a script answers. Its zero value is an empty message.
type Reply struct {
	Text  string
	Calls []Call
	// These are tokens, as in plan.Usage. Input defaults to 100 and Output to 20.
	Input, CacheRead, CacheWrite, Output int64

	// Status, if set, answers with an error of that status, whose message is Text.
	Status     int
	Code       string // the error's type or code; the default suits Status
	RetryAfter string // the header's value
	// Provoked says that the server is well, and fails only this request. Without
	// it, the probe that a gateway then sends fails too. No script sees a probe.
	Provoked bool
	// Cut drops the connection midway through the answer.
	Cut bool
	// Fail ends a stream midway with an event that says that the server failed.
	Fail bool
	// Refusal has the model decline, with Text as its words.
	Refusal bool
	// Truncated has it stop for want of output tokens.
	Truncated bool
	// NoUsage leaves the token counts out.
	NoUsage bool
	// Delay passes before the answer begins.
	Delay time.Duration
	// Midway, if set, must be closed before a stream goes past its middle.
	Midway <-chan struct{}
}

// Server is a provider of both kinds, on the loopback.
type Server struct {
	URL string // with no path
	Key string // that every request must bear

	script func(Request) Reply

	mu       sync.Mutex
	requests []Request
	trouble  Reply // the latest that went wrong, which answers probes
}

// New starts a server, which stops with the test. Parallel requests call script in parallel.
func New(t testing.TB, script func(Request) Reply) *Server {
	s := &Server{Key: "sk-real-" + rand.Text(), script: script}
	mux := http.NewServeMux()
	mux.Handle("POST /v1/messages", s.answer(Messages, readMessages, writeMessages))
	mux.Handle("POST /v1/chat/completions", s.answer(Chat, readChat, writeChat))
	mux.Handle("POST /v1/responses", s.answer(Responses, readResponses, writeResponses))
	mux.HandleFunc("POST /v1/messages/count_tokens", func(w http.ResponseWriter, r *http.Request) {
		if n, _ := io.Copy(io.Discard, r.Body); s.admits(w, r, Messages) {
			send(w, http.StatusOK, object{"input_tokens": n / 4})
		}
	})
	server := httptest.NewServer(mux)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s.URL = server.URL
	return s
}

// Env returns, as NAME=VALUE, the variables that have a runner use this server
// for both providers, and that price every model.
func (s *Server) Env() []string {
	return []string{
		"ANTHROPIC_BASE_URL=" + s.URL, "ANTHROPIC_API_KEY=" + s.Key,
		"OPENAI_BASE_URL=" + s.URL + "/v1", "OPENAI_API_KEY=" + s.Key,
		fmt.Sprintf("ORK_MODEL_PRICES=anthropic/*=%[1]d/%[2]d,openai/*=%[1]d/%[2]d", InputPrice, OutputPrice),
	}
}

// Getenv looks a variable up in Env.
func (s *Server) Getenv(name string) string {
	for _, v := range s.Env() {
		if value, found := strings.CutPrefix(v, name+"="); found {
			return value
		}
	}
	return ""
}

// Requests returns those that the script has been given, in order.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) admits(w http.ResponseWriter, r *http.Request, format Format) bool {
	ok := r.Header.Get("Authorization") == "Bearer "+s.Key
	if format == Messages {
		ok = r.Header.Get("X-Api-Key") == s.Key
	}
	if !ok {
		fail(w, format, Reply{Status: http.StatusUnauthorized, Text: "that is not the key"})
	}
	return ok
}

func (s *Server) answer(format Format, read func(*Request) error, write func(Request, Reply) answer) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil || !s.admits(w, r, format) {
			return
		}
		req := Request{Format: format, Header: r.Header, Body: body}
		if err := read(&req); err != nil {
			fail(w, format, Reply{Status: http.StatusBadRequest, Text: err.Error()})
			return
		}
		reply := s.reply(&req).complete(req.Number)
		if reply.Delay > 0 {
			select {
			case <-time.After(reply.Delay):
			case <-r.Context().Done():
				return
			}
		}
		switch {
		case reply.Status != 0:
			fail(w, format, reply)
		case req.Stream:
			write(req, reply).stream(w, r, reply)
		default:
			write(req, reply).whole(w, reply)
		}
	}
}

func (s *Server) reply(req *Request) Reply {
	s.mu.Lock()
	if req.Header.Get("User-Agent") == "ork-probe" {
		defer s.mu.Unlock()
		return s.trouble
	}
	req.Number = len(s.requests)
	s.requests = append(s.requests, *req)
	s.mu.Unlock()

	reply := s.script(*req)
	s.mu.Lock()
	defer s.mu.Unlock()
	if reply.Provoked {
		s.trouble = Reply{}
	} else if reply.Status != 0 || reply.Fail || reply.Delay > 0 {
		s.trouble = reply
	}
	return reply
}

// complete fills in what a script left out.
func (r Reply) complete(number int) Reply {
	r.Input, r.Output, r.Calls = cmp.Or(r.Input, 100), cmp.Or(r.Output, 20), slices.Clone(r.Calls)
	for i, c := range r.Calls {
		r.Calls[i].ID, r.Calls[i].Arguments = cmp.Or(c.ID, fmt.Sprintf("call_%d_%d", number, i)), cmp.Or(c.Arguments, "{}")
	}
	return r
}

func fail(w http.ResponseWriter, format Format, r Reply) {
	if r.RetryAfter != "" {
		w.Header().Set("Retry-After", r.RetryAfter)
	}
	kind := cmp.Or(r.Code, map[int]string{
		400: "invalid_request_error", 401: "authentication_error", 402: "billing_error", 403: "permission_error",
		404: "not_found_error", 429: "rate_limit_error", 529: "overloaded_error",
	}[r.Status], "api_error")
	detail := object{"type": kind, "message": cmp.Or(r.Text, kind)}
	if format == Messages {
		send(w, r.Status, object{"type": "error", "error": detail})
		return
	}
	detail["code"] = kind
	send(w, r.Status, object{"error": detail})
}

func send(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // a client may hang up
}
