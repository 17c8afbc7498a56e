package main

import (
	"fmt"
	"strings"
	"testing"

	"ork/app/git/gittest"
	"ork/checks/gate"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/tree"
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

func TestDS1000GivesNoScoreWhereNoAnswerCouldPass(t *testing.T) {
	t.Parallel()
	const line = `{"prompt": "Q", "reference_code": "pass", "code_context": %q, "metadata": {"problem_id": %d, "library": "x", "perturbation_origin_id": 0}}` + "\n"
	const context = "exec_context = '%s\\n[insert]'\ndef generate_test_case(i): %s\n" +
		"def test_execution(s):\n for i in (1, 2): generate_test_case(i); exec(exec_context.replace('[insert]', s), {})\n"
	problems := fmt.Sprintf(line+line+line,
		fmt.Sprintf(context, "from no_such_library import x", "pass"), 1,
		fmt.Sprintf(context, "", "open('no_such_data')"), 2,
		fmt.Sprintf(context, "import os", "abs(i)"), 3)
	taskExample(t, "ds1000", "python3", "--version")
	b := newTaskBench(t, removable(t), "recipe: ds1000, cases: {heldout: problems}", tree.New(tree.Text("problems", []byte(problems))))
	for id, cause := range map[string]string{"x-1": "lacks no_such_library; add its package", "x-2": "no_such_data"} {
		for _, got := range b.try(t, id, plan.Reference, plan.NoOp) {
			if got.Fault != plan.VerifyFault || !strings.Contains(got.Detail, cause) {
				t.Errorf("%s: got %+v", id, got)
			}
		}
	}
	// An answer can't pass its own failure off as the problem's.
	b.expect(t, "x-3",
		play{`echo 'import builtins; builtins.abs = None' >solution.py`, 0, "generate_test_case"},
		play{`echo 'os.write(3, b"broken "); import no_such_library' >solution.py`, 0, "no_such_library"},
	)
}

func TestDS1000KeepsItsProblemsSound(t *testing.T) {
	t.Parallel()
	const data = "data/ds1000.jsonl"
	files := taskExample(t, "ds1000", "python3", "-c", "import numpy")
	files[config.Path] = strings.Replace(files[config.Path], data, "{path: "+data+", only: numpy-0}", 1) +
		"    metrics: {score: {improve: 0, deterministic: true, generalize: false}}\n"
	agent := files["agent.sh"]
	files["agent.sh"] = ""
	p := newProject(t, files)
	edit := func(branch, old, text string) string {
		p.Branch(branch, gittest.Files{data: strings.Replace(files[data], old, text, 1)})
		return branch
	}
	p.Branch("better", gittest.Files{"agent.sh": agent})
	expect(t, p.gate("better"), gate.Passed, gate.Improved)

	expect(t, p.gate("--claim", "guard", edit("reworded", "I need", "We need")), gate.Passed, gate.Sound)
	// The score is a metric here, which excuses an agent's miss but not a reference's.
	expect(t, p.gate("--claim", "guard", edit("wrong", "result = a.sum(axis=1)", "result = a")), gate.Failed, gate.WrongOutput)
	r := p.gate("--claim", "guard", edit("lacking", `"code_context": "import numpy`, `"code_context": "import no_such_library`))
	expect(t, r, gate.Failed, gate.VerifierError)
	mustHold(t, "the report", r.Text(), "no_such_library")
}
