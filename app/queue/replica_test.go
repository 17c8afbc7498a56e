package queue_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"ork/app/database/databasetest"
	"ork/app/queue"
	"ork/app/queue/lease"
)

var (
	// endless leaves a test nothing to gain from a renewal or an expiry.
	endless = lease.Timing{Renew: time.Hour, Fence: 2 * time.Hour, Expire: 3 * time.Hour}
	// watchful notices things soon, and does not take a slow machine for a dead one.
	watchful = lease.Timing{Renew: 300 * time.Millisecond, Fence: time.Hour, Expire: 2 * time.Hour}
	brief    = lease.Timing{Renew: 200 * time.Millisecond, Fence: 2500 * time.Millisecond, Expire: 3500 * time.Millisecond}
)

func cluster(t *testing.T, timing queue.Timing) site {
	t.Parallel()
	return site{dir: t.TempDir(), url: databasetest.URL(t), timing: timing}
}

func shardsOf(q *queue.Queue) (shards []int64) {
	for id := range int64(lease.Shards) {
		if q.Holds(id) {
			shards = append(shards, id)
		}
	}
	return shards
}

func settle(t *testing.T, replicas ...*queue.Queue) {
	t.Helper()
	eventually(t, "the shards are shared evenly", func() bool {
		var all []int64
		for _, q := range replicas {
			held := shardsOf(q)
			if even := lease.Shards / len(replicas); len(held) != even && len(held) != even+1 {
				return false
			}
			all = append(all, held...)
		}
		slices.Sort(all)
		return len(all) == lease.Shards && len(slices.Compact(all)) == lease.Shards
	})
}

// With no polls and no renewals, only signals can make this happen.
func TestWorkGoesToTheHolderAtOnceAndStaysThere(t *testing.T) {
	at := cluster(t, queue.Timing{Lease: endless, Poll: time.Hour})
	a, b := startPuppet(t, at), startPuppet(t, at.another(t))
	settle(t, a.Queue, b.Queue)
	receive(t, b.Gained())
	var all []queue.Repo
	for id := range int64(lease.Shards) {
		r := queue.Repo{Installation: 7, ID: id + 1, Owner: "acme", Name: fmt.Sprint("r", id)}
		all = append(all, r)
		holder := a
		if b.Holds(r.ID) {
			holder = b
		}
		for i, via := range []*puppet{a, b} {
			e := queue.Event{Delivery: fmt.Sprint(i), Repo: r}
			via.add(e)
			holder.handle(e).finish(0, nil)
			holder.step(r).finish(time.Hour, nil)
			via.wake(r)
			holder.step(r).finish(time.Hour, nil)
		}
	}
	if !slices.Equal(a.Known(7), all) || !slices.Equal(b.Known(7), all) {
		t.Errorf("they know of %v and %v", a.Known(7), b.Known(7))
	}

	before := [][]int64{shardsOf(a.Queue), shardsOf(b.Queue)}
	c := startPuppet(t, at.another(t))
	settle(t, a.Queue, b.Queue, c.Queue)
	for i, p := range []*puppet{a, b} {
		if now := shardsOf(p.Queue); !slices.Equal(now, before[i][:len(now)]) {
			t.Errorf("a replica went from %v to %v, which moves more than a third replica needs", before[i], now)
		}
	}
}

func TestStopHandsOverAtOnce(t *testing.T) {
	at := cluster(t, queue.Timing{Lease: endless})
	a := startPuppet(t, at)
	b := startPuppet(t, at.another(t))
	settle(t, a.Queue, b.Queue)
	receive(t, b.Gained())
	e := queue.Event{Delivery: "guid", Repo: queue.Repo{ID: shardsOf(a.Queue)[0]}}
	b.add(e)
	a.handle(e)
	check(t, a.Stop(t.Context()))
	b.handle(e)
	receive(t, b.Gained())
	if got := shardsOf(b.Queue); len(got) != lease.Shards || len(shardsOf(a.Queue)) > 0 || len(a.drops) != lease.Shards {
		t.Errorf("the other holds %v, after %d drops", got, len(a.drops))
	}
}

