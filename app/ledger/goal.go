package ledger

import (
	"time"

	"ork/checks/gate"
)

// Goal is what lasts of a goal between its iterations.
type Goal struct {
	Pause *Pause `json:"pause,omitempty"`
	// Switched is the newest comment that paused or resumed it. Older ones that
	// arrive late are passed over.
	Switched int64 `json:"switched,omitempty"`
	// Forgiven is the last iteration that does not count towards a pause.
	Forgiven int `json:"forgiven,omitempty"`

	// Ticked is when its schedule last came due, and Idle why that began nothing.
	Ticked time.Time `json:"ticked,omitzero"`
	Idle   string    `json:"idle,omitempty"`

	// These list merged iterations, by number.
	Rechecks []int `json:"rechecks,omitempty"` // to be measured again on fresh seeds
	Unsummed []int `json:"unsummed,omitempty"` // merged or reverted since Total was begun
	Suspects []int `json:"suspects,omitempty"` // to be measured alone on reserve cases
	Reverts  []int `json:"reverts,omitempty"`  // with a revert under way

	Followed []Followed `json:"followed,omitempty"`

	Summing *Total `json:"summing,omitempty"` // under way
	Total   *Total `json:"total,omitempty"`   // the last that finished
	RollUp  RollUp `json:"roll_up,omitzero"`
}

// Followed is an open pull request, left to people, whose merge would matter to
// an iteration: its own, reopened, or someone's revert of it.
type Followed struct {
	Iteration int  `json:"iteration"`
	Pull      int  `json:"pull"`
	Revert    bool `json:"revert,omitempty"`
}

// Pause says why a goal begins and merges nothing.
type Pause struct {
	By   string    `json:"by,omitempty"` // empty if the goal paused itself
	Why  string    `json:"why,omitempty"`
	Time time.Time `json:"time"`
}

// Outcome is a verdict in brief.
type Outcome struct {
	State    gate.State  `json:"state,omitempty"`
	Reason   gate.Reason `json:"reason,omitempty"`
	Headline string      `json:"headline,omitempty"`
	Effect   string      `json:"effect,omitempty"` // with its interval
	Attempts []string    `json:"attempts,omitempty"`
}

// Total is a campaign's whole gain, as its reserve cases show it.
type Total struct {
	Start      string    `json:"start"`
	Head       string    `json:"head"`
	Iterations []int     `json:"iterations"` // those that no earlier total covered
	Time       time.Time `json:"time"`
	Cases      int       `json:"cases,omitempty"`
	Outcome
}

// RollUp is the state of the pull request from ork/GOAL/best.
type RollUp struct {
	Due   bool `json:"due,omitempty"`   // the branch has news that no pull request has shown
	Pull  int  `json:"pull,omitempty"`  // the open one
	After int  `json:"after,omitempty"` // the last that ended
}

func goalPath(goal string) string { return "goals/" + goal + "/goal.json" }

// Goal returns a goal's record, which starts empty.
func (v *View) Goal(goal string) (Goal, error) {
	g, _, err := load[Goal](v, goalPath(goal))
	return g, err
}

// AmendGoal changes a goal's record. Call it at most once for a goal in a Tx.
func (tx *Tx) AmendGoal(goal string, change func(*Goal)) error {
	g, err := tx.Goal(goal)
	change(&g)
	store(tx, goalPath(goal), g)
	return err
}
