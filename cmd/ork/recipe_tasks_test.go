package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"ork/app/git/gittest"
	"ork/app/measure"
	"ork/recipes"
	"ork/recipes/cases"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/tree"
	"ork/runner"
	"ork/runner/runnertest"
)

// taskBench runs single trials of a goal whose cases are tasks, where a gate would
// stop at the first that goes wrong.
type taskBench struct {
	runner *runner.Runner
	goal   *config.Goal
	cases  []cases.Case
}

// newTaskBench takes the goal's keys, as inside braces.
func newTaskBench(t *testing.T, cache, goal string, files tree.Tree) *taskBench {
	t.Helper()
	runnertest.Sandbox(t, "bubblewrap")
	rules := must(measure.LoadRules(tree.New(append(slices.Clone(files), tree.Text(config.Path, []byte("{version: 1, goals: {g: {"+goal+"}}}")))...)))(t)
	b := &taskBench{runner: must(runner.New(runner.Options{Dir: cache}))(t), goal: &rules.Config.Goals[0]}
	t.Cleanup(func() { b.runner.Close() })
	b.cases = must(rules.Cases(b.goal))(t).Heldout
	return b
}

// run is try, for trials that must each get a score.
func (b *taskBench) run(t *testing.T, id, first, second string) [2]plan.Reading {
	t.Helper()
	readings := b.try(t, id, first, second)
	for _, r := range readings {
		if r.Fault != plan.NoFault {
			t.Fatal(r.Detail)
		}
	}
	return readings
}

// try has each of two commands take the agent's turn on a case.
func (b *taskBench) try(t *testing.T, id, first, second string) (readings [2]plan.Reading) {
	t.Helper()
	recipe, c := recipes.For(b.goal), b.cases[slices.IndexFunc(b.cases, func(c cases.Case) bool { return c.ID == id })]
	kit := &plan.Kit{Trees: tree.Set{}}
	kit.Builds = recipe.Builds(b.goal, kit.Tree(nil), kit.Tree(nil))
	trial := plan.Trial{Build: kit.Builds[len(kit.Builds)-1].Key(), ID: id, Files: c.Files, Kit: kit}
	var pair runner.Pair
	for i, run := range []string{first, second} {
		trial.Run = run
		pair[i] = recipe.Plan(b.goal, trial)
	}
	result := b.runner.Run(t.Context(), runner.Job{Version: runner.Version, ID: id, Builds: kit.Builds, Pairs: []runner.Pair{pair}}, kit.Trees)
	if result.FailedBuild != nil {
		t.Fatal("a build", result.FailedBuild.Result.Trouble())
	} else if result.Error != "" || result.Pairs[0].Void != "" {
		t.Fatalf("the runner failed: %+v", result)
	}
	for i, outcome := range result.Pairs[0].Outcomes {
		readings[i] = must(recipe.Read(b.goal, c, outcome))(t)
	}
	return readings
}

// taskExample reads a recipe's example, once a tool that it needs is known to be here.
func taskExample(t *testing.T, recipe string, probe ...string) gittest.Files {
	t.Helper()
	runnertest.Sandbox(t, "bubblewrap")
	if err := exec.Command(probe[0], probe[1:]...).Run(); err != nil {
		t.Skipf("this needs `%s` to work: %v", strings.Join(probe, " "), err)
	}
	return recipeExample(t, recipe)
}

// withoutConfig makes a tree of an example's other files.
func withoutConfig(files gittest.Files) (all tree.Tree) {
	for path, content := range files {
		if path != config.Path {
			all = append(all, tree.Text(path, []byte(content)))
		}
	}
	return all
}

// play is what an agent does, with the score that it must get and part of the reason.
type play struct {
	run   string
	score float64
	why   string
}

// expect tries an even number of plays on a case.
func (b *taskBench) expect(t *testing.T, id string, plays ...play) {
	t.Helper()
	for two := range slices.Chunk(plays, 2) {
		for i, got := range b.run(t, id, two[0].run, two[1].run) {
			if want := two[i]; got.Values["score"] != want.score || !strings.Contains(got.Why, want.why) {
				t.Errorf("%s: %s\nscored %v, want %v with %q:\n%s", id, want.run, got.Values["score"], want.score, want.why, got.Why)
			}
		}
	}
}
