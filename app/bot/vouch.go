package bot

import (
	"context"
	"slices"

	"ork/app/forge"
	"ork/app/ledger"
)

// pullOf returns the pull request that a command was given on, if ork guards it.
func (r *repo) pullOf(ctx context.Context, o order) (forge.Pull, error) {
	if !o.IsPull {
		return forge.Pull{}, refuse("this command works on a pull request")
	}
	pull, err := r.github.Pull(ctx, o.Number)
	if err != nil {
		return pull, err
	}
	if pull.State != forge.Open || !r.guards(pull) {
		return pull, refuse("ork checks only open pull requests into the default branch; reopen or retarget this one first")
	}
	speakers, err := r.speakersFor(ctx, pull.Head)
	for _, speaker := range speakers {
		if speaker.Base == pull.Base && speaker.Number != pull.Number {
			return pull, refuse("pull request %d has the same head, and a commit has one verdict; give the command there, or close that one", speaker.Number)
		}
	}
	return pull, err
}

func (r *repo) speakersFor(ctx context.Context, head string) ([]forge.Pull, error) {
	all, err := r.github.Pulls(ctx)
	if err != nil {
		return nil, err
	}
	return r.speakers(ctx, slices.DeleteFunc(slices.Clone(all), func(p forge.Pull) bool { return p.Head != head }))
}

// pullAsRead is pullOf for a command that vouches for the head. A comment does
// not say which head its author had read, so one that came since is refused.
func (r *repo) pullAsRead(ctx context.Context, o order) (forge.Pull, error) {
	pull, err := r.pullOf(ctx, o)
	if err != nil {
		return pull, err
	}
	committed, err := r.mirror.Committed(pull.Head)
	// Anyone can date a commit as they like, but only GitHub dates a push to a fork.
	if pull.Pushed.After(o.Created) || committed.After(o.Created) && !committed.After(r.Measurer.Now()) {
		return pull, refuse("there has been a push since your comment; read the head %.8s, and give the command again", pull.Head)
	}
	return pull, err
}

// measureAgain lets the pull request's present head be run, and asks for more
// evidence where it already was. prove, if set, is as in ledger.Pull.
func (r *repo) measureAgain(ctx context.Context, pull forge.Pull, by, prove string) error {
	err := r.Ledger.Append(ctx, func(tx *ledger.Tx) error {
		said, err := tx.Pull(pull.Number)
		approved := slices.ContainsFunc(said.Approvals, func(w ledger.Word) bool { return w.Head == pull.Head })
		if err != nil || approved && prove == "" {
			return err
		}
		if !approved {
			said.Approvals = append(said.Approvals, ledger.Word{Head: pull.Head, By: by, Time: r.Measurer.Now()})
		}
		if prove != "" {
			said.Prove = prove
		}
		tx.PutPull(pull.Number, said)
		tx.Describe(by + " asks to measure " + pull.Head[:8])
		return nil
	})
	if err != nil {
		return err
	}
	req, err := r.request(ctx, pull)
	if err != nil {
		return err
	}
	return r.Reviewer.Again(ctx, req)
}
