//go:build linux && !race

package main

import (
	"os/exec"
	"strings"
	"testing"

	"ork/app/git/gittest"
	"ork/checks/gate"
	"ork/checks/report"
	"ork/runner/runnertest"
)

const exampleSolution = "solutions/scale_rows.py"

func needTorch(t *testing.T) {
	runnertest.Sandbox(t, "bubblewrap")
	if exec.Command("python3", "-c", "import importlib.util as u; assert u.find_spec('torch')").Run() != nil {
		t.Skip("this needs a python3 with torch")
	}
}

// kernelProject is the example, with its solution on the branch "faster" alone.
func kernelProject(t *testing.T, keys ...string) *project {
	needTorch(t)
	files := recipeExample(t, "kernelbench", keys...)
	solution := gittest.Files{exampleSolution: files[exampleSolution]}
	delete(files, exampleSolution)
	p := newProject(t, files)
	p.Branch("faster", solution)
	return p
}

func headFigure(t *testing.T, r report.Review, name string) float64 {
	t.Helper()
	for _, f := range r.Goals[0].Figures {
		if f.Name == name && f.Head != nil {
			return *f.Head
		}
	}
	t.Fatalf("no %s:\n%s", name, r.Text())
	return 0
}

// One round is one pair that imports torch, which is all that CI has time for.
// TestLiveKernelExample goes on to the verdict.
func TestKernelExample(t *testing.T) {
	r := kernelProject(t, "budget: {trials: 4}").gate("faster")
	expect(t, r, gate.Unmeasured, gate.Budget)
	if headFigure(t, r, "fast_0") != 1 || headFigure(t, r, "speed-up") == 1 || strings.Contains(r.Text(), "spells out") {
		t.Errorf("want a right solution that was timed, and is not taken for a copy of its case:\n%s", r.Text())
	}
}

func TestNoTorchIsNotTheSolutionsFault(t *testing.T) {
	files := recipeExample(t, "kernelbench", "setup: python3 -m venv --without-pip bare")
	files[".github/ork.yml"] = strings.Replace(files[".github/ork.yml"], "with: {", "with: {python: bare/bin/python, ", 1)
	needTorch(t)
	p := newProject(t, files)
	p.Branch("more", gittest.Files{"solutions/dense.py": "ModelNew = Model"})
	r := p.gate("more")
	expect(t, r, gate.Unmeasured, gate.BaseBroken)
	mustSay(t, r, "needs Python 3.10 or later with torch")
}

// The base has no solution, so it is right whatever becomes of its judge.
func TestAJudgeThatCannotBeginIsNotTheSolutionsFault(t *testing.T) {
	runnertest.Sandbox(t, "bubblewrap")
	files := recipeExample(t, "kernelbench", "setup: install script broken")
	files[".github/ork.yml"] = strings.Replace(files[".github/ork.yml"], "with: {", "with: {python: ./broken, ", 1)
	files["script"] = "#!/bin/sh\ntest \"$1\" = -c || { echo out of order >&2; exit 1; }\n"
	delete(files, exampleSolution)
	delete(files, "problems/scale_rows.py")
	p := newProject(t, files)
	p.Branch("solved", gittest.Files{"solutions/dense.py": "ModelNew = Model"})
	r := p.gate("solved")
	expect(t, r, gate.Unmeasured, gate.Missing)
	mustSay(t, r, "out of order")
	p.audit()
}
