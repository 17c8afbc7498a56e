package harbor

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"ork/recipes/harbor/task"
	"ork/recipes/plan"
	"ork/recipes/tree"
)

// Detect offers a goal that keeps the largest folder of tasks sound.
func (Recipe) Detect(files tree.Tree) []plan.Suggestion {
	count, best := map[string]int{}, ""
	var sample string
	for _, dir := range folders(files) {
		_, single := files.Find(dir + "/instruction.md")
		foreign := slices.ContainsFunc(strings.Split(dir, "/"), func(part string) bool { return part == "vendor" || part == "testdata" || part == "node_modules" })
		if parent := path.Dir(dir); !foreign && parent != "." && (single || len(files.Under(dir+"/steps")) > 0) {
			if count[parent]++; count[parent] > count[best] {
				best, sample = parent, dir
			}
		}
	}
	if best == "" {
		return nil
	}
	s := plan.Suggestion{
		Goal: "tasks", Why: fmt.Sprintf("%d Harbor tasks in %s", count[best], best), Trial: time.Minute,
		Lines: []plan.Line{plan.Map("cases", plan.Text("heldout", best)).Note("a changed task must pass its solution and fail a no-op")},
		Next:  "Tasks get no internet, to build or to run, unless `with.grants` and --grant allow it. Add `with.model` to measure an agent on them.",
	}
	if count[best] == 1 {
		s.Why = "a Harbor task in " + best
	}
	switch {
	case mentions(files, sample+"/"+task.File, `"datacurve/`):
		s.Lines = append(s.Lines, plan.Map("with", plan.Text("preset", deepSWE)))
		s.Next = "Add `with.model` to measure an agent on the tasks."
	case mentions(files, sample+"/"+task.File, "terminal-bench") || mentions(files, sample+"/tests/"+task.TestScript, "terminal-bench-canary"):
		s.Lines = append(s.Lines, plan.Map("with", plan.Text("preset", terminalBench)))
		s.Next = "These tasks need the internet: run ork with --grant internet. Add `with.model` to measure an agent on them."
	}
	return []plan.Suggestion{s}
}

func mentions(files tree.Tree, name, text string) bool {
	f, found := files.Find(name)
	if !found || !f.IsFile() || f.Size > 64<<10 {
		return false
	}
	content, err := f.Read()
	return err == nil && strings.Contains(string(content), text)
}
