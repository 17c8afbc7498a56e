package main

import (
	"strings"
	"testing"

	"ork/app/git/gittest"
	"ork/checks/gate"
	"ork/recipes/config"
	"ork/recipes/plan"
)

func TestDS1000PassesOnlyARightAnswer(t *testing.T) {
	t.Parallel()
	files := withoutConfig(taskExample(t, "ds1000", "python3", "-c", "import numpy"))
	newTaskBench(t, removable(t), "recipe: ds1000, cases: {heldout: data}", files).expect(t, "numpy-1",
		play{plan.Reference, 1, ""},
		play{plan.NoOp, 0, "KeyError"},
		play{`echo 'result = sum(a)' >solution.py; ! grep -rqs axis /ork /box`, 1, ""},
		play{`echo 'result = [sum(c) for c in a.T]' >solution.py`, 0, "test_string"},
		play{`echo 'raise SystemExit(0)' >solution.py`, 0, "exited with 1"},
		play{`echo 'import os; os.write(3, b"passed"); os._exit(90)' >solution.py`, 0, "exited with 1"},
	)
}

func TestDS1000KeepsItsProblemsSound(t *testing.T) {
	t.Parallel()
	const data = "data/ds1000.jsonl"
	files := taskExample(t, "ds1000", "python3", "-c", "import numpy")
	files[config.Path] += "    metrics: {score: {improve: 0, deterministic: true, generalize: false}}\n"
	p := newProject(t, files)
	edit := func(branch, old, text string) string {
		p.Branch(branch, gittest.Files{data: strings.Replace(files[data], old, text, 1)})
		return branch
	}
	p.Branch("better", gittest.Files{"agent.sh": files["agent.sh"] + `! grep -q negative "$ORK_TASK" || echo 'result = a.clip(0)' >solution.py`})
	expect(t, p.gate("better"), gate.Passed, gate.Improved)

	expect(t, p.gate("--claim", "guard", edit("reworded", "I need", "We need")), gate.Passed, gate.Sound)
	// The score is a metric here, which excuses an agent's miss but not a reference's.
	expect(t, p.gate("--claim", "guard", edit("wrong", "result = a.sum(axis=1)", "result = a")), gate.Failed, gate.WrongOutput)
	r := p.gate("--claim", "guard", edit("lacking", `"code_context": "import numpy`, `"code_context": "import no_such_library`))
	expect(t, r, gate.Failed, gate.VerifierError)
	mustHold(t, "the report", r.Text(), "no_such_library")
}
