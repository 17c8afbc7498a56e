package fleet_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"ork/app/fleet"
	"ork/runner"
	"ork/runner/remote"
)

// describe asks for a machine, and waits if a runner has to be asked.
func (w *world) describe(repo int64, needs runner.Needs) (runner.Machine, error) {
	for {
		m, err := w.repo(repo).Machine(w.t.Context(), needs)
		describing, ok := errors.AsType[*runner.Describing](err)
		if !ok {
			return m, err
		}
		if err := w.repo(repo).Wait(w.t.Context(), describing.Job); err != nil {
			return m, err
		}
	}
}

func (w *world) noRunner(repo int64, needs runner.Needs, want string) {
	w.t.Helper()
	if _, err := w.describe(repo, needs); !errors.Is(err, runner.ErrNoRunner) || !strings.HasSuffix(err.Error(), want) {
		w.t.Errorf("for %+v got %v, want %s", needs, err, want)
	}
}

func TestWithNoFittingRunnerTheLackIsNamed(t *testing.T) {
	tied := fleet.Pool{Name: "tied", Tokens: []string{"tied"}, Repositories: []string{"ACME/r2*"}, Data: []string{"images"}}
	onBoth(t, []fleet.Pool{tied}, func(t *testing.T, w *world) {
		large := runner.Needs{Labels: []string{"large"}}
		w.noRunner(1, runner.Needs{}, "no runner that serves this repository is online")
		w.noRunner(1, large, `no runner offers the label "large"`)

		w.join(token, machine("arm"))
		w.join(token, machine("fast"))
		eventually(t, "the repository to be woken", func() bool { return w.woken.Load() > 0 })
		w.noRunner(1, runner.Needs{Labels: []string{"arm", "large"}, GPUs: 1}, `no runner offers the label "large" or a GPU`)
		w.noRunner(1, runner.Needs{Labels: []string{"arm", "fast"}}, "together with the rest of what the goal asks for")

		m := machine("large")
		m.Data, m.GPUs = []string{"images", "private"}, []runner.GPU{{Model: "A"}, {Model: "B"}}
		p := w.join("tied", m)
		w.noRunner(1, large, `no runner offers the label "large"`)
		w.noRunner(2, runner.Needs{Data: []string{"private"}}, `no runner offers the data set "private"`)
		w.noRunner(2, runner.Needs{GPUs: 2}, "no runner offers 2 GPUs of one model")
		if got, err := w.describe(2, runner.Needs{GPUs: 1, Data: []string{"images"}}); err != nil || got.Class().GPU != "A" || len(got.Data) != 1 {
			t.Errorf("got %+v, %v", got, err)
		}

		w.submit(1, pairs("foreign", 1, 0))
		if p.ask() != nil {
			t.Error("a pool got the job of a repository that it is not tied to")
		}
	})
}

func TestJobsGoByLabel(t *testing.T) {
	onBoth(t, nil, func(t *testing.T, w *world) {
		plain, labelled := w.join(token, machine()), w.join(token, machine("large"))
		job := pairs("a", 1, 0)
		job.Needs.Labels = []string{"large"}
		w.submit(1, job)
		if plain.ask() != nil {
			t.Fatal("a runner without the label got the job")
		}
		if all, _ := w.repo(1).Width(t.Context(), runner.Needs{}); all != 2 {
			t.Errorf("the width is %d", all)
		}
		labelled.lease().finish()
	})
}

func TestAJobWhoseRunnersAreGoneComesBackEmpty(t *testing.T) {
	onBoth(t, nil, func(t *testing.T, w *world) {
		p := w.join(token, machine())
		w.submit(1, pairs("a", 3, 1))
		p.lease().finish()
		p.must(p.call("leave", struct{}{}, nil))
		time.Sleep(lease / 3) // two rounds of upkeep
		if !w.pending(1) {
			t.Fatal("the runner got no time to restart")
		}
		w.pass(lease)
		if result, _ := w.await("a"); printed(result) != "[0]" || result.Error != "" {
			t.Errorf("the result is %+v", result)
		}
		w.noRunner(1, runner.Needs{Like: machine().Class()}, "is online")
	})
}

