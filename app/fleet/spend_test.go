package fleet_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"ork/app/fleet"
	"ork/recipes/plan"
	"ork/runner"
	"ork/runner/remote"
)

// paid is a job each of whose pairs may spend a dollar.
func paid(n, share int, usd float64) runner.Job {
	job := pairs("a", n, share)
	job.USD = usd
	for p := range job.Plans() {
		p.Boxes = []plan.Box{{Name: "run", Models: []string{"openai/small"}, USD: 0.5}}
	}
	return job
}

func (h *held) costing(usd float64) runner.Result {
	r := answer(h.job, machine())
	r.Usage = plan.Usage{Calls: 1, Input: 7, USD: usd}
	return r
}

func (w *world) counter(name string) (sum float64) {
	registry := prometheus.NewRegistry()
	registry.MustRegister(w.repo(1).Collector())
	families, err := registry.Gather()
	w.check(err)
	for _, family := range families {
		for _, m := range family.GetMetric() {
			if family.GetName() == name {
				sum += m.GetCounter().GetValue()
			}
		}
	}
	return sum
}

func near(a, b float64) bool { return math.Abs(a-b) < 1e-9 }

func TestSharesNeverHaveMoreThanTheJob(t *testing.T) {
	for _, c := range []struct {
		pairs, share int
		usd          float64
		want         []float64
	}{
		{5, 2, 5, []float64{2, 2, 1}},
		{9, 1, 4.1, []float64{2.2, 1.9}},
		{9, 1, 0.3, []float64{0.3}},
	} {
		t.Run(fmt.Sprint(c.usd), func(t *testing.T) {
			onBoth(t, nil, func(t *testing.T, w *world) {
				w.join(token, machine())
				w.submit(1, paid(c.pairs, c.share, c.usd))
				sum, dealt := 0.0, 0
				for i, h := range w.leases(len(c.want)) {
					if sum, dealt = sum+h.job.USD, dealt+len(h.job.Pairs); !near(h.job.USD, c.want[i]) {
						t.Errorf("share %d of %+v has $%v", i, c, h.job.USD)
					}
				}
				if sum > c.usd || dealt != c.pairs {
					t.Errorf("%+v was dealt as %d pairs with $%v", c, dealt, sum)
				}
			})
		})
	}
}

func TestALostShareIsChargedInFullAndNotRunAgain(t *testing.T) {
	onBoth(t, nil, func(t *testing.T, w *world) {
		w.join(token, machine())
		w.submit(1, paid(2, 1, 2))
		h := w.leases(2)
		h[1].must(h[1].report(h[1].costing(0.25)))
		w.pass(time.Hour)
		result, _ := w.await("a")
		if len(result.Pairs) != 2 || result.Pairs[0].Void != "lost" || !near(result.Usage.USD, 1.25) {
			t.Errorf("the result is %+v", result)
		}
		eventually(t, "the counters", func() bool { return near(w.counter("ork_spend_usd_total"), 1.25) && w.counter("ork_tokens_total") == 7 })
	})
}

func TestSharesThatDoNotCountAreStillPaidFor(t *testing.T) {
	onBoth(t, nil, func(t *testing.T, w *world) {
		w.join(token, machine())
		w.submit(1, paid(4, 1, 4))
		h := w.leases(3)
		h[1].must(h[1].report(h[1].costing(0.25)))
		broken := h[0].costing(0.5)
		broken.Pairs, broken.Error = nil, "the disk is full"
		h[0].must(h[0].report(broken))
		w.pass(time.Hour) // the third is told to stop, and never answers; the fourth never began
		if result, _ := w.await("a"); result.Error == "" || len(result.Pairs) > 0 || !near(result.Usage.USD, 1.75) {
			t.Errorf("the result is %+v", result)
		}
	})
}

func TestUsageThatWouldBeARefundIsRefused(t *testing.T) {
	onBoth(t, nil, func(_ *testing.T, w *world) {
		p := w.join(token, machine())
		w.submit(1, paid(1, 0, 1))
		h := p.lease()
		for _, spoil := range []func(*runner.Result){
			func(r *runner.Result) { r.Usage.USD = -1 },
			func(r *runner.Result) { r.Usage.Output = -1 },
			func(r *runner.Result) { r.Usage.USD = math.MaxFloat64 },
			func(r *runner.Result) { r.Pairs, r.Error, r.Usage.USD = nil, "broken", -1 },
			func(r *runner.Result) { r.Pairs[0].Outcomes[0]["run"] = plan.StepResult{Usage: plan.Usage{USD: 0.9}} },
		} {
			r := h.costing(0.5)
			spoil(&r)
			h.refused(h.report(r), remote.Malformed)
		}
		h.must(h.report(h.costing(1.1))) // a call in flight may pass the cap
	})
}

func TestAPoolBoundsTheProvidersOnOffer(t *testing.T) {
	onBoth(t, []fleet.Pool{{Name: "keyed", Tokens: []string{"keyed-token"}, Providers: []string{"openai"}}}, func(t *testing.T, w *world) {
		m := machine()
		m.Providers = []string{"anthropic", "openai"}
		w.pass(time.Hour)
		w.join("keyed-token", m)
		_, err := w.repo(1).Machine(t.Context(), runner.Needs{Providers: []string{"openai"}})
		w.check(err)
		if _, err := w.repo(1).Machine(t.Context(), runner.Needs{Providers: []string{"anthropic"}}); err == nil || !strings.Contains(err.Error(), "ANTHROPIC_API_KEY") {
			t.Errorf("got %v", err)
		}
	})
}
