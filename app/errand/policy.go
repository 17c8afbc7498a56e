package errand

import (
	"errors"
	"fmt"
	"strings"

	"ork/app/ledger"
	"ork/recipes"
	"ork/recipes/config"
	"ork/recipes/tree"
	"ork/runner"
	"ork/runner/agent"
	"ork/runner/agent/harness"
	"ork/runner/search"
)

// ForMove is the errand that asks a harness's own policy for the next move of a search
// on a goal. The policy is code, and so it runs in a sandbox too.
func ForMove(scope, name string, goal *config.Goal, h *harness.Harness, q search.Question) Order {
	number := len(q.Nodes) + 1
	return Order{
		Scope: scope, Name: ledger.Hash("move", name, fmt.Sprint(number)), About: fmt.Sprintf("the policy's move %d of %s", number, name),
		Job: func(float64) (runner.Job, tree.Set, error) {
			like := recipes.For(goal).Workspace(goal, "")
			job, trees := agent.PolicyJob(h, q, like.Image, like.Limits)
			return job, trees, nil
		},
	}
}

// Move reads the answer to such an errand.
func Move(q search.Question, e ledger.Errand) (search.Move, error) {
	if e.Trouble != "" {
		return search.Move{}, errors.New(strings.Replace(e.Trouble, "the agent", "the harness's `search.policy`", 1))
	}
	return q.Read(e.Said)
}
