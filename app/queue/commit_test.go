package queue_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"ork/app/queue"
)

func noStep(context.Context, queue.Repo) (time.Duration, error) { return 0, nil }

func storedEvents(t *testing.T, dir string) (n int) {
	t.Helper()
	check(t, database(t, dir).QueryRow("SELECT count(*) FROM river_job WHERE kind = 'event'").Scan(&n))
	return n
}

func TestAnInstallationIsStoredWholeOrNotAtAll(t *testing.T) {
	dir := t.TempDir()
	q, db := open(t, dir, funcs{}), database(t, dir)
	events := make([]queue.Event, 1000)
	for i := range events {
		events[i] = queue.Event{Delivery: "guid", Repo: queue.Repo{ID: int64(i + 1)}}
	}
	_, err := db.Exec(`CREATE TRIGGER fail BEFORE INSERT ON river_job WHEN new.args ->> '$.key' = 'guid/1000'
		BEGIN SELECT raise(ABORT, 'the disk is full'); END`)
	check(t, err)
	if err := q.Add(t.Context(), events...); err == nil || !strings.Contains(err.Error(), "the disk is full") || storedEvents(t, dir) != 0 {
		t.Errorf("got %v, and %d events are stored", err, storedEvents(t, dir))
	}

	_, err = db.Exec("DROP TRIGGER fail")
	check(t, err)
	check(t, q.Add(t.Context(), events...))
	if n := storedEvents(t, dir); n != len(events) {
		t.Errorf("%d events are stored", n)
	}
}

func TestRedeliveriesMayShareACommit(t *testing.T) {
	dir := t.TempDir()
	q := open(t, dir, funcs{})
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
	if n := storedEvents(t, dir); n != 10 {
		t.Errorf("%d events are stored, want 10", n)
	}
}

// A comment that could not be stored would fail all who share its commit.
func TestAnyCommentCanBeStored(t *testing.T) {
	p := startPuppet(t, t.TempDir())
	e := queue.Event{Delivery: "guid", Repo: widgets, Comment: &queue.Comment{
		Body: "/ork \x00\\u0000'\u2028" + strings.Repeat("🦆[", 30000), Created: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC),
	}}
	p.add(e)
	p.handle(e)
}

func TestKnownListsAnInstallationsRepositories(t *testing.T) {
	p := openPuppet(t, t.TempDir())
	moved := gadgets
	moved.Installation = 2
	for _, r := range []queue.Repo{widgets, gadgets, moved} {
		p.wake(r)
	}
	if got := p.Known(1); !reflect.DeepEqual(got, []queue.Repo{widgets}) {
		t.Errorf("got %+v", got)
	}
}

func TestKillAmidWebhooksLosesNoneThatWasAcknowledged(t *testing.T) {
	const variable = "QUEUE_TEST_SERVER_DIR"
	if dir := os.Getenv(variable); dir != "" {
		stuck := func(ctx context.Context, _ queue.Event) error { <-ctx.Done(); return ctx.Err() }
		q := open(t, dir, funcs{stuck, noStep})
		check(t, q.Start(t.Context()))
		fmt.Println(httptest.NewServer(webhookHandler(t, q)).URL)
		_, _ = io.Copy(io.Discard, os.Stdin) // until it is killed, or its parent dies
		return
	}

	dir := t.TempDir()
	victim := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	victim.Env = append(os.Environ(), variable+"="+dir)
	_, err := victim.StdinPipe()
	check(t, err)
	out, err := victim.StdoutPipe()
	check(t, err)
	check(t, victim.Start())
	url, err := bufio.NewReader(out).ReadString('\n')
	check(t, err)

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
				if hook.send(http.DefaultClient, strings.TrimSpace(url), guid) != nil {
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
	q := open(t, dir, funcs{func(_ context.Context, e queue.Event) error { handled <- e.Delivery; return nil }, noStep})
	check(t, q.Start(t.Context()))
	for left := count.Load(); left > 0; {
		if _, was := acknowledged.LoadAndDelete(receive(t, handled)); was {
			left--
		}
	}
}