func TestTheNextHolderWaitsForTheHandlerAndForDrop(t *testing.T) {
	at := cluster(t, queue.Timing{Lease: brief})
	last, kept := queue.Repo{ID: lease.Shards - 1}, queue.Repo{ID: 0}
	steps := make(chan string, 10)
	a := open(t, at, dropping{
		funcs{step: func(ctx context.Context, _ queue.Repo) (time.Duration, error) {
			steps <- "began"
			<-ctx.Done()
			time.Sleep(brief.Expire + 2*brief.Renew)
			steps <- "returned"
			return 0, ctx.Err()
		}},
		func(held func(int64) bool) {
			if !held(last.ID) && held(kept.ID) {
				time.Sleep(2 * brief.Renew)
				steps <- "dropped"
			}
		},
	})
	b := open(t, at.another(t), funcs{step: func(context.Context, queue.Repo) (time.Duration, error) {
		steps <- "resumed"
		return 0, nil
	}})
	check(t, a.Start(t.Context()))
	check(t, a.Wake(t.Context(), last))
	got := []string{receive(t, steps)}
	check(t, b.Start(t.Context()))
	for range 3 {
		got = append(got, receive(t, steps))
	}
	if want := []string{"began", "returned", "dropped", "resumed"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestReplicasThatComeAndGoNeverOverlapAndLoseNothing(t *testing.T) {
	at := cluster(t, queue.Timing{})
	var busy [2 * lease.Shards]atomic.Bool
	var owner [2 * lease.Shards]atomic.Int64
	var unhandled, unstepped sync.Map
	join := func(number int64) *queue.Queue {
		work := func(r queue.Repo) {
			if busy[r.ID].Swap(true) {
				t.Errorf("two calls overlap in repository %d", r.ID)
			}
			if was := owner[r.ID].Swap(number); was != 0 && was != number {
				t.Errorf("repository %d came to replica %d before %d dropped it", r.ID, number, was)
			}
			time.Sleep(5 * time.Millisecond)
			busy[r.ID].Store(false)
		}
		q, err := at.another(t).open(t, dropping{
			funcs{
				func(_ context.Context, e queue.Event) error {
					work(e.Repo)
					unstepped.Store(e.Repo.ID, true)
					unhandled.Delete(e.Delivery)
					return nil
				},
				func(_ context.Context, r queue.Repo) (time.Duration, error) {
					unstepped.Delete(r.ID)
					work(r)
					return time.Hour, nil
				},
			},
			func(held func(int64) bool) {
				for id := range owner {
					if !held(int64(id)) {
						owner[id].CompareAndSwap(number, 0)
					}
				}
			},
		})
		if err == nil {
			t.Cleanup(func() { check(t, q.Stop(context.Background())) })
			err = q.Start(t.Context())
		}
		if err != nil {
			t.Error(err)
		}
		return q
	}
	// The first two also migrate the empty database at the same time.
	first := make(chan *queue.Queue)
	go func() { first <- join(1) }()
	leaving, staying := join(2), <-first
	if t.Failed() {
		return
	}

	ctx, enough := context.WithCancel(t.Context())
	var sent atomic.Int64
	var sender sync.WaitGroup
	defer sender.Wait()
	defer enough()
	sender.Go(func() {
		for i := 0; ctx.Err() == nil; i++ {
			e := queue.Event{Delivery: fmt.Sprint(i), Repo: queue.Repo{ID: int64(i % len(busy))}}
			woken := queue.Repo{ID: int64(i * 7 % len(busy))}
			unhandled.Store(e.Delivery, true)
			unstepped.Store(woken.ID, true)
			if err := errors.Join(staying.Add(t.Context(), e), staying.Wake(t.Context(), woken)); err != nil {
				t.Error(err)
			}
			sent.Add(1)
			time.Sleep(2 * time.Millisecond)
		}
	})
	traffic := func() {
		from := sent.Load()
		eventually(t, "every repository has had an event", func() bool { return sent.Load() > from+int64(len(busy)) })
	}
	for number := range int64(3) {
		next := join(3 + number)
		settle(t, staying, leaving, next)
		traffic()
		check(t, leaving.Stop(t.Context()))
		leaving = next
		traffic()
	}
	enough()
	sender.Wait()
	eventually(t, "every event is handled and every wake has had its Step", func() bool { return empty(&unhandled) && empty(&unstepped) })
}

func empty(m *sync.Map) bool {
	for range m.Range {
		return false
	}
	return true
}

// A frozen replica is a dead one to the others, and one that can come back.
func TestAFrozenReplicaIsReplacedAndStartsNothingWhenItThaws(t *testing.T) {
	// Its shard is not among those that the victim gets back, and may then work on.
	first := queue.Repo{ID: lease.Shards}
	if asVictim(func(at site) {
		at.timing.Lease = brief
		p := startPuppet(t, at)
		p.wake(first)
		c := p.step(first)
		p.wake(first)
		p.quiet()
		fmt.Println("working")
		_, _ = os.Stdin.Read(make([]byte, 1))
		c.finish(0, nil) // the second Step, which is fetched, gets its turn
		eventually(t, "it is dropped", func() bool { return !receive(t, p.drops)(first.ID) })
		for len(p.calls) > 0 {
			if (<-p.calls).repo == first {
				fmt.Println("stepped")
			}
		}
		fmt.Println("dropped")
	}) {
		return
	}
	at := cluster(t, queue.Timing{Lease: brief})
	v := startVictim(t, at)
	v.want(t, "working")
	check(t, v.Process.Signal(syscall.SIGSTOP))
	heir := startPuppet(t, at.another(t))
	if got := shardsOf(heir.Queue); len(got) > 0 {
		t.Fatalf("it took %v before their leases had run out", got)
	}
	// Steps that the victim had finished and not yet recorded may come first.
	eventually(t, "its Step is resumed", func() bool { return receive(t, heir.calls).repo == first })
	settle(t, heir.Queue)

	_, err := v.tell.Write([]byte("\n"))
	check(t, err)
	check(t, v.Process.Signal(syscall.SIGCONT))
	v.want(t, "dropped")
	eventually(t, "the thawed replica has rejoined", func() bool { return len(shardsOf(heir.Queue)) == lease.Shards/2 })
	v.kill(t)
	settle(t, heir.Queue)
}

func TestOutages(t *testing.T) {
	t.Parallel()
	server := databasetest.Start(t)
	fresh := func(t *testing.T, timing queue.Timing) site {
		server.Wipe()
		return site{dir: t.TempDir(), url: server.URL(), timing: timing}
	}

	t.Run("a short one interrupts nothing", func(t *testing.T) {
		p := startPuppet(t, fresh(t, queue.Timing{Lease: watchful, Persist: patience / 4}))
		p.wake(widgets)
		c := p.step(widgets)
		server.Kill()
		if got := gauges(t, p.Queue); len(got) != 1 || got["ork_shards_held"] != lease.Shards {
			t.Errorf("the metrics are %v", got)
		}
		if got := p.Known(1); !slices.Equal(got, []queue.Repo{widgets}) {
			t.Errorf("it knows of %v", got)
		}
		e := queue.Event{Delivery: "guid", Repo: gadgets}
		added := make(chan error, 1)
		go func() { added <- p.Add(t.Context(), e) }()
		server.Restart()
		check(t, receive(t, added))
		p.handle(e)
		c.finish(time.Millisecond, nil)
		p.step(widgets)
		if len(p.drops) > 0 {
			t.Error("it let go of a shard")
		}
	})

	t.Run("a Step that could not be scheduled is made up for", func(t *testing.T) {
		p := startPuppet(t, fresh(t, queue.Timing{Lease: watchful, Persist: 500 * time.Millisecond}))
		eventually(t, "a wake is stored", func() bool { return p.Wake(t.Context(), widgets) == nil })
		c := p.step(widgets)
		server.Kill()
		c.finish(time.Millisecond, nil)
		for range 2 { // by the end of the second, the Step has given up too
			if err := p.Wake(t.Context(), gadgets); err == nil {
				t.Error("a wake was accepted with no database")
			}
		}
		server.Restart()
		p.step(widgets)
	})

	t.Run("a long one stops work until it is over", func(t *testing.T) {
		p := startPuppet(t, fresh(t, queue.Timing{Lease: brief}))
		beginWork(p)
		receive(t, p.Gained())
		server.Kill()
		for range lease.Shards {
			receive(t, p.drops)
		}
		if got := shardsOf(p.Queue); len(got) > 0 {
			t.Errorf("it still holds %v", got)
		}
		server.Restart()
		receive(t, p.Gained())
		p.wantResumed()

		server.Kill()
		ctx, cancel := context.WithTimeout(t.Context(), patience/4)
		defer cancel()
		check(t, p.Stop(ctx)) // which needs no database
		server.Restart()
	})

	t.Run("an emptied database is fatal", func(t *testing.T) {
		at := fresh(t, queue.Timing{Lease: watchful})
		p := startPuppet(t, at)
		beginWork(p)
		server.Wipe()
		if err := receive(t, p.Failed()); !strings.Contains(err.Error(), "start ork again") || len(shardsOf(p.Queue)) > 0 {
			t.Errorf("got %v, and it holds %v", err, shardsOf(p.Queue))
		}
		check(t, p.Stop(t.Context()))
		beginWork(startPuppet(t, at))
	})
}

// The first would otherwise go on with shards that the second has inherited.
func TestAReplicaWhoseFolderWasCopiedGivesWay(t *testing.T) {
	at := cluster(t, queue.Timing{Lease: watchful})
	p, copied := startPuppet(t, at), at.another(t)
	check(t, os.CopyFS(copied.dir, os.DirFS(at.dir)))
	twin := startPuppet(t, copied)
	if err := receive(t, p.Failed()); !strings.Contains(err.Error(), "copy") {
		t.Errorf("got %v", err)
	}
	check(t, p.Stop(t.Context()))
	settle(t, twin.Queue, startPuppet(t, at).Queue)
}

func TestLostJobsWedgeNothing(t *testing.T) {
	at := cluster(t, queue.Timing{Lease: watchful})
	p := startPuppet(t, at)
	p.wake(widgets)
	long := p.step(widgets)
	p.wake(gadgets)
	p.step(gadgets).finish(0, nil)

	// The first as if its fetch was never answered, the second as if a failover lost it.
	for _, loss := range []string{`new.state = 'running'`, `new.queue = 'nowhere'`} {
		at.execute(t, "", `
			DROP SEQUENCE IF EXISTS inserts; CREATE SEQUENCE inserts;
			CREATE OR REPLACE FUNCTION lose() RETURNS trigger LANGUAGE plpgsql AS $$
				BEGIN IF nextval('inserts') = 1 THEN `+loss+`; END IF; RETURN new; END $$;
			CREATE OR REPLACE TRIGGER lose BEFORE INSERT ON river_job FOR EACH ROW WHEN (new.kind = 'step') EXECUTE FUNCTION lose()`)
		p.wake(gadgets)
		p.step(gadgets).finish(0, nil)
	}
	var attempts int
	check(t, at.database(t).QueryRow(`SELECT cardinality(attempted_by) FROM river_job WHERE queue = 'shard_10'`).Scan(&attempts))
	if attempts != 1 {
		t.Errorf("a Step that only takes long was fetched %d times", attempts)
	}
	long.finish(0, nil)
}
