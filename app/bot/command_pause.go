package bot

import (
	"context"
	"slices"
	"strings"

	"ork/app/ledger"
)

func pauseCommand() command {
	return command{name: "pause", args: "[GOAL]", most: 1, run: runPause,
		help: "Stops ork from beginning or merging anything for the goal, or for every goal. Pull requests still get their checks."}
}

func runPause(ctx context.Context, r *repo, o order) (string, error) {
	goals, err := r.switchGoals(ctx, o, &ledger.Pause{By: o.Author, Time: r.Measurer.Now()})
	return "Paused " + goals + ". `/ork resume` ends that.", err
}

// switchGoals pauses or resumes the goals that an order means, and names them.
func (r *repo) switchGoals(ctx context.Context, o order, pause *ledger.Pause) (string, error) {
	view, err := r.Ledger.Read(ctx)
	if err != nil {
		return "", err
	}
	// The ledger's goals count too, so that a broken config can't be in the way.
	known, err := view.Goals()
	if err != nil {
		return "", err
	}
	for _, raid := range r.raids {
		known = append(known, raid.goals...)
	}
	names, err := r.Improver.Goals(ctx, o.arg())
	for _, name := range known {
		if o.arg() == "" || o.arg() == name {
			names, err = append(names, name), nil
		}
	}
	if err != nil {
		return "", err
	}
	slices.Sort(names)
	names = slices.Compact(names)
	for _, name := range names {
		if err := r.keeper.Switch(ctx, name, pause, o.ID); err != nil {
			return "", err
		}
	}
	return "`" + strings.Join(names, "`, `") + "`", nil
}
