package bot

import (
	"context"
	"fmt"

	"ork/app/forge"
)

func initCommand() command {
	return command{name: "init", help: "Opens a pull request with a first config, if the repository has none.", run: runInit}
}

func runInit(ctx context.Context, r *repo, _ order) (string, error) {
	pull, _, err := r.onboard(ctx)
	if pull.State == forge.Open {
		return fmt.Sprintf("#%d has a first config.", pull.Number), err
	}
	return fmt.Sprintf("ork offers a config only once, and #%d was it. Reopen that if you can, or run `ork init` in a clone.", pull.Number), err
}
