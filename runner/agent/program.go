package agent

import (
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/tree"
)

// program returns the command of an agent that names a model, and gives its box
// what that needs.
func program(a config.Agent, task Task, b *plan.Box, trees tree.Set) string {
	if a.Model == "" {
		return ""
	}
	b.Ork, b.Env["ORK_MODEL"] = true, a.Model
	b.Mounts = append(b.Mounts, plan.Mount{At: harnessDir, Tree: trees.Add(task.Harness.Files)})
	command := plan.OrkPath + " agent --harness-dir " + harnessDir
	if task.Reply {
		command += " --reply"
	}
	return command
}
