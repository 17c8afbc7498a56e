package queue_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"ork/app/queue"
)

func noStep(context.Context, queue.Repo) (time.Duration, error) { return 0, nil }

func storedEvents(t *testing.T, at site) (n int) {
	t.Helper()
	check(t, at.database(t).QueryRow("SELECT count(*) FROM river_job WHERE kind = 'event'").Scan(&n))
	return n
}

func TestAnInstallationIsStoredWholeOrNotAtAll(t *testing.T) {
	each(t, func(t *testing.T, at site) {
		at.timing.Persist = 2 * time.Second
		q := open(t, at, funcs{})
		events := make([]queue.Event, 1000)
		for i := range events {
			events[i] = queue.Event{Delivery: "guid", Repo: queue.Repo{ID: int64(i + 1)}}
		}
		at.execute(t, `CREATE TRIGGER fail BEFORE INSERT ON river_job WHEN new.args ->> '$.key' = 'guid/1000'
		BEGIN SELECT raise(ABORT, 'the disk is full'); END`, `ALTER TABLE river_job ADD CONSTRAINT "the disk is full" CHECK (args ->> 'key' <> 'guid/1000')`)
		if err := q.Add(t.Context(), events...); err == nil || !strings.Contains(err.Error(), "the disk is full") || storedEvents(t, at) != 0 {
			t.Errorf("got %v, and %d events are stored", err, storedEvents(t, at))
		}

		at.execute(t, "DROP TRIGGER fail", `ALTER TABLE river_job DROP CONSTRAINT "the disk is full"`)
		check(t, q.Add(t.Context(), events...))
		if n := storedEvents(t, at); n != len(events) {
			t.Errorf("%d events are stored", n)
		}
	})
}

func TestRedeliveriesMayShareACommit(t *testing.T) {
	each(t, func(t *testing.T, at site) {
		q := open(t, at, funcs{})
		var senders sync.WaitGroup
		for i := range 200 {
			senders.Go(func() {
				e := queue.Event{Delivery: fmt.Sprint(i % 10), Repo: widgets}
				if err := q.Add(t.Context(), e, e); err != nil {
					t.Error(err)
				}
			})
		}
		senders.Wait()
		if n := storedEvents(t, at); n != 10 {
			t.Errorf("%d events are stored, want 10", n)
		}
	})
}

// A comment that could not be stored would fail all who share its commit.
func TestAnyCommentCanBeStored(t *testing.T) {
	each(t, func(t *testing.T, at site) {
		p := startPuppet(t, at)
		e := queue.Event{Delivery: "guid", Repo: widgets, Comment: &queue.Comment{
			Body: "/ork \x00\\u0000'\u2028" + strings.Repeat("🦆[", 30000), Created: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC),
		}}
		p.add(e)
		p.handle(e)
		if err := p.Wake(t.Context(), queue.Repo{Name: "\x00"}); err == nil || !strings.Contains(err.Error(), "NUL character") {
			t.Errorf("a name that cannot be stored: %v", err)
		}
	})
}

func TestKnownListsAnInstallationsRepositories(t *testing.T) {
	each(t, func(t *testing.T, at site) {
		p := startPuppet(t, at)
		moved := gadgets
		moved.Installation = 2
		for _, r := range []queue.Repo{widgets, gadgets, moved} {
			p.wake(r)
			p.step(r).finish(0, nil)
		}
		if got := p.Known(1); !reflect.DeepEqual(got, []queue.Repo{widgets}) {
			t.Errorf("got %+v", got)
		}
	})
}

func TestKillAmidWebhooksLosesNoneThatWasAcknowledged(t *testing.T) {
	if asVictim(func(at site) {
		stuck := func(ctx context.Context, _ queue.Event) error { <-ctx.Done(); return ctx.Err() }
		q := open(t, at, funcs{stuck, noStep})
		check(t, q.Start(t.Context()))
		fmt.Println(httptest.NewServer(webhookHandler(t, q)).URL)
	}) {
		return
	}
	each(t, killAmidWebhooks)
}

func killAmidWebhooks(t *testing.T, at site) {
	victim := startVictim(t, at)
	url := victim.line(t)
	const senders, enough = 16, 300
	var acknowledged sync.Map
	var count atomic.Int64
	var killed atomic.Bool
	var wg sync.WaitGroup
	for s := range senders {
		wg.Go(func() {
			hook := newWebhook(s)
			for i := 0; !killed.Load(); i++ {
				guid := fmt.Sprint(s, "-", i)
				if hook.send(http.DefaultClient, url, guid) != nil {
					return
				}
				acknowledged.Store(guid, true)
				if count.Add(1) == enough {
					killed.Store(true)
					_ = victim.Process.Kill() // Wait tells
				}
			}
		})
	}
	wg.Wait()
	if !killed.Load() || victim.Wait() == nil {
		t.Fatalf("the server failed or ended by itself, after %d webhooks", count.Load())
	}

	handled := make(chan string, enough+2*senders)
	q := open(t, at, funcs{func(_ context.Context, e queue.Event) error { handled <- e.Delivery; return nil }, noStep})
	check(t, q.Start(t.Context()))
	for left := count.Load(); left > 0; {
		if _, was := acknowledged.LoadAndDelete(receive(t, handled)); was {
			left--
		}
	}
}
