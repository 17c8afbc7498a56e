package web

import (
	"slices"

	"ork/app/ledger"
	"ork/checks/gate"
	"ork/checks/report"
)

// attemptsPage lists a goal's attempts, or with no goal, all.
func (r *request) attemptsPage(goal string, n int) (page, error) {
	p, path, all := page{Title: "Attempts", Section: "Attempts"}, "attempts", r.index.Attempts
	if goal != "" {
		p.Title, path, all = "Attempts on "+goal, goalPath(goal)+"/attempts", r.attemptsOf(goal)
		p.Crumbs = r.under(goal)
	}
	listed, links, err := pageOf(r, path, all, n)
	if err != nil {
		return p, err
	}
	t, err := r.attemptsTable(listed)
	p.Blocks = []block{{Text: []string{report.Count(len(all), "attempt") + ", newest first. Each measures one head against one base."}, Tables: tables(t), Links: links}}
	return p, err
}

func (r *request) attemptsOf(goal string) []ledger.Listing {
	return r.attemptsWhere(func(a ledger.Listing) bool { return a.Goal == goal })
}

func (r *request) attemptsWhere(wanted func(ledger.Listing) bool) (some []ledger.Listing) {
	for _, a := range r.index.Attempts {
		if wanted(a) {
			some = append(some, a)
		}
	}
	return some
}

// newest returns the last n, last first.
func newest[T any](all []T, n int) []T {
	last := slices.Clone(all[max(0, len(all)-n):])
	slices.Reverse(last)
	return last
}

// attemptsTable takes each verdict as it was recorded, with no replay.
func (r *request) attemptsTable(listed []ledger.Listing) (table, error) {
	t := table{Head: []string{"attempt", "verdict", "goal", "for", "subject", "effect", "trials", "started"}}
	for _, l := range listed {
		a, _, err := r.view.Attempt(l.Key)
		if err != nil {
			return t, err
		}
		v, err := r.view.LastVerdict(l.Key)
		if err != nil {
			return t, err
		}
		state, effect, trials := verdictBadge("", ""), cell{}, cell{}
		if v != nil {
			state, effect, trials = verdictBadge(v.State, v.Reason), cell{Text: mainEffect(a.Design.Claims, *v), Class: "whole"}, text(v.Trials)
		}
		t.Rows = append(t.Rows, []cell{r.attemptLink(l.Key), state, text(l.Goal), text(a.Purpose), r.subjectLink(a), effect, trials, when(a.Started)})
	}
	return t, nil
}

// attemptsBlock lists the newest of these, and is left out if there are none.
func (r *request) attemptsBlock(heading string, listed []ledger.Listing) ([]block, error) {
	if len(listed) == 0 {
		return nil, nil
	}
	t, err := r.attemptsTable(newest(listed, pageSize))
	return []block{{Heading: cell{Text: heading}, Tables: tables(t)}}, err
}

// mainEffect is that on the metric to improve, or else on the first.
func mainEffect(claims []gate.Claim, v gate.Verdict) string {
	i := max(0, slices.IndexFunc(claims, func(c gate.Claim) bool { return c.Aim == gate.Improve }))
	if i >= min(len(claims), len(v.Metrics)) || v.Metrics[i].Effect == nil {
		return ""
	}
	return report.MetricOf(claims[i], v.Metrics[i]).Summary()
}
