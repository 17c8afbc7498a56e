package queue

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/riverqueue/river"
)

// lane keeps one repository's work in single file. It can live in memory because
// one process holds the shard. For a new holder a lane knows of no next Step, and
// adopts whichever stored one comes first.
type lane struct {
	turn   chan struct{} // held for the length of a Handle or a Step
	listed Repo          // as the other replicas know it; guarded by turn

	mu    sync.Mutex
	repo  Repo  // as last heard of
	next  int64 // the job of the one Step that has yet to begin, or 0
	woken bool  // whether next is due now, not after a delay
}

func (s *shard) lane(r Repo) *lane {
	s.mu.Lock()
	defer s.mu.Unlock()
	l := s.lanes[r.ID]
	if l == nil {
		l = &lane{turn: make(chan struct{}, 1), repo: r}
		s.lanes[r.ID] = l
	}
	return l
}

func (s *shard) allLanes() []*lane {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Values(s.lanes))
}

// enter waits for the lane's turn and for a free slot. Unless ctx or the lease
// ends first, the caller must call leave.
func (s *shard) enter(ctx context.Context, l *lane) bool {
	select {
	case l.turn <- struct{}{}:
	case <-ctx.Done():
		return false
	}
	select {
	case s.q.slots <- struct{}{}:
	case <-ctx.Done():
		<-l.turn
		return false
	}
	s.calls.RLock()
	if ctx.Err() != nil || !s.valid() {
		s.leave(l)
		return false
	}
	return true
}

func (s *shard) leave(l *lane) {
	s.calls.RUnlock()
	<-s.q.slots
	<-l.turn
}

// begin reports whether job is still the Step to run. From here on, a wake
// needs a Step of its own.
func (l *lane) begin(job int64) (Repo, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.next != 0 && l.next != job {
		return Repo{}, false
	}
	l.next, l.woken = 0, false
	return l.repo, true
}

func (s *shard) stepNow(ctx context.Context, r Repo) error {
	l := s.lane(r)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.repo = r
	if l.woken {
		return nil
	}
	return s.storeWake(ctx, l)
}

// storeWake needs l.mu held.
func (s *shard) storeWake(ctx context.Context, l *lane) error {
	c := change{insert: []river.InsertManyParams{{Args: stepJob{Repo: l.repo}, InsertOpts: &river.InsertOpts{Queue: s.name}}}}
	if l.next != 0 {
		c.replaced = []int64{l.next}
	}
	job, err := s.q.write(ctx, c)
	if err == nil {
		l.next, l.woken = job, true
	}
	return err
}

// stepLater leaves the lane with no next Step if it fails, and River then tries
// the present one again.
func (s *shard) stepLater(ctx context.Context, l *lane, next stepJob, after time.Duration) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.woken {
		return nil
	}
	opts := &river.InsertOpts{Queue: s.name, ScheduledAt: time.Now().Add(after)}
	job, err := s.q.write(ctx, change{insert: []river.InsertManyParams{{Args: next, InsertOpts: opts}}})
	if err != nil {
		return fmt.Errorf("scheduling the next step: %w", err)
	}
	l.next = job
	return nil
}
