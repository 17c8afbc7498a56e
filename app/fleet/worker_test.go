package fleet_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"ork/app/fleet"
	"ork/app/git/gittest"
	"ork/recipes/tree"
	"ork/runner"
	"ork/runner/remote"
)

// simulated is a machine whose jobs do what a test says, and then end well.
type simulated func(context.Context, runner.Job, runner.Trees, io.Writer) error

func (simulated) Offer(context.Context) runner.Offer { return runner.Offer{Machine: machine()} }

func (simulated) Machine(context.Context, runner.Needs) (runner.Machine, error) {
	return machine(), nil
}

func (s simulated) RunLogged(ctx context.Context, job runner.Job, trees runner.Trees, log io.Writer) runner.Result {
	if err := s(ctx, job, trees, log); err != nil {
		return runner.Result{Version: runner.Version, ID: job.ID, Error: err.Error()}
	}
	return answer(job, machine())
}

// working is a real worker on a simulated machine.
type working struct {
	drain, abort func()
	ended        chan struct{}
	err          error
}

func (w *world) options() remote.Options {
	return remote.Options{Server: w.url, Token: token, Name: "box", Dir: w.t.TempDir(), CacheSize: 1 << 30, Log: zerolog.Nop()}
}

func (w *world) work(opts remote.Options, m simulated) *working { return w.workOn(opts, m) }

func (w *world) workOn(opts remote.Options, m remote.Machine) *working {
	worker, err := remote.New(m, opts)
	w.check(err)
	draining, drain := context.WithCancel(w.t.Context())
	aborting, abort := context.WithCancel(w.t.Context())
	wk := &working{drain: drain, abort: abort, ended: make(chan struct{})}
	go func() {
		defer close(wk.ended)
		defer worker.Close()
		wk.err = worker.Work(draining, aborting)
	}()
	w.t.Cleanup(func() { <-wk.ended })
	return wk
}

func (wk *working) wait() error {
	<-wk.ended
	return wk.err
}

func (w *world) runners() []fleet.Runner {
	runners, err := fleet.Runners(w.t.Context(), w.db)
	w.check(err)
	return runners
}

// proxy passes calls on to the App, unless see answers them itself.
func (w *world) proxy(see func(http.ResponseWriter, *http.Request) (answered bool)) string {
	target, _ := url.Parse(w.url)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	server := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		if !see(rw, r) {
			proxy.ServeHTTP(rw, r)
		}
	}))
	w.t.Cleanup(server.Close)
	return server.URL
}

func idle(context.Context, runner.Job, runner.Trees, io.Writer) error { return nil }

func TestTreesArriveWholeAndOnlyOnce(t *testing.T) {
	onBoth(t, nil, func(t *testing.T, w *world) {
		large := make([]byte, 2<<20+5)
		_, _ = rand.NewChaCha8([32]byte{}).Read(large)
		clone := gittest.New(t, gittest.Files{"empty": "", "a b/c": "from git", "twin": "from git"})
		base, err := clone.Open().Files(t.Context(), "HEAD")
		w.check(err)
		base = append(base, tree.Text("large", large), tree.Text("not \xff UTF-8", []byte("x")), tree.File{Path: "sub", Kind: tree.Submodule, ID: base[0].ID})
		for i := range 150 {
			base = append(base, tree.Text(fmt.Sprint("many/", i), fmt.Append(nil, i)))
		}
		base = tree.New(base...)
		head := tree.New(append(base.Filter(func(string) bool { return true }), tree.Text("new", []byte("new")))...)

		var asked atomic.Int64
		opts := w.options()
		opts.Server = w.proxy(func(rw http.ResponseWriter, r *http.Request) bool {
			if !strings.HasSuffix(r.URL.Path, "/blobs") {
				return false
			}
			if asked.Add(r.ContentLength) == r.ContentLength { // the first answer is spoilt on the way
				_, _ = rw.Write(make([]byte, 1<<20))
				return true
			}
			return false
		})
		var got bytes.Buffer
		w.work(opts, func(ctx context.Context, job runner.Job, trees runner.Trees, _ io.Writer) error {
			got.Reset()
			return trees.WriteTar(ctx, &got, job.Builds[0].Tree)
		})
		eventually(t, "it to join", func() bool { return len(w.runners()) == 1 })
		for i, files := range []tree.Tree{base, head, {}} {
			before := asked.Load()
			w.submit(1, pairs(fmt.Sprint(i), 1, 0), files)
			result, _ := w.await(fmt.Sprint(i))
			var want bytes.Buffer
			if w.check(files.WriteTar(&want)); result.Error != "" || !bytes.Equal(got.Bytes(), want.Bytes()) {
				t.Fatalf("tree %d differs: %s", i, result.Error)
			}
			if i > 0 && asked.Load()-before > 100 {
				t.Errorf("for tree %d it asked for more than the one new file", i)
			}
		}
	})
}

