package bot

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"ork/app/ledger"
	"ork/app/rsi"
)

func rsiCommand() command {
	return command{name: "rsi", args: "[GOAL] [generations=N] [steps=N] [replicates=N] [tokens=N] [usd=N]", most: 6, run: runRSI,
		help: "Runs generations of improvers on the goal's harness, and says whether they came to improve better."}
}

// runRSI replies with the estimate, which progress and then the report replace.
func runRSI(ctx context.Context, r *repo, o order) (string, error) {
	wanted, err := rsiOrder(o.args)
	if err != nil {
		return "", err
	} else if r.tip == "" {
		return "", refuse("this repository has no commit yet")
	}
	wanted.Base, wanted.Request = r.tip, o.request()
	view, err := r.Ledger.Read(ctx)
	if err != nil {
		return "", err
	}
	all, err := view.RSIs()
	for _, run := range all {
		if run.Request == wanted.Request { // this comment, handled twice
			return "", nil
		} else if run.Open && run.Request != "" {
			return fmt.Sprintf("RSI run %d is under way. Ask again once it has reported.", run.Number), nil
		}
	}
	if err != nil {
		return "", err
	}
	plan, err := r.Lab.Plan(ctx, wanted)
	if err == nil {
		_, err = r.Lab.Ask(ctx, plan)
	}
	return plan.Text(), err
}

func rsiOrder(args []string) (o ledger.RSIOrder, err error) {
	o = rsi.Defaults()
	counts := map[string]*int{"generations": &o.Generations, "steps": &o.Steps, "replicates": &o.Replicates}
	for i, arg := range args {
		switch key, value, set := strings.Cut(strings.Trim(arg, "`"), "="); {
		case !set && i == 0:
			o.Goal = key
		case counts[key] != nil:
			*counts[key], err = strconv.Atoi(value)
		case key == "tokens":
			o.Tokens, err = strconv.ParseInt(value, 10, 64)
		case key == "usd":
			if o.USD, err = strconv.ParseFloat(strings.TrimPrefix(value, "$"), 64); o.USD == 0 {
				err = strconv.ErrRange
			}
		default:
			err = strconv.ErrSyntax
		}
		if err != nil {
			return o, refuse("%q is not understood; write %s, with numbers above 0", arg, rsiCommand().usage())
		}
	}
	return o, nil
}
