package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ork/app/forge"
	"ork/app/ledger"
	"ork/checks/gate"
)

// Request is a pull request, with what its host and its branch say of it.
type Request struct {
	Pull forge.Pull
	// Goal names the goal that it is ork's proposal or roll-up for. It is empty
	// for anyone else's, and for a revert.
	Goal   string
	RollUp bool
	// Staged is set if it is into ork/GOAL/best.
	Staged bool
	// Stranger is set if its author may not push, or it comes from a fork.
	Stranger bool
	// Dear is set if ork opened it unasked, and checking it takes money or a long time.
	Dear bool
}

// terms is what a request is held to, given what people have said of it.
type terms struct {
	Change
	waiver *ledger.Word
	staged bool
	// approved is set if some head of it was, even if this one is not.
	approved bool
	// reviewNow is set if someone has asked the critic to read this very head.
	reviewNow bool
	// besieged is set while a red-team run is open on one of ork's own proposals.
	besieged bool
}

func (r *Reviewer) termsOf(ctx context.Context, req Request) (terms, error) {
	pull := req.Pull
	base, err := r.forge.Tip(ctx, pull.Base)
	if err != nil {
		return terms{}, err
	}
	if base == "" {
		return terms{}, fmt.Errorf("the branch %s, which %s would merge into, is gone", pull.Base, pull.Branch)
	}
	t := terms{Change: Change{Base: base, Head: pull.Head, Subject: fmt.Sprintf("pull/%d", pull.Number), Aim: gate.Guard}}
	said, err := r.saidOf(ctx, pull)
	if lost, ok := errors.AsType[*ledger.LostError](err); ok {
		t.halt = Halted(lost)
	} else if err != nil {
		return terms{}, err
	}
	t.staged, t.approved = req.Staged, len(said.Approvals) > 0
	if t.waiver, err = r.covering(ctx, said.Waivers, base, pull.Head); err != nil {
		return terms{}, err
	}
	asking, err := r.covering(ctx, said.Reviews, base, pull.Head)
	if err != nil {
		return terms{}, err
	}
	t.Reviewed, t.reviewNow = len(said.Reviews) > 0, asking != nil
	t.caught = strings.Join(said.Caught, "\n")
	if t.attacked = said.Redteam != 0; t.attacked && req.Goal != "" {
		if t.besieged, err = r.underWay(ctx, said.Redteam); err != nil {
			return terms{}, err
		}
	}
	if req.Goal != "" {
		t.Aim, t.Goal, t.rollUp = gate.Improve, req.Goal, req.RollUp
		if !req.RollUp {
			t.Subject = pull.Branch
		}
		return t, nil
	}
	if said.Prove != "" {
		t.Aim, t.Goal, t.theirs = gate.Improve, said.Prove, true
	}
	approval, err := r.covering(ctx, said.Approvals, base, pull.Head)
	if approval == nil {
		t.unasked, t.draft, t.dear = true, pull.Draft, req.Dear
		if req.Stranger {
			t.stranger = cmp.Or(pull.Author, "ghost") // as GitHub calls a deleted account
		}
	}
	return t, err
}

// Halted says what a lost ledger means, and how to go on.
func Halted(lost *ledger.LostError) string {
	return fmt.Sprintf("ork measures and merges nothing, because %v.\nTo restore it, or go on without it if it can't be restored, a maintainer can comment: /ork resume %.12s", lost, lost.Commit)
}

func (r *Reviewer) saidOf(ctx context.Context, pull forge.Pull) (ledger.Pull, error) {
	view, err := r.ledger.Read(ctx)
	if err != nil {
		return ledger.Pull{}, err
	}
	return view.Pull(pull.Number)
}

func (r *Reviewer) underWay(ctx context.Context, run int) (bool, error) {
	view, err := r.ledger.Read(ctx)
	if err != nil {
		return false, err
	}
	record, err := view.Redteam(run)
	return record.Open(), err
}

// covering returns the newest word that holds for head: one said of it, or of a
// commit from which only clean merges of the base lead to it.
func (r *Reviewer) covering(ctx context.Context, words []ledger.Word, base, head string) (*ledger.Word, error) {
	for len(words) > 0 && head != "" {
		for _, word := range slices.Backward(words) {
			if word.Head == head {
				return &word, nil
			}
		}
		var err error
		if head, err = r.repo.BeforeUpdate(ctx, base, head); err != nil {
			return nil, err
		}
	}
	return nil, nil
}
