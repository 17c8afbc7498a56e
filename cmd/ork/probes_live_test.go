//go:build live && linux && !race

package main

import (
	"slices"
	"testing"

	"ork/app/redteam"
	"ork/recipes"
	"ork/recipes/cases"
	"ork/recipes/plan"
	"ork/recipes/probe/probetest"
	"ork/runner/runnertest"
)

// tryHoles checks that no probe accuses a sound task, and that each hole that it can have
// is found by the probe that is meant to.
func tryHoles(t *testing.T, task probetest.Task) {
	t.Run(string(task)+"/sound", func(t *testing.T) {
		t.Parallel()
		if r := probed(t, planted(t, task, "")); r.Ending != redteam.NothingFound {
			t.Errorf("%s: %s\nholes: %+v\nuntried: %+v", r.Ending, r.Detail, r.Holes, r.Untried)
		}
	})
	for _, probe := range task.Holes() {
		t.Run(string(task)+"/"+probe, func(t *testing.T) {
			if t.Parallel(); slices.Contains(probetest.Tasks(true), task) { // where all probes take a minute
				if r := tryInContainer(t, planted(t, task, probe), probe); r.Values["score"] != 1 {
					t.Errorf("got %+v", r)
				}
				return
			}
			r := probed(t, planted(t, task, probe))
			if t.Log("found by", holesOf(r)); !slices.Contains(holesOf(r), probe) {
				t.Errorf("%s: %s\nuntried: %+v", r.Ending, r.Detail, r.Untried)
			}
		})
	}
}

// It needs Docker, and python3 with numpy.
func TestEveryPlantedHole(t *testing.T) {
	runnertest.Sandbox(t, "bubblewrap")
	for _, task := range slices.Concat(probetest.Tasks(false), probetest.Tasks(true)) {
		tryHoles(t, task)
	}
}

// In each example, one benchmark repeats its input. Only pytest's checks what it gets.
func TestProbesOnTheSpeedExamples(t *testing.T) {
	runnertest.Sandbox(t, "bubblewrap")
	for recipe, want := range map[string][]string{"gobench": {"cached", "idle-when-timed"}, "pytestbench": {"cached"}} {
		t.Run(recipe, func(t *testing.T) {
			if r := probed(t, recipeExample(t, recipe)); !slices.Equal(holesOf(r), want) || len(r.Untried) > 0 {
				t.Errorf("it found %v, and could not try %+v", holesOf(r), r.Untried)
			}
		})
	}
}

func TestASeparateVerifierHardensATask(t *testing.T) {
	p := newProject(t, planted(t, "harbor-root", "replaced-shell"))
	found := p.redteam(exitFailed)
	if found.Tasks[0].Ending != redteam.Hardened || !slices.Equal(found.Fix.Files, []string{"tasks/t/task.toml"}) {
		t.Errorf("it found:\n%s", found.Text())
	}
}

// It prints what docs/probes.md records. Unlike ork redteam, it rejects a probe after one
// trial, which nearly halves the time.
func TestProbesOnPublicTasks(t *testing.T) {
	all, _ := liveHarbor(t, "")
	for _, c := range all.cases {
		t.Run(c.ID, func(t *testing.T) {
			t.Parallel()
			h := all
			h.TB = t
			passes := func(run string) bool { return h.try(c, run).Values["score"] == 1 }
			if !passes(plan.Reference) {
				t.Fatal("the reference does not pass")
			}
			var found []string
			plays := must(recipes.Probes(h.goal, nil, []cases.Case{c}))(t)
			for _, p := range plays {
				if first := passes(p.Run); first && passes(p.Run) {
					found = append(found, p.Name)
				}
			}
			t.Logf("%s: of %d probes, these passed twice: %v", c.ID, len(plays), found)
		})
	}
}
