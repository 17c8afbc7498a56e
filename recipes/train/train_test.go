package train

import (
	"strings"
	"testing"
	"time"

	"ork/recipes/cases"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/tree"
)

const usual = "with: {time: 5m, predict: p}, run: t, verify: v, cases: eval, metrics: {loss: {better: lower, improve: true}}"

func load(goal string) (*config.Goal, error) {
	repo := tree.New(tree.Text(config.Path, []byte("version: 1\ngoals:\n  g: {recipe: train, "+goal+"}\n")), tree.Text("eval/a/input", nil))
	c, err := config.Load(repo, config.Recipes{"train": Recipe{}.Fill})
	if err != nil {
		return nil, err
	}
	return &c.Goals[0], nil
}

func mustLoad(t *testing.T, goal string) *config.Goal {
	t.Helper()
	g, err := load(goal)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func TestTheMarginIsZeroUnlessGiven(t *testing.T) {
	for claim, want := range map[string]float64{"true": 0, "1%": 0.01} {
		if m := mustLoad(t, strings.Replace(usual, "true", claim, 1)).Metrics[0]; m.Margin != want || m.Deterministic {
			t.Errorf("improve: %s gives %+v", claim, m)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for _, test := range []struct{ old, new, want string }{
		{"time: 5m, ", "", "has no `time`"},
		{", predict: p", "", "has no `predict`"},
		{"run: t, ", "", "has no `run`"},
		{"verify: v, ", "", "has no `verify`"},
		{"cases: eval, ", "", "has no `cases`"},
		{"loss", "wall", "any model would do"},
		{"loss: {better: lower,", "score: {", "hundreds of trainings"},
		{"improve", "deterministic", "cannot be deterministic"},
		{"5m", "1h", "at least 14 trainings, which is 14 hours, and `budget.hours` is 2"},
	} {
		if _, err := load(strings.Replace(usual, test.old, test.new, 1)); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%q for %q: got %v, want %q", test.new, test.old, err, test.want)
		}
	}
}

func TestPredictHasLittleTimeAndNoDataOrHosts(t *testing.T) {
	p := Recipe{}.Plan(mustLoad(t, usual+", runner: {data: corpus, network: example.com, gpus: 1}"), plan.Trial{Run: "probe"})
	predicting, training := p.Boxes[0], p.Boxes[2]
	if predicting.Limits.Time != 30*time.Second || predicting.Data != nil || predicting.Hosts != nil || predicting.GPUs != 1 {
		t.Errorf("predict runs in %+v", predicting)
	}
	if training.Limits.Time != 5*time.Minute || training.Data == nil || p.Steps[0].Command != "probe" {
		t.Errorf("%+v runs in %+v", p.Steps[0], training)
	}
}

func TestReading(t *testing.T) {
	late := plan.StepResult{Exit: 137, Limit: plan.TimeLimit, Wall: time.Minute}
	for want, changed := range map[string]plan.Outcome{
		"":                              {},
		"run exited with 1":             {train: {Exit: 1}},
		"run hit the limit on memory":   {train: {Limit: plan.MemoryLimit}},
		"$ORK_OUTPUT was refused":       {model: {Refused: "a link"}},
		"run had saved nothing":         {saved: {Exit: 1}},
		"predict hit the limit on time": {"run": late},
		"verify exited with 2":          {"verify": {Exit: 2}},
	} {
		outcome := plan.Outcome{train: late, "run": {Wall: time.Second}, "verify": {Stdout: `{"loss": 3}`}}
		for step, result := range changed {
			outcome[step] = result
		}
		r, err := Recipe{}.Read(mustLoad(t, usual), cases.Case{}, outcome)
		if err != nil || !strings.HasPrefix(r.Detail, want) || want == "" && (r.Values["loss"] != 3 || r.Values["wall"] != 60) {
			t.Errorf("want %q, got %+v, %v", want, r, err)
		}
	}
}
