package queue

import (
	"context"
	"maps"
	"slices"
	"sync"
)

// lane keeps one repository's work in single file. It can live in memory
// because one process owns the database. After a restart a lane knows of no
// next Step, and adopts whichever stored one comes first.
type lane struct {
	turn chan struct{} // held for the length of a Handle or a Step

	mu    sync.Mutex
	repo  Repo  // as last heard of
	next  int64 // the job of the one Step that has yet to begin, or 0
	woken bool  // whether next is due now, not after a delay
}

func (q *Queue) lane(r Repo) *lane {
	q.mu.Lock()
	defer q.mu.Unlock()
	l := q.lanes[r.ID]
	if l == nil {
		l = &lane{turn: make(chan struct{}, 1), repo: r}
		q.lanes[r.ID] = l
	}
	return l
}

// Known lists the repositories that were last heard of under an installation,
// since the queue was opened.
func (q *Queue) Known(installation int64) []Repo {
	q.mu.Lock()
	lanes := slices.Collect(maps.Values(q.lanes))
	q.mu.Unlock()
	var repos []Repo
	for _, l := range lanes {
		l.mu.Lock()
		if l.repo.Installation == installation {
			repos = append(repos, l.repo)
		}
		l.mu.Unlock()
	}
	return repos
}

// enter waits for the lane's turn and for a free slot. Unless ctx ends first,
// the caller must call leave.
func (q *Queue) enter(ctx context.Context, l *lane) bool {
	select {
	case l.turn <- struct{}{}:
	case <-ctx.Done():
		return false
	}
	select {
	case q.slots <- struct{}{}:
	case <-ctx.Done():
		<-l.turn
		return false
	}
	if ctx.Err() != nil {
		q.leave(l)
		return false
	}
	return true
}

func (q *Queue) leave(l *lane) {
	<-q.slots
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
