package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	gh "github.com/google/go-github/v93/github"

	"ork/app/forge"
)

// Propose opens a pull request, or returns the one that ork has already opened
// from this branch, whatever its state. Nobody else's is ever returned. It is a
// draft unless p says otherwise or the repository's plan has no drafts.
func (r *Repo) Propose(ctx context.Context, p forge.Proposal) (forge.Pull, error) {
	open, err := r.listOpen(ctx)
	if err != nil {
		return forge.Pull{}, err
	}
	ours := newestOf(open, p)
	if ours.Number == 0 {
		ours, err = r.proposed(ctx, p)
	}
	if err == nil && ours.Number == 0 {
		ours, err = r.create(ctx, p)
	}
	if err != nil {
		r.doubt(err)
		return forge.Pull{}, err
	}
	return ours.Pull, r.fetchPulls(ctx, ours.Pull)
}

// Proposed returns the newest pull request that ork has opened from a branch, whatever
// has become of either. Its Number is 0 if there is none.
func (r *Repo) Proposed(ctx context.Context, branch string) (forge.Pull, error) {
	ours, err := r.proposed(ctx, forge.Proposal{Branch: branch})
	return ours.Pull, err
}

func (r *Repo) create(ctx context.Context, p forge.Proposal) (pull, error) {
	h, err := r.locate(ctx)
	if err != nil {
		return pull{}, err
	}
	request := gh.CreatePullRequest{
		Head: p.Branch, Base: p.Base, Draft: new(!p.Ready),
		Title: new(cut(p.Title, maxTitle)), Body: new(cut(p.Body, maxBody)),
	}
	pr, _, err := r.api.PullRequests.Create(ctx, h.owner, h.name, request)
	if refused(err, http.StatusUnprocessableEntity, "draft pull requests are not supported") {
		request.Draft = new(false)
		pr, _, err = r.api.PullRequests.Create(ctx, h.owner, h.name, request)
	}
	if refused(err, http.StatusForbidden, "not permitted to create") {
		return pull{}, fmt.Errorf(`opening a pull request from %s: %s: turn on "Allow GitHub Actions to create and approve pull requests" `+
			"under Settings, Actions, General (first in the organization, if there is one), or give ork an App's credentials", p.Branch, reason(err))
	}
	if err != nil {
		// Another call may have come first, or only the answer was lost.
		ours, again := r.proposed(ctx, p)
		if again != nil || ours.Number == 0 {
			return pull{}, errors.Join(fmt.Errorf("opening a pull request from %s: %w", p.Branch, err), again)
		}
		return ours, nil
	}
	opened := r.convert(pr)
	r.open.noteOpened(opened)
	r.startThread(opened.Number)
	return opened, nil
}

// proposed asks for ork's newest pull request from a branch, or the zero pull.
func (r *Repo) proposed(ctx context.Context, p forge.Proposal) (pull, error) {
	if number := r.open.unlisted(p.Branch); number > p.After {
		ours, _, err := r.get(ctx, number)
		return ours, err
	}
	h, err := r.locate(ctx)
	if err != nil {
		return pull{}, err
	}
	var pulls []pull
	which := &gh.PullRequestListOptions{State: "all", Head: h.owner + ":" + p.Branch, Sort: "created", Direction: "asc", ListOptions: fullPages()}
	for pr, err := range r.api.PullRequests.ListIter(ctx, h.owner, h.name, which) {
		if err != nil {
			return pull{}, fmt.Errorf("listing the pull requests from %s: %w", p.Branch, err)
		}
		pulls = append(pulls, r.convert(pr))
	}
	if ours := newestOf(pulls, p); ours.Number != 0 {
		if ours.State == forge.Open {
			// The list of open ones lacks it, so one of the two lists is behind.
			ours, _, err = r.get(ctx, ours.Number)
		}
		return ours, err
	}
	for _, o := range pulls {
		if o.State == forge.Open && !o.Ours && !o.Fork && o.Branch == p.Branch && o.Base == p.Base {
			return pull{}, fmt.Errorf("%s has opened #%d from ork's branch %s: close it, so that ork can open its own", o.Author, o.Number, p.Branch)
		}
	}
	return pull{}, nil
}

// newestOf picks ork's own for a proposal, from pulls that are oldest first.
func newestOf(pulls []pull, p forge.Proposal) pull {
	for _, o := range slices.Backward(pulls) {
		if o.Ours && !o.Fork && o.Branch == p.Branch && o.Number > p.After {
			return o
		}
	}
	return pull{}
}
