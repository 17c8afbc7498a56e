package bot

import (
	"context"

	"ork/app/improve"
)

func proveCommand() command {
	return command{name: "prove", args: "[GOAL]", most: 1, run: runProve,
		help: "Holds this pull request to the goal's improve claim: from now on `ork/gate` passes only on a proven gain."}
}

func runProve(ctx context.Context, r *repo, o order) (string, error) {
	pull, err := r.pullAsRead(ctx, o)
	if err != nil {
		return "", err
	}
	if improve.RequestFor(pull).Goal != "" {
		return "ork's own proposals are always held to the improve claim.", nil
	}
	goal, err := r.Reviewer.Provable(ctx, pull, o.arg())
	if err != nil {
		return "", err
	}
	return "", r.measureAgain(ctx, pull, o.Author, goal)
}
