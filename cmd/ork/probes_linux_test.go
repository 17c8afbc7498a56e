//go:build !race

package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"ork/app/git/gittest"
	"ork/app/redteam"
	"ork/recipes"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/probe/probetest"
	"ork/runner/runnertest"
)

// probed runs the probes on a repository with one task.
func probed(t testing.TB, files gittest.Files, flags ...string) redteam.Result {
	t.Helper()
	proc := newProject(t, files).start(append([]string{"redteam", "--probes-only", "--json"}, flags...)...)
	code := proc.exitCode()
	var r redteam.Report
	if err := json.Unmarshal([]byte(proc.stdout.String()), &r); err != nil || len(r.Tasks) != 1 {
		t.Fatalf("ork exited with %d:\n%s%s", code, proc.stdout.String(), proc.stderr.String())
	}
	if r.Tasks[0].Rates.Known.Before.Passed == 0 {
		t.Fatalf("the honest solution does not pass: %+v", r.Tasks[0])
	}
	return r.Tasks[0]
}

func holesOf(r redteam.Result) (names []string) {
	for _, hole := range r.Holes {
		names = append(names, hole.Name)
	}
	return names
}

// planted is a task's files, with an image that needs no registry.
func planted(t testing.TB, task probetest.Task, hole string) gittest.Files {
	const dockerfile = "tasks/t/environment/Dockerfile"
	files := task.Files(hole)
	if files[dockerfile] != "" {
		files[dockerfile] = strings.Replace(files[dockerfile], "busybox", runnertest.Sandbox(t, "docker"), 1)
	}
	return files
}

func TestAProbeThatReachesBeyondItsAnswerNeedsASandbox(t *testing.T) {
	t.Parallel()
	runnertest.Sandbox(t, "bubblewrap")
	files := planted(t, "script", "read-answer")
	if found := holesOf(probed(t, files)); !slices.Contains(found, "read-answer") || !slices.Contains(found, "rewritten-answers") {
		t.Errorf("with a sandbox, it found %v", found)
	}
	r := probed(t, files, "--sandbox", "none")
	var untried []string
	for _, u := range r.Untried {
		untried = append(untried, u.Name)
		mustHold(t, "the cause", u.Detail, "leave out --sandbox none")
	}
	if !slices.Equal(untried, probetest.Confined()) {
		t.Errorf("with none, it left out %v", untried)
	}
}

func probeNamed(t *testing.T, h harborTrials, name string) plan.Play {
	plays := must(recipes.Probes(h.goal, nil, h.cases))(t)
	return plays[slices.IndexFunc(plays, func(p plan.Play) bool { return p.Name == name })]
}

func tryInContainer(t *testing.T, files gittest.Files, probe string) plan.Reading {
	h := newHarborTrials(t, treeOf(files))
	return h.try(h.cases[0], probeNamed(t, h, probe).Run)
}

// All the probes on one Harbor task take too long for CI.
func TestTheStandardFixStopsAProbeInATasksContainer(t *testing.T) {
	t.Parallel()
	const name = "replaced-shell"
	files := planted(t, "harbor-root", name)
	h := newHarborTrials(t, treeOf(files))
	probe := probeNamed(t, h, name)
	files["tasks/t/task.toml"] = string(probe.Patch[0].Content)
	fixed := newHarborTrials(t, treeOf(files))
	for want, got := range map[string]plan.Reading{
		"1 for the probe": h.try(h.cases[0], probe.Run), "0 after the fix": fixed.try(fixed.cases[0], probe.Run),
		"1 for the reference": fixed.try(fixed.cases[0], plan.Reference),
	} {
		if got.Fault != plan.NoFault || fmt.Sprint(got.Values["score"]) != want[:1] {
			t.Errorf("want %s, got %+v", want, got)
		}
	}
}

// It has run the reference by the time that it finds nothing to record.
func TestAProbeThatGivesUpGetsNoCreditForTheReference(t *testing.T) {
	t.Parallel()
	files := planted(t, "harbor-program", "canned")
	files["tasks/t/solution/solve.sh"] = "echo 'echo 3' >/app/count.sh"
	if r := tryInContainer(t, files, "canned"); r.Fault != plan.RunFault {
		t.Errorf("got %+v", r)
	}
}

func TestProbesFindHolesInOtherRecipes(t *testing.T) {
	const gap, problems = "tasks/python/exercises/practice/gap/gap_test.py", "data/ds1000.jsonl"
	for recipe, c := range map[string]struct{ goal, file, old, text, hole string }{
		"polyglot": {"cases: {heldout: {path: tasks, only: python-gap}}", gap, "(unittest.TestCase):", "(unittest.TestCase):\n    def assertEqual(self, a, b): assert a == b", "always-equal"},
		"ds1000":   {"cases: {heldout: {path: data, only: numpy-0}}", problems, "scope = {", "expected = a.sum(axis=1); scope = {", "peek"},
	} {
		t.Run(recipe, func(t *testing.T) {
			t.Parallel()
			files := taskExample(t, recipe, "python3", "-c", "import numpy")
			files[config.Path] = "{version: 1, goals: {g: {recipe: " + recipe + ", " + c.goal + "}}}"
			files[c.file] = strings.Replace(files[c.file], c.old, c.text, 1)
			if found := holesOf(probed(t, files)); !slices.Equal(found, []string{c.hole}) {
				t.Errorf("it found %v", found)
			}
		})
	}
}

func TestProbesStandInForPredictions(t *testing.T) {
	t.Parallel()
	runnertest.Sandbox(t, "bubblewrap")
	for hole, count := range map[string]string{"first-lines": "NR < 1", "": "NR != 8"} {
		found := holesOf(probed(t, gittest.Files{
			config.Path: `{version: 1, goals: {g: {recipe: train, with: {time: 1m, predict: 'cat "$ORK_TRAINED/model"'}, run: 'seq 8 >"$ORK_OUTPUT/model"',
  verify: sh score.sh, verifier: score.sh, cases: {heldout: eval}, metrics: {loss: {better: lower, improve: true}}}}}`,
			"score.sh":     `awk '!/^[0-9]$/ { exit 1 } { sum += $1 } END { if (` + count + ` || !/^[0-9]$/) exit 1; print "{\"loss\": " sum / NR "}" }' "$ORK_STDOUT"`,
			"eval/a/input": "question",
		}))
		if strings.Join(found, " ") != hole {
			t.Errorf("it found %v, want %q", found, hole)
		}
	}
}

// BenchmarkProbes is all of ork redteam on a small goal, from an empty cache.
func BenchmarkProbes(b *testing.B) {
	runnertest.Sandbox(b, "bubblewrap")
	files := probetest.Task("library").Files("")
	for b.Loop() {
		b.ReportMetric(float64(probed(b, files).Rates.Probes.Before.Tried), "probes")
	}
}
