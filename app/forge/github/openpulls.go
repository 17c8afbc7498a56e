package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	gh "github.com/google/go-github/v93/github"

	"ork/app/forge"
)

// pull is a pull request with its name in GraphQL.
type pull struct {
	forge.Pull
	node string
	// doubted is set if a Refresh has come since it was read.
	doubted bool
}

// openPulls remembers the open pull requests.
type openPulls struct {
	mu      sync.Mutex
	pages   []page[pull] // as GitHub last listed them
	pulls   []pull       // the same with all that ork has learnt since, oldest first
	current bool
	// GitHub's lists can lag behind its other answers.
	merged []int          // merged, but perhaps still listed
	opened map[string]int // by branch: opened by ork, and not yet listed
}

// Refresh says that pull requests may have changed, so that they are read again.
func (r *Repo) Refresh() {
	r.open.mu.Lock()
	defer r.open.mu.Unlock()
	r.open.current = false
	for i := range r.open.pulls {
		r.open.pulls[i].doubted = true
	}
}

// Pulls returns the open pull requests, oldest first, as of the last Refresh
// and ork's own writes. One whose head GitHub no longer has is left out until
// the list catches up. With an error, it returns those that could be fetched.
func (r *Repo) Pulls(ctx context.Context) ([]forge.Pull, error) {
	open, err := r.listOpen(ctx)
	if err != nil {
		return nil, err
	}
	var pulls []forge.Pull
	for _, p := range open {
		pulls = append(pulls, p.Pull)
	}
	if err := r.fetchPulls(ctx, pulls...); err == nil {
		return pulls, nil
	} else if !aboutContent(err) {
		return nil, err
	}
	var errs error
	pulls = slices.DeleteFunc(pulls, func(p forge.Pull) bool {
		err := r.fetchPulls(ctx, p)
		if lacksCommit(err) {
			r.Refresh()
		} else if err != nil {
			errs = errors.Join(errs, fmt.Errorf("#%d: %w", p.Number, err))
		}
		return err != nil
	})
	return pulls, errs
}

// listOpen goes oldest first, so that one opened meanwhile does not shift the pages.
func (r *Repo) listOpen(ctx context.Context) ([]pull, error) {
	o := &r.open
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.current {
		return slices.Clone(o.pulls), nil
	}
	h, err := r.locate(ctx)
	if err != nil {
		return nil, err
	}
	pages, err := readPages(ctx, r.api, h.path()+"/pulls?state=open&sort=created&direction=asc", o.pages, math.MaxInt,
		func(sent []*gh.PullRequest) (pulls []pull, _ bool) {
			for _, pr := range sent {
				pulls = append(pulls, r.convert(pr))
			}
			return pulls, false
		})
	if err != nil {
		return nil, fmt.Errorf("listing pull requests: %w", err)
	}
	listed := itemsOf(pages)
	slices.SortFunc(listed, byNumber)
	o.pages, o.current = pages, true
	o.pulls = slices.CompactFunc(listed, func(a, b pull) bool { return a.Number == b.Number })
	o.merged = slices.DeleteFunc(o.merged, func(number int) bool { return o.index(number) < 0 })
	o.pulls = slices.DeleteFunc(o.pulls, func(p pull) bool { return slices.Contains(o.merged, p.Number) })
	for branch, number := range o.opened {
		if o.index(number) >= 0 {
			delete(o.opened, branch)
		}
	}
	return slices.Clone(o.pulls), nil
}

func byNumber(a, b pull) int { return cmp.Compare(a.Number, b.Number) }

func (o *openPulls) index(number int) int {
	return slices.IndexFunc(o.pulls, func(p pull) bool { return p.Number == number })
}

// recall returns what is remembered of a pull request, if anything, and
// whether that can be relied on.
func (o *openPulls) recall(number int) (p pull, current bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if i := o.index(number); i >= 0 {
		return o.pulls[i], !o.pulls[i].doubted
	}
	return pull{}, false
}

// learn takes in a pull request as GitHub has just given it.
func (o *openPulls) learn(p pull) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.pulls = slices.DeleteFunc(o.pulls, func(old pull) bool { return old.Number == p.Number })
	if p.State == forge.Open {
		o.pulls = append(o.pulls, p)
		slices.SortFunc(o.pulls, byNumber)
	} else if p.State == forge.Merged && !slices.Contains(o.merged, p.Number) {
		o.merged = append(o.merged, p.Number)
	}
}

// pushed has the pull requests from one of the repository's branches follow it.
func (o *openPulls) pushed(branch, head string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for i, p := range o.pulls {
		if !p.Fork && p.Branch == branch {
			o.pulls[i].Head = head
		}
	}
}

func (o *openPulls) noteOpened(p pull) {
	o.learn(p)
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.opened == nil {
		o.opened = map[string]int{}
	}
	o.opened[p.Branch] = p.Number
}

// unlisted gives the number of a pull request that ork has opened from a
// branch, and that no list has shown yet, or 0.
func (o *openPulls) unlisted(branch string) int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.opened[branch]
}
