package model

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"ork/recipes/plan"
)

const (
	// mostCalls bounds a box's calls in flight. Further ones wait their turn.
	mostCalls = 8
	// mostBytes bounds a request, an answer, and one event of a stream.
	mostBytes = 32 << 20
)

// Gateway serves one box.
type Gateway struct {
	account
	providers *Providers
	lifetime  context.Context // the job's, for what must outlast the box
	models    []string
	key       string
	slots     chan struct{}
}

// Open returns a gateway to a box's models, whose providers must be on offer.
func (p *Providers) Open(ctx context.Context, box plan.Box, job *Allowance) *Gateway {
	return &Gateway{
		account:   account{usd: box.USD, tokens: box.Tokens, job: job, failed: map[string]failed{}, unanswered: map[[sha256.Size]byte]*Outage{}},
		providers: p, lifetime: ctx, models: box.Models, key: "ork-" + rand.Text(), slots: make(chan struct{}, mostCalls),
	}
}

// Env returns the variables that lead the providers' SDKs to the gateway at HOST:PORT.
func (g *Gateway) Env(address string) map[string]string {
	env := map[string]string{modelsVariable: strings.Join(g.models, ",")}
	for _, name := range plan.Providers(g.models...) {
		env[KeyVariable(name)], env[urlVariable(name)] = g.key, "http://"+address
		if name == openai {
			env[urlVariable(name)] += "/v1"
		}
	}
	return env
}

func (g *Gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if refused := g.serve(w, r); refused != nil {
		refused.write(w)
	}
}

func (g *Gateway) serve(w http.ResponseWriter, r *http.Request) *refusal {
	if !g.isKey(r.Header.Get("X-Api-Key")) && !g.isKey(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")) {
		return refuse(http.StatusUnauthorized, "use the key in $ANTHROPIC_API_KEY or $OPENAI_API_KEY")
	}
	if r.Method == http.MethodGet && r.URL.Path == "/v1/models" {
		g.listModels(w, r)
		return nil
	}
	f, found := formatAt(r.URL.Path)
	if !found || r.Method != http.MethodPost {
		return refuse(http.StatusNotFound, "only POST /v1/messages, /v1/messages/count_tokens, /v1/chat/completions and /v1/responses, and GET /v1/models, are served")
	}
	select {
	case g.slots <- struct{}{}:
		defer func() { <-g.slots }()
	case <-r.Context().Done():
		return nil
	}
	body := bytes.NewBuffer(make([]byte, 0, min(r.ContentLength, mostBytes)+bytes.MinRead+1))
	if _, err := body.ReadFrom(http.MaxBytesReader(w, r.Body, mostBytes)); err != nil {
		return refuse(http.StatusRequestEntityTooLarge, "the request is cut short, or over %d MiB", mostBytes>>20)
	}
	req, err := vet(f, body.Bytes(), r.Header)
	if err != nil {
		return refuse(http.StatusBadRequest, "%v", err)
	}
	if !slices.Contains(g.models, req.model) {
		return refuse(http.StatusNotFound, "the model %.100q is not configured; use %s", req.model, strings.Join(g.models, " or "))
	}
	return g.call(r.Context(), w, req)
}

func (g *Gateway) isKey(key string) bool {
	return subtle.ConstantTimeCompare([]byte(key), []byte(g.key)) == 1
}

// listModels answers in a shape that both makers' clients read.
func (g *Gateway) listModels(w http.ResponseWriter, r *http.Request) {
	asking := openai
	if r.Header.Get("Anthropic-Version") != "" {
		asking = anthropic
	}
	list := []object{}
	for _, model := range g.models {
		if name, found := strings.CutPrefix(model, asking+"/"); found {
			list = append(list, object{
				"id": name, "object": "model", "created": 0, "owned_by": asking,
				"type": "model", "display_name": name, "created_at": "1970-01-01T00:00:00Z",
			})
		}
	}
	writeJSON(w, http.StatusOK, object{"object": "list", "data": list, "has_more": false})
}

type object = map[string]any

func writeJSON(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the box may have hung up
}

// refusal is an error of the gateway's own making.
type refusal struct {
	status  int
	message string
}

func refuse(status int, format string, args ...any) *refusal {
	return &refusal{status, "ork's gateway: " + fmt.Sprintf(format, args...)}
}

// write answers in a shape that both makers' clients read, and tells them not to retry.
func (r *refusal) write(w http.ResponseWriter) {
	kind := "invalid_request_error"
	switch r.status {
	case http.StatusUnauthorized:
		kind = "authentication_error"
	case http.StatusPaymentRequired:
		kind = "billing_error"
	case http.StatusNotFound:
		kind = "not_found_error"
	case http.StatusBadGateway:
		kind = "api_error"
	}
	w.Header().Set("X-Should-Retry", "false")
	writeJSON(w, r.status, object{"type": "error", "error": object{"type": kind, "code": kind, "message": r.message}})
}