func TestARunnerGetsOnlyItsLeasesTrees(t *testing.T) {
	onBoth(t, nil, func(t *testing.T, w *world) {
		p := w.join(token, machine())
		open, secret := tree.New(tree.Text("a", []byte("open"))), tree.New(tree.Text("expected", []byte("42")))
		w.submit(1, pairs("a", 1, 0), open)
		w.submit(1, pairs("b", 1, 0), secret)
		h := p.lease()
		var content []byte
		blobs := h.Path("trees/" + string(open.Digest()) + "/blobs")
		if h.must(h.call(blobs, remote.Blobs{IDs: []string{open[0].ID}}, &content)); string(content) != "open" {
			t.Errorf("got %q", content)
		}
		h.refused(h.call(h.Path("trees/"+string(secret.Digest())), struct{}{}, nil), remote.NotYours)
		h.refused(h.call(blobs, remote.Blobs{IDs: []string{secret[0].ID}}, nil), remote.NotYours)
		h.finish()
		h.refused(h.call(blobs, remote.Blobs{IDs: []string{open[0].ID}}, nil), remote.NotLeased)

		stored := func(repo int64) (n int) {
			w.check(w.db.QueryRow(`SELECT (SELECT count(*) FROM fleet_chunks WHERE repo = $1) + (SELECT count(*) FROM fleet_trees WHERE repo = $1) +
				(SELECT count(*) FROM fleet_jobs WHERE repo = $1)`, repo).Scan(&n))
			return n
		}
		w.submit(2, pairs("c", 1, 0), secret)
		if w.check(w.Purge(t.Context(), 1)); stored(1) != 0 || stored(2) != 3 {
			t.Errorf("after a purge of the first, the repositories have %d and %d rows", stored(1), stored(2))
		}
		w.pass(6 * 24 * time.Hour)
		eventually(t, "old code to be dropped", func() bool { return stored(2) == 0 })
	})
}

func TestFetchedFilesKeepToTheirBudget(t *testing.T) {
	onBoth(t, nil, func(t *testing.T, w *world) {
		opts := w.options()
		opts.CacheSize = 300 << 10
		wk := w.work(opts, func(ctx context.Context, job runner.Job, trees runner.Trees, _ io.Writer) error {
			return trees.WriteTar(ctx, io.Discard, job.Builds[0].Tree)
		})
		eventually(t, "it to join", func() bool { return len(w.runners()) == 1 })
		for i := range 6 {
			w.submit(1, pairs(fmt.Sprint(i), 1, 0), tree.New(tree.Text("f", bytes.Repeat([]byte{byte(i)}, 100<<10))))
			if result, _ := w.await(fmt.Sprint(i)); result.Error != "" {
				t.Fatal(result.Error)
			}
		}
		wk.drain()
		w.check(wk.wait())
		if kept, _ := filepath.Glob(filepath.Join(opts.Dir, "*/blobs/*/*")); len(kept) != 2 {
			t.Errorf("it keeps %q", kept)
		}
	})
}

func TestAWorkerThatLosesItsLeaseStops(t *testing.T) {
	onBoth(t, nil, func(t *testing.T, w *world) {
		var cut atomic.Bool
		opts := w.options()
		opts.Server = w.proxy(func(rw http.ResponseWriter, _ *http.Request) bool {
			if cut.Load() {
				rw.WriteHeader(http.StatusBadGateway)
				return true
			}
			return false
		})
		began, stopped := make(chan bool, 9), make(chan bool, 9)
		w.work(opts, func(ctx context.Context, _ runner.Job, _ runner.Trees, log io.Writer) error {
			fmt.Fprintln(log, "building")
			began <- true
			<-ctx.Done()
			stopped <- true
			return ctx.Err()
		})
		eventually(t, "it to join", func() bool { return len(w.runners()) == 1 })
		w.submit(1, pairs("a", 1, 0))
		<-began
		logs := &fleet.LogReader{DB: w.db, Of: "box"}
		eventually(t, "the log, while the job runs", func() bool {
			got, err := logs.Next(t.Context())
			return err == nil && len(got) > 0 && got[0].Text == "building\n" && got[0].Job == "a"
		})
		cut.Store(true)
		<-stopped
		cut.Store(false)
		<-began
		w.repo(1).Forget("a")
		<-stopped
	})
}

