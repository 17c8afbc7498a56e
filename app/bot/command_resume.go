package bot

import (
	"context"
	"strings"

	"ork/app/forge/github"
	"ork/app/ledger"
)

func resumeCommand() command {
	return command{name: "resume", args: "[GOAL]", most: 1, help: "Ends a pause of the goal, or of every goal.", run: runResume}
}

func runResume(ctx context.Context, r *repo, o order) (string, error) {
	if _, lost, err := r.view(ctx); err != nil {
		return "", err
	} else if lost != nil {
		return r.recoverLedger(ctx, o, lost)
	}
	goals, err := r.switchGoals(ctx, o, nil)
	return "Resumed " + goals + ".", err
}

// recoverLedger wants the lost commit named. A lost ledger has also forgotten
// which commands were obeyed, so an old `/ork resume` could come round again.
func (r *repo) recoverLedger(ctx context.Context, o order, lost *ledger.LostError) (string, error) {
	const shortest = 8
	role, err := r.role(ctx, o.Author)
	if err != nil {
		return "", err
	}
	if role < github.Maintainer || len(o.arg()) < shortest || !strings.HasPrefix(lost.Commit, o.arg()) {
		return "", lost
	}
	merged, err := r.lastMerged(ctx)
	if err != nil {
		return "", err
	}
	restored, err := r.Ledger.Recover(ctx, o.Author, r.Measurer.Now(), merged)
	if restored {
		return "ork has restored `" + ledger.Branch + "` from its own copy. Nothing was lost.", err
	}
	return "ork can't restore `" + ledger.Branch + "`, and goes on with what is there. The ledger says that you accepted the loss.", err
}
