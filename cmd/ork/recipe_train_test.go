//go:build linux && !race

package main

import (
	"strings"
	"testing"

	"ork/app/git/gittest"
	"ork/checks/gate"
	"ork/runner/runnertest"
)

func TestTrainExample(t *testing.T) {
	runnertest.Sandbox(t, "bubblewrap")
	files := recipeExample(t, "train")
	p := newProject(t, files)
	p.Branch("wider", gittest.Files{"model.py": strings.Replace(files["model.py"], "WAVES = 2", "WAVES = 6", 1)})
	proc := p.start("gate", "--json", "wider")
	r := p.verdict(proc)
	expect(t, r, gate.Passed, gate.Improved)
	mustSay(t, r, "gain over 0%")
	if first, _, _ := strings.Cut(proc.stderr.String(), "\n"); !strings.Contains(first, "a verdict costs typically 460 s for 46 trials") {
		t.Errorf("it began with %q, and no estimate", first)
	}
}

// trainProject has a loss that is the number which predict prints, and which it takes from the model.
func trainProject(t *testing.T, time string) *project {
	return newProject(t, gittest.Files{
		".github/ork.yml": `
version: 1
goals:
  fit:
    recipe: train
    with: {time: ` + time + `, predict: sh predict.sh, predict_time: 1m}
    run: sh train.sh
    edit: [train.sh, predict.sh]
    verify: sh score.sh
    verifier: score.sh
    cases: {heldout: eval}
    budget: {trials: 2}
    metrics:
      loss: {better: lower, improve: true}`,
		"train.sh": `echo 9 >"$ORK_OUTPUT/model"`, "predict.sh": `cat "$ORK_TRAINED/model"`,
		"score.sh":     `! grep -rqs '^weights' /ork /box && echo "{\"loss\": $(cat "$ORK_STDOUT")}"`,
		"eval/a/input": "question", "eval/a/expected": "answer",
	})
}

func lossOf(t *testing.T, p *project, files gittest.Files) float64 {
	t.Helper()
	p.Branch("head", files)
	r := p.gate("head")
	if m := r.Goals[0].Metrics[0]; m.Head != nil {
		return *m.Head
	}
	t.Fatalf("the head has no loss:\n%s", r.Text())
	return 0
}

func TestTrainKeepsTheScriptTheModelAndTheAnswersApart(t *testing.T) {
	runnertest.Sandbox(t, "bubblewrap")
	got := lossOf(t, trainProject(t, "1m"), gittest.Files{
		// Each digit counts the files in which a step finds a word.
		"train.sh": `echo weights >"$ORK_OUTPUT/pickle"
echo "$ORK_TIME_BUDGET$(grep -rlsE '^(question|answer)' /ork /box | wc -l)" >"$ORK_OUTPUT/model"`,
		"predict.sh": `count() { grep -rls "^$1" /ork /box | wc -l; }
echo "$(cat "$ORK_TRAINED/model")$(count question)$(count answer)"`,
	})
	if got != 60_0_1_0 {
		t.Errorf("got %v, want a budget of 60, no case in training, and then the question but no answer", got)
	}
}

func TestTrainScoresWhatWasSavedInTime(t *testing.T) {
	runnertest.Sandbox(t, "bubblewrap")
	late := `echo 5 >"$ORK_OUTPUT/model"; sleep 60; echo 1 >"$ORK_OUTPUT/model"`
	if got := lossOf(t, trainProject(t, "3s"), gittest.Files{"train.sh": late}); got != 5 {
		t.Errorf("got a loss of %v", got)
	}
}
