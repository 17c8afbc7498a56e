package github

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	gh "github.com/google/go-github/v93/github"

	"ork/app/forge"
	"ork/checks/gate"
)

const (
	// trustFor is how long what ork has posted is taken to be still there.
	trustFor = 10 * time.Minute
	// keepFor is how long an unused board stays in memory.
	keepFor = 24 * time.Hour
)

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

type run struct {
	id int64
	content
}

// content is what a check run says.
type content struct {
	conclusion     string // empty until it is completed
	title, summary string
}

// Report posts checks on the pull request's head, in order, and then a
// non-empty comment in place of ork's last. Saying the same again costs no call.
func (r *Repo) Report(ctx context.Context, p forge.Pull, checks []forge.Check, comment string) error {
	r.postMu.Lock()
	defer r.postMu.Unlock()
	for _, c := range checks {
		if err := r.postCheck(ctx, p, c); err != nil {
			return fmt.Errorf("posting %s on #%d: %w", c.Name, p.Number, err)
		}
	}
	if comment == "" {
		return nil
	}
	if err := r.postComment(ctx, p.Number, comment); err != nil {
		return fmt.Errorf("commenting on #%d: %w", p.Number, err)
	}
	return nil
}

// Checks returns ork's newest run of each name on a commit, sorted by name.
// Only ork can change them, so it answers from memory where it can.
func (r *Repo) Checks(ctx context.Context, head string) ([]forge.Check, error) {
	r.postMu.Lock()
	defer r.postMu.Unlock()
	b, err := r.board(ctx, head)
	if err != nil {
		return nil, err
	}
	var checks []forge.Check
	for _, name := range slices.Sorted(maps.Keys(b.runs)) {
		run := b.runs[name]
		checks = append(checks, forge.Check{Name: name, State: stateOf(run.conclusion), Title: run.title, Summary: run.summary})
	}
	return checks, nil
}

// Forget answers the Re-run button, which leaves the old runs standing: the
// next Report of each check on head posts a fresh run, even to say the same.
func (r *Repo) Forget(head string) {
	r.postMu.Lock()
	defer r.postMu.Unlock()
	r.boards[head] = &board{read: time.Now(), doubted: true, rerun: true}
}

func (r *Repo) postCheck(ctx context.Context, p forge.Pull, c forge.Check) error {
	want, err := contentOf(c)
	if err != nil {
		return err
	}
	b, err := r.board(ctx, p.Head)
	if err != nil {
		return err
	}
	name := cut(c.Name, maxTitle)
	have, exists := b.runs[name]
	if exists && have.content == want && !slices.Contains(b.spent, have.id) {
		return nil
	}
	h, err := r.locate(ctx)
	if err != nil {
		return err
	}

	// Unless it is given another, the Details link leads to the App's home page.
	details := fmt.Sprintf("%s/pull/%d", h.htmlURL, p.Number)
	output := &gh.CheckRunOutput{Title: &want.title, Summary: &want.summary}
	state, conclusion := "in_progress", (*string)(nil)
	if want.conclusion != "" {
		state, conclusion = "completed", &want.conclusion
	}
	var posted *gh.CheckRun
	if exists && have.conclusion == "" {
		posted, _, err = r.api.Checks.UpdateCheckRun(ctx, h.owner, h.name, have.id, gh.UpdateCheckRunOptions{
			Name: name, Status: &state, Conclusion: conclusion, Output: output,
		})
	} else {
		posted, _, err = r.api.Checks.CreateCheckRun(ctx, h.owner, h.name, gh.CreateCheckRunOptions{
			Name: name, HeadSHA: p.Head, Status: &state, Conclusion: conclusion, Output: output, DetailsURL: &details,
		})
	}
	if err != nil {
		b.doubted = true // it may have gone through
		return err
	}
	b.runs[name] = run{posted.GetID(), want}
	if posted.GetConclusion() != want.conclusion {
		// The run had been completed behind ork's back, and cannot be reopened.
		b.doubted = true
		return fmt.Errorf("GitHub left the run as %q", posted.GetConclusion())
	}
	return nil
}

func (r *Repo) board(ctx context.Context, head string) (*board, error) {
	b := cmp.Or(r.boards[head], &board{})
	if !b.doubted && time.Since(b.read) < trustFor {
		return b, nil
	}
	runs, err := r.readRuns(ctx, head)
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
	b.runs, b.read, b.doubted, b.rerun = runs, time.Now(), false, false
	maps.DeleteFunc(r.boards, func(_ string, old *board) bool { return time.Since(old.read) > keepFor })
	r.boards[head] = b
	return b, nil
}

// readRuns picks the newest itself: GitHub's "latest" can give several.
func (r *Repo) readRuns(ctx context.Context, head string) (map[string]run, error) {
	h, err := r.locate(ctx)
	if err != nil {
		return nil, err
	}
	runs := map[string]run{}
	ours := &gh.ListCheckRunsOptions{AppID: &r.app.id, Filter: new("all"), ListOptions: fullPages()}
	for c, err := range r.api.Checks.ListCheckRunsForRefIter(ctx, h.owner, h.name, head, ours) {
		if err != nil {
			return nil, err
		}
		if c.GetApp().GetID() == r.app.id && c.GetID() > runs[c.GetName()].id {
			runs[c.GetName()] = run{c.GetID(), content{c.GetConclusion(), c.GetOutput().GetTitle(), c.GetOutput().GetSummary()}}
		}
	}
	return runs, nil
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

func stateOf(conclusion string) gate.State {
	switch conclusion {
	case "":
		return ""
	case "success":
		return gate.Passed
	case "failure":
		return gate.Failed
	default:
		return gate.Unmeasured
	}
}
