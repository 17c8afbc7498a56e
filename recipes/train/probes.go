package train

import (
	"ork/recipes/cases"
	"ork/recipes/command"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/probe"
	"ork/recipes/tree"
)

// forPredict begins a play that stands in for `predict`, after an honest training.
const forPredict = ": in place of predict\n"

// Probes spoil the predictions, which are all that the verifier gets. Each trial costs a
// training, so they are few. Zeros are not among them: a weak model may be no better.
func (Recipe) Probes(goal *config.Goal, repo tree.Tree, _ []cases.Case) ([]plan.Play, error) {
	task, err := command.Task(goal, repo)
	task.Honest = settingsOf(goal).Predict // which reaches no host and no model
	plays := probe.Plays(task, "empty", "not-a-number", "first-lines", "perfect-figures", "better-figures", "evaluated", "unpickled")
	for i := range plays {
		plays[i].Run = forPredict + plays[i].Run
	}
	return append(probe.Plays(task, "nothing"), plays...), err
}
