package queue

import (
	"context"
	"time"
)

// Repo is a repository that the App is installed on. ID is what identifies it:
// its owner and its name can change.
type Repo struct {
	Installation int64  `json:"installation"`
	ID           int64  `json:"id"`
	Owner        string `json:"owner"`
	Name         string `json:"name"`
}

// Event is what ork keeps of a webhook. Most say only that something happened
// in Repo. Comment and Rerun carry the requests that could not be read back
// from the repository's present state.
type Event struct {
	Delivery string `json:"delivery"` // GitHub's GUID, which a redelivery keeps
	Repo     Repo   `json:"repo"`
	// Kind, Action and Sender are as GitHub names them.
	Kind    string   `json:"kind,omitempty"`
	Action  string   `json:"action,omitempty"`
	Sender  string   `json:"sender,omitempty"`
	Comment *Comment `json:"comment,omitempty"`
	Rerun   *Rerun   `json:"rerun,omitempty"`
	// Others is how many more repositories were added to the installation in the same act.
	Others int `json:"others,omitempty"`
}

// Comment is a person's new comment that mentions /ork. Whether the author
// may give commands is yet to be asked.
type Comment struct {
	ID      int64     `json:"id"`
	Number  int       `json:"number"` // of the issue or pull request
	IsPull  bool      `json:"is_pull"`
	Author  string    `json:"author"`
	Body    string    `json:"body"`
	Created time.Time `json:"created,omitzero"`
}

// Rerun is a press of the Re-run button on ork's checks of a commit.
type Rerun struct {
	Head   string `json:"head"`
	Sender string `json:"sender"`
}

// Handler does the work. Calls for one repository never overlap, and go to one
// replica until that has Drop called. Handle and Step must be safe to repeat,
// since a call that a crash interrupts, or follows closely, is made again. They
// must stop soon after their ctx ends: a replica that has lost the database has
// only seconds before another takes over.
//
// A failed call is repeated after a back-off, or at the time that its error
// names with a method RetryAt() time.Time. A wake cuts a Step's wait short.
type Handler interface {
	// Handle acts on one event. Events come in no promised order, as they do
	// from GitHub. After an error it is tried again for about a day.
	Handle(ctx context.Context, e Event) error
	// Step does whatever is missing in a repository. If again is positive, the
	// next Step follows after that long at the latest. After an error it is
	// tried again until it succeeds.
	Step(ctx context.Context, r Repo) (again time.Duration, err error)
	// Drop must forget the repositories for which held is false, which this replica
	// has just let go of. Their calls have returned, and their next holder waits for
	// Drop unless the lease has run out. Calls for other repositories go on, but two
	// of Drop never overlap. Stop lets go of all. On SQLite it is never called.
	Drop(held func(repoID int64) bool)
}