func TestOnlyARunnerCanSayWhatAnImageIs(t *testing.T) {
	onBoth(t, nil, func(t *testing.T, w *world) {
		needs := runner.Needs{Image: "python:3"}
		described := make(chan string)
		describe := func(needs runner.Needs) {
			m, err := w.describe(1, needs)
			described <- fmt.Sprint(m.Image, err)
		}
		decline := func(h *held) { h.must(h.call(h.Path("report"), remote.Report{Unfit: "it has no such image"}, nil)) }

		lacking := w.join(token, machine())
		w.pass(time.Millisecond)
		go describe(needs)
		decline(lacking.lease())
		if got := <-described; !strings.HasSuffix(got, lacking.ID+" says: it has no such image") {
			t.Fatalf("got %s", got)
		}

		m := machine()
		having := w.join(token, m)
		m.Sandbox, m.Image = "docker", "sha256:new"
		go describe(needs)
		decline(lacking.lease())
		h := having.lease()
		h.must(h.report(answer(h.job, m)))
		if got := <-described; got != "sha256:new<nil>" {
			t.Fatalf("got %s", got)
		}

		// A class that no runner has any more gives way to one that some have.
		needs.Like = runner.Class{Sandbox: "docker", Platform: m.Platform, Image: "sha256:old"}
		w.pass(time.Millisecond)
		go describe(needs)
		decline(lacking.lease())
		decline(having.lease())
		if got := <-described; got != "sha256:new<nil>" {
			t.Fatalf("got %s", got)
		}
	})
}

// workflows records dispatches.
type workflows struct {
	mu    sync.Mutex
	calls []string
	err   error
}

func (ws *workflows) Dispatch(_ context.Context, repository, workflow, _ string, inputs map[string]string) error {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	ws.calls = append(ws.calls, fmt.Sprint(repository, " ", workflow, " ", inputs))
	return ws.err
}

func (w *world) dispatches() []string {
	ws := w.opts.Workflows.(*workflows)
	ws.mu.Lock()
	defer ws.mu.Unlock()
	return ws.calls
}

func actionsPool() []fleet.Pool {
	return []fleet.Pool{{Name: "ci", Tokens: []string{"ci"}, Actions: &fleet.Actions{
		Repository: "acme/infra", Workflow: "ork-runner.yml", RunsOn: []string{"self-hosted", "big"}, Labels: []string{"large"}, Most: 2,
	}}}
}

func TestActionsStartsRunnersOnDemand(t *testing.T) {
	onBoth(t, actionsPool(), func(t *testing.T, w *world) {
		w.another()
		w.noRunner(1, runner.Needs{GPUs: 1}, "no runner offers a GPU")
		job := pairs("a", 8, 1)
		job.Needs.Labels = []string{"large"}
		w.submit(1, job)
		w.pass(2 * time.Second)
		eventually(t, "two runs", func() bool { return len(w.dispatches()) == 2 })
		h := w.join("ci", machine("large")).lease()
		time.Sleep(3 * lease / 6)
		if calls := w.dispatches(); len(calls) != 2 || calls[0] != `acme/infra ork-runner.yml map[labels:large runs_on:["self-hosted","big"]]` {
			t.Errorf("two replicas, which may start two runners, made the calls %q", calls)
		}
		h.finish()
	})
}

func TestActionsIsNotAskedOverAndOverInVain(t *testing.T) {
	onBoth(t, actionsPool(), func(t *testing.T, w *world) {
		needs := runner.Needs{Labels: []string{"large"}}
		ask := func(calls int) {
			if _, err := w.repo(1).Machine(t.Context(), needs); !errors.As(err, new(*runner.Describing)) {
				t.Fatalf("got %v", err)
			}
			w.pass(2 * time.Second)
			eventually(t, "a run", func() bool { return len(w.dispatches()) == calls })
		}
		ask(1)
		w.join("ci", machine()) // without the label that was promised
		w.noRunner(1, needs, `no runner offers the label "large"`)

		w.pass(11 * time.Minute)
		ask(2)
		w.pass(11 * time.Minute)
		w.noRunner(1, needs, "its workflow brought no runner within 10 minutes; see that workflow's runs")

		w.opts.Workflows.(*workflows).err = errors.New("the App lacks a permission")
		woken := w.woken.Load()
		w.pass(6 * time.Minute)
		eventually(t, "the repository to be woken", func() bool { return w.woken.Load() > woken })
		ask(3)
		w.noRunner(1, needs, "no runner of the pool ci could be started: the App lacks a permission")
	})
}
