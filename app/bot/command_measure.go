package bot

import (
	"context"
)

func measureCommand() command {
	return command{name: "measure", help: "Measures a pull request that waits to be asked, or adds evidence to an unmeasured one.", run: runMeasure}
}

func runMeasure(ctx context.Context, r *repo, o order) (string, error) {
	pull, err := r.pullAsRead(ctx, o)
	if err != nil {
		return "", err
	}
	return "", r.measureAgain(ctx, pull, o.Author, "")
}
