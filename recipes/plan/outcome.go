package plan

import (
	"time"

	"ork/recipes/tree"
)

// Outcome holds the result of each named step that was reached.
type Outcome map[string]StepResult

// Limit names the limit that ended a step.
type Limit string

// The limits, as reports name them.
const (
	TimeLimit    Limit = "time"
	MemoryLimit  Limit = "memory"
	ProcessLimit Limit = "processes"
	DiskLimit    Limit = "disk"
	OutputLimit  Limit = "output"
	SpendLimit   Limit = "usd"
)

// TailSize is how much of the end of each stream a StepResult keeps.
const TailSize = 4 << 10

// MaxCollected bounds the bytes that a Collect step may return.
const MaxCollected = 16 << 20

// StepResult is what became of one step. All of it is the doing of the code in
// the box: a failure of the runner's own is never a StepResult.
type StepResult struct {
	Exit  int   `json:"exit"`
	Limit Limit `json:"limit,omitempty"`
	// Refused says why a Copy or Collect step could not be done: a link, a
	// device, too many bytes. The plan ends there.
	Refused string `json:"refused,omitempty"`

	// The runner measures these from outside the box. They leave out the
	// box's start-up, and cover all processes that the command started.
	Wall   time.Duration `json:"wall_ns,omitempty"`
	CPU    time.Duration `json:"cpu_ns,omitempty"`
	Memory int64         `json:"memory,omitempty"` // peak bytes
	Usage  Usage         `json:"usage,omitzero"`   // of models, by its box, while it ran

	Stdout string `json:"stdout,omitempty"` // the last TailSize bytes
	Stderr string `json:"stderr,omitempty"`
	// Sum is the TextSum of all of standard output, or a Collect step's Sum.
	Sum   string `json:"sum,omitempty"`
	Files []File `json:"files,omitempty"`
}

// OK reports whether the step ended well.
func (r StepResult) OK() bool { return r.Exit == 0 && r.Limit == "" && r.Refused == "" }

// File is a collected file. Its path is relative to the step's Path.
type File struct {
	Path    string    `json:"path"`
	Kind    tree.Kind `json:"kind,omitempty"`
	Content []byte    `json:"content,omitempty"` // for a link, its target
	Deleted bool      `json:"deleted,omitempty"`
}
