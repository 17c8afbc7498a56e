package queue_test

import (
	"fmt"
	"testing"
	"time"

	"ork/app/queue"
)

type limited struct{ until time.Time }

func (limited) Error() string        { return "rate limited" }
func (l limited) RetryAt() time.Time { return l.until }

func TestAnErrorSaysWhenToRetry(t *testing.T) {
	each(t, func(t *testing.T, at site) {
		p := startPuppet(t, at)
		// fail wants no call before a time that the first back-off falls short of.
		fail := func(c call, next func() call) call {
			until := time.Now().Add(1200 * time.Millisecond)
			c.finish(0, fmt.Errorf("listing: %w", limited{until}))
			c = next()
			if early := time.Until(until); early > 2*time.Millisecond { // SQLite keeps milliseconds
				t.Errorf("it was tried again %v early", early)
			}
			return c
		}
		e := queue.Event{Delivery: "guid", Repo: widgets}
		p.add(e)
		fail(p.handle(e), func() call { return p.handle(e) }).finish(0, nil)
		c := fail(p.step(widgets), func() call { return p.step(widgets) })

		c.finish(0, limited{time.Now().Add(-time.Hour)})
		p.step(widgets).finish(0, nil)
	})
}