func TestDrainingFinishesTheJobAndAbortingGivesItBack(t *testing.T) {
	onBoth(t, nil, func(t *testing.T, w *world) {
		spare := w.join(token, machine())
		began, goOn := make(chan bool), make(chan bool)
		slow := func(ctx context.Context, _ runner.Job, _ runner.Trees, _ io.Writer) error {
			began <- true
			select {
			case <-goOn:
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		w.submit(1, pairs("a", 2, 1))
		wk := w.work(w.options(), slow)
		<-began
		wk.drain()
		goOn <- true
		w.check(wk.wait())

		wk = w.work(w.options(), slow)
		<-began
		wk.drain()
		wk.abort()
		w.check(wk.wait())
		spare.lease().finish()
		if result, _ := w.await("a"); printed(result) != "[0 1]" || result.Pairs[0].Runner == spare.ID || result.Pairs[1].Runner != spare.ID {
			t.Errorf("the result is %+v", result)
		}
	})
}

func TestAWorkersCredential(t *testing.T) {
	onBoth(t, nil, func(t *testing.T, w *world) {
		opts := w.options()
		opts.Linger = time.Millisecond
		with := func(token string) error {
			opts.Token = token
			return w.work(opts, idle).wait()
		}
		refused := func(err error, want remote.Code) {
			t.Helper()
			if refusal, ok := errors.AsType[*remote.Refusal](err); !ok || refusal.Code != want {
				t.Errorf("got %v, want %s", err, want)
			}
		}
		if err := with(""); !errors.Is(err, remote.ErrNoToken) {
			t.Errorf("got %v", err)
		}
		opts.Linger = 300 * time.Millisecond
		w.check(errors.Join(with(token), with("")))
		refused(with("wrong"), remote.WrongToken)
		file := filepath.Join(opts.Dir, "seat-1", "credential.json")
		text, err := os.ReadFile(file)
		if info, _ := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 || bytes.Contains(text, []byte(token)) || len(w.runners()) != 1 {
			t.Errorf("one runner, with a private file that lacks the token: %v, %s, %+v", err, text, w.runners())
		}

		_, err = fleet.Revoke(t.Context(), w.db, "box")
		w.check(err)
		refused(with(token), remote.Revoked)

		// With the database, all credentials are lost, and only the token lets one in.
		_, err = w.db.Exec("DELETE FROM fleet_runners")
		w.check(errors.Join(err, os.WriteFile(file, text, 0o600))) // as it was before it heard
		if !errors.Is(with(""), remote.ErrNoToken) || len(w.runners()) != 0 {
			t.Error("a revoked credential got back in")
		}
		w.check(with(token))
	})
}

func TestAWorkerRefusesAnUnsafeOrWrongServer(t *testing.T) {
	t.Parallel()
	for _, server := range []string{"", "ork.example.com", "ftp://x", "http://ork.example.com", "https://user:secret@ork.example.com"} {
		if _, err := remote.New(simulated(idle), remote.Options{Server: server, Dir: t.TempDir()}); !errors.Is(err, remote.ErrServer) {
			t.Errorf("%q gives %v", server, err)
		}
	}
	untrusted := httptest.NewUnstartedServer(nil)
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	for _, server := range []*httptest.Server{httptest.NewServer(http.NotFoundHandler()), untrusted} {
		w := &world{t: t, replica: &replica{url: server.URL}}
		if err := w.work(w.options(), idle).wait(); !errors.Is(err, remote.ErrServer) {
			t.Errorf("%s gives %v", server.URL, err)
		}
		server.Close()
	}
}

func TestARevokedRunnerStaysOutWhenTheDatabaseIsLost(t *testing.T) {
	onBoth(t, nil, func(t *testing.T, w *world) {
		opts := w.options()
		first := w.work(opts, idle)
		eventually(t, "it to join", func() bool { return len(w.runners()) == 1 })
		_, err := fleet.Revoke(t.Context(), w.db, "box")
		w.check(err)
		revoked := first.wait()
		_, err = w.db.ExecContext(t.Context(), "DELETE FROM fleet_runners")
		w.check(err)
		for _, err := range []error{revoked, w.work(opts, idle).wait()} {
			if refusal, _ := errors.AsType[*remote.Refusal](err); refusal == nil || !strings.Contains(refusal.Reason, "delete "+opts.Dir) || len(w.runners()) > 0 {
				t.Errorf("it ended with %v", err)
			}
		}
	})
}

func TestARunnerForOneJobGivesUpOnAFailingApp(t *testing.T) {
	onBoth(t, nil, func(t *testing.T, w *world) {
		opts := w.options()
		opts.Linger, opts.Server = 10*time.Millisecond, w.proxy(func(rw http.ResponseWriter, _ *http.Request) bool {
			rw.WriteHeader(http.StatusBadGateway)
			return true
		})
		if err := w.work(opts, idle).wait(); err == nil || err.Error() != "the App has not answered for 300ms" {
			t.Errorf("it ended with %v", err)
		}
	})
}
