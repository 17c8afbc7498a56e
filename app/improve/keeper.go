package improve

import (
	"context"
	"errors"
	"slices"
	"time"

	"ork/app/forge"
	"ork/app/ledger"
	"ork/app/measure"
	"ork/app/review"
	"ork/recipes/config"
)

// Host is what a Keeper needs of a code host, beyond the Improver's forge.
type Host interface {
	// Pull returns a pull request, whatever its state.
	Pull(ctx context.Context, number int) (forge.Pull, error)
}

// Keeper looks after goals where nobody is at a terminal: it begins iterations
// on a schedule, watches what has merged, reverts what did not hold, and knows
// when to stop. It is not safe for concurrent use.
type Keeper struct {
	*Improver
	host Host

	totals  map[string]*measure.Experiment // under way, by goal
	retried map[review.Change]bool
}

// NewKeeper returns a Keeper of an Improver's goals.
func NewKeeper(im *Improver, host Host) *Keeper {
	return &Keeper{Improver: im, host: host, totals: map[string]*measure.Experiment{}, retried: map[review.Change]bool{}}
}

// Tending is what one round of care for a goal came to.
type Tending struct {
	Waits []measure.Wait
	// Reviewed holds the pull requests that it has reviewed, by branch.
	Reviewed map[string]review.Status
	Ended    []ledger.Iteration
}

// round is one call of Tend.
type round struct {
	*Keeper
	Tending
	name string
	goal *config.Goal // nil if the default branch no longer has it
}

// Tend does all that is missing for a goal. One chore's failure does not hold
// up the others.
func (k *Keeper) Tend(ctx context.Context, name string, goal *config.Goal) (Tending, error) {
	r := &round{Keeper: k, Tending: Tending{Reviewed: map[string]review.Status{}}, name: name, goal: goal}
	var errs error
	for _, chore := range []func(context.Context, ledger.Goal) error{r.iterate, r.follow, r.recheck, r.sum, r.examine, r.revert, r.rollUp, r.pauseIfFutile, r.tick} {
		record, err := k.record(ctx, name)
		if err != nil {
			return r.Tending, errors.Join(errs, err)
		}
		if err := chore(ctx, record); errors.Is(err, forge.ErrStale) {
			r.await(k.soon())
		} else if err != nil {
			errs = errors.Join(errs, err)
		}
	}
	return r.Tending, errs
}

func (r *round) await(wait measure.Wait) {
	if !wait.Done() {
		r.Waits = append(r.Waits, wait)
	}
}

// iterate steps the open iteration. A pause holds a search where it is, but a
// pull request still gets its verdict.
func (r *round) iterate(ctx context.Context, record ledger.Goal) error {
	it, err := r.iteration(ctx, 0)
	if err != nil || !it.Open() {
		return err
	} else if record.Pause != nil && it.Stage == ledger.Searching {
		return r.recall(ctx, it)
	}
	r.Reviewed[it.Branch()] = review.Status{}
	p, wait, err := r.Step(ctx, r.name)
	if p.Status != nil {
		r.Reviewed[it.Branch()] = *p.Status
	} else if err == nil && !p.Iteration.Open() { // whatever pull request it leaves open is no longer its business
		delete(r.Reviewed, it.Branch())
	}
	r.Waits = append(r.Waits, p.others...)
	if r.await(wait); err == nil && !p.Iteration.Open() {
		r.Ended = append(r.Ended, p.Iteration)
	}
	return err
}

// iteration returns one of the goal's iterations, or the latest for 0.
func (r *round) iteration(ctx context.Context, number int) (ledger.Iteration, error) {
	it, _, err := r.current(ctx, r.name, number)
	return it, err
}

// current returns an iteration as the ledger has it now, or the latest for 0.
func (im *Improver) current(ctx context.Context, goal string, number int) (_ ledger.Iteration, found bool, _ error) {
	view, err := im.Ledger.Read(ctx)
	if err != nil {
		return ledger.Iteration{}, false, err
	}
	if number == 0 {
		it, err := view.Latest(goal)
		return it, it.Number > 0, err
	}
	return view.Iteration(goal, number)
}

func (im *Improver) record(ctx context.Context, goal string) (ledger.Goal, error) {
	view, err := im.Ledger.Read(ctx)
	if err != nil {
		return ledger.Goal{}, err
	}
	return view.Goal(goal)
}

// amend changes a goal's record.
func (im *Improver) amend(ctx context.Context, goal, subject string, change func(*ledger.Goal)) error {
	return im.Ledger.Append(ctx, func(tx *ledger.Tx) error {
		tx.Describe(goal + ": " + subject)
		return tx.AmendGoal(goal, change)
	})
}

// soon is the wait after a host has shown itself to be behind its own news.
func (im *Improver) soon() measure.Wait {
	return measure.Wait{Until: im.Measurer.Now().Add(2 * time.Second)}
}

func with(numbers []int, n int) []int { return append(without(numbers, n), n) }

func without(numbers []int, n int) []int {
	return slices.DeleteFunc(slices.Clone(numbers), func(m int) bool { return m == n })
}
