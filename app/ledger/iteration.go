package ledger

import (
	"fmt"
	"time"

	"ork/checks/gate"
	"ork/recipes/plan"
)

// Stage is how far an iteration has come.
type Stage string

// The stages. An iteration is open while Searching or Proposed.
const (
	Searching Stage = "searching"
	Proposed  Stage = "proposed" // it has a candidate, whose pull request is undecided or waits for a person
	Merged    Stage = "merged"
	Rejected  Stage = "rejected" // by the gate, the critic or a person
	Empty     Stage = "empty"    // the search found nothing new
	Aborted   Stage = "aborted"  // the search could not be done
	Reverted  Stage = "reverted"
)

// Iteration is one bounded search and what became of its best candidate. Its
// file is replaced at each stage; git keeps the earlier ones.
type Iteration struct {
	Goal    string    `json:"goal"`
	Number  int       `json:"number"`
	Stage   Stage     `json:"stage"`
	Request string    `json:"request,omitempty"` // what asked for it, such as a comment
	Started time.Time `json:"started"`
	Into    string    `json:"into"` // the branch that it builds on and merges into
	Base    string    `json:"base"` // the commit that the search started from

	// Jobs and Charged are of proposers that ran before there were nodes.
	Jobs    int       `json:"jobs,omitempty"`
	Charged time.Time `json:"charged,omitzero"`
	// Seconds and Usage are what the search took, and Cut says why it ended early.
	Seconds float64    `json:"seconds,omitempty"`
	Usage   plan.Usage `json:"usage,omitzero"`
	Cut     string     `json:"cut,omitempty"`
	// Stalled is since when it has had no runner.
	Stalled time.Time `json:"stalled,omitzero"`
	// Baseline found the train cases that the base fails.
	Baseline Training `json:"baseline,omitzero"`
	Node     int      `json:"node,omitempty"` // that became the candidate
	// Superseded is what the gate and the critic spent on that, if it was then answered.
	Superseded plan.Usage `json:"superseded,omitzero"`

	Head       string `json:"head,omitempty"`
	Hypothesis string `json:"hypothesis,omitempty"`
	// Tried names candidates that must not be offered again. Beaten names
	// those that lost to this one, which is binding only while it is Merged.
	Tried  []string `json:"tried,omitempty"`
	Beaten []string `json:"beaten,omitempty"`

	Pull     int         `json:"pull,omitempty"`
	State    gate.State  `json:"state,omitempty"`
	Reason   gate.Reason `json:"reason,omitempty"`
	Attempts []string    `json:"attempts,omitempty"` // the keys behind State
	Note     string      `json:"note,omitempty"`     // why it ended, where State does not say

	Readied bool     `json:"readied,omitempty"` // ork has taken it out of draft
	Blocked string   `json:"blocked,omitempty"` // why the host last refused ork a merge
	Queued  string   `json:"queued,omitempty"`  // the last head that ork put in a merge queue
	Merge   string   `json:"merge,omitempty"`
	Auto    bool     `json:"auto,omitempty"` // merging it was left to ork, and so is reverting it
	Recheck *Outcome `json:"recheck,omitempty"`
	Reserve *Outcome `json:"reserve,omitempty"` // only where a total cast doubt on it
	Undo    *Undo    `json:"undo,omitempty"`
	Revert  string   `json:"revert,omitempty"`
}

// Undo is the wish to revert an iteration.
type Undo struct {
	By    string `json:"by,omitempty"` // empty if a failed recheck prompted it
	Pull  int    `json:"pull,omitempty"`
	After int    `json:"after,omitempty"` // an earlier pull request, which was closed
	Note  string `json:"note,omitempty"`  // why it came to nothing
}

// Name is how people refer to the iteration: GOAL/NUMBER.
func (it Iteration) Name() string { return fmt.Sprintf("%s/%d", it.Goal, it.Number) }

// Branch is where its candidate is.
func (it Iteration) Branch() string { return "ork/" + it.Name() }

// Open reports whether the iteration has yet to end.
func (it Iteration) Open() bool { return it.Stage == Searching || it.Stage == Proposed }

func iterationsDir(goal string) string { return "goals/" + goal + "/iterations" }

func iterationPath(goal string, number int) string {
	return fmt.Sprintf("%s/%06d.json", iterationsDir(goal), number)
}

// Goals lists the goals that the ledger knows.
func (v *View) Goals() ([]string, error) { return v.list("goals") }

// Iteration returns one iteration, if there is one.
func (v *View) Iteration(goal string, number int) (Iteration, bool, error) {
	return load[Iteration](v, iterationPath(goal, number))
}

// Iterations returns a goal's last limit iterations, oldest first. A limit of
// 0 means all.
func (v *View) Iterations(goal string, limit int) ([]Iteration, error) {
	names, err := v.list(iterationsDir(goal))
	if err != nil {
		return nil, err
	}
	if limit > 0 {
		names = names[max(0, len(names)-limit):]
	}
	all := make([]Iteration, len(names))
	for i, name := range names {
		if all[i], _, err = load[Iteration](v, iterationsDir(goal)+"/"+name); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// Latest returns a goal's last iteration. Before the first, its Number is 0.
func (v *View) Latest(goal string) (Iteration, error) {
	last, err := v.Iterations(goal, 1)
	if len(last) == 0 {
		return Iteration{Goal: goal}, err
	}
	return last[0], nil
}

// PutIteration replaces an iteration's record.
func (tx *Tx) PutIteration(it Iteration) {
	store(tx, iterationPath(it.Goal, it.Number), it)
	tx.Describe(stageSubject(it, it.Stage))
}

// stageSubject is how the Index finds when an iteration came to a stage.
func stageSubject(it Iteration, stage Stage) string { return it.Name() + ": " + string(stage) }

// merged points from the change that would undo an iteration to that iteration.
type merged struct {
	Goal   string `json:"goal"`
	Number int    `json:"number"`
}

func undoPath(change string) string { return sharded("undoes", change) + ".json" }

// UndoneBy returns the iteration whose reverse has this change's name, if any.
func (v *View) UndoneBy(change string) (Iteration, bool, error) {
	m, found, err := load[merged](v, undoPath(change))
	if !found {
		return Iteration{}, false, err
	}
	return v.Iteration(m.Goal, m.Number)
}

// PutUndoneBy records the name of the change that would undo an iteration.
func (tx *Tx) PutUndoneBy(change string, it Iteration) {
	store(tx, undoPath(change), merged{it.Goal, it.Number})
}
