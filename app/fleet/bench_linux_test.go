package fleet_test

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"ork/app/database"
	"ork/app/database/databasetest"
	"ork/app/fleet"
	"ork/recipes/plan"
	"ork/recipes/tree"
	"ork/runner"
	"ork/runner/runnertest"
)

type pool interface {
	Submit(context.Context, runner.Job, tree.Set) error
	Wait(context.Context, string) error
	Result(context.Context, string) (runner.Result, runner.Status, error)
}

// BenchmarkStart times a job from its submission until its first command runs
// in a box of an idle runner, against the same with no fleet between. On
// PostgreSQL, the runner waits at another replica than the one that submits.
func BenchmarkStart(b *testing.B) {
	runnertest.Sandbox(b, "bubblewrap")
	for _, kind := range []string{"sqlite", "postgres"} {
		b.Run(kind, func(b *testing.B) {
			w := &world{t: b, opts: fleet.Options{Pools: []fleet.Pool{{Name: fleet.Default, Tokens: []string{token}}}, Log: zerolog.Nop()}}
			var err error
			if kind == "sqlite" {
				w.db, err = database.OpenSQLite(b.Context(), filepath.Join(b.TempDir(), "fleet.db"), true)
				w.check(err)
				b.Cleanup(func() { w.check(w.db.Close()) })
			} else {
				url := databasetest.URL(b)
				w.open = func() *database.DB { return databasetest.Open(b, url) }
				w.db = w.open()
			}
			w.replica = w.start(w.db)
			opts := w.options()
			if w.db.Shared() {
				opts.Server = w.another().url
			}
			machine, err := runner.New(runner.Options{Dir: b.TempDir()})
			w.check(err)
			b.Cleanup(func() { w.check(machine.Close()) })
			w.workOn(opts, machine)

			pools := [2]pool{w.repo(1), runner.NewPool(machine, nil)}
			var took [2][]time.Duration
			w.timeToStart(pools[0], "first")
			for n := 0; b.Loop(); n++ {
				for i, p := range pools {
					time.Sleep(150 * time.Millisecond) // until the runner is idle
					took[i] = append(took[i], w.timeToStart(p, fmt.Sprint(n)))
				}
			}
			quantile := func(d []time.Duration, q float64) float64 {
				return slices.Sorted(slices.Values(d))[int(q*float64(len(d)-1))].Seconds() * 1000
			}
			b.ReportMetric(quantile(took[0], 0.5), "median-ms")
			b.ReportMetric(quantile(took[0], 0.99), "p99-ms")
			b.ReportMetric(quantile(took[0], 1), "worst-ms")
			b.ReportMetric(quantile(took[0], 0.5)/quantile(took[1], 0.5), "x-in-process")
		})
	}
}

// timeToStart runs a job with an input that the runner has yet to fetch.
func (w *world) timeToStart(p pool, id string) time.Duration {
	trees := tree.Set{}
	box := plan.Box{
		Name: "box", Mounts: []plan.Mount{{At: "/ork/case", Tree: trees.Add(tree.Tree{tree.Text("input", fmt.Appendf(nil, "%p %s", p, id))})}},
		Limits: plan.Limits{Time: time.Minute, CPUs: 1, Memory: 1 << 28, Processes: 64, Disk: 1 << 20, Output: 1 << 10},
	}
	job := runner.Job{Version: runner.Version, ID: id, Attempt: &plan.Plan{
		Trust: plan.Isolated, Boxes: []plan.Box{box}, Steps: []plan.Step{{Action: plan.Exec, Name: "run", Box: "box", Command: "date +%s%N"}},
	}}
	submitted := time.Now()
	w.check(p.Submit(w.t.Context(), job, trees))
	w.check(p.Wait(w.t.Context(), id))
	result, _, err := p.Result(w.t.Context(), id)
	w.check(err)
	began, err := strconv.ParseInt(strings.TrimSpace(result.Attempt["run"].Stdout), 10, 64)
	if err != nil {
		w.t.Fatalf("the job gave %+v", result)
	}
	return time.Unix(0, began).Sub(submitted)
}
