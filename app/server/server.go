// Package server is the App's HTTP face: webhooks, runners, the dashboard, health and metrics.
package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/rs/zerolog"

	"ork/app/queue"
)

// Options configures the server.
type Options struct {
	Secret string   // signs the App's webhooks
	Owners []string // the users and organisations whose repositories are served
	Log    zerolog.Logger
	// Registry is what /metrics shows. If nil, that is the server's own alone.
	Registry *prometheus.Registry
	// Runners, if set, answers the calls of runners.
	Runners http.Handler
	// Dashboard, if set, answers people's browsers.
	Dashboard http.Handler
	// Ready, if set, says what keeps this replica from taking requests.
	Ready func(context.Context) error
}

// Queue stores events.
type Queue interface {
	// Add stores all of the events or none, and returns nil only once they
	// would survive a crash.
	Add(ctx context.Context, events ...queue.Event) error
	// Known lists the repositories that were last heard of under an installation.
	Known(installation int64) []queue.Repo
}

// New returns the handler of all the App's routes.
func New(o Options, q Queue) (http.Handler, error) {
	if strings.TrimSpace(o.Secret) == "" {
		return nil, errors.New("no webhook secret, so anyone could forge an event: set ORK_WEBHOOK_SECRET to the secret in the App's settings")
	}
	owners := map[string]bool{}
	for _, owner := range o.Owners {
		if owner = strings.TrimSpace(owner); owner != "" {
			owners[strings.ToLower(owner)] = true
		}
	}
	if len(owners) == 0 {
		return nil, errors.New("no owners, so no repository would be served: set ORK_OWNERS to the users and organisations to serve")
	}

	if o.Registry == nil {
		o.Registry = prometheus.NewRegistry()
	}
	count := prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "ork_webhooks_total",
		Help: "Webhooks received, by what became of them.",
	}, []string{"outcome"})
	if err := o.Registry.Register(count); err != nil {
		return nil, fmt.Errorf("registering the server's metrics: %w", err)
	}
	// A series that starts at zero lets an alert see its first increase.
	for _, out := range []outcome{stored, ignored, malformed, badSignature, tooLarge, storeFailed} {
		count.WithLabelValues(string(out))
	}

	mux := http.NewServeMux()
	mux.Handle("POST /webhook", &webhooks{secret: []byte(o.Secret), owners: owners, queue: q, log: o.Log, count: count})
	mux.Handle("GET /metrics", promhttp.HandlerFor(o.Registry, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", o.readiness)
	if o.Runners != nil {
		mux.Handle("/runner/", o.Runners)
	}
	if o.Dashboard != nil {
		mux.Handle("/ui/", o.Dashboard)
		mux.Handle("GET /{$}", o.Dashboard)
	}
	return mux, nil
}

// readiness keeps the cause to the log, since it can name the database's host.
func (o Options) readiness(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), 2*time.Second)
	defer cancel()
	if o.Ready != nil {
		if err := o.Ready(ctx); err != nil {
			o.Log.Warn().Err(err).Msg("not ready")
			http.Error(w, "the database does not answer", http.StatusServiceUnavailable)
			return
		}
	}
	fmt.Fprintln(w, "ok")
}
