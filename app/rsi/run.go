package rsi

import (
	"context"
	"errors"
	"fmt"

	"ork/app/ledger"
	"ork/app/measure"
	"ork/checks/compound"
	"ork/checks/gate"
	"ork/recipes/plan"
	"ork/runner/agent/harness"
)

// atOnce bounds the replicates that are worked on side by side.
const atOnce = 8

// run is what is known of one, between steps.
type run struct {
	*Lab
	ledger.RSI
	*setup

	replicates []*replicate
	sittings   map[string]*sitting // that are under way

	// These are of the present step.
	waits []measure.Wait
	doing string
}

type replicate struct {
	number   int
	train    *score    // the baseline's
	searches []*search // those begun, by generation and then arm
	result   *compound.Replicate
}

// errPaused is how work leaves off. What it waits for is in the run's waits, unless
// that is dollars which other work holds.
var errPaused = errors.New("paused")

func (r *run) pause(wait measure.Wait, doing string) error {
	if r.waits = append(r.waits, wait); r.doing == "" {
		r.doing = doing
	}
	return errPaused
}

// halt is why a run can't go on until someone asks again. It is never a search's fault,
// and so it must not cost one a step.
type halt struct {
	reason gate.Reason
	why    string
}

func (h halt) Error() string { return h.why }

func (r *run) broke() halt {
	return halt{gate.Budget, fmt.Sprintf("The run's cap of %s has too little left for its next step or trials.", plan.Dollars(r.USD))}
}

// together does every piece of work, though some pause.
func together(n int, work func(i int) error) (paused error) {
	for i := range n {
		if err := work(i); errors.Is(err, errPaused) {
			paused = err
		} else if err != nil {
			return err
		}
	}
	return paused
}

func (r *run) advance(ctx context.Context) error {
	open := 0
	return together(r.Replicates, func(i int) error {
		if open == atOnce {
			return errPaused
		} else if i == len(r.replicates) {
			r.replicates = append(r.replicates, &replicate{number: i + 1})
		}
		err := r.replicate(ctx, r.replicates[i])
		if err != nil {
			open++
		}
		return err
	})
}

// replicate runs the generations in turn, each beside its control. Only when all have
// chosen is a test case run, so none can sway a choice.
func (r *run) replicate(ctx context.Context, rep *replicate) error {
	if rep.result != nil {
		return nil
	}
	if rep.train == nil {
		scored, err := r.sit(ctx, rep, ledger.ForTraining, r.base.Commit, "the baseline")
		if err != nil {
			return err
		}
		rep.train = &scored
	}
	at := 0
	for g, parent := 0, (*search)(nil); g < r.Generations; g++ {
		if at == len(rep.searches) {
			improver, err := r.promoted(ctx, parent)
			if err != nil {
				return err
			}
			rep.searches = append(rep.searches, &search{replicate: rep, generation: g, arm: compound.Lineage, improver: improver, tested: improver})
			if r.controlled(g) {
				rep.searches = append(rep.searches, &search{replicate: rep, generation: g, arm: compound.Control, improver: r.baseline, tested: improver})
			}
		}
		arms := rep.searches[at : at+1]
		if r.controlled(g) {
			arms = rep.searches[at : at+2]
		}
		if err := together(len(arms), func(i int) error { return r.grow(ctx, arms[i]) }); err != nil {
			return err
		}
		at, parent = at+len(arms), arms[0]
	}
	return r.examine(ctx, rep)
}

// promoted returns the improver that follows a search, or the first.
func (r *run) promoted(ctx context.Context, before *search) (*harness.Harness, error) {
	if before == nil {
		return r.first, nil
	}
	files, err := r.harnessAt(ctx, r.commitOf(before, before.chosen()))
	if err != nil {
		return nil, err
	}
	return harness.Load(files, r.folder)
}

// examine scores the baseline, and what each search chose, on the test cases.
func (r *run) examine(ctx context.Context, rep *replicate) error {
	outcomes := make([]compound.Outcome, 1+len(rep.searches))
	err := together(len(outcomes), func(i int) error {
		commit, who := r.base.Commit, "the baseline"
		if outcomes[i].Train = &rep.train.mean; i > 0 {
			s := rep.searches[i-1]
			commit, who, outcomes[i] = r.commitOf(s, s.chosen()), "the choice of "+s.name(), s.outcome(r.Steps)
		}
		scored, err := r.sit(ctx, rep, ledger.ForTesting, commit, who)
		outcomes[i].Test = scored.parts
		return err
	})
	if err != nil {
		return err
	}
	rep.result = &compound.Replicate{Baseline: outcomes[0], Control: map[int]compound.Outcome{}}
	for i, s := range rep.searches {
		if s.arm == compound.Control {
			rep.result.Control[s.generation] = outcomes[i+1]
		} else {
			rep.result.Lineage = append(rep.result.Lineage, outcomes[i+1])
		}
	}
	return nil
}

// complete returns the replicates up to the first that is not. To count those that
// happened to end first would favour whatever makes a search quick.
func (r *run) complete() []*replicate {
	for i, rep := range r.replicates {
		if rep.result == nil {
			return r.replicates[:i]
		}
	}
	return r.replicates
}

func (r *run) tab(ctx context.Context) (ledger.Tab, error) {
	view, err := r.Ledger.Read(ctx)
	if err != nil {
		return ledger.Tab{}, err
	}
	return view.Tab(r.Scope())
}

// afford returns as many of the dollars wanted as the run has, or pauses if that is
// less than least.
func (r *run) afford(ctx context.Context, least, wanted float64) (float64, error) {
	tab, err := r.tab(ctx)
	left := r.USD - tab.Usage.USD - tab.Held
	if err == nil && left < least-1e-9 {
		return 0, errPaused
	}
	return min(left, wanted), err
}
