package config

import (
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

// Schedule says when a goal's iterations begin by themselves: at an interval,
// or at the times of a cron line, in UTC. The empty one says never.
type Schedule string

const shortestInterval = time.Minute

// Next returns the first time after last at which an iteration is due, or the
// zero time if there is none.
func (s Schedule) Next(last time.Time) time.Time {
	if every := s.Interval(); every > 0 {
		return last.Add(every)
	}
	// The library would take a time zone here, and can panic on a bad one.
	if strings.ContainsAny(string(s), "=@") {
		return time.Time{}
	}
	times, err := cron.ParseStandard(string(s))
	if err != nil {
		return time.Time{}
	}
	return times.Next(last.UTC())
}

// Interval is the time between iterations, or 0 for a cron line.
func (s Schedule) Interval() time.Duration {
	switch s {
	case "hourly":
		return time.Hour
	case "daily":
		return 24 * time.Hour
	case "weekly":
		return 7 * 24 * time.Hour
	}
	if every, err := time.ParseDuration(strings.ReplaceAll(string(s), " ", "")); err == nil && every >= shortestInterval {
		return every
	}
	return 0
}

func (p *parser) schedule(f field) Schedule {
	const example = "daily"
	text := strings.ToLower(strings.Join(strings.Fields(p.text(f, example)), " "))
	s := Schedule(strings.TrimPrefix(strings.TrimPrefix(text, "@"), "every "))
	if s != "" && s.Next(time.Unix(0, 0)).IsZero() {
		p.wrong(f, "hourly, daily, weekly, an interval of at least 1m such as 6h, or a cron line of five fields such as '0 3 * * 1-5'", example)
	}
	return s
}
