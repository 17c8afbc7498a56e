package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	gh "github.com/google/go-github/v93/github"

	"ork/app/forge"
)

// Pull returns a pull request, whatever its state. An open one may be as of the
// last Refresh.
func (r *Repo) Pull(ctx context.Context, number int) (forge.Pull, error) {
	p, current := r.open.recall(number)
	if !current {
		var err error
		if p, _, err = r.get(ctx, number); err != nil {
			return forge.Pull{}, err
		}
	}
	return p.Pull, r.fetchPulls(ctx, p.Pull)
}

// Describe sets a pull request's body, and its title unless that is empty.
func (r *Repo) Describe(ctx context.Context, p forge.Pull, title, body string) error {
	if known, current := r.open.recall(p.Number); current {
		p = known.Pull
	}
	title, body = cmp.Or(cut(title, maxTitle), p.Title), cut(body, maxBody)
	if title == p.Title && body == cut(p.Body, maxBody) {
		return nil
	}
	if _, err := r.edit(ctx, p.Number, &gh.PullRequest{Title: &title, Body: &body}); err != nil {
		return fmt.Errorf("describing #%d: %w", p.Number, err)
	}
	return nil
}

// Ready takes a pull request out of draft. It gives forge.ErrStale if the pull
// request was closed unmerged.
func (r *Repo) Ready(ctx context.Context, p forge.Pull) (err error) {
	known, current := r.open.recall(p.Number)
	if known.node == "" {
		if known, _, err = r.get(ctx, p.Number); err != nil {
			return err
		}
		current = true
	}
	if current && (known.State != forge.Open || !known.Draft) {
		return r.unlessClosed(known)
	}
	err = r.mutate(ctx, "mutation($id: ID!) { markPullRequestReadyForReview(input: {pullRequestId: $id}) { clientMutationId } }",
		map[string]string{"id": known.node})
	if err == nil {
		known.Draft = false
		r.open.learn(known)
		return nil
	}
	// It may have ended meanwhile, or only the answer was lost.
	if now, _, again := r.get(ctx, p.Number); again != nil {
		r.doubt(again)
	} else if now.State != forge.Open || !now.Draft {
		return r.unlessClosed(now)
	}
	return fmt.Errorf("marking #%d ready: %w", p.Number, err)
}

func (r *Repo) unlessClosed(p pull) error {
	if p.State == forge.Closed {
		r.doubt(forge.ErrStale)
		return fmt.Errorf("#%d is closed: %w", p.Number, forge.ErrStale)
	}
	return nil
}

// Close closes a pull request. It gives forge.ErrStale if that has been merged,
// or pushed to: whatever spoke for closing it was about another head.
func (r *Repo) Close(ctx context.Context, p forge.Pull) (err error) {
	defer func() { r.doubt(err) }()
	now, _, err := r.get(ctx, p.Number)
	if err != nil {
		return err
	}
	if now.State == forge.Open {
		if now.Head != p.Head {
			return fmt.Errorf("the head of #%d: %w", p.Number, forge.ErrStale)
		}
		if now, err = r.edit(ctx, p.Number, &gh.PullRequest{State: new("closed")}); err != nil {
			return fmt.Errorf("closing #%d: %w", p.Number, err)
		}
	}
	if now.State == forge.Merged {
		return fmt.Errorf("#%d has been merged: %w", p.Number, forge.ErrStale)
	}
	return nil
}

// doubt follows a write. If that failed, what ork remembers may be why, or may
// no longer be true, so the caller's next try must read afresh.
func (r *Repo) doubt(err error) {
	if err != nil {
		r.snapshot.drop()
	}
	if err != nil && !errors.Is(err, forge.ErrBlocked) {
		r.Refresh()
	}
}

// get also reports whether protection finds the pull request behind its base.
func (r *Repo) get(ctx context.Context, number int) (p pull, behind bool, err error) {
	h, err := r.locate(ctx)
	if err != nil {
		return pull{}, false, err
	}
	pr, _, err := r.api.PullRequests.Get(ctx, h.owner, h.name, number)
	if err != nil {
		return pull{}, false, fmt.Errorf("reading #%d: %w", number, err)
	}
	p = r.convert(pr)
	r.open.learn(p)
	return p, pr.GetMergeableState() == "behind", nil
}

func (r *Repo) edit(ctx context.Context, number int, change *gh.PullRequest) (pull, error) {
	h, err := r.locate(ctx)
	if err != nil {
		return pull{}, err
	}
	pr, _, err := r.api.PullRequests.Edit(ctx, h.owner, h.name, number, change)
	if err != nil {
		r.doubt(err)
		return pull{}, err
	}
	p := r.convert(pr)
	r.open.learn(p)
	return p, nil
}

func (r *Repo) convert(pr *gh.PullRequest) pull {
	p := forge.Pull{
		Number: pr.GetNumber(),
		State:  forge.Open,
		Title:  pr.GetTitle(),
		Body:   pr.GetBody(),
		Author: pr.GetUser().GetLogin(),
		Ours:   r.isBot(pr.GetUser()),
		Fork:   pr.GetHead().GetRepo().GetID() != r.id, // a deleted fork has no id
		Draft:  pr.GetDraft(),
		Branch: pr.GetHead().GetRef(),
		Base:   pr.GetBase().GetRef(),
		Head:   pr.GetHead().GetSHA(),
	}
	if p.Fork {
		p.Pushed = pr.GetHead().GetRepo().GetPushedAt().Time
	}
	// Lists leave out "merged", and until a merge its commit is only a test.
	if pr.MergedAt != nil {
		p.State, p.MergeCommit = forge.Merged, pr.GetMergeCommitSHA()
	} else if pr.GetState() != "open" {
		p.State = forge.Closed
	}
	return pull{Pull: p, node: pr.GetNodeID()}
}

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
