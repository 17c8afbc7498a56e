package fleet_test

import (
	"context"
	"fmt"
	"io"
	"testing"
	"time"

	"ork/app/fleet"
	"ork/runner"
)

func TestAWindowShowsNothingOfOtherRepositories(t *testing.T) {
	onBoth(t, []fleet.Pool{{Name: "tied", Tokens: []string{"tied"}, Repositories: []string{"acme/r9"}}}, func(t *testing.T, w *world) {
		w.join("tied", machine())
		w.work(w.options(), func(ctx context.Context, _ runner.Job, _ runner.Trees, log io.Writer) error {
			fmt.Fprintln(log, "building")
			<-ctx.Done()
			return ctx.Err()
		})
		eventually(t, "it to join", func() bool { return len(w.runners()) == 2 })
		logs := func(repo int64, attempt string) []fleet.Log {
			got, err := w.Window(repo, "").Logs(t.Context(), attempt, time.Now().Add(-time.Hour), time.Now().Add(time.Hour))
			w.check(err)
			return got
		}
		w.submit(1, pairs("abc-1", 1, 0))
		eventually(t, "its log", func() bool { return len(logs(1, "abc")) == 1 })
		w.submit(2, pairs("abc-2", 1, 0))
		if got := logs(1, "abc")[0].Text; got != "building\n" || len(logs(2, "abc"))+len(logs(1, "ab")) > 0 {
			t.Errorf("the log is %q, or another attempt has it too", got)
		}

		for repo, want := range map[int64]string{1: `busy "acme/r1"; abc-1 of abc runs 1, waits 0; 1 other`, 2: `busy ""; abc-2 of abc runs 0, waits 1; 0 other`} {
			a, err := w.Window(repo, fmt.Sprint("acme/r", repo)).Activity(t.Context())
			if err != nil || len(a.Runners) != 1 || len(a.Jobs) != 1 {
				t.Fatalf("%+v, %v", a, err)
			}
			r, j := a.Runners[0], a.Jobs[0]
			if got := fmt.Sprintf("%s %q; %s of %s runs %d, waits %d; %d other", r.State, r.Repo, j.ID, j.Attempt, j.Running, j.Waiting, a.Others); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		}
	})
}
