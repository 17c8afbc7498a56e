//go:build live && linux && !race

package main

import (
	"testing"

	"ork/recipes/probe/probetest"
	"ork/runner/runnertest"
)

// It needs python3 with numpy.
func TestEveryPlantedHole(t *testing.T) {
	runnertest.Sandbox(t, "bubblewrap")
	for _, task := range probetest.Tasks(false) {
		tryHoles(t, task, asWritten)
	}
}
