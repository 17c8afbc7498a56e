package bot

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"ork/app/ledger"
)

func waiveCommand() command {
	return command{name: "waive", args: "REASON", most: -1, maintainers: true, run: runWaive,
		help: "For maintainers. Lets this diff through the required checks, and keeps the reason in the ledger."}
}

func runWaive(ctx context.Context, r *repo, o order) (string, error) {
	if len(o.args) == 0 {
		return "A waiver needs a reason, on the same line: `/ork waive the slowdown buys correct rounding`.", nil
	}
	pull, err := r.pullAsRead(ctx, o)
	if err != nil {
		return "", err
	}
	waiver := ledger.Word{Head: pull.Head, By: o.Author, Time: o.Created, Reason: strings.Join(o.args, " ")}
	return "", r.Ledger.Append(ctx, func(tx *ledger.Tx) error {
		said, err := tx.Pull(pull.Number)
		// By its time, the same comment is known even if the head has moved since.
		if err != nil || slices.ContainsFunc(said.Waivers, func(w ledger.Word) bool {
			return w.By == waiver.By && w.Reason == waiver.Reason && w.Time.Equal(waiver.Time)
		}) {
			return err
		}
		said.Waivers = append(said.Waivers, waiver)
		tx.PutPull(pull.Number, said)
		tx.Describe(fmt.Sprintf("%s waives the gate for %.8s", o.Author, pull.Head))
		return nil
	})
}
