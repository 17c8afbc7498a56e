package fleet

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"ork/recipes/plan"
)

// metrics are this replica's counters, and descriptions of the fleet's gauges,
// which every replica reads alike from the database.
type metrics struct {
	spend, usd, leasesLost prometheus.Counter
	tokens, refusals       *prometheus.CounterVec

	online, busy, queued, age *prometheus.Desc
}

func newMetrics() metrics {
	return metrics{
		spend:      prometheus.NewCounter(prometheus.CounterOpts{Name: "ork_spend_seconds_total", Help: "Runners' time that jobs were charged."}),
		usd:        prometheus.NewCounter(prometheus.CounterOpts{Name: "ork_spend_usd_total", Help: "Dollars for models that jobs were charged."}),
		tokens:     prometheus.NewCounterVec(prometheus.CounterOpts{Name: "ork_tokens_total", Help: "Tokens that runners reported, by kind."}, []string{"kind"}),
		leasesLost: prometheus.NewCounter(prometheus.CounterOpts{Name: "ork_leases_lost_total", Help: "Leases whose runner died, froze or was revoked."}),
		refusals: prometheus.NewCounterVec(
			prometheus.CounterOpts{Name: "ork_runner_refusals_total", Help: "Calls from runners that were refused, by cause."}, []string{"code"}),
		online: prometheus.NewDesc("ork_runners_online", "Runners that have called within a lease's length.", []string{"pool"}, nil),
		busy:   prometheus.NewDesc("ork_runners_busy", "Runners that hold a lease.", nil, nil),
		queued: prometheus.NewDesc("ork_jobs_queued", "Jobs that wait for a runner.", nil, nil),
		age:    prometheus.NewDesc("ork_job_queue_age_seconds", "How long ago the oldest of them was submitted.", nil, nil),
	}
}

func (m metrics) count(u plan.Usage) {
	m.usd.Add(u.USD)
	for kind, n := range map[string]int64{"input": u.Input, "cache_read": u.CacheRead, "cache_write": u.CacheWrite, "output": u.Output} {
		m.tokens.WithLabelValues(kind).Add(float64(n))
	}
}

// Collector gives the fleet's metrics. While the database is down it has no gauges.
func (f *Fleet) Collector() prometheus.Collector {
	return prometheus.CollectorFunc(func(out chan<- prometheus.Metric) {
		m := f.metrics
		m.spend.Collect(out)
		m.usd.Collect(out)
		m.tokens.Collect(out)
		m.leasesLost.Collect(out)
		m.refusals.Collect(out)

		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
		defer cancel()
		gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
			out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
		}
		if r, err := f.runners(ctx); err == nil {
			for name, p := range f.pools {
				if n := len(inPool(r.online, p)); n > 0 || len(p.Tokens) > 0 {
					gauge(m.online, float64(n), name)
				}
			}
		}
		if busy, _, err := first(ctx, f.db, only[int], "SELECT count(*) FROM fleet_tasks WHERE state = 'leased'"); err == nil {
			gauge(m.busy, float64(busy))
		}
		if jobs, err := f.waitingJobs(ctx); err == nil {
			oldest := f.now()
			if len(jobs) > 0 {
				oldest = min(oldest, jobs[0].submitted)
			}
			gauge(m.queued, float64(len(jobs)))
			gauge(m.age, max(0, float64(f.now()-oldest)/1000))
		}
	})
}
