package queue

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"
)

// Collector reports on the queue. What is pending is the same on every replica,
// and is left out of a scrape while the database does not answer.
func (q *Queue) Collector() prometheus.Collector {
	return collector{
		q:       q,
		pending: prometheus.NewDesc("ork_events_pending", "Events that are stored and not yet handled, by any replica.", nil, nil),
		age:     prometheus.NewDesc("ork_event_queue_age_seconds", "How long the oldest unfinished job has been due, on any replica.", nil, nil),
		held:    prometheus.NewDesc("ork_shards_held", "Shards that this replica works on, of 16 on PostgreSQL and 1 on SQLite.", nil, nil),
	}
}

type collector struct {
	q                  *Queue
	pending, age, held *prometheus.Desc
}

func (c collector) Describe(to chan<- *prometheus.Desc) {
	to <- c.pending
	to <- c.age
	to <- c.held
}

func (c collector) Collect(to chan<- prometheus.Metric) {
	var held, pending, age float64
	for number := range c.q.shards {
		if c.q.held(number) != nil {
			held++
		}
	}
	to <- prometheus.MustNewConstMetric(c.held, prometheus.GaugeValue, held)

	oldest := `unixepoch('subsec') - unixepoch(min(scheduled_at), 'subsec')`
	if c.q.db.Shared() {
		oldest = `extract(epoch FROM now() - min(scheduled_at))`
	}
	ctx, cancel := context.WithTimeout(context.Background(), askTimeout)
	defer cancel()
	if c.q.db.QueryRowContext(ctx, `SELECT count(*) FILTER (WHERE kind = 'event'), coalesce(`+oldest+`, 0)
		FROM river_job WHERE state IN ('available', 'running', 'retryable', 'scheduled')`).Scan(&pending, &age) != nil {
		return
	}
	to <- prometheus.MustNewConstMetric(c.pending, prometheus.GaugeValue, pending)
	to <- prometheus.MustNewConstMetric(c.age, prometheus.GaugeValue, max(age, 0))
}
