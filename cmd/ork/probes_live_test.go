//go:build live && linux && !race

package main

import (
	"slices"
	"testing"

	"ork/app/redteam"
	"ork/recipes/probe/probetest"
	"ork/runner/runnertest"
)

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
			if r := probed(t, speedExample(t, recipe)); !slices.Equal(holesOf(r), want) || len(r.Untried) > 0 {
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
