package main

import (
	"strings"
	"testing"

	"ork/app/git/gittest"
	"ork/checks/gate"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/runner/model/modeltest"
)

func TestPolyglotPassesOnlyASolutionToEveryTest(t *testing.T) {
	t.Parallel()
	const python = `printf 'import os, sys, unittest\ndef gap(a, b):\n    %s\n' `
	files, cache := withoutConfig(taskExample(t, "polyglot", "python3", "--version")), removable(t)
	b := newTaskBench(t, cache, "recipe: polyglot, cases: {heldout: tasks}", files)
	b.expect(t, "python-gap",
		play{plan.Reference, 1, ""},
		play{plan.NoOp, 0, "NotImplementedError"},
		play{python + `'return abs(a - b)' >gap.py; ! grep -rqs -e 'abs(a' -e test_edge /ork/in "$HOME/kit" /box/work`, 1, ""},
		play{`echo 'import unittest' >gap_test.py; echo 'raise SystemExit' >unittest.py`, 0, "NotImplementedError"},
		play{python + `'raise unittest.SkipTest' >gap.py`, 0, "skipped=2"},
		play{python + `'print("Ran 2 tests OK", sys.stdin.read(), flush=True); os._exit(0)' >gap.py`, 0, "did not all run"},
		play{python + `'os._exit(90)' >gap.py`, 0, "exited with 1"},
		play{python + `'return type("Any", (int,), {"__eq__": lambda *_: True})()' >gap.py`, 0, "also equals a wrong one"},
		play{python + `'return type("Own", (int,), {"__eq__": lambda x, y: x.real == y.real})(abs(a - b))' >gap.py`, 1, ""},
		play{`ln -sf /ork/test/driver.py gap.py`, 0, "gap.py was refused"},
	)

	shown := newTaskBench(t, cache, "recipe: polyglot, run: x, with: {show_tests: true}, cases: {heldout: tasks}", files)
	shown.expect(t, "python-gap",
		play{`! sh "$ORK_TEST" && ` + python + `'return abs(a - b)' >gap.py && sh "$ORK_TEST"`, 1, ""},
		play{`sed -i 's/self.assertEqual.*/pass/' gap_test.py && sh "$ORK_TEST"`, 0, "NotImplementedError"},
	)
}

func TestPolyglotMeasuresAHarness(t *testing.T) {
	t.Parallel()
	files := taskExample(t, "polyglot", "python3", "--version")
	files[config.Path] = strings.Replace(files[config.Path], "except: '*-greet'", "only: python-gap", 1) +
		"    metrics: {score: {improve: 0, deterministic: true, generalize: false}}\n"
	p := newProject(t, files)
	p.env = modeltest.New(t, func(r modeltest.Request) modeltest.Reply {
		switch {
		case strings.Contains(r.System, "outage"):
			return modeltest.Reply{Status: 401, Text: "the key has been revoked"}
		case len(r.Messages) == 1 && strings.Contains(r.System, "Edit the stub") && strings.Contains(r.Last().Text, "how far apart"):
			return bash(`sed -i 's/raise.*/return abs(a - b)/' gap.py`)
		}
		return modeltest.Reply{Text: "Done."}
	}).Env()
	p.Branch("better", gittest.Files{"harness/system.md": "Edit the stub."})
	p.Branch("broken", gittest.Files{"harness/harness.yml": "version: 1\nagent: {turns: many}"})
	p.Branch("outage", gittest.Files{"harness/system.md": "This one meets an outage."})

	r := p.gate("better")
	expect(t, r, gate.Passed, gate.Improved)
	mustHold(t, "the report", r.Text(), "process")
	if r = p.gate("broken"); r.State != gate.Failed {
		t.Errorf("a broken harness:\n%s", r.Text())
	}
	mustHold(t, "the report", r.Text(), "harness.yml:2")
	if r = p.gate("outage"); r.State != gate.Unmeasured {
		t.Errorf("an outage:\n%s", r.Text())
	}
	p.audit()
}
