package runner

import (
	"context"
	"errors"
	"fmt"
	"time"

	"ork/recipes/plan"
	"ork/runner/sandbox"
	"ork/runner/workspace"
)

// built is a build in the cache.
type built struct {
	key    string // covers its parents and the tools that made each
	folder string
}

// buildAll makes the builds that are not cached, up to the first that fails.
func (e *execution) buildAll(ctx context.Context, builds []plan.Build) (*FailedBuild, error) {
	for i, b := range builds {
		key := fmt.Sprintln(b.Key(), e.sandboxes[b.Image].identity) + e.builds[b.Parent].key
		folder, cached := e.cache.Build(key)
		if about := fmt.Sprintf("build %d/%d", i+1, len(builds)); cached {
			e.say("%s: cached", about)
		} else {
			if b.Command != "" {
				e.say("%s: running %.200s", about, b.Command)
			}
			began := time.Now()
			result, err := e.build(ctx, b, key)
			if result.Refused, err = refusal(err); err != nil {
				return nil, fmt.Errorf("building: %w", err)
			}
			e.sayBuilt(about, b, result, time.Since(began))
			if !result.OK() {
				return &FailedBuild{Key: b.Key(), Result: result}, nil
			}
		}
		e.builds[b.Key()] = built{key, folder}
	}
	return nil, nil
}

func (e *execution) build(ctx context.Context, b plan.Build, key string) (result plan.StepResult, err error) {
	draft, err := e.cache.Lay(ctx, e.builds[b.Parent].folder, e.tar(ctx, b.Tree))
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, draft.Discard()) }()
	if b.Command != "" {
		if result, err = e.buildIn(ctx, b, draft); err != nil || !result.OK() {
			return result, err
		}
	}
	return result, draft.Commit(key)
}

func (e *execution) buildIn(ctx context.Context, b plan.Build, draft *workspace.Draft) (_ plan.StepResult, err error) {
	box, err := e.sandboxes[b.Image].Open(ctx, sandbox.Spec{Base: draft.Folder(), Limits: b.Limits, Network: b.Network})
	if err != nil {
		return plan.StepResult{}, ours(err)
	}
	defer func() { err = errors.Join(err, box.Close()) }()
	result, err := await(ctx, box.Start(sandbox.Command{Script: b.Command}))
	if err != nil || !result.OK() {
		return result, err
	}
	box.Stop()
	return result, box.Files(sandbox.BoxDir, func(p workspace.Place) error { return draft.Absorb(ctx, p, b.Limits.Disk) })
}

func await(ctx context.Context, done <-chan sandbox.Exit) (plan.StepResult, error) {
	select {
	case exit := <-done:
		return exit.Result, exit.Err
	case <-ctx.Done():
		return plan.StepResult{}, ctx.Err()
	}
}

// refusal separates what the candidate's files are to blame for from the rest.
func refusal(err error) (string, error) {
	if refused, ok := errors.AsType[*workspace.Refusal](err); ok {
		return refused.Error(), nil
	}
	return "", err
}

// ours hides any refusal in err, which came up where no candidate had a hand.
func ours(err error) error { return errors.New(err.Error()) }
