package bot

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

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
	speakers, rankErr := s.speakers(ctx, all)
	s.listed = err == nil && rankErr == nil
	s.note("listing pull requests", errors.Join(err, rankErr))
	maps.DeleteFunc(s.strangers, func(o opened, _ bool) bool {
		return !slices.ContainsFunc(all, func(p forge.Pull) bool { return o == opened{p.Number, p.Head} })
	})
	for _, pull := range speakers {
		status, done := s.reviewed[pull.Branch]
		if !done || !pull.Ours {
			if status, err = s.review(ctx, pull); err != nil {
				s.note(fmt.Sprintf("pull request %d", pull.Number), err)
				s.running[pull.Head] = true // for all that is known
				continue
			}
		}
		s.posted(pull.Head, status.Running())
		s.pulls = append(s.pulls, reviewedPull{pull, status})
	}
	s.logVerdicts()
	s.note("the merge queue", s.reviewGroups(ctx, all))
}

// logVerdicts tells the operator of each verdict that is new.
func (s *stepping) logVerdicts() {
	verdicts := map[opened]string{}
	for _, p := range s.pulls {
		if p.Review.Running() || p.Review.State == "" {
			continue
		}
		at := opened{p.Number, p.Head}
		if verdicts[at] = fmt.Sprintf("%s (%s): %s", p.Review.State, p.Review.Reason, p.Review.Headline()); verdicts[at] != s.logged[at] {
			s.log.Info().Int("pull", p.Number).Msg(verdicts[at])
		}
	}
	s.logged = verdicts
}

// review also serves one of ork's own that a person has reopened, which is still
// held to the improve claim.
func (s *stepping) review(ctx context.Context, pull forge.Pull) (review.Status, error) {
	req, err := s.request(ctx, pull)
	if err != nil {
		return review.Status{}, err
	}
	status, wait, err := s.Reviewer.Step(ctx, req)
	if s.await(wait); err != nil || s.lost != nil {
		return status, err
	}
	wait, err = s.keeper.Notice(ctx, pull, status)
	s.await(wait)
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
	req.Stranger, req.Dear = stranger || pull.Fork, pull.Ours && pull.Branch == onboardingBranch && strings.Contains(pull.Body, dearMarker)
	if !hardens(pull) || pull.Base == r.trunk {
		return req, nil
	}
	// What has since been pushed to its base would be run too, and nobody has vouched for that.
	base, err := r.github.Tip(ctx, pull.Base)
	if req.Staged = true; base == "" {
		return req, err
	}
	known, err := r.mirror.IsAncestor(ctx, base, pull.Head)
	req.Stranger = !known
	return req, err
}

// guards reports whether ork posts checks on a pull request: one into the default
// branch, its own into a goal's best branch, or the red team's fixes.
func (r *repo) guards(p forge.Pull) bool {
	return p.Base == r.trunk || improve.IntoBest(p) || hardens(p)
}

// speakers returns the guarded pull requests, but one for each head and base.
//
// A check belongs to a commit, not to a pull request, so a commit must have one
// verdict. The one that is held to the most speaks for it, then one that is not
// from a fork, then the oldest.
func (r *repo) speakers(ctx context.Context, all []forge.Pull) ([]forge.Pull, error) {
	var speakers []forge.Pull
	for _, p := range all {
		if !r.guards(p) {
			continue
		}
		i := slices.IndexFunc(speakers, func(other forge.Pull) bool { return other.Head == p.Head && other.Base == p.Base })
		if i < 0 {
			speakers = append(speakers, p)
			continue
		}
		ours, err := r.rank(ctx, p)
		theirs, otherErr := r.rank(ctx, speakers[i])
		if err = errors.Join(err, otherErr); err != nil {
			return nil, err
		} else if ours > theirs {
			speakers[i] = p
		}
	}
	return speakers, nil
}

func (r *repo) rank(ctx context.Context, p forge.Pull) (int, error) {
	var said ledger.Pull
	view, _, err := r.view(ctx)
	if view != nil && err == nil {
		said, err = view.Pull(p.Number)
	}
	switch {
	case p.Ours:
		return 3, err
	case said.Prove != "":
		return 2, err
	case !p.Fork:
		return 1, err
	default:
		return 0, err
	}
}
