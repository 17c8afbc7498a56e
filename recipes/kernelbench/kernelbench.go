// Package kernelbench is the recipe for KernelBench's problems. A solution runs in one
// box, and a judge in another gives it fresh inputs, holds the clock and checks each answer.
// The solution is either a file of the repository's, or what an agent writes in its turn.
package kernelbench

import (
	"embed"
	"io/fs"
	"strings"
	"sync"

	"ork/recipes/command"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/solver"
	"ork/recipes/tree"
)

// Recipe is the kernelbench recipe.
type Recipe struct{ command.Recipe }

//go:embed harness/*.py harness/ork_kernel/*.py
var harnessFiles embed.FS

// harness is the judge and the worker.
var harness = sync.OnceValue(func() tree.Tree {
	var files []tree.File
	_ = fs.WalkDir(harnessFiles, "harness", func(path string, _ fs.DirEntry, _ error) error {
		if content, err := harnessFiles.ReadFile(path); err == nil { // or else it is a folder
			files = append(files, tree.Text(strings.TrimPrefix(path, "harness/"), content))
		}
		return nil
	})
	return tree.New(files...)
})

// Verifier has what setup installed, and nothing that `build` made, since that may
// have run a solution's code. It looks for torch, whose lack would otherwise be blamed
// on the first solution.
func (Recipe) Verifier(goal *config.Goal, base plan.Build, files tree.Digest) (plan.Build, bool) {
	const check = `import sys; del sys.path[0]; from importlib.util import find_spec
if sys.version_info < (3, 10) or not find_spec("torch"):
    sys.exit("this needs Python 3.10 or later with torch: install it in setup, or name another as python in the goal's with")`
	command := solver.Quote(settingsOf(goal).Python) + " -c " + solver.Quote(check)
	return plan.Build{Parent: base.Parent, Tree: files, Command: command, Image: base.Image, Limits: base.Limits}, true
}

// HasReference holds where an agent is measured. Otherwise the repository has the solutions.
func (Recipe) HasReference(goal *config.Goal) bool { return settingsOf(goal).Agent }

// Specifies holds where the repository has the solutions, which start as copies of the problems.
func (Recipe) Specifies(goal *config.Goal) bool { return !settingsOf(goal).Agent }

// Times says that even a score depends on the clock.
func (Recipe) Times() {}

// Explain tells a proposer of solutions how they are run.
func (Recipe) Explain(goal *config.Goal) string {
	s := settingsOf(goal)
	if s.Agent {
		return ""
	}
	return "Each $ORK_CASES/ID/input is a KernelBench problem, whose solution is " + s.Solutions + "/ID.py. " +
		"A problem with no solution counts as its own Model. " + s.rules(goal)
}
