package bot

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"ork/app/improve"
	"ork/app/ledger"
	"ork/app/queue"
	"ork/checks/report"
)

func improveCommand() command {
	return command{name: "improve", args: "[GOAL]", help: "Runs one iteration of the goal, or of each goal that has a proposer.", run: runImprove}
}

// requestFormat ties an iteration to the comment that asked for it, so that a
// comment handled twice begins one iteration, and so that it can be answered.
const requestFormat = "issue %d comment %d"

func runImprove(ctx context.Context, r *repo, c *queue.Comment, args []string) (string, error) {
	goals, err := r.Improver.Goals(ctx, strings.Join(args, " "))
	if err != nil {
		return "", err
	}
	request := fmt.Sprintf(requestFormat, c.Number, c.ID)
	var reply strings.Builder
	for _, goal := range goals {
		it, err := r.Improver.Begin(ctx, goal, request)
		switch {
		case errors.Is(err, improve.ErrExhausted) || errors.Is(err, improve.ErrPaused):
			fmt.Fprintf(&reply, "No iteration of `%s` has begun:\n\n%s", goal, report.Block(err.Error()))
		case err != nil:
			return "", err
		case it.Request != request:
			fmt.Fprintf(&reply, "`%s` is still open, and a goal has one iteration at a time. Wait for it, or merge or close its pull request.\n\n", it.Name())
		}
	}
	return reply.String(), nil
}

// tellOutcome answers the comment that asked for an iteration, if that ended
// with no pull request to speak for it.
func (r *repo) tellOutcome(ctx context.Context, it ledger.Iteration) error {
	var number int
	var comment int64
	if n, _ := fmt.Sscanf(it.Request, requestFormat, &number, &comment); n != 2 || it.Pull != 0 {
		return nil
	}
	return r.github.Reply(ctx, number, comment, fmt.Sprintf("`%s` ended with no pull request:\n\n%s", it.Name(), report.Block(it.Note)))
}
