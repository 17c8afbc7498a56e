package fleet_test

import (
	"context"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"ork/app/fleet"
	"ork/recipes/plan"
	"ork/recipes/tree"
	"ork/runner"
	"ork/runner/remote"
)

func TestAJobRunsOnceThroughEitherReplica(t *testing.T) {
	onBoth(t, nil, func(t *testing.T, w *world) {
		p := w.join(token, machine())
		p.url = w.another().url
		w.submit(1, pairs("a", 3, 0))
		w.submit(1, pairs("a", 5, 0))
		h := p.lease()
		if h.Attempt != 1 || h.Lasts != lease || !w.pending(1) || w.pending(2) {
			t.Fatalf("the lease is %+v", h.Lease)
		}
		h.url = w.url
		lie := answer(h.job, machine())
		lie.Machine.Runner, lie.Elapsed = "another", time.Hour
		h.must(h.report(lie))
		h.refused(h.report(lie), remote.NotLeased)

		result, _ := w.await("a")
		if printed(result) != "[0 1 2]" || result.Machine.Runner != p.ID || result.Pairs[2].Runner != p.ID || result.Elapsed > 2*lease {
			t.Errorf("the result is %+v", result)
		}
		w.repo(1).Forget("a")
		if _, status := w.await("a"); status != runner.Unknown || p.ask() != nil {
			t.Errorf("a forgotten job is %v", status)
		}
	})
}

func TestALateResultIsRefused(t *testing.T) {
	onBoth(t, nil, func(t *testing.T, w *world) {
		frozen, other := w.join(token, machine()), w.join(token, machine())
		job := pairs("a", 2, 0)
		job.Allowance = 4 * time.Second
		w.submit(1, job)
		first := frozen.lease()
		w.pass(lease * 2 / 3)
		first.renew()
		w.pass(lease * 2 / 3)
		if other.ask() != nil {
			t.Fatal("a lease that was renewed went to another")
		}
		w.pass(lease / 2)
		first.refused(first.report(answer(job, machine())), remote.NotLeased)

		second := other.lease()
		first.refused(first.call(first.Path("renew"), struct{}{}, nil), remote.NotLeased)
		if second.Task != first.Task || second.Attempt != 2 {
			t.Fatalf("the second lease is %+v", second.Lease)
		}
		// Not even its own earlier attempt counts, once it has asked anew.
		third := other.lease()
		second.refused(second.report(answer(job, machine())), remote.NotLeased)
		third.finish()
		if result, _ := w.await("a"); printed(result) != "[0 1]" || result.Elapsed != 8100*time.Millisecond {
			t.Errorf("got %s in %v; each lost lease is charged in full", printed(result), result.Elapsed)
		}
	})
}

func TestRetriesAreBounded(t *testing.T) {
	onBoth(t, nil, func(t *testing.T, w *world) {
		p := w.join(token, machine())
		w.submit(1, pairs("deadly", 2, 1))
		for range 3 {
			p.lease()
		}
		p.lease().finish()
		if result, _ := w.await("deadly"); printed(result) != "[lost 1]" {
			t.Errorf("a task that kills its runners gives %s", printed(result))
		}

		w.submit(1, pairs("broken", 1, 0))
		for range 3 {
			h := p.lease()
			h.must(h.report(runner.Result{Version: runner.Version, ID: "broken", Error: "the disk is full"}))
		}
		if result, _ := w.await("broken"); result.Error != "the disk is full" {
			t.Errorf("the result is %+v", result)
		}

		// An agent's attempt may have spent money, so only its caller may repeat it.
		w.submit(1, runner.Job{Version: runner.Version, ID: "agent", Attempt: &plan.Plan{}})
		p.lease()
		if again := p.ask(); again != nil {
			t.Error("an agent's attempt was run twice")
		}
		if _, status := w.await("agent"); status != runner.Unknown {
			t.Errorf("a lost attempt is %v", status)
		}
	})
}

