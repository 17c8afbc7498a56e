package config_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"ork/recipes/config"
)

func TestSchedules(t *testing.T) {
	friday := time.Date(2026, 3, 6, 12, 30, 0, 0, time.FixedZone("east", 3600))
	for written, want := range map[string]string{
		"hourly":         "Fri 12:30",
		"Daily":          "Sat 11:30",
		"'@weekly'":      "Fri 11:30",
		"every 6 h":      "Fri 17:30",
		"0 3 * * 1-5":    "Mon 03:00",
		"0  3 * * SUN":   "Sun 03:00",
		"'*/20 * * * *'": "Fri 11:40",
	} {
		s := parse(t, goal("proposer: {command: x}", "schedule: "+written)).Goals[0].Schedule
		if next := s.Next(friday); next.UTC().Format("Mon 15:04") != want || !next.After(friday) {
			t.Errorf("%s: next is %v, want %s UTC", written, next.UTC(), want)
		}
	}
	for _, written := range []string{"10s", "nightly", "0 3 * *", "0 0 30 2 *", "TZ=", "'@@every 1s'", "[daily]"} {
		if _, err := config.Parse([]byte(goal("proposer: {command: x}", "schedule: "+written)), recipes()); err == nil || !strings.Contains(err.Error(), "`schedule`") {
			t.Errorf("%s: got %v", written, err)
		}
	}
	if _, err := config.Parse([]byte(goal("schedule: daily")), recipes()); err == nil || !strings.Contains(err.Error(), "no `proposer`") {
		t.Errorf("got %v", err)
	}
}

func TestTrustNamesOnlyBots(t *testing.T) {
	c := parse(t, goal()+"\ntrust: [Renovate, 'other[bot]']")
	if !slices.Equal(c.Trust, []string{"renovate[bot]", "other[bot]"}) || !c.Trusts("Renovate[bot]") || c.Trusts("renovate") || c.Trusts("dependabot[bot]") {
		t.Errorf("got %q", c.Trust)
	}
	if parse(t, goal()+"\ntrust: []").Trusts("dependabot[bot]") {
		t.Error("an empty list trusts the default")
	}
}
