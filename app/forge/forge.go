// Package forge is ork's small view of a code host. The github and local
// packages implement it, so the App and a plain clone drive the same loops.
package forge

import (
	"context"
	"errors"
	"fmt"
	"time"

	"ork/checks/gate"
)

// ErrStale means that a branch or a pull request was no longer as the caller
// last saw it. Nothing was changed: read again and decide again.
var ErrStale = errors.New("it moved meanwhile")

// ErrBlocked means that the host's own rules refuse a merge for now.
var ErrBlocked = errors.New("the merge is blocked")

// ErrBehind is an ErrBlocked that ends once the head contains the base.
var ErrBehind = fmt.Errorf("%w: the branch must be up to date", ErrBlocked)

// ErrQueued is an ErrBlocked that ends by itself: a merge queue has the pull request.
var ErrQueued = fmt.Errorf("%w: it is in the merge queue", ErrBlocked)

// Forge is one repository on a code host. Every write is safe to repeat, and
// every commit that a read names is in the local git repository afterwards.
type Forge interface {
	// DefaultBranch names the branch that iterations start from.
	DefaultBranch(ctx context.Context) (string, error)
	// Tip returns the commit at a branch, or "" if there is no such branch.
	Tip(ctx context.Context, branch string) (string, error)
	// Move points a branch at the commit to, if it is still at from. An empty
	// from creates the branch. Otherwise it returns ErrStale.
	Move(ctx context.Context, branch, from, to string) error

	// Propose opens a draft pull request, or returns the one that this branch
	// already has, whatever its state.
	Propose(ctx context.Context, p Proposal) (Pull, error)
	// Report posts checks on the pull request's head, leaving alone those that
	// already say the same. A non-empty comment replaces ork's one comment.
	Report(ctx context.Context, p Pull, checks []Check, comment string) error
	// Review posts a review of the pull request's head, once for each key.
	Review(ctx context.Context, p Pull, r Review) error
	// Describe sets a pull request's title and body.
	Describe(ctx context.Context, p Pull, title, body string) error
	// Ready takes a pull request out of draft.
	Ready(ctx context.Context, p Pull) error
	// Merge merges p.Head with a merge commit, which it returns. It gives
	// ErrStale if the head has moved or the base is no longer at base.
	Merge(ctx context.Context, p Pull, base, message string) (string, error)
	// Close closes a pull request without merging it.
	Close(ctx context.Context, p Pull) error
}

// Proposal is a pull request to open.
type Proposal struct {
	Branch, Base string
	Title, Body  string
	Ready        bool // not a draft
	// After passes over pull requests up to this number, for a branch that is
	// proposed more than once.
	After int
}

// PullState is where a pull request stands.
type PullState string

// The states of a pull request.
const (
	Open   PullState = "open"
	Closed PullState = "closed"
	Merged PullState = "merged"
)

// Pull is a pull request as it is now.
type Pull struct {
	Number       int // 0 in a local clone
	State        PullState
	Title, Body  string
	Author       string
	Ours         bool // opened by ork itself, as the host attests
	Fork         bool // its branch is in another repository
	Draft        bool
	Branch, Base string // branch names
	Head         string // a commit
	MergeCommit  string // once merged
	// Pushed is when anything was last pushed to the fork, if it is from one.
	Pushed time.Time
}

// Check is a check run.
type Check struct {
	Name           string
	State          gate.State // empty while it is running
	Title, Summary string     // the summary is Markdown
	// Attempt, or else Redteam, says where in the ledger its detail is. Both may be unset.
	Attempt string
	Redteam int
}

// Review comments on a pull request, and neither approves nor blocks it.
type Review struct {
	Key string
	// Body is Markdown. It must say all that Remarks do, since a host may refuse those.
	Body    string
	Remarks []Remark
}

// Remark is a comment on one line of a pull request's diff.
type Remark struct {
	Path string
	// Line counts in the head's file or, if Removed is set, in the old one.
	Line    int
	Removed bool
	Body    string
}
