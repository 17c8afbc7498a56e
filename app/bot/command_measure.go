package bot

import (
	"context"

	"ork/app/forge"
	"ork/app/improve"
	"ork/app/ledger"
	"ork/app/queue"
)

func measureCommand() command {
	return command{name: "measure", help: "Measures a pull request that waits to be asked, or adds evidence to an unmeasured one.", run: runMeasure}
}

func runMeasure(ctx context.Context, r *repo, c *queue.Comment, _ []string) (string, error) {
	if !c.IsPull {
		return "`/ork measure` works on a pull request.", nil
	}
	pull, err := r.github.Pull(ctx, c.Number)
	if err != nil {
		return "", err
	}
	trunk, err := r.github.DefaultBranch(ctx)
	if err != nil {
		return "", err
	}
	if pull.State != forge.Open || pull.Base != trunk || pull.Draft && !pull.Ours {
		return "ork measures only open pull requests into the default branch, once they are out of draft.", nil
	}
	return "", r.measureAgain(ctx, pull, c.Author)
}

// rerun answers the Re-run button as it would `/ork measure`.
func (r *repo) rerun(ctx context.Context, press *queue.Rerun) error {
	if may, err := r.github.CanWrite(ctx, press.Sender); !may {
		return err
	}
	pulls, err := r.guarded(ctx)
	if err != nil {
		return err
	}
	r.github.Forget(press.Head)
	for _, pull := range pulls {
		if pull.Head == press.Head {
			if err := r.measureAgain(ctx, pull, press.Sender); err != nil {
				return err
			}
		}
	}
	return nil
}

// measureAgain lets the pull request's present head be run, and asks for more
// evidence where it already was.
func (r *repo) measureAgain(ctx context.Context, pull forge.Pull, by string) error {
	err := r.Ledger.Append(ctx, func(tx *ledger.Tx) error {
		approved, err := tx.Approved(pull.Head)
		if !approved && !pull.Ours {
			tx.Approve(ledger.Approval{Head: pull.Head, By: by, Time: r.Measurer.Now()})
		}
		return err
	})
	if err != nil {
		return err
	}
	return r.Reviewer.Again(ctx, pull, improve.GoalOf(pull))
}
