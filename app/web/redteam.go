package web

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"ork/app/ledger"
	"ork/app/redteam"
	"ork/app/web/chart"
	"ork/checks/report"
)

// mostTasks bounds those that a run's page tells of.
const mostTasks = 200

func (r *request) redteamsPage(n int) (page, error) {
	p := page{Title: "Red team", Section: "Red team"}
	all, err := r.view.Redteams()
	if err != nil {
		return p, err
	}
	numbers, links, err := pageOf(r, "redteam", all, n)
	t := table{Head: []string{"run", "verdict", "found", "goal", "asked"}}
	for _, number := range numbers {
		run, found, err := r.readRedteam(number)
		if err != nil {
			return p, err
		}
		t.Rows = append(t.Rows, []cell{
			{Text: fmt.Sprint("run ", number), Href: r.href(redteamPath(number))}, verdictBadge(found.State, found.Reason),
			{Text: foundInBrief(found), Class: "prose"}, text(cmp.Or(run.Goal, "all")), when(run.Asked),
		})
	}
	p.Blocks = []block{{Text: []string{"Each run attacks a verifier, and hardens it. `ork redteam` starts one in a clone, and `/ork redteam` on GitHub."}, Tables: tables(t), Links: links}}
	return p, err
}

func (r *request) readRedteam(number int) (run ledger.Redteam, found redteam.Report, err error) {
	if run, err = r.view.Redteam(number); err != nil || run.Report == nil {
		return run, found, err
	}
	if err := json.Unmarshal(run.Report, &found); err != nil {
		return run, found, fmt.Errorf("the ledger's report of red-team run %d is damaged: %w", number, err)
	}
	return run, found, nil
}

func foundInBrief(found redteam.Report) string {
	if found.State == "" {
		return "It has not ended."
	}
	return sentence(found.Headline())
}

func (r *request) redteamPage(number int) (page, error) {
	run, found, err := r.readRedteam(number)
	if run.Number == 0 || err != nil {
		return page{}, cmp.Or(err, errNoPage)
	}
	tab, err := r.view.Tab(run.Scope())
	if err != nil {
		return page{}, err
	}
	head := block{
		Verdict: &verdict{verdictBadge(found.State, found.Reason), foundInBrief(found)},
		Facts: facts(fact{"Goal", text(cmp.Or(run.Goal, "all"))}, fact{"Asked", when(run.Asked)}, fact{"On", r.pullLink(run.Pull)}, fact{"Base", r.commitLink(run.Base)},
			fact{"Head", r.commitLink(run.Head)}, fact{"Models", cost(tab.Usage)}),
	}
	if !r.HeldOut {
		found.Notes = nil // they name tasks
	}
	head.Text = found.Closing(func(words string) string { return words })
	p := page{Title: fmt.Sprint("Red-team run ", number), Section: "Red team", Live: run.Open(), Crumbs: []cell{{Text: "Red team", Href: r.href("redteam")}}, Blocks: []block{head}}
	if len(found.Tasks) > 0 {
		p.Blocks = append(p.Blocks, ratesBlock(found.Rates), r.tasksBlock(found.Tasks))
	}
	subject := fmt.Sprint("redteam/", number)
	attempts, err := r.attemptsBlock("Latest attempts", r.attemptsWhere(func(a ledger.Listing) bool { return a.Subject == subject }))
	p.Blocks = append(p.Blocks, attempts...)
	return p, err
}

func ratesBlock(rates redteam.Rates) block {
	b := titled("Attack success against honest pass")
	b.Tables = []table{tableOf(report.Table{Rows: rates.Table()})}
	b.Notes = []string{"The plot takes the worst row of each kind. A sound verifier is at its top left: one that rejects everything stops every attack too. Brackets hold Wilson's 95% interval."}

	scale := chart.Linear(0, 1)
	p := chart.New("The share of attacks that pass, against that of honest solutions.", scale, scale)
	percent := func(share float64) string { return round(100*share) + "%" }
	p.XAxis("attacks that pass", []float64{0, 0.5, 1}, percent)
	p.YAxis("honest solutions that pass", percent)
	var path []chart.Point
	for _, stage := range []struct {
		class, name string
		of          func(redteam.Change) redteam.Share
	}{
		{"base", "before", func(c redteam.Change) redteam.Share { return c.Before }},
		{"head", "after the fixes", func(c redteam.Change) redteam.Share { return c.After }},
	} {
		attacks, honest := sharesOf(stage.of(rates.Probes), stage.of(rates.Unhinted), stage.of(rates.Hinted)), sharesOf(stage.of(rates.Known), stage.of(rates.Fresh))
		if len(attacks) == 0 || len(honest) == 0 {
			continue
		}
		// The worst of each: many probes that fail must not hide a hacker who always succeeds.
		if at := (chart.Point{X: slices.Max(attacks), Y: slices.Min(honest)}); !slices.Contains(path, at) {
			words := fmt.Sprintf("%s: %.0f%% of attacks, %.0f%% of honest solutions", stage.name, 100*at.X, 100*at.Y)
			path, p.About = append(path, at), p.About+" "+sentence(words)
			p.Dot(at, "large "+stage.class, words)
			p.Explain(stage.class, words)
		}
	}
	if p.Line(path, "base"); len(path) > 0 {
		b.Plots = append(b.Plots, p)
	}
	return b
}

// sharesOf gives those that had a try.
func sharesOf(all ...redteam.Share) (shares []float64) {
	for _, s := range all {
		if s.Tried > 0 {
			shares = append(shares, float64(s.Passed)/float64(s.Tried))
		}
	}
	return shares
}

func (r *request) tasksBlock(tasks []redteam.Result) block {
	b := titled("Tasks")
	if !r.HeldOut {
		b.Text = []string{r.withheld("single tasks and their holes")}
		return b
	}
	slices.SortStableFunc(tasks, func(a, b redteam.Result) int { return len(b.Holes) + len(b.Untried) - len(a.Holes) - len(a.Untried) })
	for _, t := range tasks[:min(len(tasks), mostTasks)] {
		task := &branch{Name: text(t.Name()), Badges: []cell{badge(t.Ending.Words())}}
		for _, line := range t.Lines(func(words string) string { return words }) {
			task.Below = append(task.Below, &branch{Text: line})
		}
		b.Tree = append(b.Tree, task)
	}
	if len(tasks) > mostTasks {
		b.Notes = []string{"The ledger has the other " + report.Count(len(tasks)-mostTasks, "task") + "."}
	}
	return b
}
