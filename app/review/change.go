package review

import (
	"slices"
	"strings"

	"ork/app/ledger"
	"ork/checks/gate"
)

// Change is a head to be judged against a base, and on what terms.
type Change struct {
	Base, Head string // commits
	Subject    string // the pull request or branch
	// Aim is Improve for a proposal and Guard for a person's change. If empty,
	// it is Improve where the config has something to improve.
	Aim gate.Aim
	// Goal is what a proposal improves, or the only goal to guard. It may be empty.
	Goal string
	// Purpose is ForRecheck or ForReserve for a change that has merged already,
	// and otherwise empty.
	Purpose ledger.Purpose
	// Reviewed is set if someone has asked for the critic, which otherwise reads
	// only proposals.
	Reviewed bool

	theirs bool // a person's change that is held to the improve claim
	rollUp bool
	// attacked is set once the red team has been asked about any head of its pull request.
	attacked bool
	// caught is ledger.Pull's, with a line for each goal.
	caught string
	// blocking leaves out the goals that only advise.
	blocking bool
	// These keep goals from being measured: those with `people: ask`; all, unless
	// the config trusts this author; all, for now; all, as it is dear and ork's own idea;
	// all, for this cause.
	unasked  bool
	stranger string
	draft    bool
	dear     bool
	halt     string
}

// caughtOn reports whether an earlier head, or this one, has failed a goal's hardened verifier.
func (c Change) caughtOn(goal string) bool {
	return slices.Contains(strings.Split(c.caught, "\n"), goal)
}

// proposal reports whether the change gets no more trust than an agent's work:
// it stays inside `edit`, and never runs setup.
func (c Change) proposal() bool { return c.Aim == gate.Improve && !c.theirs && c.Purpose == "" }
