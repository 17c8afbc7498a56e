package runner

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"testing"
)

type poolBench struct {
	*bench
	pool *Pool
	done chan string
	log  string
}

func newPoolBench(t *testing.T) poolBench {
	b := poolBench{bench: newBench(t, plain), done: make(chan string, 10), log: filepath.Join(t.TempDir(), "log")}
	b.pool = NewPool(b.Runner, func(id string) { b.done <- id })
	t.Cleanup(func() { b.pool.Close() })
	return b
}

// submit submits a job that logs its id, with a context that ends at once.
func (b poolBench) submit(id, then string) {
	b.Helper()
	ctx, cancel := context.WithCancel(b.Context())
	defer cancel()
	job := Job{Version: Version, ID: id, Pairs: []Pair{{b.script("printf " + id + " >>" + b.log), b.script(then)}}}
	if err := b.pool.Submit(ctx, job, maps.Clone(b.trees.trees)); err != nil {
		b.Fatal(err)
	}
}

func (b poolBench) logged() string {
	text, _ := os.ReadFile(b.log)
	return string(text)
}

func (b poolBench) result(id string, want Status) Result {
	b.Helper()
	r, status, err := b.pool.Result(b.Context(), id)
	if err != nil || status != want {
		b.Fatalf("%s has status %d, want %d: %v", id, status, want, err)
	}
	return r
}

func TestPoolRunsEachJobOnceInOrder(t *testing.T) {
	b := newPoolBench(t)
	for _, id := range []string{"a", "b", "a", "c"} {
		b.submit(id, "true")
	}
	for range 3 {
		id := <-b.done
		if r := b.result(id, Done); r.ID != id || len(r.Pairs) != 1 || r.Pairs[0].Void != "" {
			t.Errorf("got %+v", r)
		}
	}
	b.submit("b", "true")
	b.pool.Forget("a")
	b.result("a", Unknown)
	b.submit("a", "true")
	for _, id := range []string{"a", "never"} {
		if err := b.pool.Wait(t.Context(), id); err != nil {
			t.Fatal(err)
		}
	}
	if got := b.logged(); got != "abca" {
		t.Errorf("ran %q", got)
	}
}

func TestPoolCancelsAndCloses(t *testing.T) {
	b := newPoolBench(t)
	for _, id := range []string{"a", "b", "c", "d"} {
		b.submit(id, "sleep 100")
	}
	eventually(t, "a runs", func() bool { return b.logged() == "a" })
	ended, cancel := context.WithCancel(t.Context())
	if cancel(); b.pool.Wait(ended, "a") == nil {
		t.Error("Wait ignored its context")
	}

	if err := b.pool.Cancel(t.Context(), "b"); err != nil || len(b.result("b", Done).Pairs) != 0 {
		t.Errorf("cancelling a queued job: %v", err)
	}
	b.result("a", Pending)
	if err := b.pool.Cancel(t.Context(), "a"); err != nil || b.result("a", Done).Pairs[0].Void != cancelled {
		t.Errorf("cancelling a running job: %v", err)
	}
	eventually(t, "c runs", func() bool { return b.logged() == "ac" })

	if err := b.pool.Close(); err != nil || len(b.result("c", Done).Pairs) != 1 || len(b.result("d", Done).Pairs) != 0 || len(b.done) != 4 {
		t.Errorf("closing: %v", err)
	}
	if b.pool.Submit(t.Context(), Job{ID: "e"}, nil) == nil {
		t.Error("a closed pool took a job")
	}
}
