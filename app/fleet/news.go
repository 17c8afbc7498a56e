package fleet

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
)

// What replicas tell each other. A signal only saves waiting: all that waits for
// one also looks at intervals.
const (
	topic       = "fleet"
	newWork     = "work"
	newRunner   = "runner"
	runnerGone  = "gone"
	newsOfAJob  = "job "
	lookEvery   = 5 * time.Second
	upkeepEvery = time.Second
)

// news passes signals on to whatever in this process waits for them.
type news struct {
	arrival chan struct{}

	mu      sync.Mutex
	watches map[string][]chan struct{} // by job
	wanting map[int64]func()           // by repository
}

func newNews() *news {
	return &news{arrival: make(chan struct{}, 1), watches: map[string][]chan struct{}{}, wanting: map[int64]func(){}}
}

func (f *Fleet) tell(ctx context.Context, message string) {
	f.db.Signal(context.WithoutCancel(ctx), topic, message)
}

// hear gets "" when signals may have been missed.
func (f *Fleet) hear(message string) {
	if message == newWork || message == "" {
		nudge(f.desk.changed)
	}
	if message == newRunner || message == runnerGone || message == "" {
		f.roster.forget()
	}
	if message == newRunner || message == "" {
		nudge(f.news.arrival)
	}
	f.news.mu.Lock()
	defer f.news.mu.Unlock()
	watches := f.news.watches[strings.TrimPrefix(message, newsOfAJob)]
	if message == "" {
		watches = slices.Concat(slices.Collect(maps.Values(f.news.watches))...)
	}
	for _, c := range watches {
		nudge(c)
	}
}

// await returns once met is true, which it asks at each piece of news of a job.
func (n *news) await(ctx context.Context, job string, met func() (bool, error)) error {
	c := make(chan struct{}, 1)
	n.mu.Lock()
	n.watches[job] = append(n.watches[job], c)
	n.mu.Unlock()
	defer func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		if n.watches[job] = slices.DeleteFunc(n.watches[job], func(other chan struct{}) bool { return other == c }); len(n.watches[job]) == 0 {
			delete(n.watches, job)
		}
	}()
	for {
		if done, err := met(); done && err == nil {
			return nil
		}
		select { // a database that is down is waited out
		case <-c:
		case <-time.After(lookEvery):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// want has a repository woken, once, when the next runner comes online.
func (n *news) want(repo int64, wake func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.wanting[repo] = wake
}

func (f *Fleet) wakeWanting(ctx context.Context) {
	for {
		select {
		case <-f.news.arrival:
		case <-ctx.Done():
			return
		}
		f.news.mu.Lock()
		wanting := f.news.wanting
		f.news.wanting = map[int64]func(){}
		f.news.mu.Unlock()
		for _, wake := range wanting {
			wake()
		}
	}
}
