package setup

import (
	"context"
	"errors"

	"ork/app/measure"
	"ork/runner"
)

func (e *exam) checkSandbox(ctx context.Context) error {
	if e.rules == nil {
		e.trySandbox(ctx, "a goal that names no image", runner.Needs{})
		return nil
	}
	for _, goal := range e.goals() {
		needs := measure.Needs(goal)
		if set, err := e.rules.Cases(goal); err == nil && len(set.Heldout)+len(set.Ungraded) == 0 {
			needs.Providers = nil // until it has cases, it calls no model
		}
		e.trySandbox(ctx, "the goal "+goal.Name, needs)
	}
	return nil
}

func (e *exam) trySandbox(ctx context.Context, what string, needs runner.Needs) {
	switch m, err := e.Runner.Machine(ctx, needs); {
	case errors.Is(err, runner.ErrNoRunner):
		e.say(Problem, "Run ork on a machine that has this, offering it with --label, --data-set, --allow-host, --grant or a provider's key, or change the goal's runner.", "This machine can't run %s: %v.", what, err)
	case err != nil:
		e.say(Problem, "Mend this on the machine that runs ork.", "This machine can't run %s: %v.", what, err)
	case m.Sandbox == "none":
		e.say(Warning, "Install bubblewrap or Docker, and drop --sandbox none.", "Nothing would isolate %s, and ork serve refuses that.", what)
	default:
		e.ok("%s works here, for %s.", m.Sandbox, what)
	}
}
