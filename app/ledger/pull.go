package ledger

import (
	"fmt"
	"time"
)

// Pull is what people have said about one pull request.
type Pull struct {
	// Approvals let a head be run and measured. Waivers let one through.
	Approvals []Word `json:"approvals,omitempty"`
	Waivers   []Word `json:"waivers,omitempty"`
	// Reviews ask the critic to read a head. After the first, it can hold any head back.
	Reviews []Word `json:"reviews,omitempty"`
	// Prove names the goal whose improve claim it is held to.
	Prove string `json:"prove,omitempty"`
	// Redteam is the last run of the red team that was asked for on it.
	Redteam int `json:"redteam,omitempty"`
	// Caught names the goals on which some head of it did not survive a hardened verifier.
	Caught []string `json:"caught,omitempty"`
}

// Word is what someone said of one head.
type Word struct {
	Head   string    `json:"head"`
	By     string    `json:"by"`
	Time   time.Time `json:"time"`
	Reason string    `json:"reason,omitempty"`
}

func pullPath(number int) string { return fmt.Sprintf("pulls/%d/%d.json", number/1000, number) }

// Pull returns what people have said about a pull request, which may be nothing.
func (v *View) Pull(number int) (Pull, error) {
	p, _, err := load[Pull](v, pullPath(number))
	return p, err
}

// PutPull replaces that record.
func (tx *Tx) PutPull(number int, p Pull) { store(tx, pullPath(number), p) }
