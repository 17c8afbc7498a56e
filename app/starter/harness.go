package starter

import (
	"fmt"
	"strings"
	"time"

	"ork/app/review"
	"ork/recipes"
	"ork/recipes/plan"
	"ork/recipes/tree"
	"ork/runner/agent/harness"
)

const (
	harnessRecipe = "harness"
	harnessDir    = "harness"
	examplesFile  = "eval/tasks.csv"
	harnessModel  = "anthropic/claude-sonnet-5"
)

// forHarness drafts a goal that improves ork's default harness, on the benchmarks that
// the repository has, or else on a few examples. It keeps any file that is there.
func forHarness(files tree.Tree) (*Draft, error) {
	var added tree.Tree
	if len(files.Under(harnessDir)) == 0 {
		added = harness.Default().Files.In(harnessDir)
	}
	agent := []plan.Line{plan.Text("model", harnessModel).Note("the one that solves the tasks"), plan.Text("harness", harnessDir)}
	s := plan.Suggestion{Goal: "agent", Trial: 30 * time.Second, USD: 0.05}
	proposer := plan.Map("proposer", plan.Text("model", harnessModel).Note("the one that edits the harness"))

	d := &Draft{}
	if parts := benchmarksIn(files); len(parts) > 0 {
		s.Why = fmt.Sprintf("tasks for an agent in %d of its folders", len(parts))
		s.Lines = []plan.Line{plan.Map("with", append(agent, plan.Map("parts", parts...))...), proposer}
		if err := d.add(tree.New(append(added, files...)...), "suite", s); err != nil {
			return nil, err
		}
	}
	if len(d.Goals) == 0 {
		s.Why, s.Lines = "tasks in "+examplesFile, []plan.Line{plan.Map("with", agent...), plan.Text("cases", examplesFile), proposer}
		if _, has := files.Find(examplesFile); !has {
			s.Why, s.Next = "no benchmark", "Replace the examples in "+examplesFile+" with tasks that your agent often fails."
			added = append(added, tree.Text(examplesFile, exampleTasks()))
		}
		if err := d.add(tree.New(append(added, files...)...), harnessRecipe, s); err != nil {
			return nil, err
		}
	}
	d.Files = added
	if _, err := harness.Load(tree.New(append(added, files...)...).Sub(harnessDir), harnessDir); err != nil {
		return nil, review.Refuse(fmt.Errorf("the folder %s is in use, and is no harness; rename it:\n%w", harnessDir, err))
	}
	return d, nil
}

// benchmarksIn returns a suite's part for each folder of tasks that bring their own tests.
func benchmarksIn(files tree.Tree) (parts []plan.Line) {
	found, err := ForTasks(files)
	if err != nil {
		return nil
	}
	for i := range found.rules.Config.Goals {
		g := &found.rules.Config.Goals[i]
		if _, with := recipes.Describe(g.Recipe); with["harness"] != "" {
			parts = append(parts, plan.Map(g.Name, plan.Text("recipe", g.Recipe), plan.Text("cases", g.Cases.All+g.Cases.Heldout)))
		}
	}
	return parts
}

// exampleTasks are questions that a model is likely to get right only by using its tools.
func exampleTasks() []byte {
	var b strings.Builder
	b.WriteString("id,input,expected\n")
	for i := range 30 {
		n, power := 1000+377*i, 1
		for range n {
			power = power * (i + 2) % 1_000_003
		}
		fmt.Fprintf(&b, "power-%d,What is %d to the power of %d modulo 1000003? End with a line that has only the number.,%d\n", i+1, i+2, n, power)
	}
	return []byte(b.String())
}