func TestABrokenRunnerLeavesItsJobToAnother(t *testing.T) {
	onBoth(t, nil, func(t *testing.T, w *world) {
		broken, sound := w.join(token, machine()), w.join(token, machine())
		job := pairs("a", 1, 0)
		job.Built, job.Builds = true, []plan.Build{{Command: "make"}}
		for _, failure := range []runner.Result{
			{Error: "the disk is full"},
			{Machine: machine(), FailedBuild: &runner.FailedBuild{Key: job.Builds[0].Key(), Result: plan.StepResult{Exit: 1}}},
		} {
			w.submit(1, job)
			failure.Version, failure.ID = runner.Version, job.ID
			if broken.must(broken.lease().report(failure)); broken.ask() != nil {
				t.Fatal("the broken runner got the job again")
			}
			sound.lease().finish()
			if result, _ := w.await(job.ID); printed(result) != "[0]" {
				t.Errorf("the result is %+v", result)
			}
			job.ID += "b"
		}
	})
}

func TestALeaseCannotBeKeptForEver(t *testing.T) {
	onBoth(t, nil, func(t *testing.T, w *world) {
		w.opts.Lease = 50 * time.Minute
		w.stop()
		w.replica = w.start(w.db)
		hung := w.join(token, machine())
		w.submit(1, pairs("a", 1, 0))
		h := hung.lease()
		w.stop() // so that no renewal is held open
		closed, cancel := context.WithCancel(t.Context())
		cancel()
		server := httptest.NewServer(w.Handler(closed))
		defer server.Close()
		h.url = server.URL
		w.pass(40 * time.Minute)
		h.renew()
		w.pass(40 * time.Minute)
		h.refused(h.call(h.Path("renew"), struct{}{}, nil), remote.NotLeased)
	})
}

func TestLeavingIsNoFailure(t *testing.T) {
	onBoth(t, nil, func(t *testing.T, w *world) {
		p := w.join(token, machine())
		w.submit(1, pairs("a", 1, 0))
		for range 4 {
			p.lease()
			p.must(p.call("leave", struct{}{}, nil))
		}
		p.lease().finish()
		if result, _ := w.await("a"); printed(result) != "[0]" {
			t.Errorf("got %s", printed(result))
		}
	})
}

func TestWhoIsLetIn(t *testing.T) {
	onBoth(t, nil, func(t *testing.T, w *world) {
		good, other := w.join(token, machine()), w.join(token, machine())
		hello, ask := remote.Hello{Name: "box", Offer: good.offer}, remote.Ask{Offer: good.offer, Patience: 1}
		for secret, want := range map[string][2]remote.Code{
			"":              {remote.WrongToken, remote.Unknown},
			token + "x":     {remote.WrongToken, remote.Unknown},
			good.Credential: {remote.WrongToken, ""},
			token:           {"", remote.Unknown},
		} {
			p := *good
			p.Credential = secret
			p.refused(p.call("join", hello, nil), want[0])
			p.refused(p.call("lease", ask, nil), want[1])
		}

		w.submit(1, pairs("a", 1, 0))
		h := good.lease()
		stolen := *h
		stolen.puppet = other
		for _, call := range []string{"renew", "log", "trees/x", "trees/x/blobs", "report"} {
			stolen.refused(stolen.call(h.Path(call), remote.Report{Result: new(answer(h.job, machine()))}, nil), remote.NotLeased)
		}

		if ids, err := fleet.Revoke(t.Context(), w.db, good.ID); err != nil || len(ids) != 1 {
			t.Fatal(ids, err)
		}
		h.refused(h.report(answer(h.job, machine())), remote.Revoked)
		good.refused(good.call("lease", ask, nil), remote.Revoked)
		hello.Was, good.Credential = good.Credential, token
		good.refused(good.call("join", hello, nil), remote.Revoked)
		other.lease().finish() // without waiting for the lease to run out

		// A credential lasts no longer than the token that it came from.
		w.opts.Pools = []fleet.Pool{{Name: fleet.Default, Tokens: []string{"a-new-token"}}}
		other.url = w.another().url
		other.refused(other.call("lease", ask, nil), remote.Unknown)
	})
}

