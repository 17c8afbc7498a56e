package bot

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"ork/app/improve"
	"ork/checks/report"
)

func improveCommand() command {
	return command{name: "improve", args: "[GOAL]", most: 1, help: "Runs one iteration of the goal, or of each goal that has a proposer.", run: runImprove}
}

func runImprove(ctx context.Context, r *repo, o order) (string, error) {
	goals, err := r.Improver.Goals(ctx, o.arg())
	if err != nil {
		return "", err
	}
	request := o.request()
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
		default:
			f, err := r.Improver.Forecast(ctx, goal)
			if err != nil {
				return "", err
			} else if f.MostUSD > 0 {
				fmt.Fprintf(&reply, "`%s` has begun. %s %s `/ork pause %s` stops it.\n\n", it.Name(), f.Caps(), f.Verdict.Shows(), goal)
			}
		}
	}
	return reply.String(), nil
}
