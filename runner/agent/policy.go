package agent

import (
	"encoding/json"

	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/tree"
	"ork/runner"
	"ork/runner/agent/harness"
	"ork/runner/search"
)

// PolicyJob asks a harness's own search policy for a move, in an empty box. Its answer
// is what it Said.
func PolicyJob(h *harness.Harness, q search.Question, image string, limits plan.Limits) (runner.Job, tree.Set) {
	trees := tree.Set{}
	question, _ := json.Marshal(q) // scores are finite
	limits.Time = h.Agent.ToolTime
	job := Job(config.Agent{Command: h.Search.Policy}, Task{Text: string(question), Reply: true, Box: plan.Box{
		Image: image, Limits: limits, Env: map[string]string{"ORK_HARNESS": harnessDir},
		Mounts: []plan.Mount{{At: harnessDir, Tree: trees.Add(h.Files)}},
	}}, trees)
	job.Attempt.Steps[0].Stdin = taskDir + "/task.md"
	return job, trees
}
