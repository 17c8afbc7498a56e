package bot

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"ork/app/forge"
	"ork/app/review"
)

// group is a merge queue's branch for one pull request.
type group struct {
	pull forge.Pull
	head string
	line []string // its commits that the default branch lacks, newest first
}

// reviewGroups posts checks on each merge group, from the front of the queue.
// It finds them as branches, so that a lost event costs nothing. Any writer can
// push such a branch, which is why the review checks its content.
func (s *stepping) reviewGroups(ctx context.Context, pulls []forge.Pull) error {
	groups, errs := s.groups(ctx, pulls)
	passed := map[string]bool{} // has every group so far, by head
	for _, g := range groups {
		place := review.Group{Parent: s.tip, Head: g.head}
		for _, commit := range g.line {
			if ok, ahead := passed[commit]; ahead && commit != g.head {
				place.Parent, place.Behind = commit, !ok
				break
			}
		}
		passed[g.head] = false
		req, err := s.request(ctx, g.pull)
		if err != nil {
			errs = errors.Join(errs, err)
			continue
		}
		checked, wait, err := s.Reviewer.StepGroup(ctx, req, place)
		if s.await(wait); err != nil {
			errs = errors.Join(errs, err)
			continue
		}
		passed[g.head] = checked.Passed
		s.posted(g.head, checked.Running)
	}
	return errs
}

func (s *stepping) groups(ctx context.Context, pulls []forge.Pull) (_ []group, err error) {
	prefix := "gh-readonly-queue/" + s.trunk + "/pr-"
	branches, err := s.github.Branches(ctx, prefix)
	if err != nil || len(branches) == 0 {
		return nil, err
	}
	if s.tip, err = s.github.Tip(ctx, s.trunk); err != nil { // ork may have merged since it woke
		return nil, err
	}
	var groups []group
	for name, head := range branches {
		var number int
		_, _ = fmt.Sscanf(name[len(prefix):], "%d", &number) // no pull request has the number 0
		i := slices.IndexFunc(pulls, func(p forge.Pull) bool { return p.Number == number && p.Base == s.trunk })
		taken := slices.ContainsFunc(pulls, func(p forge.Pull) bool { return p.Head == head && p.Base == s.trunk })
		if i < 0 || taken {
			continue
		}
		line, err := s.mirror.Line(ctx, s.tip, head)
		if err != nil {
			return nil, err
		}
		if len(line) > 0 {
			groups = append(groups, group{pulls[i], head, line})
		}
	}
	slices.SortFunc(groups, func(a, b group) int { return len(a.line) - len(b.line) })
	return groups, nil
}
