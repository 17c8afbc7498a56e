package server

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/rs/zerolog"
)

// maxBody is GitHub's own cap: it sends no larger payload.
const maxBody = 25 << 20

// outcome is what became of a webhook.
type outcome string

const (
	stored       outcome = "stored"
	ignored      outcome = "ignored"
	malformed    outcome = "malformed"
	badSignature outcome = "bad_signature"
	tooLarge     outcome = "too_large"
	storeFailed  outcome = "store_failed"
)

func (o outcome) status() int {
	switch o {
	case stored:
		return http.StatusAccepted
	case ignored:
		return http.StatusOK
	case malformed:
		return http.StatusBadRequest
	case badSignature:
		return http.StatusUnauthorized
	case tooLarge:
		return http.StatusRequestEntityTooLarge
	default:
		return http.StatusServiceUnavailable
	}
}

type webhooks struct {
	secret []byte
	owners map[string]bool // in lower case
	queue  Queue
	log    zerolog.Logger
	count  *prometheus.CounterVec
}

// ServeHTTP answers with a line of text, which GitHub shows among the App's
// recent deliveries.
func (h *webhooks) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxBody)
	out, why := h.receive(r)
	h.count.WithLabelValues(string(out)).Inc()
	level := zerolog.DebugLevel
	if out.status() >= http.StatusBadRequest {
		level = zerolog.WarnLevel
	}
	h.log.WithLevel(level).Str("outcome", string(out)).Str("why", why).Msg("webhook")

	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.WriteHeader(out.status())
	fmt.Fprintf(w, "%s: %s\n", out, why)
}

func (h *webhooks) receive(r *http.Request) (outcome, string) {
	const oversized = "the body is over 25 MiB"
	if r.ContentLength > maxBody {
		return tooLarge, oversized
	}
	digest, ok := strings.CutPrefix(r.Header.Get("X-Hub-Signature-256"), "sha256=")
	if !ok {
		return badSignature, "there is no X-Hub-Signature-256: set a webhook secret in the App's settings"
	}
	body, err := io.ReadAll(r.Body)
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return tooLarge, oversized
	}
	if err != nil {
		return malformed, "the body was cut short"
	}
	if !h.signed(body, digest) {
		return badSignature, "ORK_WEBHOOK_SECRET must be the webhook secret in the App's settings"
	}

	kind, delivery := r.Header.Get("X-GitHub-Event"), r.Header.Get("X-GitHub-Delivery")
	if kind == "" || delivery == "" {
		return malformed, "X-GitHub-Event and X-GitHub-Delivery are both needed"
	}
	events, err := parse(kind, body, h.queue.Known)
	if err != nil {
		return malformed, err.Error()
	}
	if len(events) == 0 {
		return ignored, "this " + kind + " asks nothing of ork"
	}
	if owner := events[0].Repo.Owner; !h.owners[strings.ToLower(owner)] {
		return ignored, owner + " is not in ORK_OWNERS"
	}
	for i := range events {
		events[i].Delivery = delivery
	}
	// GitHub hangs up after ten seconds and never retries, so finish regardless.
	if err := h.queue.Add(context.WithoutCancel(r.Context()), events...); err != nil {
		h.log.Error().Err(err).Str("delivery", delivery).Msg("storing a webhook failed")
		return storeFailed, "see ork's log, then redeliver"
	}
	return stored, kind + " " + delivery
}

func (h *webhooks) signed(body []byte, digest string) bool {
	mac := hmac.New(sha256.New, h.secret)
	mac.Write(body)
	got, err := hex.DecodeString(digest)
	return err == nil && hmac.Equal(got, mac.Sum(nil))
}
