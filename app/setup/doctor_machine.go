package setup

import (
	"context"
	"errors"
	"strings"

	"ork/app/forge/local"
	"ork/app/git"
	"ork/app/measure"
	"ork/app/review"
	"ork/recipes/config"
	"ork/runner"
)

func (e *exam) checkConfig(ctx context.Context) error {
	if e.Clone == nil {
		e.say(Skipped, "Run ork doctor in a clone.", "%s was not read: %v.", config.Path, e.NoClone)
		return nil
	}
	branch, rules, err := e.loadRules(ctx)
	if review.Refused(err) {
		e.result.BadConfig = true
		e.say(Problem, "Mend it on the default branch, which is where ork reads it.", "%v", err)
		return nil
	} else if err != nil {
		return err
	}
	e.config = rules.Config
	var goals []string
	for _, goal := range e.config.Goals {
		goals = append(goals, goal.Name)
	}
	e.ok("%s loads from this clone's %s, with the cases of its goals: %s.", config.Path, branch, strings.Join(goals, ", "))
	return nil
}

func (e *exam) loadRules(ctx context.Context) (branch string, rules *measure.Rules, err error) {
	clone := local.New(e.Clone.Repo, git.Identity{})
	if branch, err = clone.DefaultBranch(ctx); err != nil {
		return "", nil, err
	}
	tip, err := clone.Tip(ctx, branch)
	if err != nil {
		return "", nil, err
	}
	files, err := e.Clone.Files(ctx, tip)
	if err != nil {
		return "", nil, err
	}
	if rules, err = measure.LoadRules(files); err != nil {
		return "", nil, err
	}
	for i := range rules.Config.Goals {
		_, bad := rules.Cases(&rules.Config.Goals[i])
		err = errors.Join(err, bad)
	}
	return branch, rules, err
}

func (e *exam) checkSandbox(ctx context.Context) error {
	if e.config == nil {
		e.trySandbox(ctx, "a goal that names no image", runner.Needs{})
		return nil
	}
	for i := range e.config.Goals {
		goal := &e.config.Goals[i]
		e.trySandbox(ctx, "the goal "+goal.Name, measure.Needs(goal))
	}
	return nil
}

func (e *exam) trySandbox(ctx context.Context, what string, needs runner.Needs) {
	switch m, err := e.Machine(ctx, needs); {
	case errors.Is(err, runner.ErrNoRunner):
		e.say(Problem, "Run ork on a machine that has this, offering it with --label, --data-set or --allow-host, or change the goal's runner.", "This machine can't run %s: %v.", what, err)
	case err != nil:
		e.say(Problem, "Mend this on the machine that runs ork.", "This machine can't run %s: %v.", what, err)
	case m.Sandbox == "none":
		e.say(Warning, "Install bubblewrap or Docker, and drop --sandbox none.", "Nothing would isolate %s, and ork serve refuses that.", what)
	default:
		e.ok("%s works here, for %s.", m.Sandbox, what)
	}
}
