// Package fleet is the pool whose runners are on other machines.
//
// A job is cut into tasks, each of which one runner leases. All state is in the
// database, so any replica can serve any runner, and none of it is a record:
// a job that is lost with the database is charged and run again.
package fleet

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"ork/app/database"
	"ork/runner/remote"
)

// DefaultLease is how long a lease lasts. It is renewed after a third of that.
const DefaultLease = time.Minute

// Options configure a Fleet.
type Options struct {
	Pools []Pool
	Lease time.Duration
	// Workflows starts the runners of pools that GitHub Actions serves.
	Workflows Workflows
	Log       zerolog.Logger
	Now       func() time.Time // defaults to the clock
}

// Fleet is one replica's part in the fleet. It is safe for concurrent use.
type Fleet struct {
	db     *database.DB
	opts   Options
	pools  map[string]*Pool // by name
	tokens map[string]*Pool // by fingerprint

	news    *news
	desk    *desk
	roster  rosterCache
	metrics metrics
	// seldom logs what an outage would have every runner's call say.
	seldom zerolog.Logger
	// steady is since when the database has answered, in Unix milliseconds.
	steady atomic.Int64

	stop    func()
	running sync.WaitGroup
}

// Open brings the tables up to date, and starts handing out tasks and ending
// leases that run out. The caller must Close the fleet before the database.
func Open(ctx context.Context, db *database.DB, opts Options) (*Fleet, error) {
	if err := Migrate(ctx, db); err != nil {
		return nil, err
	}
	if opts.Lease = cmp.Or(opts.Lease, DefaultLease); opts.Now == nil {
		opts.Now = time.Now
	}
	f := &Fleet{
		db: db, opts: opts, pools: map[string]*Pool{BuiltIn: {Name: BuiltIn}}, tokens: map[string]*Pool{},
		news: newNews(), desk: newDesk(), metrics: newMetrics(),
		seldom: opts.Log.Sample(&zerolog.BurstSampler{Burst: 3, Period: time.Minute}),
	}
	for _, p := range opts.Pools {
		f.pools[p.Name] = &p
		for _, token := range p.Tokens {
			if other := f.tokens[remote.Fingerprint(token)]; other != nil && other != &p {
				return nil, fmt.Errorf("the pools %s and %s %w", other.Name, p.Name, ErrSharedToken)
			}
			f.tokens[remote.Fingerprint(token)] = &p
		}
	}
	f.steady.Store(f.now())

	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	deafen := db.Hear(topic, f.hear)
	f.stop = func() { deafen(); cancel() }
	f.running.Go(func() { f.dispatch(ctx) })
	f.running.Go(func() { f.upkeep(ctx) })
	f.running.Go(func() { f.wakeWanting(ctx) })
	f.running.Go(func() { f.summon(ctx) })
	return f, nil
}

// Close stops this replica's part. Jobs go on.
func (f *Fleet) Close() {
	f.stop()
	f.running.Wait()
}

// Lasting reports whether a job can go on once this process has ended.
func (f *Fleet) Lasting() bool { return len(f.pools) > 1 || f.db.Shared() }

// now is in Unix milliseconds, as all times in the tables are.
func (f *Fleet) now() int64 { return f.opts.Now().UnixMilli() }

func (f *Fleet) ago(d time.Duration) int64 { return f.now() - d.Milliseconds() }

// hold is how long a runner's call is kept open for news.
func (f *Fleet) hold() time.Duration { return min(f.opts.Lease/3, 20*time.Second) }

// tick is how often to do what no call prompts.
func (f *Fleet) tick() time.Duration { return min(f.opts.Lease/6, upkeepEvery) }

// grace is how long a runner gets to come back, after a restart on either side,
// before a check says that there is none.
func (f *Fleet) grace() time.Duration {
	if !f.Lasting() {
		return 0
	}
	return min(f.opts.Lease/2, 10*time.Second)
}

// settled reports whether the runners that there are have had time to call.
func (f *Fleet) settled() bool { return f.steady.Load() <= f.ago(f.grace()) }

// every calls do at intervals, and whenever nudged, until ctx ends.
func every(ctx context.Context, interval time.Duration, nudged <-chan struct{}, do func()) {
	tick := time.NewTicker(interval)
	defer tick.Stop()
	for {
		select {
		case <-tick.C:
		case <-nudged:
		case <-ctx.Done():
			return
		}
		do()
	}
}

func nudge(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
