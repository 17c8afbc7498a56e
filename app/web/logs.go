package web

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"ork/app/ledger"
	"ork/app/measure"
	"ork/checks/report"
)

// Bounds on an attempt's logs.
const (
	mostEvents = 200
	mostFaults = 30
	mostQuoted = 64 << 10
)

func (r *request) logsBlock(ctx context.Context, t measure.Trace, detailed bool) (block, error) {
	b := titled("Logs")
	b.Notes = []string{"Every trial is in git: git show " + ledger.Branch + ":" + ledger.AttemptDir(t.Key) + "/"}
	if !detailed {
		b.Text, b.Notes = []string{r.withheld("the logs, which can quote held-out cases")}, nil
		return b, nil
	}
	b.Tables, b.Quotes = tables(eventsTable(t.Events)), faults(t)
	if r.Fleet == nil || !r.HeldOut || len(t.Events) == 0 {
		return b, nil
	}
	until := r.Now()
	if !t.Report.Running {
		until = t.Events[len(t.Events)-1].Time
	}
	logs, err := r.Fleet.Logs(ctx, t.Key, t.Started.Add(-time.Minute), until.Add(time.Minute))
	var said strings.Builder
	for _, log := range logs {
		for line := range strings.Lines(log.Text) {
			fmt.Fprintf(&said, "%s %s %s\n", log.Time.Format(time.TimeOnly), log.Runner, strings.TrimSuffix(line, "\n"))
		}
	}
	b.Quotes = append(b.Quotes, quotes(quote{Title: "What the runners said, which is kept for a day", Text: tail(said.String()), Folded: true})...)
	return b, err
}

func eventsTable(events []ledger.Event) table {
	t := table{Title: report.Count(len(events), "event"), Head: []string{"time", "event", "what"}, Folded: true}
	if len(events) > mostEvents {
		t.Rest, events = fmt.Sprintf("These are the last %d.", mostEvents), events[len(events)-mostEvents:]
	}
	for _, e := range events {
		var what string
		switch {
		case e.Verdict != nil:
			what = fmt.Sprintf("%s (%s)", e.Verdict.State, e.Verdict.Reason)
		case e.Halt != nil:
			what = "halted: " + string(e.Halt.Reason)
		case e.Kind == ledger.Results:
			what = report.Count(len(e.Pairs), "pair") + " in " + report.Seconds(e.Seconds)
		case e.Kind == ledger.Batch:
			what = report.Count(len(e.Pairs), "pair") + " scheduled"
		}
		t.Rows = append(t.Rows, []cell{{Text: e.Time.UTC().Format(time.DateTime), Class: "whole"}, text(e.Kind), text(what)})
	}
	return t
}

// faults quotes what builds and trials printed as they went wrong, each thing once.
func faults(t measure.Trace) (all []quote) {
	seen := map[quote]bool{}
	add := func(title, said string) {
		if q := (quote{Title: title, Text: tail(said), Folded: len(all) >= 3}); strings.TrimSpace(said) != "" && len(all) < mostFaults && !seen[quote{Title: title, Text: said}] {
			all, seen[quote{Title: title, Text: said}] = append(all, q), true
		}
	}
	for _, e := range t.Events {
		if e.Halt != nil {
			add("Halted: "+string(e.Halt.Reason), e.Halt.Detail)
		}
		for _, p := range e.Pairs {
			name := report.Line(caseID(t, p))
			add(name+", void", p.Void)
			for i, trial := range []*ledger.Trial{p.Base, p.Head} {
				if trial != nil {
					add(name+" on the "+[]string{"base", "head"}[i], strings.TrimSpace(cmp.Or(trial.Detail, string(trial.Gap))+"\n"+trial.Why+"\n"+trial.Said))
				}
			}
		}
	}
	return all
}

func tail(said string) string {
	if len(said) > mostQuoted {
		return "[...]" + strings.ToValidUTF8(said[len(said)-mostQuoted:], "")
	}
	return said
}