func TestABadResultIsRefusedAndChangesNothing(t *testing.T) {
	onBoth(t, nil, func(t *testing.T, w *world) {
		p := w.join(token, machine())
		job := pairs("a", 2, 0)
		job.Needs.Like = machine().Class()
		w.submit(1, job)
		h := p.lease()
		step := func(s plan.StepResult) func(*runner.Result) {
			return func(r *runner.Result) { r.Pairs[1].Outcomes[1]["run"] = s }
		}
		for name, spoil := range map[string]func(*runner.Result){
			"another job":     func(r *runner.Result) { r.ID = "b" },
			"another version": func(r *runner.Result) { r.Version++ },
			"more pairs":      func(r *runner.Result) { r.Pairs = append(r.Pairs, r.Pairs[0]) },
			"no pairs":        func(r *runner.Result) { r.Pairs = nil },
			"half a pair":     func(r *runner.Result) { r.Pairs[0].Outcomes[1] = nil },
			"an extra step":   func(r *runner.Result) { r.Pairs[0].Outcomes[0]["verify"] = plan.StepResult{} },
			"an attempt":      func(r *runner.Result) { r.Attempt = plan.Outcome{"run": {}} },
			"a refund":        func(r *runner.Result) { r.Elapsed = -time.Hour },
			"another class":   func(r *runner.Result) { r.Machine.Platform = "linux/arm64" },
			"no sandbox":      func(r *runner.Result) { r.Machine.Sandbox = "none" },
			"a strange build": func(r *runner.Result) {
				r.Pairs, r.FailedBuild = nil, &runner.FailedBuild{Key: "x", Result: plan.StepResult{Exit: 1}}
			},
			"negative time": step(plan.StepResult{Wall: -1}),
			"a long tail":   step(plan.StepResult{Stdout: strings.Repeat("x", 1<<20)}),
			"files":         step(plan.StepResult{Files: []plan.File{{Path: "x"}}}),
		} {
			result := answer(job, machine())
			if spoil(&result); h.report(result) != remote.Malformed {
				t.Errorf("a result with %s was not refused", name)
			}
		}
		for body, want := range map[string]remote.Code{
			"":                                 remote.Malformed,
			"{}":                               remote.Malformed,
			`{"result": {"pairs": [`:           remote.Malformed,
			`{"result": {"elapsed_ns": 1e99}}`: remote.Malformed,
			`{"result": {"pairs": [` + strings.Repeat("0,", 1<<20) + "0]}}": remote.TooLarge,
		} {
			h.refused(h.call(h.Path("report"), []byte(body), nil), want)
		}
		h.refused(h.declare(h.Path("report"), remote.MaxReport+1), remote.TooLarge)
		h.refused(h.call(h.Path("log"), remote.Log{Offset: remote.MaxLog, Text: []byte("x")}, nil), remote.TooLarge)

		h.finish()
		if result, _ := w.await("a"); printed(result) != "[0 1]" {
			t.Errorf("got %s", printed(result))
		}
	})
}

func TestAnAgentsFilesAreChecked(t *testing.T) {
	onBoth(t, nil, func(t *testing.T, w *world) {
		p := w.join(token, machine())
		job := runner.Job{Version: runner.Version, ID: "a", Attempt: &plan.Plan{Steps: []plan.Step{{Action: plan.Collect, Name: "changes"}}}}
		w.submit(1, job)
		h := p.lease()
		with := func(f plan.File) runner.Result {
			result := answer(job, machine())
			result.Attempt = plan.Outcome{"changes": {Files: []plan.File{f}}}
			return result
		}
		for _, f := range []plan.File{{Path: "../x", Kind: tree.Regular}, {Path: "/x", Kind: tree.Regular}, {Path: "a\x00b", Kind: tree.Regular}, {Path: "x", Kind: tree.Submodule}} {
			h.refused(h.report(with(f)), remote.Malformed)
		}
		h.must(h.report(with(plan.File{Path: "src/x", Kind: tree.Regular, Content: []byte{0xff, 0}})))
		if result, _ := w.await("a"); string(result.Attempt["changes"].Files[0].Content) != "\xff\x00" {
			t.Errorf("the result is %+v", result)
		}
	})
}
