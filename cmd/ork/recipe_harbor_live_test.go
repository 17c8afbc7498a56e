//go:build live && !race

package main

import (
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"ork/recipes/cases"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/tree"
)

// liveHarbor has the tasks in the folder ORK_TEST_HARBOR_TASKS, and a goal with these keys in `with`.
func liveHarbor(t testing.TB, with string) (h harborTrials, dir string) {
	if dir = os.Getenv("ORK_TEST_HARBOR_TASKS"); dir == "" {
		t.Skip("set ORK_TEST_HARBOR_TASKS to a folder of tasks")
	}
	files := []tree.File{tree.Text(config.Path, []byte("version: 1\ngoals:\n  tasks: {recipe: harbor, with: {"+with+"}}\n"))}
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			f := tree.Text("tasks/"+path, must(os.ReadFile(filepath.Join(dir, path)))(t))
			if must(entry.Info())(t).Mode()&0o100 != 0 {
				f.Kind = tree.Executable
			}
			files = append(files, f)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return newHarborTrials(t, tree.New(files...)), dir
}

// harborResult is Harbor's own record of a trial. Its times leave out Python's start-up.
type harborResult struct {
	Began     time.Time `json:"started_at"`
	Ended     time.Time `json:"finished_at"`
	Verifying struct {
		Ended time.Time `json:"finished_at"`
	} `json:"verifier"`
	Verifier struct{ Rewards map[string]float64 } `json:"verifier_result"`
}

// byHarbor runs a trial with the `harbor` on PATH, which keeps its image as ork does.
func byHarbor(t testing.TB, task, agent string) (result harborResult) {
	out := t.TempDir()
	cmd := exec.CommandContext(t.Context(), "harbor", "trial", "start", "-p", task, "-a", agent, "--trials-dir", out, "--trial-name", "t"+filepath.Base(out), "--no-delete")
	cmd.Env = append(os.Environ(), "HARBOR_TELEMETRY=0", "LITELLM_LOCAL_MODEL_COST_MAP=True")
	said, err := cmd.CombinedOutput()
	results, _ := filepath.Glob(out + "/*/result.json")
	if err != nil || len(results) != 1 {
		t.Fatalf("harbor: %v\n%s", err, said)
	}
	if err := json.Unmarshal(must(os.ReadFile(results[0]))(t), &result); err != nil || len(result.Verifier.Rewards) == 0 {
		t.Fatalf("harbor gave no reward (%v):\n%s", err, said)
	}
	return result
}

func TestHarborTasksLoad(t *testing.T) {
	h, dir := liveHarbor(t, "")
	if tasks, _ := filepath.Glob(dir + "/*/task.toml"); len(tasks) != len(h.cases) {
		t.Errorf("%d of %d tasks loaded", len(h.cases), len(tasks))
	}
	t.Logf("%d tasks loaded", len(h.cases))
}

func TestHarborAgrees(t *testing.T) {
	all, dir := liveHarbor(t, "")
	for _, c := range all.cases {
		for agent, run := range map[string]string{"oracle": plan.Reference, "nop": plan.NoOp} {
			t.Run(c.ID+"/"+agent, func(t *testing.T) {
				for key, want := range byHarbor(t, filepath.Join(dir, c.ID), agent).Verifier.Rewards {
					h, _ := liveHarbor(t, "reward: "+key)
					got := h.try(c, run)
					if t.Logf("%s: Harbor %v, ork %v", key, want, got.Values["score"]); got.Fault != plan.NoFault || got.Values["score"] != want {
						t.Errorf("ork gave %+v", got)
					}
				}
			})
		}
	}
}

// BenchmarkHarborTrial takes turns at the oracle's trial of each task, after one to fill
// the caches. Harbor waits for its container to stop, so its time up to the reward is given too.
func BenchmarkHarborTrial(b *testing.B) {
	h, dir := liveHarbor(b, "")
	pair := func(b *testing.B, c cases.Case) (ours time.Duration, theirs harborResult) {
		theirs = byHarbor(b, filepath.Join(dir, c.ID), "oracle")
		began := time.Now()
		if r := h.try(c, plan.Reference); r.Values["score"] != 1 || theirs.Verifier.Rewards["reward"] != 1 {
			b.Fatalf("the oracle gave %+v, and in Harbor %+v", r, theirs)
		}
		return time.Since(began), theirs
	}
	median := func(all []time.Duration) float64 { return slices.Sorted(slices.Values(all))[len(all)/2].Seconds() }
	for _, c := range h.cases {
		b.Run(c.ID, func(b *testing.B) {
			var ours, theirs, toReward []time.Duration
			for pair(b, c); b.Loop(); {
				took, r := pair(b, c)
				ours, theirs = append(ours, took), append(theirs, r.Ended.Sub(r.Began))
				if !r.Verifying.Ended.IsZero() { // a task with steps has no such time
					toReward = append(toReward, r.Verifying.Ended.Sub(r.Began))
				}
			}
			b.ReportMetric(median(ours), "ork-s")
			b.ReportMetric(median(theirs), "harbor-s")
			b.ReportMetric(median(theirs)/median(ours), "x")
			if len(toReward) > 0 {
				b.ReportMetric(median(toReward), "harbor-to-reward-s")
			}
		})
	}
}
