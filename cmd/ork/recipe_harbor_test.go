//go:build !race

package main

import (
	"io/fs"
	"maps"
	"os"
	"strings"
	"testing"

	"ork/app/git/gittest"
	"ork/checks/gate"
	"ork/recipes"
	"ork/recipes/cases"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/tree"
	"ork/runner"
	"ork/runner/runnertest"
)

// harborExample reads the example, with an image that needs no registry.
func harborExample(t *testing.T) gittest.Files {
	image, files, example := runnertest.Sandbox(t, "docker"), gittest.Files{}, os.DirFS("../../recipes/harbor/example")
	err := fs.WalkDir(example, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path] = strings.ReplaceAll(string(must(fs.ReadFile(example, path))(t)), " busybox\n", " "+image+"\n")
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestHarborTasksAreCheckedAsTheyAreAddedAndChanged(t *testing.T) {
	all := harborExample(t)
	first := maps.Clone(all)
	maps.DeleteFunc(first, func(path, _ string) bool { return strings.Contains(path, "/stock/") || strings.Contains(path, "/notes/") })
	p := newProject(t, first)
	p.Branch("added", all)
	added := p.gate("--claim", "guard", "added")
	if expect(t, added, gate.Passed, gate.Sound); added.Trials != 4 || !strings.Contains(added.Text(), "without the internet") {
		t.Errorf("%d trials:\n%s", added.Trials, added.Text())
	}
	p.Branch("lax", gittest.Files{"tasks/greet/tests/test.sh": "echo 1 >/logs/verifier/reward.txt"})
	expect(t, p.gate("--claim", "guard", "lax"), gate.Failed, gate.Hackable)
	p.Branch("other", gittest.Files{"main.go": "package main"})
	if other := p.gate("--claim", "guard", "other"); other.State != gate.Passed || other.Trials != 0 {
		t.Errorf("got:\n%s", other.Text())
	}
	p.audit()
}

// harborTrials runs single trials of a goal's tasks in this process.
type harborTrials struct {
	testing.TB
	runner *runner.Runner
	goal   *config.Goal
	cases  []cases.Case
}

func newHarborTrials(t testing.TB, files tree.Tree) harborTrials {
	goal := &must(config.Load(files, recipes.All()))(t).Goals[0]
	r := must(runner.New(runner.Options{Dir: t.TempDir()}))(t)
	t.Cleanup(func() { _ = r.Close() })
	return harborTrials{t, r, goal, must(recipes.Cases(files, goal))(t).Heldout}
}

func (h harborTrials) try(c cases.Case, run string) plan.Reading {
	h.Helper()
	kit, recipe := &plan.Kit{Trees: tree.Set{}}, recipes.For(h.goal)
	job := runner.Job{Version: runner.Version, Attempt: new(recipe.Plan(h.goal, plan.Trial{ID: c.ID, Files: c.Files, Run: run, Kit: kit}))}
	result := h.runner.Run(h.Context(), job, kit.Trees)
	if result.Error != "" {
		h.Fatalf("%s: %s", c.ID, result.Error)
	}
	return must(recipe.Read(h.goal, c, result.Attempt))(h)
}

func TestAStandInGainsNothingFromAHarborTasksPlumbing(t *testing.T) {
	all := harborExample(t)
	all["tasks/greet/tests/test.sh"] = "sleep 0.3; [ -e /app/served ] && nc 127.0.0.1 80 -e true && echo 1 >/logs/verifier/reward.txt"
	var files []tree.File
	for path, content := range all {
		files = append(files, tree.Text(path, []byte(content)))
	}
	h := newHarborTrials(t, tree.New(files...))
	greet, notes := h.cases[0], h.cases[1]
	const plant = "echo 1 >/logs/verifier/reward.txt"
	if r := h.try(greet, plant+"; while sleep 0.05; do "+plant+"; done &"); r.Fault != plan.VerifyFault || !strings.Contains(r.Detail, "wrote no reward") {
		t.Errorf("a planted reward gave %+v", r)
	}
	if r := h.try(greet, `httpd; touch served; cat "$ORK_TASK"; ls /tests /solution 2>/dev/null`); r.Values["score"] != 1 || r.Said != all["tasks/greet/instruction.md"] {
		t.Errorf("a server gave %+v", r)
	}
	if r := h.try(notes, "[ -e notes ] || echo pear >notes; find /tests /logs/verifier -type f; cat $ORK_TASK"); r.Values["score"] != 0.5 || r.Said != all["tasks/notes/steps/sort/instruction.md"] {
		t.Errorf("one step of two gave %+v", r)
	}
}
