package github

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// Quota is what is left of one of GitHub's hourly rate limits.
type Quota struct {
	Installation     int64  // 0 for the App's own calls
	Resource         string // such as "core" or "graphql"
	Remaining, Limit int
}

// quotas holds what GitHub's latest replies said.
type quotas struct {
	mu   sync.Mutex
	seen map[quotaKey]window
}

type quotaKey struct {
	installation int64
	resource     string
}

type window struct {
	remaining, limit int
	reset            time.Time
}

// note ignores a reply without the headers, as from an Enterprise Server that
// has no rate limits.
func (q *quotas) note(installation int64, h http.Header) {
	remaining, err1 := strconv.Atoi(h.Get("X-Ratelimit-Remaining"))
	limit, err2 := strconv.Atoi(h.Get("X-Ratelimit-Limit"))
	reset, err3 := strconv.ParseInt(h.Get("X-Ratelimit-Reset"), 10, 64)
	if errors.Join(err1, err2, err3) != nil {
		return
	}
	resource := cmp.Or(strings.ToValidUTF8(h.Get("X-Ratelimit-Resource"), ""), "core") // as a metric's label must be
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.seen == nil {
		q.seen = map[quotaKey]window{}
	}
	q.seen[quotaKey{installation, resource}] = window{remaining, limit, time.Unix(reset, 0)}
}

// Quotas gives the latest that this process has seen of each quota, by
// installation and resource. One whose hour has ended since then is full.
func (a *App) Quotas() []Quota {
	a.quotas.mu.Lock()
	defer a.quotas.mu.Unlock()
	var all []Quota
	for key, w := range a.quotas.seen {
		if !time.Now().Before(w.reset) {
			w.remaining = w.limit
		}
		all = append(all, Quota{key.installation, key.resource, w.remaining, w.limit})
	}
	slices.SortFunc(all, func(a, b Quota) int {
		return cmp.Or(cmp.Compare(a.Installation, b.Installation), cmp.Compare(a.Resource, b.Resource))
	})
	return all
}

// Collector gives the Quotas as metrics. It makes no request.
func (a *App) Collector() prometheus.Collector {
	labels := []string{"installation", "resource"}
	return quotaMetrics{
		app:       a,
		remaining: prometheus.NewDesc("ork_github_quota_remaining", "Calls left until GitHub's rate limit resets.", labels, nil),
		limit:     prometheus.NewDesc("ork_github_quota_limit", "Calls that GitHub's rate limit allows in an hour.", labels, nil),
	}
}

type quotaMetrics struct {
	app              *App
	remaining, limit *prometheus.Desc
}

func (m quotaMetrics) Describe(out chan<- *prometheus.Desc) {
	out <- m.remaining
	out <- m.limit
}

func (m quotaMetrics) Collect(out chan<- prometheus.Metric) {
	for _, q := range m.app.Quotas() {
		installation := strconv.FormatInt(q.Installation, 10)
		out <- prometheus.MustNewConstMetric(m.remaining, prometheus.GaugeValue, float64(q.Remaining), installation, q.Resource)
		out <- prometheus.MustNewConstMetric(m.limit, prometheus.GaugeValue, float64(q.Limit), installation, q.Resource)
	}
}
