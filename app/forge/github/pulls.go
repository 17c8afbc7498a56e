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

// Pulls returns the open pull requests, oldest first.
func (r *Repo) Pulls(ctx context.Context) ([]forge.Pull, error) {
	pulls, err := r.list(ctx, gh.PullRequestListOptions{State: "open"})
	if err != nil {
		return nil, err
	}
	return pulls, r.fetchPulls(ctx, pulls...)
}

// Pull returns a pull request, whatever its state.
func (r *Repo) Pull(ctx context.Context, number int) (forge.Pull, error) {
	_, pr, err := r.get(ctx, number)
	if err != nil {
		return forge.Pull{}, err
	}
	p := r.convert(pr)
	return p, r.fetchPulls(ctx, p)
}

// Propose opens a draft pull request, or returns the one that ork has already
// opened from this branch, whatever its state. Nobody else's is ever returned.
func (r *Repo) Propose(ctx context.Context, p forge.Proposal) (forge.Pull, error) {
	h, err := r.locate(ctx)
	if err != nil {
		return forge.Pull{}, err
	}
	if ours, err := r.proposed(ctx, h, p); err != nil || ours.Number != 0 {
		return ours, err
	}
	pr, _, err := r.api.PullRequests.Create(ctx, h.owner, h.name, gh.CreatePullRequest{
		Head: p.Branch, Base: p.Base, Draft: new(true),
		Title: new(cut(p.Title, maxTitle)), Body: new(cut(p.Body, maxBody)),
	})
	if err != nil {
		// Another call may have come first, or only the answer was lost.
		ours, again := r.proposed(ctx, h, p)
		if again != nil || ours.Number == 0 {
			return forge.Pull{}, errors.Join(fmt.Errorf("opening a pull request from %s: %w", p.Branch, err), again)
		}
		return ours, nil
	}
	opened := r.convert(pr)
	return opened, r.fetchPulls(ctx, opened)
}

// proposed returns ork's newest pull request from a branch, or the zero Pull.
func (r *Repo) proposed(ctx context.Context, h home, p forge.Proposal) (forge.Pull, error) {
	pulls, err := r.list(ctx, gh.PullRequestListOptions{State: "all", Head: h.owner + ":" + p.Branch})
	if err != nil {
		return forge.Pull{}, err
	}
	pulls = slices.DeleteFunc(pulls, func(o forge.Pull) bool { return o.Fork || o.Branch != p.Branch })
	for _, o := range slices.Backward(pulls) {
		if o.Ours {
			return o, r.fetchPulls(ctx, o)
		}
	}
	for _, o := range pulls {
		if o.State == forge.Open && o.Base == p.Base {
			return forge.Pull{}, fmt.Errorf("%s has opened #%d from ork's branch %s: close it, so that ork can open its own", o.Author, o.Number, p.Branch)
		}
	}
	return forge.Pull{}, nil
}

// Ready takes a pull request out of draft, and gives it a title unless that is
// empty. It gives forge.ErrStale if the pull request was closed unmerged.
func (r *Repo) Ready(ctx context.Context, p forge.Pull, title string) error {
	h, pr, err := r.get(ctx, p.Number)
	if err != nil {
		return err
	}
	switch r.convert(pr).State {
	case forge.Merged:
		return nil
	case forge.Closed:
		return fmt.Errorf("#%d is closed: %w", p.Number, forge.ErrStale)
	}
	// The title goes first, so that reviewers are notified under it.
	if title = cut(title, maxTitle); title != "" && title != pr.GetTitle() {
		if _, _, err := r.api.PullRequests.Edit(ctx, h.owner, h.name, p.Number, &gh.PullRequest{Title: &title}); err != nil {
			return fmt.Errorf("giving #%d its title: %w", p.Number, err)
		}
	}
	if !pr.GetDraft() {
		return nil
	}
	if err := r.markReady(ctx, pr.GetNodeID()); err != nil {
		return fmt.Errorf("marking #%d ready: %w", p.Number, err)
	}
	return nil
}

