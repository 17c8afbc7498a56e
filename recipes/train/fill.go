package train

import (
	"fmt"
	"math"
	"slices"
	"time"

	"ork/recipes/config"
)

const (
	// fewestTrials are the seven pairs that the gate needs to pass anything.
	fewestTrials = 14
	// leastPredictTime is enough to import a framework.
	leastPredictTime = 10 * time.Second
)

// settings is `with`, with its defaults.
type settings struct {
	Time        time.Duration `json:"time_ns"`
	Predict     string        `json:"predict"`
	PredictTime time.Duration `json:"predict_time_ns"`
}

func settingsOf(goal *config.Goal) settings { return config.ReadWith[settings](goal) }

// Describe has a sentence for the recipe and for each key of its `with`.
func (Recipe) Describe() (about string, with map[string]string) {
	return "A training script with a fixed time budget, whose model is scored on held-out data.", map[string]string{
		"time":         "How long `run` may train. It is told in $ORK_TIME_BUDGET, and killed then.",
		"predict":      "The command that loads the model in $ORK_TRAINED, and answers the case's $ORK_INPUT.",
		"predict_time": "How long `predict` may take. Default: a tenth of `time`, and at least 10s.",
	}
}

// Fill reads `with`, and completes the goal.
func (Recipe) Fill(form config.Form) {
	var s settings
	for _, e := range form.With("time", "predict", "predict_time") {
		switch e.Key {
		case "time":
			s.Time = e.Duration()
		case "predict":
			s.Predict = e.Command("python predict.py")
		case "predict_time":
			s.PredictTime = e.Duration()
		}
	}
	if s.PredictTime == 0 {
		s.PredictTime = max(s.Time/10, leastPredictTime)
	}
	config.WriteWith(form.Goal, s)
	form.Require("time", "5m")
	form.Require("predict", "python predict.py")
	// The usual margin is for a lasting bias in times, and would swallow a real gain in a loss.
	form.DefaultMargin(0)
	s.check(form)
}

func (s settings) check(form config.Form) {
	g := form.Goal
	for _, needed := range [][2]string{
		{"run", "add the training script, such as `run: python train.py`"},
		{"verify", "add the command that scores the predictions, such as `verify: python eval/score.py`"},
		{"cases", "name the held-out data, such as `cases: {train: eval/validation, heldout: eval/test}`"},
	} {
		if !form.Has(needed[0]) {
			form.Refuse(needed[0], fmt.Sprintf("the goal %q has no `%s`", g.Name, needed[0]), needed[1])
		}
	}
	if form.Has("compare") {
		form.Refuse("compare", "the `train` recipe never compares outputs for equality", "remove `compare`")
	}
	const example = "`loss: {better: lower, improve: true}`"
	if !form.Has("metric score") && !slices.ContainsFunc(g.Metrics, func(m config.Metric) bool { return !m.BuiltIn() }) {
		form.Refuse("metrics", fmt.Sprintf("the goal %q has no metric that `verify` prints, so any model would do", g.Name), "add one, such as "+example)
	}
	for _, m := range g.Metrics {
		if m.Name == "score" {
			form.Refuse("metric score", "a verdict on `score` takes hundreds of trainings", "have `verify` print it by another name, and list that, as in "+example)
		} else if m.Deterministic {
			form.Refuse("metric "+m.Name, fmt.Sprintf("%q depends on the seed and the clock, so it cannot be deterministic", m.Name), "remove `deterministic`")
		}
	}
	if hours := fewestTrials * s.Time.Hours(); g.Budget.Hours > 0 && hours > g.Budget.Hours {
		form.Refuse("with time", fmt.Sprintf("a pass takes at least %d trainings, which is %.3g hours, and `budget.hours` is %g", fewestTrials, hours, g.Budget.Hours),
			fmt.Sprintf("shorten `time`, or write `budget: {hours: %g}`, which allows for a usual verdict", math.Ceil(4*hours)))
	}
}
