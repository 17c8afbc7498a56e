package github_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"ork/app/forge/github"
	"ork/app/forge/githubtest"
)

func TestQuotas(t *testing.T) {
	hub := githubtest.New(t)
	first, second := hub.CreateRepo("acme/widgets", nil), hub.CreateRepo("other/things", nil)
	app := newApp(t, hub, hub.URL)
	call := func(name string, remaining int, reset time.Time) {
		t.Helper()
		hub.SetQuota(remaining, reset)
		_, err := app.Find(t.Context(), name)
		check(t, err)
	}
	call("acme/widgets", 0, time.Time{})
	equal(t, "where GitHub names none", app.Quotas(), nil)

	later := time.Now().Add(time.Hour)
	call("other/things", 7, time.Now().Add(-time.Second))
	call("acme/widgets", 41, later)
	call("acme/widgets", 40, later)
	equal(t, "the latest, and one that has reset", app.Quotas(), []github.Quota{
		{Installation: first.Installation, Resource: "core", Remaining: 40, Limit: 5000},
		{Installation: second.Installation, Resource: "core", Remaining: 5000, Limit: 5000},
	})

	hub.BeforeNext("access_tokens", func() { hub.RateLimit(later) })
	_, err := app.Find(t.Context(), "acme/widgets")
	wantFailure(t, err, "rate limit")

	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(app.Collector())
	families, err := registry.Gather()
	check(t, err)
	got := map[string]float64{}
	for _, family := range families {
		for _, m := range family.GetMetric() {
			key := family.GetName()
			for _, label := range m.GetLabel() {
				key += " " + label.GetName() + "=" + label.GetValue()
			}
			got[key] = m.GetGauge().GetValue()
		}
	}
	key := func(name string, r *githubtest.Repo) string {
		return fmt.Sprintf("ork_github_quota_%s installation=%d resource=core", name, r.Installation)
	}
	equal(t, "metrics after a refusal", got, map[string]float64{
		key("remaining", first): 0, key("limit", first): 5000, key("remaining", second): 5000, key("limit", second): 5000,
	})
}
