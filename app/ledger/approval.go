package ledger

import (
	"fmt"
	"time"
)

// Approval is a writer's word that a commit may be run and measured.
type Approval struct {
	Head string    `json:"head"`
	By   string    `json:"by"`
	Time time.Time `json:"time"`
}

func approvalPath(head string) string { return sharded("approvals", head) + ".json" }

// Approved reports whether a writer has asked for this commit to be measured.
func (v *View) Approved(head string) (bool, error) {
	_, found, err := load[Approval](v, approvalPath(head))
	return found, err
}

// Approve records an approval.
func (tx *Tx) Approve(a Approval) {
	store(tx, approvalPath(a.Head), a)
	tx.Describe(fmt.Sprintf("%s asks to measure %.8s", a.By, a.Head))
}
