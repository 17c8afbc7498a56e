package bot

import (
	"context"
	"errors"

	"ork/app/forge"
	"ork/app/git"
	"ork/app/improve"
	"ork/app/ledger"
	"ork/app/redteam"
)

func redteamCommand() command {
	return command{name: "redteam", args: "[GOAL]", most: 1, run: runRedteam,
		help: "Attacks the verifiers that this pull request touches or, on an issue, all of them, and offers fixes."}
}

// runRedteam replies with the estimate, which progress and then the report replace.
func runRedteam(ctx context.Context, r *repo, o order) (string, error) {
	wanted := redteam.Defaults()
	wanted.Base, wanted.Goal, wanted.Pull, wanted.Request = r.tip, o.arg(), o.Number, o.request()
	last, err := r.lastRaid(ctx, o.Number)
	switch {
	case err != nil || last.Request == wanted.Request: // this comment, handled twice
		return "", err
	case last.Open():
		return "The red team is at work here already. Ask again once it has reported.", nil
	case r.tip == "":
		return "", refuse("this repository has no commit yet")
	}
	var pull forge.Pull
	if o.IsPull {
		if pull, err = r.pullAsRead(ctx, o); err == nil {
			err = r.aimAt(ctx, &wanted, pull)
		}
		if err != nil {
			return "", err
		}
	}
	plan, err := r.Team.Plan(ctx, wanted)
	if conflict, ok := errors.AsType[*git.ConflictError](err); ok {
		return "", refuse("%w; merge the base into the branch, and give the command again", conflict)
	} else if err != nil || len(plan.Tasks) == 0 {
		return plan.Text(), err
	}
	if o.IsPull { // the run would run its code all the same
		if err := r.measureAgain(ctx, pull, o.Author, ""); err != nil {
			return "", err
		}
	}
	_, err = r.Team.Ask(ctx, plan.Order)
	return plan.Text(), err
}

func (r *repo) lastRaid(ctx context.Context, number int) (ledger.Redteam, error) {
	view, err := r.Ledger.Read(ctx)
	if err != nil {
		return ledger.Redteam{}, err
	}
	said, err := view.Pull(number)
	if err != nil {
		return ledger.Redteam{}, err
	}
	return view.Redteam(said.Redteam)
}

func (r *repo) aimAt(ctx context.Context, wanted *ledger.RedteamOrder, pull forge.Pull) (err error) {
	wanted.Head, wanted.Fork, wanted.Theirs = pull.Head, pull.Fork, improve.RequestFor(pull).Goal == ""
	if wanted.Base, err = r.github.Tip(ctx, pull.Base); err != nil || !improve.IntoBest(pull) {
		return err
	}
	// Fixes go to the default branch, and must not bring along wins that nobody has merged there.
	wanted.Onto, err = r.mirror.Run(ctx, git.Cmd{Args: []string{"merge-base", r.tip, wanted.Base}})
	return err
}
