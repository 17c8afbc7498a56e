package queue_test

import (
	"bufio"
	"context"
	"database/sql"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"ork/app/database"
	"ork/app/database/databasetest"
	"ork/app/queue"
	"ork/app/queue/lease"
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

func (funcs) Drop(func(int64) bool) {}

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
	// drops gets what Drop is given, if there is room.
	drops chan func(int64) bool
}

type dropping struct {
	funcs
	drop func(held func(int64) bool)
}

func (d dropping) Drop(held func(int64) bool) { d.drop(held) }

func openPuppet(t *testing.T, at site) *puppet {
	t.Helper()
	p := &puppet{t: t, calls: make(chan call, 100), drops: make(chan func(int64) bool, 100)}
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
	p.Queue = open(t, at, dropping{funcs{
		func(ctx context.Context, e queue.Event) error { _, err := wait(ctx, &e, e.Repo); return err },
		func(ctx context.Context, r queue.Repo) (time.Duration, error) { return wait(ctx, nil, r) },
	}, func(held func(int64) bool) {
		select {
		case p.drops <- held:
		default:
		}
	}})
	return p
}

func startPuppet(t *testing.T, at site) *puppet {
	t.Helper()
	p := openPuppet(t, at)
	check(t, p.Start(t.Context()))
	return p
}

func open(t testing.TB, at site, h queue.Handler) *queue.Queue {
	t.Helper()
	q, err := at.open(t, h)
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

// quiet passes a Step of another repository through the shard of widgets, which
// would let any earlier job overtake it, and wants no other call.
func (p *puppet) quiet() {
	p.t.Helper()
	marker := queue.Repo{ID: widgets.ID + 10*lease.Shards}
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

// site is where a queue is kept.
type site struct {
	dir    string
	url    string // empty for SQLite
	timing queue.Timing
}

// each runs test on both databases.
func each(t *testing.T, test func(*testing.T, site)) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) { test(t, site{dir: t.TempDir()}) })
	t.Run("postgres", func(t *testing.T) { test(t, site{dir: t.TempDir(), url: databasetest.URL(t)}) })
}

// another is the site of another replica.
func (at site) another(t *testing.T) site {
	at.dir = t.TempDir()
	return at
}

func (at site) open(t testing.TB, h queue.Handler) (*queue.Queue, error) {
	var shared *database.DB
	if at.url != "" {
		shared = databasetest.Open(t, at.url)
	}
	if at.timing == (queue.Timing{}) {
		return queue.Open(t.Context(), at.dir, shared, h, zerolog.Nop())
	}
	return queue.OpenTimed(t.Context(), at.dir, shared, h, zerolog.Nop(), at.timing)
}

// database is a handle of the test's own.
func (at site) database(t *testing.T) *sql.DB {
	t.Helper()
	if at.url != "" {
		return databasetest.Open(t, at.url).DB
	}
	db, err := sql.Open("sqlite", filepath.Join(at.dir, "queue.db")+"?_pragma=busy_timeout(30000)")
	check(t, err)
	t.Cleanup(func() { db.Close() })
	return db
}

// execute runs the SQL for the site's database.
func (at site) execute(t *testing.T, sqlite, postgres string) {
	t.Helper()
	query := sqlite
	if at.url != "" {
		query = postgres
	}
	_, err := at.database(t).Exec(query)
	check(t, err)
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("waited in vain until " + what)
		}
	}
}

// victim is another process with a queue, for a test to kill or freeze.
type victim struct {
	*exec.Cmd
	said *bufio.Reader
	tell io.Writer
}

// startVictim runs the test again in another process, where asVictim is true.
func startVictim(t *testing.T, at site) victim {
	t.Helper()
	test, _, _ := strings.Cut(t.Name(), "/")
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+test+"$")
	cmd.Env = append(os.Environ(), "QUEUE_TEST_DIR="+at.dir, "QUEUE_TEST_URL="+at.url)
	in, err := cmd.StdinPipe()
	check(t, err)
	out, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	return victim{cmd, bufio.NewReader(out), in}
}

// asVictim reports whether this process is a victim, and if so begins its work
// and waits until it is killed, or its parent dies.
func asVictim(begin func(site)) bool {
	dir := os.Getenv("QUEUE_TEST_DIR")
	if dir == "" {
		return false
	}
	begin(site{dir: dir, url: os.Getenv("QUEUE_TEST_URL")})
	_, _ = io.Copy(io.Discard, os.Stdin)
	return true
}

func (v victim) line(t *testing.T) string {
	t.Helper()
	line, err := v.said.ReadString('\n')
	check(t, err)
	return strings.TrimSpace(line)
}

func (v victim) want(t *testing.T, want string) {
	t.Helper()
	if got := v.line(t); got != want {
		t.Fatalf("the other process said %q, want %q", got, want)
	}
}

func (v victim) kill(t *testing.T) {
	t.Helper()
	check(t, v.Process.Kill())
	if v.Wait() == nil {
		t.Fatal("the other process ended by itself")
	}
}
