// Package train is the recipe for a training script with a fixed time budget. A trial has
// three boxes: the script trains, and sees no case; the side's own code loads what it
// saved, and sees a case's input; the verifier sees the answers, and never the model.
package train

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"ork/recipes/cases"
	"ork/recipes/command"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/tree"
)

// Recipe is the train recipe.
type Recipe struct{ command.Recipe }

// The names of the box and the steps that come before the command recipe's.
const (
	train = "train"
	model = "model" // the copy of what it saved
	saved = "saved"
)

const trainedDir = "/ork/trained"

// Plan is the command recipe's plan for `predict`, after the training.
func (r Recipe) Plan(goal *config.Goal, t plan.Trial) plan.Plan {
	s, script := settingsOf(goal), goal.Run
	if !strings.HasPrefix(t.Run, forPredict) {
		script, t.Run = cmp.Or(t.Run, script), s.Predict
	}
	p := r.Recipe.Plan(goal, t)

	predicting := &p.Boxes[0]
	training := *predicting
	training.Name, training.Mounts, training.Limits.Time = train, nil, s.Time
	training.Env = map[string]string{"ORK_OUTPUT": plan.OutputDir, "ORK_SEED": predicting.Env["ORK_SEED"], "ORK_TIME_BUDGET": seconds(s.Time)}
	// With the data it could train on, and with a host it could send the held-out inputs away.
	predicting.Data, predicting.Hosts, predicting.Models, predicting.USD = nil, nil, nil, 0
	predicting.Limits.Time, predicting.Env["ORK_TRAINED"] = s.PredictTime, trainedDir

	p.Steps = slices.Insert(p.Steps, 0,
		plan.Step{Action: plan.Exec, Name: train, Box: train, Command: script, MayFail: true},
		plan.Step{Action: plan.Stop, Box: train},
		plan.Step{Action: plan.Copy, Name: model, Box: train, Path: plan.OutputDir, To: predicting.Name, ToPath: trainedDir},
		plan.Step{Action: plan.Exec, Name: saved, Box: predicting.Name, Command: `test -n "$(ls -A "$ORK_TRAINED")"`},
	)
	p.Boxes = append(p.Boxes, training)
	return p
}

func seconds(d time.Duration) string { return strconv.FormatFloat(d.Seconds(), 'f', -1, 64) }

// Read scores what was saved when the script ended, or when its time did.
func (r Recipe) Read(goal *config.Goal, c cases.Case, outcome plan.Outcome) (plan.Reading, error) {
	fault := func(detail string) (plan.Reading, error) {
		return plan.Reading{Fault: plan.RunFault, Detail: detail}, nil
	}
	trained, reached := outcome[train]
	stopped := trained.Limit == plan.TimeLimit
	switch {
	case !reached:
		return plan.Reading{}, errors.New("the runner's result has no step for training")
	case !trained.OK() && !stopped:
		return fault("run " + trained.Trouble())
	case !outcome[model].OK():
		return fault("$ORK_OUTPUT " + outcome[model].Trouble())
	case !outcome[saved].OK() && stopped:
		return fault("run had saved nothing in $ORK_OUTPUT when its $ORK_TIME_BUDGET ended")
	case !outcome[saved].OK():
		return fault("run saved nothing in $ORK_OUTPUT")
	}
	reading, err := r.Recipe.Read(goal, c, outcome)
	if reading.Fault == plan.RunFault {
		reading.Detail = "predict " + strings.Replace(strings.TrimPrefix(reading.Detail, "run "), "$ORK_OUTPUT", "wrote an $ORK_OUTPUT that", 1)
	} else if err == nil && reading.Fault == plan.NoFault {
		maps.Copy(reading.Values, command.Measured(goal, trained))
		reading.Said = trained.Stdout
	}
	return reading, err
}

// TrialTime is the budget, which is most of a trial.
func (Recipe) TrialTime(goal *config.Goal) time.Duration { return settingsOf(goal).Time }

// Explain tells a proposer how a trial goes.
func (Recipe) Explain(goal *config.Goal) string {
	s := settingsOf(goal)
	return "It is trained with: " + goal.Run + "\nThat sees no case, is killed after " + s.Time.String() + " ($ORK_TIME_BUDGET, in seconds), and must save its model in $ORK_OUTPUT.\n" +
		"Then, with that folder at $ORK_TRAINED and a case's input at $ORK_INPUT, it has " + s.PredictTime.String() + " to predict with: " + s.Predict
}

// Degrade spoils what the script saves. It knows no way to train a model that is only worse.
func (r Recipe) Degrade(goal *config.Goal, files tree.Tree, memory float64) []plan.Damage {
	// Doing the work again would only meet the time budget.
	return slices.DeleteFunc(r.Recipe.Degrade(goal, files, memory), func(d plan.Damage) bool { return d.Metric != "" && d.Metric != "memory" })
}
