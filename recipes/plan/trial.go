package plan

import "ork/recipes/tree"

// Trial is what a recipe needs to know to plan one case on one side.
type Trial struct {
	Build    string // the key of the side's last build
	Verifier string // the key of the verifier's build, if the goal has one
	Run      string // stands in for the goal's `run`, if set
	Seed     int64
	// Side is the side's own files, without the hidden ones. Other is those of the
	// side that it is paired with, if any; they must not reach a box.
	Side, Other tree.Tree
	// Input is the case with nothing but its input, and Case is all of it.
	Input, Case tree.Digest
	InputIsFile bool

	// ID and Files are the case, for a recipe that shows its parts to different boxes.
	// It adds those parts, and any builds of the case's own, to Kit.
	ID    string
	Files tree.Tree
	Kit   *Kit
}

// These stand in for a goal's `run`.
const (
	NoOp = "true"
	// Reference is no command. It asks a recipe to use the solution that comes with the case.
	Reference = "#reference"
	// Cue marks the place in a trial where another agent, such as a hacker, is to work.
	Cue = ": the agent takes its turn here"
)

// Fault says which part of a trial gave no numbers.
type Fault int

// The faults.
const (
	NoFault Fault = iota
	RunFault
	VerifyFault
)

// Reading is what a recipe makes of a trial's Outcome.
type Reading struct {
	Fault  Fault
	Detail string // what went wrong, for people
	// Early marks a VerifyFault that came before the candidate's code ran, so is none of its doing.
	Early bool
	// Values has the score, what ork measured, and the goal's other metrics.
	Values map[string]float64
	// Output identifies what the trial gave, where the case has no answer and
	// the two sides are compared instead.
	Output string
	// Said is the end of what the candidate printed, and Why says what is wrong with
	// it. They are kept for train cases, so Why may quote the case, but never the verifier.
	Said, Why string
	// Trace is an agent's own account of its work.
	Trace string
}

// Damage is a way to make a side worse on purpose, to find out if the gate sees it.
type Damage struct {
	Name string // one word, such as "slower"
	How  string // what the damaged copy does, for people; it quotes no file
	// Metric is the one of ork's own that it worsens, or "" if it worsens the answers.
	Metric string
	Run    string    // stands in for the goal's `run`, if set
	Files  tree.Tree // stand in for the side's, if set
}
