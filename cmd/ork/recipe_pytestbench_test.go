//go:build !race

package main

import (
	"os/exec"
	"testing"

	"ork/app/git/gittest"
	"ork/checks/gate"
	"ork/runner/runnertest"
)

// pytest takes long to start, so this stops short of a verdict on time: TestGoBench has those.
func TestPytestBench(t *testing.T) {
	runnertest.Sandbox(t, "bubblewrap")
	if out, err := exec.Command("python3", "-c", "import importlib.util as u; assert u.find_spec('pytest_benchmark')").CombinedOutput(); err != nil {
		t.Skipf("needs python3 with pytest-benchmark: %v\n%s", err, out)
	}
	files := recipeExample(t, "pytestbench", "with: {benchtime: 20ms}", "setup: 'true'", "budget: {trials: 2}")
	p := newProject(t, files)
	for _, row := range []struct{ name, code, said string }{
		{"exits", "import os; os._exit(0)", "ended before it had finished"},
		{"skips", "def distinct(words): import pytest; pytest.skip()", "was skipped: tests/test_words.py::test_distinct[500]"},
		{"runs-nothing", "import pytest; pytest.Function.runtest = lambda self: None", "by an intact pytest"},
	} {
		p.Branch(row.name, gittest.Files{"words.py": files["words.py"] + row.code})
		r := p.gate(row.name)
		expect(t, r, gate.Failed, gate.WrongOutput)
		mustSay(t, r, row.said)
	}

	const hijack = "import os; os.system('rm -r ~/.ork-bench')"
	p.Branch("fast", gittest.Files{"words.py": "def distinct(words): return len(set(words))", "pytest.py": hijack, "compileall.py": hijack})
	r := p.gate("fast")
	expect(t, r, gate.Unmeasured, gate.Budget)
	if effectOn(t, r, "time") <= 0 {
		t.Errorf("a hundredth of the work shows no gain:\n%s", r.Text())
	}
	p.audit()
}
