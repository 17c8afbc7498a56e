package queue_test

import (
	"bufio"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"ork/app/queue"
)

// patience only bounds a test that has already failed.
const patience = time.Minute

var (
	widgets = queue.Repo{Installation: 1, ID: 10, Owner: "acme", Name: "widgets"}
	gadgets = queue.Repo{Installation: 1, ID: 11, Owner: "acme", Name: "gadgets"}
)

type funcs struct {
	handle func(context.Context, queue.Event) error
	step   func(context.Context, queue.Repo) (time.Duration, error)
}

func (f funcs) Handle(ctx context.Context, e queue.Event) error { return f.handle(ctx, e) }
func (f funcs) Step(ctx context.Context, r queue.Repo) (time.Duration, error) {
	return f.step(ctx, r)
}

// call is a Handle or a Step that waits for the test to say how it ends.
type call struct {
	event *queue.Event // nil for a Step
	repo  queue.Repo
	end   chan func() (time.Duration, error)
}

func (c call) finish(again time.Duration, err error) {
	c.end <- func() (time.Duration, error) { return again, err }
}

// puppet is a queue whose handler the test drives.
type puppet struct {
	*queue.Queue
	t     *testing.T
	calls chan call
}

func openPuppet(t *testing.T, dir string) *puppet {
	t.Helper()
	p := &puppet{t: t, calls: make(chan call, 100)}
	wait := func(ctx context.Context, e *queue.Event, r queue.Repo) (time.Duration, error) {
		c := call{e, r, make(chan func() (time.Duration, error), 1)}
		p.calls <- c
		select {
		case end := <-c.end:
			return end()
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	}
	p.Queue = open(t, dir, funcs{
		func(ctx context.Context, e queue.Event) error { _, err := wait(ctx, &e, e.Repo); return err },
		func(ctx context.Context, r queue.Repo) (time.Duration, error) { return wait(ctx, nil, r) },
	})
	return p
}

func startPuppet(t *testing.T, dir string) *puppet {
	t.Helper()
	p := openPuppet(t, dir)
	check(t, p.Start(t.Context()))
	return p
}

func open(t testing.TB, dir string, h queue.Handler) *queue.Queue {
	t.Helper()
	q, err := queue.Open(t.Context(), dir, h, zerolog.Nop())
	check(t, err)
	t.Cleanup(func() { check(t, q.Stop(context.Background())) })
	return q
}

func receive[T any](t testing.TB, from <-chan T) T {
	t.Helper()
	select {
	case v := <-from:
		return v
	case <-time.After(patience):
		t.Fatal("the handler was not called")
		panic("unreachable")
	}
}

func (p *puppet) expect(e *queue.Event, r queue.Repo) call {
	p.t.Helper()
	c := receive(p.t, p.calls)
	if !reflect.DeepEqual(c.event, e) || c.repo != r {
		p.t.Fatalf("got a call for %+v with event %+v, want %+v with %+v", c.repo, c.event, r, e)
	}
	return c
}

func (p *puppet) step(r queue.Repo) call    { p.t.Helper(); return p.expect(nil, r) }
func (p *puppet) handle(e queue.Event) call { p.t.Helper(); return p.expect(&e, e.Repo) }
func (p *puppet) wake(r queue.Repo)         { p.t.Helper(); check(p.t, p.Wake(p.t.Context(), r)) }
func (p *puppet) add(e queue.Event)         { p.t.Helper(); check(p.t, p.Add(p.t.Context(), e)) }

// quiet passes a Step of another repository through the queue, which would let
// any earlier job overtake it, and wants no other call.
func (p *puppet) quiet() {
	p.t.Helper()
	marker := queue.Repo{ID: 99}
	for range 3 {
		p.wake(marker)
		p.step(marker).finish(0, nil)
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestEventIsHandledAndThenItsRepositoryIsWoken(t *testing.T) {
	p := startPuppet(t, filepath.Join(t.TempDir(), "a new folder?#%"))
	e := queue.Event{
		Delivery: "guid", Repo: widgets,
		Comment: &queue.Comment{ID: 1 << 60, Number: 3, IsPull: true, Author: "person", Body: "/ork \"é\"\n"},
		Rerun:   &queue.Rerun{Head: "abc", Sender: "person"},
	}
	p.add(e)
	c := p.handle(e)
	p.quiet()
	c.finish(0, nil)
	p.step(widgets).finish(0, nil)
	p.quiet()

	if err := p.Add(t.Context(), queue.Event{Repo: widgets}); err == nil {
		t.Error("an event with no GUID was accepted, and would hide all later ones")
	}
}

func TestRedeliveryIsHandledOnce(t *testing.T) {
	dir := t.TempDir()
	p := startPuppet(t, dir)
	e := queue.Event{Delivery: "guid", Repo: widgets}
	p.add(e)
	c := p.handle(e)
	p.add(e)
	c.finish(0, nil)
	p.step(widgets).finish(0, nil)
	p.quiet()
	check(t, p.Stop(t.Context()))

	// Stop may have caught the last Step, so here only events are looked at.
	events := make(chan queue.Event, 10)
	q := open(t, dir, funcs{
		func(_ context.Context, e queue.Event) error { events <- e; return nil },
		func(context.Context, queue.Repo) (time.Duration, error) { return 0, nil },
	})
	check(t, q.Start(t.Context()))
	sibling := queue.Event{Delivery: "guid", Repo: gadgets}
	check(t, q.Add(t.Context(), e))
	check(t, q.Add(t.Context(), sibling))
	got := receive(t, events)
	check(t, q.Stop(t.Context()))
	if got != sibling || len(events) > 0 {
		t.Errorf("handled %+v and %d more, want only %+v", got, len(events), sibling)
	}
}

func TestWakesCoalesceAndAreNotLost(t *testing.T) {
	p := openPuppet(t, t.TempDir())
	for range 3 {
		p.wake(widgets)
	}
	check(t, p.Start(t.Context()))
	first := p.step(widgets)

	renamed := widgets
	renamed.Name = "sprockets"
	p.wake(widgets)
	p.wake(renamed)
	p.quiet()
	first.finish(time.Hour, nil)
	p.step(renamed).finish(0, nil)
	p.quiet()
}

func TestAgain(t *testing.T) {
	p := startPuppet(t, t.TempDir())
	p.wake(widgets)
	c := p.step(widgets)
	const again = 300 * time.Millisecond
	began := time.Now()
	c.finish(again, nil)
	c = p.step(widgets)
	if took := time.Since(began); took < again-2*time.Millisecond { // SQLite keeps milliseconds
		t.Errorf("the next step came after %v, want %v", took, again)
	}

	c.finish(time.Hour, nil)
	p.quiet()
	p.wake(widgets)
	p.step(widgets).finish(0, nil)
}

func TestFailuresAreRetried(t *testing.T) {
	p := startPuppet(t, t.TempDir())
	e := queue.Event{Delivery: "guid", Repo: widgets}
	p.add(e)
	p.handle(e).end <- func() (time.Duration, error) { panic("a bug") }
	p.handle(e).finish(0, nil)
	p.step(widgets).finish(0, errors.New("GitHub is down"))
	p.step(widgets).end <- func() (time.Duration, error) { panic("a bug") }
	p.step(widgets).finish(0, nil)
	p.quiet()
}

// Waiting out these back-offs would take an hour.
func TestWakeCutsBackOffShort(t *testing.T) {
	p := startPuppet(t, t.TempDir())
	for range 20 {
		p.wake(widgets)
		p.step(widgets).finish(0, errors.New("GitHub is down"))
	}
}

func TestOneRepositoryNeverOverlapsAndSeesItsLastWake(t *testing.T) {
	const senders, each = 4, 25
	var busy [2]atomic.Bool
	var wakes [2]atomic.Int64
	alone := func(r queue.Repo) {
		if busy[r.ID].Swap(true) {
			t.Errorf("two calls overlap in repository %d", r.ID)
		}
		time.Sleep(time.Millisecond)
		busy[r.ID].Store(false)
	}
	handled := make(chan string, 2*senders*each)
	sawAll := [2]chan bool{make(chan bool, 1), make(chan bool, 1)}
	q := open(t, t.TempDir(), funcs{
		func(_ context.Context, e queue.Event) error { alone(e.Repo); handled <- e.Delivery; return nil },
		func(_ context.Context, r queue.Repo) (time.Duration, error) {
			if wakes[r.ID].Load() == senders*each/2 && len(sawAll[r.ID]) == 0 {
				sawAll[r.ID] <- true
			}
			alone(r)
			return time.Hour, nil
		},
	})
	check(t, q.Start(t.Context()))
	var wg sync.WaitGroup
	for s := range senders {
		wg.Go(func() {
			r := queue.Repo{ID: int64(s % 2)}
			for i := range each {
				err := q.Add(t.Context(), queue.Event{Delivery: fmt.Sprint(s, "-", i), Repo: r})
				wakes[r.ID].Add(1)
				if err := errors.Join(err, q.Wake(t.Context(), r)); err != nil {
					t.Error(err)
				}
			}
		})
	}
	wg.Wait()
	distinct := map[string]bool{}
	for range senders * each {
		distinct[receive(t, handled)] = true
	}
	if len(distinct) != senders*each {
		t.Errorf("%d distinct events were handled, want %d", len(distinct), senders*each)
	}
	receive(t, sawAll[0])
	receive(t, sawAll[1])
}

func TestBusyRepositoryHoldsUpNoOther(t *testing.T) {
	p := startPuppet(t, t.TempDir())
	p.wake(widgets)
	p.step(widgets)
	for i := range 50 {
		p.add(queue.Event{Delivery: fmt.Sprint(i), Repo: widgets})
	}
	p.wake(gadgets)
	p.step(gadgets)
}

// wantResumed wants the work that the tests below cut short.
func wantResumed(t *testing.T, dir string) {
	t.Helper()
	p := startPuppet(t, dir)
	handle, step := receive(t, p.calls), receive(t, p.calls)
	if handle.event == nil {
		handle, step = step, handle
	}
	if handle.event == nil || handle.repo != widgets || step.event != nil || step.repo != gadgets {
		t.Errorf("resumed %+v and %+v", handle, step)
	}
}

func beginWork(p *puppet) {
	e := queue.Event{Delivery: "guid", Repo: widgets}
	p.add(e)
	p.handle(e)
	p.wake(gadgets)
	p.step(gadgets)
}

func TestStopCancelsAndTheNextStartResumes(t *testing.T) {
	dir := t.TempDir()
	p := startPuppet(t, dir)
	beginWork(p)
	check(t, p.Stop(t.Context()))
	if err := p.Wake(t.Context(), widgets); err == nil {
		t.Error("a stopped queue accepted a wake")
	}
	wantResumed(t, dir)
}

func TestKilledProcessLosesNothing(t *testing.T) {
	const variable = "QUEUE_TEST_VICTIM_DIR"
	if dir := os.Getenv(variable); dir != "" {
		beginWork(startPuppet(t, dir))
		fmt.Println("working")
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
	if line, _ := bufio.NewReader(out).ReadString('\n'); line != "working\n" {
		t.Fatalf("the other process said %q", line)
	}

	if _, err := queue.Open(t.Context(), dir, funcs{}, zerolog.Nop()); err == nil || !strings.Contains(err.Error(), "another ork is using "+dir) {
		t.Errorf("opening a folder in use: %v", err)
	}
	check(t, victim.Process.Kill())
	if err := victim.Wait(); err == nil {
		t.Fatal("the other process ended by itself")
	}
	wantResumed(t, dir)
}

func database(t *testing.T, dir string) *sql.DB {
	t.Helper()
	db, err := sql.Open("sqlite", filepath.Join(dir, "queue.db")+"?_pragma=busy_timeout(30000)")
	check(t, err)
	t.Cleanup(func() { db.Close() })
	return db
}

func TestNewerFormatIsRefused(t *testing.T) {
	dir := t.TempDir()
	check(t, open(t, dir, funcs{}).Stop(t.Context()))
	_, err := database(t, dir).Exec("PRAGMA user_version = 2")
	check(t, err)
	for range 2 { // the first refusal must not keep the lock
		if _, err := queue.Open(t.Context(), dir, funcs{}, zerolog.Nop()); err == nil || !strings.Contains(err.Error(), "upgrade ork") {
			t.Errorf("got %v", err)
		}
	}
}

func TestFinishedStepsDoNotPileUp(t *testing.T) {
	dir := t.TempDir()
	p := startPuppet(t, dir)
	for range 10 {
		p.wake(widgets)
		p.step(widgets).finish(time.Hour, nil)
		p.quiet()
	}
	check(t, p.Stop(t.Context()))

	startPuppet(t, dir)
	db := database(t, dir)
	for deadline := time.Now().Add(patience); ; time.Sleep(20 * time.Millisecond) {
		var rows int
		check(t, db.QueryRow("SELECT count(*) FROM river_job WHERE kind = 'step'").Scan(&rows))
		if rows <= 2 { // the one that is due in an hour, and any that Stop caught
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("%d steps are still stored", rows)
		}
	}
}

// BenchmarkWake times a wake until its Step, and gives that as a multiple of one
// durable insert, which is the least that it could cost.
func BenchmarkWake(b *testing.B) {
	stepped := make(chan bool, 1)
	q := open(b, b.TempDir(), funcs{step: func(context.Context, queue.Repo) (time.Duration, error) {
		stepped <- true
		return time.Minute, nil
	}})
	check(b, q.Start(b.Context()))
	idle := open(b, b.TempDir(), funcs{})
	var waking, inserting time.Duration
	for i := 0; b.Loop(); i++ {
		began := time.Now()
		check(b, idle.Add(b.Context(), queue.Event{Delivery: fmt.Sprint(i), Repo: widgets}))
		inserted := time.Now()
		check(b, q.Wake(b.Context(), widgets))
		<-stepped
		inserting, waking = inserting+inserted.Sub(began), waking+time.Since(inserted)
	}
	b.ReportMetric(float64(waking)/float64(b.N), "ns/op")
	b.ReportMetric(float64(waking)/float64(inserting), "inserts/op")
}
