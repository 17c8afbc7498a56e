package web

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"ork/app/ledger"
	"ork/checks/report"
)

func (r *request) goalsPage() (page, error) {
	p := page{Title: "Goals", Section: "Goals"}
	goals := slices.Sorted(maps.Keys(r.index.Iterations))
	iterated := func(goal string) int { return min(len(r.index.Iterations[goal]), 1) }
	slices.SortStableFunc(goals, func(a, b string) int { return iterated(b) - iterated(a) })
	for _, goal := range goals {
		b, err := r.standing(goal)
		if err != nil {
			return p, err
		}
		b.Heading = cell{Text: goal, Href: r.href(goalPath(goal))}
		p.Blocks = append(p.Blocks, b)
	}
	if len(p.Blocks) == 0 {
		p.Blocks = []block{{Text: []string{"Nothing is recorded yet. A goal appears here with its first attempt or iteration."}}}
		return p, nil
	}
	latest, err := r.attemptsTable(newest(r.index.Attempts, 10))
	b := titled("Latest attempts")
	b.Tables, b.Links = tables(latest), []cell{{Text: "All attempts", Href: r.href("attempts")}}
	p.Blocks = append(p.Blocks, b)
	return p, err
}

// standing is what a goal has come to.
func (r *request) standing(goal string) (block, error) {
	record, err := r.view.Goal(goal)
	if err != nil {
		return block{}, err
	}
	iterations := r.index.Iterations[goal]
	stages := map[ledger.Stage]int{}
	for _, it := range iterations {
		stages[it.Stage]++
	}
	var b block
	if t := record.Total; t != nil && t.State != "" { // first, as nothing chose by these cases
		name := "Total on reserve cases"
		if len(record.Unsummed) > 0 || record.Summing != nil {
			name += ", before the latest changes"
		}
		b.Facts = facts(fact{name, r.outcome(&t.Outcome)}, fact{"Its effect", text(t.Effect)})
	}
	if gains := r.gainsOf(iterations); len(gains.steps) > 0 {
		b.Facts = append(b.Facts, fact{"Gain in " + gains.claim.Metric, cell{Text: gains.now().Bounded(), Class: "lead"}})
		b.Plots = append(b.Plots, gains.plot())
		b.Notes = []string{gains.source()}
	}
	if len(iterations) > 0 {
		b.Facts = append(b.Facts, fact{"Iterations", text(len(iterations))}, fact{"Merges", text(stages[ledger.Merged] + stages[ledger.Reverted])}, fact{"Reverts", text(stages[ledger.Reverted])})
	}
	b.Facts = append(b.Facts, fact{"Attempts", cell{Text: fmt.Sprint(len(r.attemptsOf(goal))), Href: r.href(goalPath(goal) + "/attempts")}})
	if pause := record.Pause; pause != nil {
		b.Verdict = &verdict{badge("paused"), sentence(cmp.Or(pause.Why, "by "+pause.By))}
	}
	return b, nil
}

func (r *request) goalPage(goal string, n int) (page, error) {
	p := page{Title: goal, Section: "Goals", Crumbs: []cell{{Text: "Goals", Href: r.href("")}}}
	iterations, links, err := pageOf(r, goalPath(goal), r.index.Iterations[goal], n)
	if err != nil {
		return p, err
	}
	standing, err := r.standing(goal)
	if err != nil {
		return p, err
	}
	list, t := titled("Iterations"), table{Head: []string{"iteration", "stage", "hypothesis", "effect", "verdict", "started"}}
	for _, it := range iterations {
		effect, err := r.effectOf(it)
		if err != nil {
			return p, err
		}
		row := []cell{{Text: it.Name(), Href: r.href(iterationPath(it.Iteration))}, badge(it.Stage), {Text: report.Line(cmp.Or(it.Hypothesis, it.Note)), Class: "prose"}, effect, {}, when(it.Started)}
		if it.State != "" {
			row[4] = verdictBadge(it.State, it.Reason)
		}
		t.Rows = append(t.Rows, row)
	}
	if list.Tables, list.Links = tables(t), links; len(iterations) == 0 {
		list.Text = []string{"There has been none. So far this goal has only measured changes that others made."}
	}
	p.Blocks = []block{standing, list}
	return p, nil
}

func (r *request) effectOf(it ledger.Indexed) (cell, error) {
	gain, err := it.Gain, error(nil)
	if gain == nil {
		gain, err = r.view.Gain(it.Goal, it.Attempts)
	}
	if gain == nil {
		return cell{}, err
	}
	return cell{Text: report.MetricOf(gain.Claim, gain.MetricResult).Bounded(), Href: r.href(attemptPath(gain.Attempt)), Class: "whole"}, nil
}