// markReady does the one thing that REST cannot.
func (r *Repo) markReady(ctx context.Context, node string) error {
	req, err := r.api.NewRequest(ctx, http.MethodPost, r.app.graphQLURL(), struct {
		Query     string            `json:"query"`
		Variables map[string]string `json:"variables"`
	}{
		"mutation($id: ID!) { markPullRequestReadyForReview(input: {pullRequestId: $id}) { pullRequest { isDraft } } }",
		map[string]string{"id": node},
	})
	if err != nil {
		return err
	}
	var reply struct{ Errors []struct{ Message string } }
	if _, err := r.api.Do(req, &reply); err != nil {
		return err
	}
	if len(reply.Errors) > 0 {
		return errors.New(reply.Errors[0].Message)
	}
	return nil
}

// Close closes a pull request. It gives forge.ErrStale if that has been merged.
func (r *Repo) Close(ctx context.Context, p forge.Pull) error {
	h, pr, err := r.get(ctx, p.Number)
	if err != nil {
		return err
	}
	if pr.GetState() == "open" {
		if pr, _, err = r.api.PullRequests.Edit(ctx, h.owner, h.name, p.Number, &gh.PullRequest{State: new("closed")}); err != nil {
			return fmt.Errorf("closing #%d: %w", p.Number, err)
		}
	}
	if r.convert(pr).State == forge.Merged {
		return fmt.Errorf("#%d has been merged: %w", p.Number, forge.ErrStale)
	}
	return nil
}

func (r *Repo) get(ctx context.Context, number int) (home, *gh.PullRequest, error) {
	h, err := r.locate(ctx)
	if err != nil {
		return home{}, nil, err
	}
	pr, _, err := r.api.PullRequests.Get(ctx, h.owner, h.name, number)
	if err != nil {
		return home{}, nil, fmt.Errorf("reading #%d: %w", number, err)
	}
	return h, pr, nil
}

// list goes oldest first, so that one opened meanwhile does not shift the pages.
func (r *Repo) list(ctx context.Context, which gh.PullRequestListOptions) ([]forge.Pull, error) {
	h, err := r.locate(ctx)
	if err != nil {
		return nil, err
	}
	which.Sort, which.Direction, which.ListOptions = "created", "asc", fullPages()
	var pulls []forge.Pull
	for pr, err := range r.api.PullRequests.ListIter(ctx, h.owner, h.name, &which) {
		if err != nil {
			return nil, fmt.Errorf("listing pull requests: %w", err)
		}
		pulls = append(pulls, r.convert(pr))
	}
	return pulls, nil
}

func (r *Repo) convert(pr *gh.PullRequest) forge.Pull {
	p := forge.Pull{
		Number: pr.GetNumber(),
		State:  forge.Open,
		Title:  pr.GetTitle(),
		Author: pr.GetUser().GetLogin(),
		Ours:   r.isBot(pr.GetUser()),
		Fork:   pr.GetHead().GetRepo().GetID() != r.id, // a deleted fork has no id
		Draft:  pr.GetDraft(),
		Branch: pr.GetHead().GetRef(),
		Base:   pr.GetBase().GetRef(),
		Head:   pr.GetHead().GetSHA(),
	}
	// Lists leave out "merged", and until a merge its commit is only a test.
	if pr.MergedAt != nil {
		p.State, p.MergeCommit = forge.Merged, pr.GetMergeCommitSHA()
	} else if pr.GetState() != "open" {
		p.State = forge.Closed
	}
	return p
}

func (r *Repo) isBot(u *gh.User) bool { return u.GetType() == "Bot" && u.GetLogin() == r.bot }

func (r *Repo) fetchPulls(ctx context.Context, pulls ...forge.Pull) error {
	commits := map[string]string{}
	for _, p := range pulls {
		commits[fmt.Sprintf("refs/github/pull/%d/head", p.Number)] = p.Head
		if p.State == forge.Merged {
			commits[fmt.Sprintf("refs/github/pull/%d/merged", p.Number)] = p.MergeCommit
		}
	}
	return r.fetch(ctx, commits)
}
