package queue_test

import (
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"ork/app/queue"
)

func gauges(t *testing.T, q *queue.Queue) map[string]float64 {
	t.Helper()
	registry := prometheus.NewPedanticRegistry()
	check(t, registry.Register(q.Collector()))
	families, err := registry.Gather()
	check(t, err)
	values := map[string]float64{}
	for _, family := range families {
		values[family.GetName()] = family.GetMetric()[0].GetGauge().GetValue()
	}
	return values
}

func TestMetrics(t *testing.T) {
	const pending, age = "ork_events_pending", "ork_event_queue_age_seconds"
	each(t, func(t *testing.T, at site) {
		p := startPuppet(t, at)
		receive(t, p.Gained())
		e := queue.Event{Delivery: "guid", Repo: widgets}
		began := time.Now()
		p.add(e)
		c := p.handle(e)
		time.Sleep(100 * time.Millisecond)
		if got := gauges(t, p.Queue); got[pending] != 1 || got[age] < 0.09 || got[age] > time.Since(began).Seconds()+5 || got["ork_shards_held"] < 1 {
			t.Errorf("amid an event: %v", got)
		}
		c.finish(0, nil)
		p.step(widgets).finish(time.Hour, nil)
		eventually(t, "nothing is due", func() bool {
			got := gauges(t, p.Queue)
			return len(got) == 3 && got[pending] == 0 && got[age] == 0
		})
	})
}
