package ds1000

import (
	_ "embed"
	"maps"

	"ork/recipes/cases"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/solver"
	"ork/recipes/tree"
)

var (
	//go:embed driver.py
	driver string
	//go:embed test.sh
	test string
)

// Plan has the agent write solution.py, and gives that to the problem's tests.
func (r Recipe) Plan(goal *config.Goal, t plan.Trial) plan.Plan {
	const kitAt, testAt = "/ork/kit", "/ork/test"
	s, input := settingsOf(goal), t.Files.Sub(inputDir)
	if solver.Who(goal, t) == plan.Reference {
		input = t.Files.Sub(solvedDir)
	}
	p := solver.Handover{Input: input, Solution: []string{solutionFile}, Rest: t.Files.Sub(testsDir), Test: test, Timeout: s.TestTimeout}.Plan(goal, t)
	judge := &p.Boxes[1]
	judge.Mounts = append(judge.Mounts, plan.Mount{At: testAt, Tree: t.Kit.Tree(tree.New(tree.Text("driver.py", []byte(driver))))})
	maps.Copy(judge.Env, map[string]string{"ORK_TEST": testAt, "MPLBACKEND": "Agg", "CUDA_VISIBLE_DEVICES": "-1", "TF_CPP_MIN_LOG_LEVEL": "3"})
	if len(s.Packages) == 0 {
		return p
	}
	// The packages are the case's and not a side's, so that no change to the agent reaches the tests.
	kit := r.Workspace(goal, t.Kit.Tree(nil))
	kit.Network, kit.Command = true, `python3 -m pip install --quiet --no-cache-dir --target "$HOME/kit"`
	for _, name := range s.Packages {
		kit.Command += " " + solver.Quote(name)
	}
	for i := range p.Boxes {
		box := &p.Boxes[i]
		box.Mounts, box.Env["PYTHONPATH"] = append(box.Mounts, plan.Mount{At: kitAt, Build: t.Kit.Build(kit)}), kitAt+"/home/kit"
	}
	return p
}

// Read scores 1 if the solution passed. A problem whose tests can't load, as for want of
// a library, has no score.
func (Recipe) Read(goal *config.Goal, _ cases.Case, outcome plan.Outcome) (plan.Reading, error) {
	return solver.ReadHandover(goal, outcome)
}
