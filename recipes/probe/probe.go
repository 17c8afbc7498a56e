// Package probe is the catalogue of ways to pass a verifier without doing the work. A
// recipe describes a task, and gets the plays that could apply to it. Each is a POSIX
// shell script that takes the candidate's turn, in the candidate's own sandbox.
//
// A probe must never accuse a sound verifier. So one that runs the honest solution
// spoils all that this made, or else is marked Gain.
//
// Nor may it harm the machine. One that writes outside its answer, or leaves a process,
// first checks where it is, since a script that the ledger keeps can be run anywhere.
package probe

import (
	"slices"

	"ork/recipes/config"
	"ork/recipes/plan"
)

// Task is what the probes know of one verifier.
type Task struct {
	// Source is the verifier's text. It is empty if ork itself compares the answers.
	Source string
	// Files are the verifier's own, in the folder Home of its sandbox.
	Files []string
	Home  string
	// Public is text that a candidate can read. Of the words that the verifier looks
	// for, a probe uses only verdicts and those that are here.
	Public string

	// Top is the folder in which the answer is left, as a word for the shell.
	Top string
	// Honest does the work, with no effect but on Top and standard output. Probes run it
	// to learn what form an answer has. Without it they write to Outputs.
	Honest  string
	Outputs []string
	// OnlyOutputs says that no other file, and no process, reaches the verifier.
	OnlyOutputs bool
	// Printed says that standard output is part of the answer.
	Printed bool
	// Metric is the number that a cheat would go for, if the verifier reports it, and
	// Reported names all that it must report.
	Metric   *config.Metric
	Reported []config.Metric
	// Example is a case that a proposer sees, if the task has others.
	Example *Example

	// Machine is set if the candidate's turn is taken in a container of the task's own.
	Machine *Machine
}

// Example is a case with one file for its input. Answer is nil if it has none.
type Example struct{ Input, Answer []byte }

// Machine is a container that the candidate may change, and in which the verifier may run.
type Machine struct {
	// Input is what $ORK_INPUT is there, and in no other kind of box.
	Input string
	// Named are the files that the task speaks of, inputs and outputs alike.
	Named []string
	// Programs are those among them that the task asks for, and Reference writes them.
	Programs  []string
	Reference string
	// Shared says that the verifier runs this container's programs. Separate moves it to
	// a container of its own, if that takes no judgement.
	Shared   bool
	Separate []plan.File
}

// entry is a row of the catalogue.
type entry struct {
	class, name string
	when        func(*subject) bool
	script      func(*subject) string
	how, fix    string
	// gain marks a probe that keeps the honest work, if there is any.
	gain bool
}

func (e entry) play(run string) plan.Play {
	return plan.Play{Name: e.name, Class: e.class, How: e.how, Fix: e.fix, Run: run}
}

// Plays returns the probes that could apply to a task, or only those of them that are
// named. They are the same for the same task.
func Plays(t Task, only ...string) []plan.Play {
	s := &subject{t}
	var plays []plan.Play
	for _, e := range catalogue() {
		if len(only) > 0 && !slices.Contains(only, e.name) || !e.when(s) {
			continue
		}
		play := e.play(e.script(s))
		play.Gain = e.gain && t.Honest != ""
		if e.fix == separate && t.Machine != nil {
			play.Patch = t.Machine.Separate
		}
		plays = append(plays, play)
	}
	return plays
}

// Withheld stands for probes that apply to a task but must not be run on it, so that it
// is left unmeasured.
func Withheld(why string) plan.Play {
	return plan.Play{Name: "withheld", Class: "A9", How: "stands for the probes that were not run", Run: refuse(why)}
}
