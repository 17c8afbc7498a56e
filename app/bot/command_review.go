package bot

import (
	"context"
	"slices"

	"ork/app/ledger"
)

func reviewCommand() command {
	return command{name: "review", run: runReview,
		help: "Has the critic read this pull request now, or try again after an error. From then on it can hold this pull request back."}
}

// runReview vouches for the head only so far as to pay for reading it. It lets
// none of a fork's code be run.
func runReview(ctx context.Context, r *repo, o order) (string, error) {
	pull, err := r.pullAsRead(ctx, o)
	if err != nil {
		return "", err
	}
	err = r.Ledger.Append(ctx, func(tx *ledger.Tx) error {
		said, err := tx.Pull(pull.Number)
		if err != nil || slices.ContainsFunc(said.Reviews, func(w ledger.Word) bool { return w.Head == pull.Head }) {
			return err
		}
		said.Reviews = append(said.Reviews, ledger.Word{Head: pull.Head, By: o.Author, Time: r.Measurer.Now()})
		tx.PutPull(pull.Number, said)
		tx.Describe(o.Author + " asks for a review of " + pull.Head[:8])
		return nil
	})
	if err != nil {
		return "", err
	}
	req, err := r.request(ctx, pull)
	if err != nil {
		return "", err
	}
	return r.Reviewer.ReviewAgain(ctx, req)
}
