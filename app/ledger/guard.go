package ledger

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// LostError means that the branch no longer has a commit that it once had. What
// is missing may be the failures that a later pass would be judged by, so
// nothing is read from the ledger, and nothing is written to it.
type LostError struct{ Commit string }

func (e *LostError) Error() string {
	return fmt.Sprintf("the branch %s was deleted or rewound, and has lost the commit %.12s", Branch, e.Commit)
}

// guard is what the branch must go on containing.
type guard struct {
	anchors []string
	seen    string
}

// loss is a maintainer's word that work may go on without a commit.
type loss struct {
	By   string    `json:"by"`
	Time time.Time `json:"time"`
}

func lossPath(commit string) string { return "losses/" + commit + ".json" }

// Guard makes every read fail with a *LostError unless the branch contains these
// commits, newest first, and each that it is seen at from now on. A guarded
// Ledger is not safe for concurrent use.
func (l *Ledger) Guard(commits ...string) {
	l.guard = &guard{anchors: slices.DeleteFunc(commits, func(c string) bool { return c == "" })}
}

// Guarded reports whether Guard has been called.
func (l *Ledger) Guarded() bool { return l.guard != nil }

// Newest returns the last commit that a guarded ledger was seen whole at, or "".
func (l *Ledger) Newest() string {
	if l.guard == nil {
		return ""
	}
	return l.guard.seen
}

func (l *Ledger) saw(tip string) {
	if l.guard != nil && tip != "" {
		l.guard.anchors, l.guard.seen = []string{tip}, tip
	}
}

func (l *Ledger) checkWhole(ctx context.Context, v *View) error {
	if l.guard == nil {
		return nil
	}
	for _, anchor := range l.guard.anchors {
		if has, err := v.accountsFor(ctx, anchor); err != nil {
			return err
		} else if !has {
			return &LostError{anchor}
		}
	}
	l.saw(v.tip)
	return nil
}

func (v *View) accountsFor(ctx context.Context, commit string) (bool, error) {
	if v.tip == commit || v.tip == "" {
		return v.tip == commit, nil
	}
	if _, accepted, err := load[loss](v, lossPath(commit)); accepted || err != nil {
		return accepted, err
	}
	if known, err := v.repo.Resolve(ctx, commit); known == "" {
		return false, err
	}
	return v.repo.IsAncestor(ctx, commit, v.tip)
}

// Recover ends a LostError. It puts the branch back if the lost commit is at
// hand and nothing else has been written since. Otherwise it records that by
// has accepted the loss, of that and of also, which a later Guard may ask for.
func (l *Ledger) Recover(ctx context.Context, by string, now time.Time, also string) (restored bool, err error) {
	tip, err := l.branches.Tip(ctx, Branch)
	if err != nil {
		return false, err
	}
	newest, err := l.repo.Resolve(ctx, l.guard.anchors[0])
	if restored = newest != ""; restored && tip != "" {
		restored, err = l.repo.IsAncestor(ctx, tip, newest)
	}
	if err != nil {
		return false, err
	}
	if restored {
		return true, l.branches.Move(ctx, Branch, tip, newest)
	}
	return false, New(l.repo, l.branches, l.by).Append(ctx, func(tx *Tx) error {
		for _, anchor := range append([]string{also}, l.guard.anchors...) {
			if anchor != "" {
				store(tx, lossPath(anchor), loss{by, now})
			}
		}
		tx.Describe(fmt.Sprintf("%s accepts the loss of %.12s", by, l.guard.anchors[0]))
		return nil
	})
}
