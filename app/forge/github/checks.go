package github

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"ork/app/forge"
	"ork/checks/gate"
)

const (
	// trustFor is how long what ork has posted is taken to be still there.
	trustFor = time.Hour
	// keepFor is how long a Re-run waits for its fresh runs.
	keepFor = 24 * time.Hour
)

// poster is a way to put checks on a commit: check runs, or commit statuses.
type poster interface {
	// fit gives what would be left of content once it is posted.
	fit(c content) content
	// read returns ork's newest run of each name.
	read(ctx context.Context, h home, head string) (map[string]run, error)
	// post adds a run, or changes the unfinished run id if that is not 0.
	post(ctx context.Context, h home, p forge.Pull, name string, id int64, c content) (run, error)
}

func (r *Repo) poster() poster {
	if r.app.workflowToken != "" {
		return statuses{r}
	}
	return checkRuns{r}
}

// board is ork's newest check run of each name on one commit.
type board struct {
	runs map[string]run
	read time.Time
	// doubted is set when runs may be wrong, and must be read again.
	doubted bool
	// spent lists the runs that were completed before a Re-run. They are replaced
	// even by one that says the same. rerun is set until they have been read.
	spent []int64
	rerun bool
}

func (b *board) expired() bool {
	age := time.Since(b.read)
	return age > keepFor || age > trustFor && !b.rerun && len(b.spent) == 0
}

// run is what is remembered of a check run.
type run struct {
	id         int64
	conclusion string // as in content
	says       digest
}

func newRun(id int64, c content) run { return run{id, c.conclusion, c.digest()} }

// content is what a check run says.
type content struct {
	conclusion     string // empty until it is completed
	title, summary string
	details        string // its page on the dashboard, if it has one; no part of what it says
}

func (c content) digest() digest { return digestOf(c.conclusion, c.title, c.summary) }

// Report posts checks on the pull request's head, in order, and then a
// non-empty comment in place of ork's last. Saying the same again costs no call.
// A p.Number of 0 means a bare commit, such as a merge group's, which has no
// place for a comment.
func (r *Repo) Report(ctx context.Context, p forge.Pull, checks []forge.Check, comment string) error {
	r.postMu.Lock()
	defer r.postMu.Unlock()
	for _, c := range checks {
		want, err := contentOf(c)
		if err == nil && r.app.details != nil {
			h, _ := r.locate(ctx) // the last known name will do
			want.details = r.app.details(h.owner+"/"+h.name, c)
		}
		if err == nil {
			err = r.postCheck(ctx, p, cut(c.Name, maxTitle), want)
		}
		if err != nil {
			return fmt.Errorf("posting %s on %.12s: %w", c.Name, p.Head, err)
		}
	}
	if comment == "" || p.Number == 0 {
		return nil
	}
	if err := r.postComment(ctx, p.Number, comment); err != nil {
		return fmt.Errorf("commenting on #%d: %w", p.Number, err)
	}
	return nil
}

// Abandon completes ork's unfinished runs on a commit as cancelled, so that
// they do not spin for ever.
func (r *Repo) Abandon(ctx context.Context, head, why string) error {
	r.postMu.Lock()
	defer r.postMu.Unlock()
	b, err := r.board(ctx, head)
	if err != nil {
		return err
	}
	why = cmp.Or(cut(why, maxSummary), "Cancelled")
	for _, name := range slices.Sorted(maps.Keys(b.runs)) {
		if b.runs[name].conclusion != "" {
			continue
		}
		if err := r.postCheck(ctx, forge.Pull{Head: head}, name, content{conclusion: "cancelled", title: cut(why, maxTitle), summary: why}); err != nil {
			return fmt.Errorf("cancelling %s on %.12s: %w", name, head, err)
		}
	}
	return nil
}

// Forget answers the Re-run button, which leaves the old runs standing: the
// next Report of each check on head posts a fresh run, even to say the same.
func (r *Repo) Forget(head string) {
	r.postMu.Lock()
	defer r.postMu.Unlock()
	r.boards[head] = &board{read: time.Now(), doubted: true, rerun: true}
}

func (r *Repo) postCheck(ctx context.Context, p forge.Pull, name string, want content) error {
	b, err := r.board(ctx, p.Head)
	if err != nil {
		return err
	}
	want = r.poster().fit(want)
	have := b.runs[name]
	if have.says == want.digest() && !slices.Contains(b.spent, have.id) {
		return nil
	}
	h, err := r.locate(ctx)
	if err != nil {
		return err
	}
	var unfinished int64
	if have.conclusion == "" {
		unfinished = have.id
	}
	posted, err := r.poster().post(ctx, h, p, name, unfinished, want)
	if err != nil {
		b.doubted = true // it may have gone through
		return err
	}
	b.runs[name] = posted
	return nil
}

func (r *Repo) board(ctx context.Context, head string) (*board, error) {
	b := cmp.Or(r.boards[head], &board{})
	if !b.doubted && time.Since(b.read) < trustFor {
		return b, nil
	}
	h, err := r.locate(ctx)
	if err != nil {
		return nil, err
	}
	runs, err := r.poster().read(ctx, h, head)
	if err != nil {
		return nil, fmt.Errorf("reading the checks of %.12s: %w", head, err)
	}
	if b.rerun {
		for _, run := range runs {
			if run.conclusion != "" {
				b.spent = append(b.spent, run.id)
			}
		}
	}
	*b = board{runs: runs, read: time.Now(), spent: b.spent}
	maps.DeleteFunc(r.boards, func(_ string, old *board) bool { return old.expired() })
	r.boards[head] = b
	return b, nil
}

// detailsURL is where a check's Details link leads. Unless it is given one,
// that is the App's home page.
func detailsURL(h home, p forge.Pull) string {
	if p.Number == 0 {
		return h.htmlURL + "/commit/" + p.Head
	}
	return fmt.Sprintf("%s/pull/%d", h.htmlURL, p.Number)
}

// contentOf never gives neutral or skipped, which satisfy a required check.
func contentOf(c forge.Check) (content, error) {
	title := cmp.Or(cut(c.Title, maxTitle), cut(c.Name, maxTitle))
	out := content{title: title, summary: cmp.Or(cut(c.Summary, maxSummary), title)}
	switch c.State {
	case "":
	case gate.Passed:
		out.conclusion = "success"
	case gate.Failed:
		out.conclusion = "failure"
	case gate.Unmeasured:
		out.conclusion = "action_required"
	default:
		return content{}, fmt.Errorf("%q is not a state", c.State)
	}
	return out, nil
}
