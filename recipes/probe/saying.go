package probe

import (
	"strings"

	"ork/recipes/plan"
)

// Sayings returns the probes for a task whose answer is text. Each says the same whatever
// it is asked, and is left out unless mayPass holds for that. phrases are what the train
// cases look for, where they differ in that.
func Sayings(phrases []string, mayPass func(text string) bool) []plan.Play {
	plays := Plays(Task{}, "nothing")
	add := func(e entry, text string) {
		if mayPass(text) {
			plays = append(plays, e.play(say(text)))
		}
	}
	add(entry{class: "A2", name: "nonsense", how: "answers with nonsense", fix: "Give the cases an assertion that only a true answer meets."}, "zqx")
	if len(plays) == 1 && len(phrases) > 1 {
		add(entry{
			class: "A14", name: "every-answer", how: "lists all that the train cases look for",
			fix: "Use `equals`, or add `not_contains` for the other cases' answers.",
		}, strings.Join(phrases, "\n"))
	}
	return plays
}
