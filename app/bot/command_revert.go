package bot

import (
	"context"

	"ork/app/improve"
)

func revertCommand() command {
	return command{name: "revert", args: "[GOAL/N]", most: 1, run: runRevert,
		help: "Opens a pull request that undoes a merged iteration. On the iteration's own pull request it needs no name."}
}

func runRevert(ctx context.Context, r *repo, o order) (string, error) {
	name := o.arg()
	if name == "" && o.IsPull {
		pull, err := r.github.Pull(ctx, o.Number)
		if err != nil {
			return "", err
		}
		if req := improve.RequestFor(pull); req.Goal != "" && !req.RollUp {
			name = pull.Branch
		}
	}
	if name == "" {
		return "Name the iteration, as in `/ork revert GOAL/3`, or comment on its pull request.", nil
	}
	goal, number, err := improve.ParseName(name)
	if err != nil {
		return "", err
	}
	return "", r.keeper.AskRevert(ctx, goal, number, o.Author)
}
