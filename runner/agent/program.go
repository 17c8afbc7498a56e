package agent

import (
	"fmt"
	"slices"
	"strings"

	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/tree"
	"ork/runner/agent/cli"
	"ork/runner/agent/harness"
	"ork/runner/model"
)

// Check says what is wrong with an agent that no runner could run.
func Check(a config.Agent) error {
	if a.CLI != "" {
		_, err := cli.Find(a.CLI, a.Model)
		return err
	}
	if provider, _, _ := strings.Cut(a.Model, "/"); a.Model != "" && !slices.Contains(model.Names(), provider) {
		return fmt.Errorf("there is no provider %q; write anthropic/NAME, or openai/NAME for anything compatible with OpenAI", provider)
	}
	return nil
}

// program returns the command of an agent that names a model, and gives its box
// what that needs. Paths go by variables, which a sandbox without mounts can move.
func program(a config.Agent, task Task, b *plan.Box, trees tree.Set) string {
	if a.Model == "" {
		return ""
	}
	b.Ork, b.Env["ORK_PROGRAM"], b.Env["ORK_MODEL"] = true, plan.OrkPath, a.Model
	command := `"$ORK_PROGRAM" agent --time-limit ` + b.Limits.Time.String()
	if task.Reply {
		command += " --reply"
	}
	if a.CLI != "" {
		b.Env["ORK_CLI"] = a.CLI // a repository wrote it, so it stays out of the script
		return command + ` --cli "$ORK_CLI"`
	}
	if task.Harness == nil {
		task.Harness = harness.Default()
	}
	b.Env["ORK_HARNESS"] = harnessDir
	b.Mounts = append(b.Mounts, plan.Mount{At: harnessDir, Tree: trees.Add(task.Harness.Files)})
	return command + ` --harness-dir "$ORK_HARNESS"`
}
