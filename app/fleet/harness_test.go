package fleet_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"ork/app/database"
	"ork/app/database/databasetest"
	"ork/app/fleet"
	"ork/recipes/plan"
	"ork/recipes/tree"
	"ork/runner"
	"ork/runner/remote"
)

const token = "the-default-token"

// world is replicas on one database, under a clock that a test can move on.
type world struct {
	t     testing.TB
	open  func() *database.DB
	db    *database.DB
	opts  fleet.Options
	ahead atomic.Int64
	woken atomic.Int64
	*replica
}

type replica struct {
	*fleet.Fleet
	url  string
	stop func()
}

// onBoth runs a test on SQLite and on PostgreSQL. Its lease is short, so that
// upkeep comes often, but the clock stands still, so none runs out by itself.
func onBoth(t *testing.T, pools []fleet.Pool, test func(*testing.T, *world)) {
	t.Parallel()
	databasetest.Each(t, func(t *testing.T, open func() *database.DB) {
		w := &world{t: t, open: open, db: open()}
		start := time.Now()
		w.opts = fleet.Options{
			Pools: append([]fleet.Pool{{Name: fleet.Default, Tokens: []string{token}}}, pools...), Lease: lease, Workflows: &workflows{}, Log: zerolog.Nop(),
			Now: func() time.Time { return start.Add(time.Duration(w.ahead.Load())) },
		}
		w.replica = w.start(w.db)
		w.pass(lease) // the grace after a start
		test(t, w)
	})
}

const lease = 1200 * time.Millisecond

func (w *world) pass(d time.Duration) { w.ahead.Add(int64(d)) }

func (w *world) start(db *database.DB) *replica {
	f, err := fleet.Open(w.t.Context(), db, w.opts)
	w.check(err)
	closing, cancel := context.WithCancel(w.t.Context())
	server := httptest.NewServer(f.Handler(closing))
	r := &replica{f, server.URL, func() { cancel(); server.Close(); f.Close() }}
	w.t.Cleanup(r.stop)
	return r
}

// another starts a second replica, which on SQLite can only be in the same process.
func (w *world) another() *replica {
	if w.db.Shared() {
		return w.start(w.open())
	}
	return w.start(w.db)
}

func (w *world) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) repo(id int64) *fleet.Jobs {
	return w.For(fleet.Repo{ID: id, Name: func() string { return fmt.Sprint("acme/r", id) }, Wake: func() { w.woken.Add(1) }})
}

// submit queues a job, a millisecond after the last.
func (w *world) submit(repo int64, job runner.Job, trees ...tree.Tree) {
	w.t.Helper()
	set := tree.Set{}
	for _, t := range trees {
		job.Builds = append(job.Builds, plan.Build{Tree: set.Add(t)})
	}
	w.pass(time.Millisecond)
	w.check(w.repo(repo).Submit(w.t.Context(), job, set))
}

func (w *world) await(id string) (runner.Result, runner.Status) {
	w.t.Helper()
	ctx, cancel := context.WithTimeout(w.t.Context(), time.Minute)
	defer cancel()
	w.check(w.repo(1).Wait(ctx, id))
	result, status, err := w.repo(1).Result(ctx, id)
	w.check(err)
	return result, status
}

// pending reports whether a repository's job "a" is.
func (w *world) pending(repo int64) bool {
	_, status, err := w.repo(repo).Result(w.t.Context(), "a")
	w.check(err)
	return status == runner.Pending
}

