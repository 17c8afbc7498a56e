package portal

import (
	"context"
	"maps"
	"sync"
	"time"
)

// retryAfter is how long a failure is remembered, so that visitors can't hammer a GitHub that is down.
const retryAfter = 2 * time.Second

// memo remembers answers for a while. Those who want the same one share a question.
type memo[K comparable, V any] struct {
	mu      sync.Mutex
	answers map[K]*answer[V]
}

type answer[V any] struct {
	ready   chan struct{}
	value   V
	err     error
	expires time.Time // zero until it is ready
}

func (m *memo[K, V]) get(ctx context.Context, key K, now func() time.Time, life time.Duration, ask func(context.Context) (V, error)) (none V, _ error) {
	m.mu.Lock()
	asked := now()
	maps.DeleteFunc(m.answers, func(_ K, a *answer[V]) bool { return !a.expires.IsZero() && asked.After(a.expires) })
	a := m.answers[key]
	if a == nil {
		if m.answers == nil {
			m.answers = map[K]*answer[V]{}
		}
		a = &answer[V]{ready: make(chan struct{})}
		m.answers[key] = a
		go func() {
			// Others may be waiting when the one who asked first has gone.
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Minute)
			defer cancel()
			if a.value, a.err = ask(ctx); a.err != nil {
				life = retryAfter
			}
			m.mu.Lock()
			defer m.mu.Unlock()
			a.expires = now().Add(life)
			close(a.ready)
		}()
	}
	m.mu.Unlock()
	select {
	case <-a.ready:
		return a.value, a.err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}

func (m *memo[K, V]) forget(key K) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.answers, key)
}
