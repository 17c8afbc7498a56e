// Package lease shares the queue's shards among the replicas on one PostgreSQL.
//
// A shard has at most one holder, who keeps it for as long as it lives and has
// no more than its share. A lease expires by the database's clock. Its holder
// stops trusting it well before that by its own, so the two need not agree.
package lease

import (
	"context"
	"sync/atomic"
	"time"
)

// Shards is part of the stored format: a job names its shard.
const Shards = 16

// Timing must have Renew well below Fence, and Fence below Expire by the time
// that cancelled work takes to stop.
type Timing struct {
	Renew  time.Duration // between renewals
	Fence  time.Duration // from the last renewal until the holder stops work
	Expire time.Duration // from the last renewal until another may take over
}

// Lease is one replica's hold on a shard.
type Lease struct {
	Shard int

	term    int64 // counts the shard's leases, so that a late release ends no later one
	replica *Replica
	ctx     context.Context
	cancel  context.CancelFunc
	fence   *time.Timer
	until   atomic.Pointer[time.Time]
}

func (r *Replica) newLease(ctx context.Context, shard int, term int64, asked time.Time) *Lease {
	l := &Lease{Shard: shard, term: term, replica: r}
	l.ctx, l.cancel = context.WithCancel(ctx)
	l.fence = time.AfterFunc(r.timing.Fence, func() { l.lose("it could not be renewed in time") })
	l.renewed(asked)
	return l
}

// renewed counts from when the database was asked, since the answer can be late.
func (l *Lease) renewed(asked time.Time) {
	until := asked.Add(l.replica.timing.Fence)
	l.until.Store(&until)
	l.fence.Reset(time.Until(until))
}

func (l *Lease) lose(why string) {
	if l.ctx.Err() == nil {
		l.cancel()
		l.replica.log.Warn().Int("shard", l.Shard).Msg("letting go of a lease: " + why)
	}
}

// Context ends when work on the shard must stop. The holder then calls Release.
func (l *Lease) Context() context.Context { return l.ctx }

// Valid reports whether work may begin. It does not rely on Context, whose timer
// need not be the first thing to run in a process that was frozen.
func (l *Lease) Valid() bool {
	// The monotonic clock stands still while a machine is suspended.
	if now, until := time.Now(), *l.until.Load(); now.After(until) || now.Round(0).After(until) {
		l.lose("it was not renewed in time")
	}
	return l.ctx.Err() == nil
}

// Release says that all work on the shard has stopped. Until then the lease is
// renewed, so that the next holder cannot overlap with work that is slow to stop.
func (l *Lease) Release() {
	l.cancel()
	r := l.replica
	ctx, cancel := context.WithTimeout(context.WithoutCancel(l.ctx), r.timing.Fence/2)
	defer cancel()
	// If this fails, the lease expires.
	_, err := r.db.ExecContext(ctx, `UPDATE ork_shards SET holder = '', expires = '-infinity'
		WHERE shard = $1 AND holder = $2 AND term = $3`, l.Shard, r.id, l.term)
	if err == nil {
		r.db.Signal(ctx, topic, "")
	}
	l.fence.Stop()
	r.mu.Lock()
	delete(r.leases, l.Shard)
	r.mu.Unlock()
	r.nudge("")
}