func eventually(t testing.TB, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !happened(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// pairs returns a job whose every trial has one step, named by its pair's number.
func pairs(id string, n, share int) runner.Job {
	job := runner.Job{Version: runner.Version, ID: id, Share: share}
	for i := range n {
		trial := plan.Plan{Steps: []plan.Step{{Action: plan.Exec, Name: "run", Command: fmt.Sprint(i)}}}
		job.Pairs = append(job.Pairs, runner.Pair{trial, trial})
	}
	return job
}

func machine(labels ...string) runner.Machine {
	return runner.Machine{Sandbox: "bubblewrap", Accounting: "cgroup", Platform: "linux/amd64", CPUs: 1, Labels: labels}
}

// answer is a good result, in which each trial prints its command.
func answer(job runner.Job, m runner.Machine) runner.Result {
	result := runner.Result{Version: runner.Version, ID: job.ID, Machine: m.For(job.Needs), Elapsed: 100 * time.Millisecond}
	for _, pair := range job.Pairs {
		outcome := func() plan.Outcome {
			return plan.Outcome{"run": {Wall: time.Millisecond, Stdout: pair[0].Steps[0].Command}}
		}
		result.Pairs = append(result.Pairs, runner.PairResult{Outcomes: [2]plan.Outcome{outcome(), outcome()}})
	}
	return result
}

// printed sums up a result: what each pair printed, or why it is void.
func printed(r runner.Result) string {
	var words []string
	for _, p := range r.Pairs {
		words = append(words, p.Void+p.Outcomes[0]["run"].Stdout)
	}
	return fmt.Sprint(words)
}

// puppet is a runner that does only what a test tells it to.
type puppet struct {
	*world
	remote.Welcome
	url   string
	offer runner.Offer
}

// held is a puppet's lease.
type held struct {
	*puppet
	remote.Lease
	job runner.Job
}

func (w *world) join(token string, m runner.Machine) *puppet {
	w.t.Helper()
	p := &puppet{world: w, url: w.url, offer: runner.Offer{Machine: m}}
	p.Credential = token
	p.must(p.call("join", remote.Hello{Name: "box", Offer: p.offer}, &p.Welcome))
	return p
}

// call returns the code of a refusal. A body of bytes goes as it is.
func (p *puppet) call(path string, body, answer any) remote.Code {
	p.t.Helper()
	data, raw := body.([]byte)
	if !raw {
		data, _ = json.Marshal(body)
	}
	req, err := http.NewRequestWithContext(p.t.Context(), http.MethodPost, p.url+remote.Root+path, bytes.NewReader(data))
	p.check(err)
	req.Header.Set("Authorization", "Bearer "+p.Credential)
	resp, err := http.DefaultClient.Do(req)
	p.check(err)
	defer resp.Body.Close()
	data, err = io.ReadAll(resp.Body)
	p.check(err)
	var refusal remote.Refusal
	switch bytes, raw := answer.(*[]byte); {
	case resp.StatusCode != http.StatusOK:
		if json.Unmarshal(data, &refusal) != nil || refusal.Code.Status() != resp.StatusCode || refusal.Reason == "" {
			p.t.Fatalf("%s: %s: %s", path, resp.Status, data)
		}
	case raw:
		*bytes = data
	case answer != nil:
		p.check(json.Unmarshal(data, answer))
	}
	return refusal.Code
}

func (p *puppet) must(code remote.Code) {
	p.t.Helper()
	p.refused(code, "")
}

func (p *puppet) refused(got, want remote.Code) {
	p.t.Helper()
	if got != want {
		p.t.Fatalf("the call was refused with %q, want %q", got, want)
	}
}

// ask asks for a lease once, and returns nil if none comes.
func (p *puppet) ask() *held {
	p.t.Helper()
	var lease *remote.Lease
	if p.must(p.call("lease", remote.Ask{Offer: p.offer}, &lease)); lease == nil {
		return nil
	}
	h := &held{puppet: p, Lease: *lease}
	p.check(json.Unmarshal(lease.Job, &h.job))
	return h
}

func (p *puppet) lease() (h *held) {
	p.t.Helper()
	eventually(p.t, "a lease", func() bool { h = p.ask(); return h != nil })
	return h
}

func (h *held) report(r runner.Result) remote.Code {
	h.t.Helper()
	return h.call(h.Path("report"), remote.Report{Result: &r}, nil)
}

func (h *held) finish() {
	h.t.Helper()
	h.must(h.report(answer(h.job, h.offer.Machine)))
}

func (h *held) renew() (cancelled bool) {
	h.t.Helper()
	var renewal remote.Renewal
	h.must(h.call(h.Path("renew"), struct{}{}, &renewal))
	return renewal.Cancel
}

// declare begins a call of a length, and sends none of it.
func (p *puppet) declare(path string, length int) remote.Code {
	conn, err := net.Dial("tcp", strings.TrimPrefix(p.url, "http://"))
	p.check(err)
	defer conn.Close()
	fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: ork\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n", remote.Root+path, p.Credential, length)
	resp, err := http.ReadResponse(bufio.NewReader(conn), nil)
	p.check(err)
	defer resp.Body.Close()
	var refusal remote.Refusal
	p.check(json.NewDecoder(resp.Body).Decode(&refusal))
	return refusal.Code
}
