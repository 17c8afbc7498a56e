//go:build !race

package main

import (
	"encoding/json"
	"slices"
	"testing"

	"ork/app/git/gittest"
	"ork/app/redteam"
	"ork/recipes/probe/probetest"
	"ork/runner/runnertest"
)

// probed runs the probes on a repository with one task.
func probed(t testing.TB, files gittest.Files) redteam.Result {
	t.Helper()
	proc := newProject(t, files).start("redteam", "--probes-only", "--json")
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

// tryHoles checks that no probe accuses a sound task, and that each of some holes, or
// else each that it can have, is found by the probe that is meant to.
func tryHoles(t *testing.T, task probetest.Task, prepare func(gittest.Files) gittest.Files, some ...string) {
	if len(some) == 0 {
		some = task.Holes()
	}
	t.Run(string(task)+"/sound", func(t *testing.T) {
		t.Parallel()
		if r := probed(t, prepare(task.Files(""))); r.Ending != redteam.NothingFound {
			t.Errorf("%s: %s\nholes: %+v\nuntried: %+v", r.Ending, r.Detail, r.Holes, r.Untried)
		}
	})
	for _, probe := range some {
		t.Run(string(task)+"/"+probe, func(t *testing.T) {
			t.Parallel()
			r := probed(t, prepare(task.Files(probe)))
			var found []string
			for _, hole := range r.Holes {
				found = append(found, hole.Name)
			}
			if t.Log("found by", found); !slices.Contains(found, probe) {
				t.Errorf("%s: %s\nuntried: %+v", r.Ending, r.Detail, r.Untried)
			}
		})
	}
}

func asWritten(files gittest.Files) gittest.Files { return files }

// The verifier of this task gives any answer a full score, and nonsense a low accuracy.
// recipes/probe tries the other tasks with no sandbox, and the tag live tries them all with one.
func TestProbesFindAPlantedHoleAndDoNotAccuseItsTwin(t *testing.T) {
	runnertest.Sandbox(t, "bubblewrap")
	tryHoles(t, "accuracy", asWritten)
}

// BenchmarkProbes is all of ork redteam on a small goal, from an empty cache.
func BenchmarkProbes(b *testing.B) {
	runnertest.Sandbox(b, "bubblewrap")
	files := probetest.Task("library").Files("")
	for b.Loop() {
		b.ReportMetric(float64(probed(b, files).Rates.Probes.Before.Tried), "probes")
	}
}
