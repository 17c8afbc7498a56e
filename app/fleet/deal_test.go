package fleet_test

import (
	"fmt"
	"testing"
	"time"

	"ork/recipes/plan"
	"ork/recipes/tree"
	"ork/runner"
	"ork/runner/remote"
)

// leases has each of n new runners take a task.
func (w *world) leases(n int) (all []*held) {
	for range n {
		all = append(all, w.join(token, machine()).lease())
	}
	return all
}

func TestPairsComeBackInOrderWhoeverFinishesFirst(t *testing.T) {
	onBoth(t, nil, func(t *testing.T, w *world) {
		w.join(token, machine())
		w.submit(1, pairs("a", 5, 2))
		h := w.leases(3)
		for _, i := range []int{2, 0, 1} {
			if !w.pending(1) {
				t.Fatal("the job ended early")
			}
			h[i].finish()
		}
		result, _ := w.await("a")
		if printed(result) != "[0 1 2 3 4]" || len(result.Others) != 2 || result.Pairs[4].Runner != h[2].ID || result.Elapsed != 300*time.Millisecond {
			t.Errorf("the result is %+v", result)
		}
	})
}

func TestStoppingKeepsOnlyAPrefix(t *testing.T) {
	onBoth(t, nil, func(t *testing.T, w *world) {
		w.join(token, machine())
		w.submit(1, pairs("a", 10, 2))
		h := w.leases(3)
		h[0].finish()
		h[2].finish() // quick pairs, beyond slow ones
		cancelled := make(chan error)
		go func() { cancelled <- w.repo(1).Cancel(t.Context(), "a") }()
		eventually(t, "the runner to be told", h[1].renew)
		cut := answer(h[1].job, machine())
		cut.Pairs = cut.Pairs[:1]
		h[1].must(h[1].report(cut))
		w.check(<-cancelled)

		if result, _ := w.await("a"); printed(result) != "[0 1 2]" || result.Elapsed != 300*time.Millisecond || h[0].ask() != nil {
			t.Errorf("got %s in %v", printed(result), result.Elapsed)
		}
	})
}

func TestAFailedBuildCancelsTheRest(t *testing.T) {
	onBoth(t, nil, func(t *testing.T, w *world) {
		w.join(token, machine())
		w.submit(1, pairs("a", 4, 1), tree.New())
		h := w.leases(2)
		failed := answer(h[0].job, machine())
		failed.Pairs, failed.FailedBuild = nil, &runner.FailedBuild{Key: h[0].job.Builds[0].Key(), Result: plan.StepResult{Exit: 1}}
		h[0].must(h[0].report(failed))
		if !h[1].renew() {
			t.Error("the other runner goes on")
		}
		h[1].finish()
		if result, _ := w.await("a"); result.FailedBuild == nil || len(result.Pairs) > 0 {
			t.Errorf("the result is %+v", result)
		}
	})
}

func TestNoTaskBeginsOnceTheAllowanceIsSpent(t *testing.T) {
	onBoth(t, nil, func(t *testing.T, w *world) {
		w.join(token, machine())
		job := pairs("a", 10, 1)
		job.Allowance = 150 * time.Millisecond
		w.submit(1, job)
		h := w.leases(3)
		h[1].finish()
		h[2].finish()
		// But a hole is filled, or the pairs after it would be paid for in vain.
		h[0].must(h[0].call("leave", struct{}{}, nil))
		h[1].lease().finish()
		if result, _ := w.await("a"); printed(result) != "[0 1 2]" {
			t.Errorf("got %s", printed(result))
		}
	})
}

func TestForgettingAJobStopsItsRunner(t *testing.T) {
	onBoth(t, nil, func(_ *testing.T, w *world) {
		w.join(token, machine())
		w.submit(1, pairs("a", 1, 0))
		h := w.leases(1)[0]
		w.repo(1).Forget("a")
		h.refused(h.call(h.Path("renew"), struct{}{}, nil), remote.NotLeased)
	})
}

func TestWhatRunsFirst(t *testing.T) {
	onBoth(t, nil, func(t *testing.T, w *world) {
		p := w.join(token, machine())
		run := func(n int) string {
			var order []string
			for range n {
				h := p.lease()
				order = append(order, h.job.ID)
				h.finish()
			}
			return fmt.Sprint(order)
		}
		background := func(id string) runner.Job {
			job := pairs(id, 1, 0)
			job.Background = true
			return job
		}
		w.submit(3, background("iteration"))
		w.submit(1, pairs("flood", 4, 1))
		w.submit(1, pairs("more", 1, 0))
		w.submit(2, pairs("small", 2, 1))
		if got, want := run(8), "[flood small flood small flood flood more iteration]"; got != want {
			t.Errorf("the order is %s, want %s", got, want)
		}

		w.pass(-11 * time.Minute)
		w.submit(4, background("overdue"))
		w.pass(11 * time.Minute)
		w.submit(1, pairs("endless", 3, 1))
		if run(1) != "[overdue]" {
			t.Error("one repository's people can starve another's iterations")
		}
	})
}
