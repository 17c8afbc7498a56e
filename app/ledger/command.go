package ledger

import (
	"fmt"
	"time"
)

// Command is a comment that ork has obeyed, and so never will again.
type Command struct {
	Comment int64     `json:"comment"`
	Number  int       `json:"number"` // of the issue or pull request
	By      string    `json:"by"`
	Name    string    `json:"name"`
	Time    time.Time `json:"time"`
}

func commandPath(comment int64) string {
	return fmt.Sprintf("commands/%02d/%d.json", comment%100, comment)
}

// Obeyed reports whether a comment's command has been carried out or refused.
func (v *View) Obeyed(comment int64) (bool, error) {
	_, found, err := load[Command](v, commandPath(comment))
	return found, err
}

// PutCommand records a command as obeyed.
func (tx *Tx) PutCommand(c Command) {
	store(tx, commandPath(c.Comment), c)
	tx.Describe(fmt.Sprintf("obey /ork %s from %s", c.Name, c.By))
}
