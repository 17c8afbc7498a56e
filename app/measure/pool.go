package measure

import (
	"context"
	"errors"
	"slices"
	"time"

	"ork/recipes/tree"
	"ork/runner"
)

// Pool runs jobs. Submit is idempotent by job id.
type Pool interface {
	Machine(ctx context.Context, needs runner.Needs) (runner.Machine, error)
	// Width is how many runners could share a job now.
	Width(ctx context.Context, needs runner.Needs) (int, error)
	Submit(ctx context.Context, job runner.Job, trees tree.Set) error
	Result(ctx context.Context, id string) (runner.Result, runner.Status, error)
	Cancel(ctx context.Context, id string) error
	// Forget lets the pool drop a result that is now in the ledger.
	Forget(id string)
}

// Wait is what a step is waiting for. The zero value means that it is done.
type Wait struct {
	Job   string    // a job in the pool
	Until time.Time // or the end of a day whose budget is spent
}

// Done reports whether there is nothing to wait for.
func (w Wait) Done() bool { return w == Wait{} }

// Soonest returns the first of some waits that is for a job, since what that leaves of
// its allowance may end a wait for tomorrow, or else the first.
func Soonest(waits []Wait) Wait {
	return waits[max(0, slices.IndexFunc(waits, func(w Wait) bool { return w.Job != "" }))]
}

// AwaitMachine returns what to wait for until the pool knows of a machine that meets
// some needs. If it has none, the error is runner.Unavailable.
func AwaitMachine(ctx context.Context, pool Pool, needs runner.Needs) (Wait, error) {
	_, err := pool.Machine(ctx, needs)
	if describing, ok := errors.AsType[*runner.Describing](err); ok {
		return Wait{Job: describing.Job}, nil
	}
	return Wait{}, err
}
