package web

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"ork/app/fleet"
	"ork/app/ledger"
	"ork/checks/report"
	"ork/recipes/plan"
	"ork/recipes/textfile"
	"ork/runner"
)

// mostRows bounds the runners, and the jobs, that the page lists.
const mostRows = 200

func (r *request) runnersPage(ctx context.Context) (page, error) {
	p := page{Title: "Runners and queue", Section: "Runners", Live: true}
	spent, err := r.view.Spend(r.Now())
	if err != nil {
		return p, err
	}
	today := block{Facts: []fact{
		{"Runners' time today", text(report.Seconds(spent.Seconds))}, {"Models today", text(plan.Usage{USD: spent.USD, Unpriced: spent.Unpriced}.Cost())},
	}}
	if r.Fleet == nil {
		today.Text = []string{"A clone has no fleet: each command runs its own trials, on this machine."}
		p.Blocks = []block{today}
	} else {
		activity, err := r.Fleet.Activity(ctx)
		if err != nil {
			return p, err
		}
		p.Blocks = []block{today, r.runnersBlock(activity.Runners), r.queueBlock(activity)}
	}
	open, err := r.unfinishedBlock()
	p.Blocks = append(p.Blocks, open)
	return p, err
}

func (r *request) runnersBlock(runners []fleet.Runner) block {
	b, t := titled("Runners"), table{Head: []string{"runner", "state", "machine", "GPUs", "labels", "last heard"}}
	for i, m := range runners[:min(len(runners), mostRows)] {
		name, state := fmt.Sprint("runner ", i+1), m.State
		if r.HeldOut { // names are those of the operator's machines
			name = m.ID + ", in " + m.Pool
		}
		if state == "busy" && m.Repo == "" {
			state = "busy elsewhere"
		}
		var gpus []string
		for _, g := range m.GPUs {
			gpus = append(gpus, g.Model)
		}
		machine := fmt.Sprintf("%s, %s, %s", m.Platform, report.Count(m.CPUs, "CPU"), textfile.Size(m.Memory))
		t.Rows = append(t.Rows, []cell{text(name), badge(state), text(machine), text(strings.Join(gpus, ", ")), text(strings.Join(m.Labels, ", ")), r.ago(m.Seen)})
	}
	if b.Tables = tables(t); len(runners) == 0 {
		b.Text = []string{"No runner that serves this repository has been heard from in the last day."}
	} else if len(runners) > mostRows {
		b.Notes = []string{"`ork runners` lists the other " + report.Count(len(runners)-mostRows, "runner") + "."}
	}
	return b
}

func (r *request) ago(t time.Time) cell {
	return cell{Text: max(r.Now().Sub(t), 0).Round(time.Second).String() + " ago", Class: "whole"}
}

func (r *request) queueBlock(activity fleet.Activity) block {
	b, t := titled("Queue"), table{Head: []string{"job", "state", "kind", "priority", "needs", "submitted"}}
	for _, j := range activity.Jobs[:min(len(activity.Jobs), mostRows)] {
		name, state := cell{Text: fmt.Sprintf("%.16s", j.ID), Class: "code"}, "waiting"
		if j.Attempt != "" {
			name = r.attemptLink(j.Attempt)
		}
		if j.Running > 0 {
			state = "running on " + report.Count(j.Running, "runner")
		}
		t.Rows = append(t.Rows, []cell{
			name, badge(state), text(strings.Replace(j.Kind, "attempt", "agent", 1)), text(map[bool]string{false: "people's work", true: "background"}[j.Background]),
			text(strings.Join(runner.Machine{}.Lacks(j.Needs), ", ")), r.ago(j.Submitted),
		})
	}
	if b.Tables = tables(t); len(t.Rows) == 0 {
		b.Text = []string{"This repository has no job."}
	}
	if activity.Others > 0 {
		b.Notes = []string{"Other repositories have " + report.Count(activity.Others, "job") + " waiting."}
	}
	return b
}

// unfinishedBlock is what the ledger says is open. That may be running, waiting, or interrupted.
func (r *request) unfinishedBlock() (block, error) {
	iterations := table{Head: []string{"iteration", "stage", "started"}}
	for _, goal := range slices.Sorted(maps.Keys(r.index.Iterations)) {
		for _, it := range newest(r.index.Iterations[goal], 1) {
			if it.Open() {
				iterations.Rows = append(iterations.Rows, []cell{{Text: it.Name(), Href: r.href(iterationPath(it.Iteration))}, badge(it.Stage), when(it.Started)})
			}
		}
	}
	var open []ledger.Listing
	for _, a := range newest(r.index.Attempts, pageSize) {
		if v, err := r.view.LastVerdict(a.Key); err != nil {
			return block{}, err
		} else if v == nil {
			open = append(open, a)
		}
	}
	attempts, err := r.attemptsTable(open)
	b := titled("Unfinished work")
	if b.Tables = tables(iterations, attempts); len(b.Tables) == 0 {
		b.Text = []string{"There is none."}
	} else {
		b.Notes = []string{"An attempt that was interrupted, or is no longer wanted, stays unfinished."}
	}
	return b, err
}
