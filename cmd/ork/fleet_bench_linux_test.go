package main

import (
	"context"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"ork/app/database/databasetest"
	"ork/app/forge/githubtest"
	"ork/recipes/plan"
	"ork/runner"
	"ork/runner/remote"
)

// waitBound gives a repository a goal that runs each of its cases once on each
// side, and does nothing in them but wait.
func waitBound(r *githubtest.Repo, cases int, wait time.Duration) {
	r.Commit("acme", githubtest.Main, "Wait", githubtest.Files{"cases.jsonl": manyCases(cases), ".github/ork.yml": fmt.Sprintf(`
version: 1
goals:
  g:
    run: sleep %v
    cases: {heldout: cases.jsonl}
    people: require
`, wait.Seconds())})
}

// timeToPass opens a pull request, and waits for its gate.
func (a *app) timeToPass(branch string) time.Duration {
	start := time.Now()
	pull := offered{app: a, Pull: a.offer(branch, githubtest.Files{"src/note": branch})}
	for pull.undecided() && a.t.Context().Err() == nil {
		time.Sleep(50 * time.Millisecond)
	}
	if check := a.Check(pull.Head, "ork/gate"); check.Conclusion != "success" {
		a.t.Fatalf("the gate says: %s", check.Summary)
	}
	return time.Since(start)
}

// BenchmarkSixteenRunners times a pull request from its opening to its verdict,
// with sixteen of `ork runner` and with one.
func BenchmarkSixteenRunners(b *testing.B) {
	for b.Loop() {
		sixteen, one := timeWith(b, 16), timeWith(b, 1)
		b.ReportMetric(one, "one-s")
		b.ReportMetric(sixteen, "sixteen-s")
		b.ReportMetric(one/sixteen, "x-faster")
	}
}

func timeWith(b *testing.B, runners int) (seconds float64) {
	const cases = 256
	a := prepareApp(b, "", "")
	waitBound(a.Repo, cases, 2*time.Second)
	a.forRunners(databasetest.URL(b), time.Minute)
	a.start()
	for range runners {
		newMachine(b, a.url, runnerToken).awaitLog("waiting for jobs")
	}
	a.awaitMetric(fmt.Sprint(`ork_runners_online{pool="default"} `, runners))
	seconds = a.timeToPass("change").Seconds()
	if _, trials := countOnce(b, a); trials != 2*cases {
		b.Fatalf("%d runners ran %d trials", runners, trials)
	}
	return seconds
}

// pretender is a machine that fetches what a job names, and then only waits.
type pretender struct{ busy, mostBusy *atomic.Int64 }

func (pretender) Offer(context.Context) runner.Offer {
	return runner.Offer{Machine: runner.Machine{Sandbox: "bubblewrap", Accounting: "cgroup", Platform: "linux/amd64", CPUs: 1}}
}

func (p pretender) Machine(ctx context.Context, _ runner.Needs) (runner.Machine, error) {
	return p.Offer(ctx).Machine, nil
}

func (p pretender) RunLogged(ctx context.Context, job runner.Job, trees runner.Trees, log io.Writer) runner.Result {
	p.mostBusy.Store(max(p.mostBusy.Load(), p.busy.Add(1)))
	defer p.busy.Add(-1)
	const each = 30 * time.Second // long enough to need a renewal
	result := runner.Result{Version: runner.Version, ID: job.ID, Machine: p.Offer(ctx).Machine}
	if err := trees.WriteTar(ctx, io.Discard, job.Builds[0].Tree); err != nil {
		result.Error = err.Error()
		return result
	}
	for i := range job.Pairs {
		fmt.Fprintln(log, "pair", i)
		time.Sleep(each)
		ran := plan.Outcome{"run": {Wall: each / 2}, "output": {}}
		result.Pairs, result.Elapsed = append(result.Pairs, runner.PairResult{Outcomes: [2]plan.Outcome{ran, ran}, Elapsed: each}), result.Elapsed+each
	}
	return result
}

// BenchmarkThousandRunners reads the memory of one `ork serve`, first while
// 1,000 runners wait, and then when all have had work. They are real clients,
// each with its own connections, of machines that are simulated.
func BenchmarkThousandRunners(b *testing.B) {
	for b.Loop() {
		a := prepareApp(b, "", "")
		repos := make([]*app, 10)
		for i := range repos {
			repos[i] = new(*a)
			repos[i].Repo = a.createRepo(fmt.Sprint("acme/r", i), "", "")
			waitBound(repos[i].Repo, 400, time.Second)
			repos[i].Commit("acme", githubtest.Main, "Allow it", githubtest.Files{".github/ork.yml": repos[i].File(githubtest.Main, ".github/ork.yml") + "    budget: {hours: 10}\n"})
		}
		a.forRunners(databasetest.URL(b), time.Minute)
		a.start()
		time.Sleep(2 * time.Second)
		none := a.megabytes("VmRSS")

		ctx, stop := context.WithCancel(b.Context())
		var workers, pulls sync.WaitGroup
		machine := pretender{new(atomic.Int64), new(atomic.Int64)}
		for range 1000 {
			worker, err := remote.New(machine, remote.Options{Server: a.url, Token: runnerToken, Name: "box", Dir: b.TempDir(), CacheSize: 1 << 20, Log: zerolog.Nop()})
			if err != nil {
				b.Fatal(err)
			}
			workers.Go(func() {
				defer worker.Close()
				if err := worker.Work(ctx, ctx); err != nil {
					b.Error(err)
				}
			})
		}
		a.awaitMetric(`ork_runners_online{pool="default"} 1000`)
		time.Sleep(45 * time.Second)
		b.ReportMetric(a.megabytes("VmRSS"), "idle-MB")

		for _, repo := range repos {
			pulls.Go(func() { repo.timeToPass("change") })
		}
		pulls.Wait()
		a.awaitMetric("ork_leases_lost_total 0")
		b.ReportMetric(float64(machine.mostBusy.Load()), "busy-at-once")
		b.ReportMetric(a.megabytes("VmHWM"), "peak-MB")
		b.ReportMetric(a.megabytes("VmHWM")/none, "x-no-runners")
		stop()
		workers.Wait()
	}
}
