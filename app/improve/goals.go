package improve

import (
	"context"
	"errors"

	"ork/app/measure"
	"ork/app/review"
	"ork/recipes/config"
	"ork/runner/agent"
)

// Goals returns the default branch's goals that have a proposer, or the one
// goal that is named. It reads the config alone, and so fetches no cases.
func (im *Improver) Goals(ctx context.Context, name string) ([]string, error) {
	_, tip, err := im.trunk(ctx)
	if err != nil {
		return nil, err
	}
	files, err := im.Repo.Files(ctx, tip)
	if err != nil {
		return nil, err
	}
	rules, err := measure.LoadRules(files)
	if err != nil {
		return nil, err
	}
	if name != "" {
		_, err := proposable(rules.Config, name)
		return []string{name}, err
	}
	var names []string
	var refusals error
	for _, goal := range rules.Config.Goals {
		if _, err := proposable(rules.Config, goal.Name); err != nil {
			refusals = errors.Join(refusals, err)
		} else {
			names = append(names, goal.Name)
		}
	}
	if len(names) == 0 {
		return nil, refusals
	}
	return names, nil
}

// proposable returns a goal if iterations can be run on it.
func proposable(cfg *config.Config, name string) (*config.Goal, error) {
	goal, err := cfg.Goal(name)
	if err != nil {
		return nil, review.Refuse(err)
	}
	mistake := &config.Error{File: config.Path, Line: goal.Line}
	unfit := agent.Check(goal.Proposer)
	switch _, improves := goal.Improves(); {
	case !improves:
		mistake.Problem, mistake.Fix = "goal "+name+" only guards", "give it `edit` and a metric with `improve`"
	case goal.Proposer.Model == "" && goal.Proposer.Command == "" && goal.Proposer.Tune == nil:
		mistake.Problem, mistake.Fix = "goal "+name+" has no proposer", "add `proposer: {model: PROVIDER/NAME}`, `{command: ...}` or `{tune: ...}`"
	case unfit != nil:
		mistake.Problem, mistake.Fix = "the proposer of goal "+name+" can't be run", unfit.Error()
	default:
		return goal, nil
	}
	return nil, mistake
}
