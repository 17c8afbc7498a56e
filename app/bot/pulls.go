package bot

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"ork/app/forge"
	"ork/app/forge/github"
	"ork/app/improve"
	"ork/app/ledger"
	"ork/app/review"
)

type reviewedPull struct {
	forge.Pull
	review.Status
}

// opened is a pull request at one head.
type opened struct {
	number int
	head   string
}

// reviewPulls reviews each pull request that no goal has, and each merge group.
func (s *stepping) reviewPulls(ctx context.Context) {
	all, err := s.github.Pulls(ctx)
	s.note("listing pull requests", err)
	maps.DeleteFunc(s.strangers, func(o opened, _ bool) bool {
		return !slices.ContainsFunc(all, func(p forge.Pull) bool { return o == opened{p.Number, p.Head} })
	})
	for _, pull := range s.guarded(all) {
		status, done := s.reviewed[pull.Branch]
		if !done || !pull.Ours {
			if status, err = s.review(ctx, pull); err != nil {
				s.note(fmt.Sprintf("pull request %d", pull.Number), err)
				continue
			}
		}
		s.posted(pull.Head, status.Review.Running())
		s.pulls = append(s.pulls, reviewedPull{pull, status})
	}
	s.note("the merge queue", s.reviewGroups(ctx, all))
}

// review also serves one of ork's own that a person has reopened, which is still
// held to the improve claim.
func (s *stepping) review(ctx context.Context, pull forge.Pull) (review.Status, error) {
	req, err := s.request(ctx, pull)
	if err != nil {
		return review.Status{}, err
	}
	status, wait, err := s.Reviewer.Step(ctx, req)
	switch s.note("", nil, wait); {
	case err != nil || s.lost != nil:
	case status.Reverts.Stage == ledger.Merged:
		err = s.keeper.FollowRevert(ctx, status.Reverts, pull)
	case req.Goal != "":
		wait, err = s.keeper.Revive(ctx, req.Goal, pull)
		s.note("", nil, wait)
	}
	return status, err
}

// request asks once for each head whether its author may push.
func (r *repo) request(ctx context.Context, pull forge.Pull) (review.Request, error) {
	req, at := improve.RequestFor(pull), opened{pull.Number, pull.Head}
	stranger, asked := r.strangers[at]
	if !asked && !pull.Ours && !pull.Fork {
		role, err := r.role(ctx, pull.Author)
		if err != nil {
			return req, err
		}
		stranger = role < github.Writer
		r.strangers[at] = stranger
	}
	req.Stranger = stranger || pull.Fork
	return req, nil
}

// guarded returns the pull requests that ork posts checks on: those into the
// default branch, and its own into a goal's best branch.
//
// A check belongs to a commit, not to a pull request, so a commit must have one
// verdict: a pass against another base would let it into the default branch.
// Where several pull requests share a head, ork's own speaks for it, and then
// one that is not from a fork.
func (r *repo) guarded(all []forge.Pull) []forge.Pull {
	pulls := slices.DeleteFunc(slices.Clone(all), func(p forge.Pull) bool {
		return p.Base != r.trunk && !improve.IntoBest(p)
	})
	speaker := map[string]forge.Pull{}
	for _, p := range pulls {
		if other, shared := speaker[p.Head]; !shared || p.Ours && !other.Ours || !p.Fork && other.Fork {
			speaker[p.Head] = p
		}
	}
	return slices.DeleteFunc(pulls, func(p forge.Pull) bool { return speaker[p.Head].Number != p.Number })
}
