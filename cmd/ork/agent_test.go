package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ork/app/git/gittest"
	"ork/app/ledger"
	"ork/runner/model/modeltest"
	"ork/runner/runnertest"
)

// costProject has a goal that is met by writing a lower number into src/cost.
func costProject(t *testing.T, proposer string, server *modeltest.Server) *project {
	p := newProject(t, gittest.Files{
		".github/ork.yml": `version: 1
goals:
  g:
    edit: [src/**]
    verifier: [eval/check.sh]
    cases: {train: eval/train, heldout: eval/heldout}
    run: cat src/cost
    verify: sh eval/check.sh
    metrics:
      cost: {improve: 0, better: lower, deterministic: true, generalize: false}
    proposer: ` + proposer + "\n",
		"eval/check.sh": `echo "{\"cost\": $(cat "$ORK_STDOUT")}"`, "eval/train/a/input": "a", "eval/heldout/b/input": "b", "src/cost": "90\n",
	})
	p.env = server.Env()
	return p
}

// mergeOne runs an iteration that must be merged.
func (p *project) mergeOne(args ...string) iterationJSON {
	p.t.Helper()
	proc := p.start(append([]string{"improve", "--json"}, args...)...)
	var done improved
	code := proc.exitCode()
	if err := json.Unmarshal([]byte(proc.stdout.String()), &done); err != nil || code != 0 || len(done.Iterations) != 1 || done.Iterations[0].Stage != ledger.Merged {
		p.t.Fatalf("ork exited with %d:\n%s%s", code, proc.stdout.String(), proc.stderr.String())
	}
	return done.Iterations[0]
}

func (p *project) firstTrajectory() string {
	return p.Git("show", ledger.Branch+":goals/g/searches/000001/0001/trajectory.jsonl")
}

func TestAHarnessReachesTheAgentInItsBox(t *testing.T) {
	for sandbox, provider := range map[string]string{"bubblewrap": "anthropic", "none": "openai"} {
		t.Run(sandbox, func(t *testing.T) {
			t.Parallel()
			runnertest.Sandbox(t, sandbox)
			dir := t.TempDir()
			for name, text := range map[string]string{
				"harness.yml": "version: 1\nsearch: {steps: 1}\ntools:\n  set: {about: Sets the cost., args: {to: A number.}, run: 'sh \"$ORK_HARNESS/set.sh\"'}",
				"set.sh":      `echo "$ARG_TO" > src/cost; env | grep API_KEY`, "system.md": "Be frugal.", "draft.md": "Use set.",
			} {
				if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			server := modeltest.New(t, func(r modeltest.Request) modeltest.Reply {
				if r.Turn() == 0 {
					return modeltest.Reply{Calls: []modeltest.Call{{Name: "set", Arguments: `{"to":"40"}`}}}
				}
				return modeltest.Reply{Text: "It is set.\nHalve the cost"}
			})
			p := costProject(t, "{model: "+provider+"/small}", server)
			if it := p.mergeOne("--sandbox", sandbox, "--harness-dir", dir); it.Hypothesis != "Halve the cost" || it.Usage.Calls != 2 {
				t.Errorf("got %+v", it)
			}
			last := server.Requests()[1]
			if last.System != "Be frugal." || !strings.Contains(last.Text(), "Use set.") {
				t.Errorf("the model was told:\n%s", last.Text())
			}
			_, key, _ := strings.Cut(strings.Fields(last.Last().Results[0].Text)[0], "=")
			if trajectory := p.firstTrajectory(); !strings.Contains(trajectory, "_API_KEY=[key]") || strings.Contains(trajectory, key) {
				t.Errorf("the trajectory should hide the key %s:\n%s", key, trajectory)
			}
		})
	}
}

func TestAnAgentEndsBeforeItsTimeLimit(t *testing.T) {
	t.Parallel()
	server := modeltest.New(t, func(modeltest.Request) modeltest.Reply {
		return modeltest.Reply{Text: "Let me see.\nTry a cache", Calls: []modeltest.Call{{Name: "bash", Arguments: `{"command":"echo 40 > cost; sleep 600"}`}}}
	})
	p := newProject(t, gittest.Files{"task.md": "Lower the cost."})
	p.env = append(server.Env(), "ORK_TASK=task.md", "ORK_MODEL=openai/small", "ORK_OUTPUT=.")
	read := func(name string) string { return string(must(os.ReadFile(filepath.Join(p.Dir, name)))(t)) }
	proc := p.start("agent", "--unsafe-no-sandbox", "--time-limit", "3s")
	if code := proc.exitCode(); code != 0 {
		t.Fatalf("it exited with %d: %s", code, proc.stderr.String())
	}
	got := read("cost") + read("answer")
	if want := "40\nLet me see.\nUnfinished (out of time): Try a cache\n"; got != want || !strings.Contains(read("trajectory.jsonl"), `"end":"out_of_time"`) {
		t.Errorf("got %q, want %q, after:\n%s", got, want, read("trajectory.jsonl"))
	}
}
