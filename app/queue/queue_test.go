package queue_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"ork/app/database"
	"ork/app/queue"
)

func TestEventIsHandledAndThenItsRepositoryIsWoken(t *testing.T) {
	each(t, func(t *testing.T, at site) {
		at.dir = filepath.Join(at.dir, "a new folder?#%")
		p := startPuppet(t, at)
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
	})
}

func TestRedeliveryIsHandledOnce(t *testing.T) {
	each(t, func(t *testing.T, at site) {
		p := startPuppet(t, at)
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
		q := open(t, at, funcs{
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
	})
}

func TestWakesCoalesceAndAreNotLost(t *testing.T) {
	each(t, func(t *testing.T, at site) {
		p := openPuppet(t, at)
		p.wake(widgets)
		if p.Holds(widgets.ID) { // a replica holds nothing before Start
			p.wake(widgets)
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
	})
}

func TestAgain(t *testing.T) {
	each(t, func(t *testing.T, at site) {
		p := startPuppet(t, at)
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
	})
}

func TestFailuresAreRetried(t *testing.T) {
	each(t, func(t *testing.T, at site) {
		p := startPuppet(t, at)
		e := queue.Event{Delivery: "guid", Repo: widgets}
		p.add(e)
		p.handle(e).end <- func() (time.Duration, error) { panic("a bug") }
		p.handle(e).finish(0, nil)
		p.step(widgets).finish(0, errors.New("GitHub is down"))
		p.step(widgets).end <- func() (time.Duration, error) { panic("a bug") }
		p.step(widgets).finish(0, nil)
		p.quiet()
	})
}

// Waiting out these back-offs would take an hour.
func TestWakeCutsBackOffShort(t *testing.T) {
	each(t, func(t *testing.T, at site) {
		p := startPuppet(t, at)
		for range 20 {
			p.wake(widgets)
			p.step(widgets).finish(0, errors.New("GitHub is down"))
		}
	})
}

func TestOneRepositoryNeverOverlapsAndSeesItsLastWake(t *testing.T) {
	each(t, func(t *testing.T, at site) {
		const senders, apiece = 4, 25
		var busy [2]atomic.Bool
		var wakes [2]atomic.Int64
		alone := func(r queue.Repo) {
			if busy[r.ID].Swap(true) {
				t.Errorf("two calls overlap in repository %d", r.ID)
			}
			time.Sleep(time.Millisecond)
			busy[r.ID].Store(false)
		}
		handled := make(chan string, 2*senders*apiece)
		sawAll := [2]chan bool{make(chan bool, 1), make(chan bool, 1)}
		q := open(t, at, funcs{
			func(_ context.Context, e queue.Event) error { alone(e.Repo); handled <- e.Delivery; return nil },
			func(_ context.Context, r queue.Repo) (time.Duration, error) {
				if wakes[r.ID].Load() == senders*apiece/2 && len(sawAll[r.ID]) == 0 {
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
				for i := range apiece {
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
		for range senders * apiece {
			distinct[receive(t, handled)] = true
		}
		if len(distinct) != senders*apiece {
			t.Errorf("%d distinct events were handled, want %d", len(distinct), senders*apiece)
		}
		receive(t, sawAll[0])
		receive(t, sawAll[1])
	})
}

func TestBusyRepositoryHoldsUpNoOther(t *testing.T) {
	each(t, func(t *testing.T, at site) {
		p := startPuppet(t, at)
		p.wake(widgets)
		p.step(widgets)
		for i := range 50 {
			p.add(queue.Event{Delivery: fmt.Sprint(i), Repo: widgets})
		}
		p.wake(gadgets)
		p.step(gadgets)
	})
}

// wantResumed wants the work that the tests below cut short.
func (p *puppet) wantResumed() {
	t := p.t
	t.Helper()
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
	each(t, func(t *testing.T, at site) {
		p := startPuppet(t, at)
		beginWork(p)
		check(t, p.Stop(t.Context()))
		if err := p.Wake(t.Context(), widgets); err == nil {
			t.Error("a stopped queue accepted a wake")
		}
		startPuppet(t, at).wantResumed()
	})
}

func TestKilledProcessLosesNothing(t *testing.T) {
	if asVictim(func(at site) {
		at.timing.Lease = endless
		beginWork(startPuppet(t, at))
		fmt.Println("working")
	}) {
		return
	}
	each(t, func(t *testing.T, at site) {
		v := startVictim(t, at)
		v.want(t, "working")
		if _, err := at.open(t, funcs{}); err == nil || !strings.Contains(err.Error(), "another ork is using "+at.dir) {
			t.Errorf("opening a folder in use: %v", err)
		}
		v.kill(t)
		at.timing.Lease = endless
		startPuppet(t, at).wantResumed()
	})
}

// The file is as the first release left it when killed amid an event and a Step.
func TestAReleasedFileKeepsItsPendingJobs(t *testing.T) {
	t.Parallel()
	at := site{dir: t.TempDir()}
	released, err := os.ReadFile("testdata/format1.db")
	check(t, err)
	check(t, os.WriteFile(filepath.Join(at.dir, "queue.db"), released, 0o644))
	p := openPuppet(t, at)
	want := queue.Event{
		Delivery: "pending", Repo: widgets, Kind: "issue_comment", Action: "created", Sender: "person",
		Comment: &queue.Comment{ID: 7, Number: 3, IsPull: true, Author: "person", Body: "/ork pause"},
	}
	p.add(want)
	if n := storedEvents(t, at); n != 2 {
		t.Errorf("%d events are stored, so a redelivery was not recognised", n)
	}
	check(t, p.Start(t.Context()))
	calls := map[queue.Repo]*queue.Event{}
	for range 2 {
		c := receive(t, p.calls)
		calls[c.repo] = c.event
	}
	if !reflect.DeepEqual(calls, map[queue.Repo]*queue.Event{widgets: &want, gadgets: nil}) {
		t.Errorf("resumed %+v", calls)
	}
}

func TestNewerFormatIsRefused(t *testing.T) {
	each(t, func(t *testing.T, at site) {
		check(t, open(t, at, funcs{}).Stop(t.Context()))
		at.execute(t, "PRAGMA user_version = 2", "UPDATE ork_schema SET version = version + 1 WHERE part = 'queue'")
		for range 2 { // the first refusal must not keep the lock
			if _, err := at.open(t, funcs{}); !errors.Is(err, database.ErrNewer) || !strings.Contains(err.Error(), "upgrade ork") {
				t.Errorf("got %v", err)
			}
		}
	})
}

func TestFinishedStepsDoNotPileUp(t *testing.T) {
	each(t, func(t *testing.T, at site) {
		p := startPuppet(t, at)
		for range 10 {
			p.wake(widgets)
			p.step(widgets).finish(time.Hour, nil)
			p.quiet()
		}
		check(t, p.Stop(t.Context()))

		startPuppet(t, at)
		db := at.database(t)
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
	})
}

// BenchmarkWake times a wake until its Step, and gives that as a multiple of one
// durable insert, which is the least that it could cost.
func BenchmarkWake(b *testing.B) {
	stepped := make(chan bool, 1)
	q := open(b, site{dir: b.TempDir()}, funcs{step: func(context.Context, queue.Repo) (time.Duration, error) {
		stepped <- true
		return time.Minute, nil
	}})
	check(b, q.Start(b.Context()))
	idle := open(b, site{dir: b.TempDir()}, funcs{})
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
