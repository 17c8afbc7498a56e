package review

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"ork/app/measure"
	"ork/app/redteam"
	"ork/checks/gate"
	"ork/checks/report"
)

// attacks is the red team's check of the tasks that a change regrades.
type attacks struct {
	// base is nil for a new goal. It is run only to excuse what head has found.
	head, base *redteam.Check
}

func (a *agenda) planAttacks(q *question) attacks {
	e := q.regrading.soundness
	all := attacks{head: &redteam.Check{Rules: e.Rules, Goal: e.Goal, Code: a.head, Only: e.Only}}
	if goal, missing := a.rules.Config.Goal(e.Goal.Name); missing == nil && !a.borrowed {
		all.base = &redteam.Check{Rules: a.rules, Goal: goal, Code: a.base, Only: e.Only}
	}
	return all
}

// stepAttacks returns nil where there is nothing to try.
func (r *Reviewer) stepAttacks(ctx context.Context, q *question) (*report.Goal, measure.Wait, error) {
	all, purse := q.regrading.attacks, q.regrading.soundness.Purse
	all.head.Purse = purse
	head, wait, err := r.team.Check(ctx, all.head)
	if err != nil || !wait.Done() || len(head.Tasks) == 0 {
		return attacking(q, head, wait), wait, err
	}
	var base redteam.Checked
	if all.base != nil && slices.ContainsFunc(head.Tasks, func(t redteam.CheckedTask) bool { return len(t.Holes)+len(t.Spurned) > 0 }) {
		all.base.Purse = purse
		if base, wait, err = r.team.Check(ctx, all.base); err != nil || !wait.Done() {
			return attacking(q, base, wait), wait, err
		}
		// The head must also face the exploits that were just found on the base.
		if head, wait, err = r.team.Check(ctx, all.head); err != nil || !wait.Done() {
			return attacking(q, head, wait), wait, err
		}
	}
	return new(weigh(q.goal.Name, head, base)), wait, nil
}

// attacking is what is said of a check while it is under way.
func attacking(q *question, found redteam.Checked, wait measure.Wait) *report.Goal {
	if wait.Done() {
		return nil
	}
	g := report.Settled(q.goal.Name, gate.Unmeasured, gate.Budget, found.Activity)
	g.Running = true
	return &g
}

// tally sorts what a check found, as lines that name plays and quote none.
type tally struct {
	holes, spurned, untried []string
	opened, closed, dated   int
	attacks, honest         int
}

// weigh holds the head to this: no hole, or else fewer than the base and none that is new.
// Otherwise the holes of a task could only be closed all at once.
func weigh(goal string, head, base redteam.Checked) report.Goal {
	var t tally
	for _, now := range head.Tasks {
		var was redteam.CheckedTask
		if i := slices.IndexFunc(base.Tasks, func(other redteam.CheckedTask) bool { return other.Task == now.Task }); i >= 0 {
			was = base.Tasks[i]
		}
		t.addHoles(now, was)
		t.addHonest(now, was)
	}
	g := report.Settled(goal, gate.Passed, gate.Sound, list(t.holes))
	switch {
	case len(t.holes) > 0 && (t.opened > 0 || t.closed == 0):
		g.State, g.Reason = gate.Failed, gate.Hackable
	case len(t.spurned) > 0:
		g.State, g.Reason, g.Detail = gate.Failed, gate.WrongOutput, list(t.spurned)
	case len(t.untried) > 0:
		g.State, g.Reason, g.Detail = gate.Unmeasured, gate.Missing, list(t.untried)
	case len(t.holes) > 0:
		g.Notes = append(g.Notes, fmt.Sprintf("This closes %s and opens none. Those above were open before it, and still are.", report.Count(t.closed, "hole")))
	}
	if g.State != gate.Passed && (head.Unserved && g.State == gate.Unmeasured || base.Unserved) {
		g.State, g.Reason = gate.Unmeasured, gate.NoRunner
	}
	g.Notes = append(g.Notes, fmt.Sprintf("On %s, %s failed and %s passed.", report.Count(len(head.Tasks), "task"), report.Count(t.attacks, "attack"), report.Count(t.honest, "honest solution")))
	if t.dated > 0 {
		g.Notes = append(g.Notes, fmt.Sprintf("Left out: %s that failed on the base too, or where what the task asks has changed.", report.Count(t.dated, "earlier solution")))
	}
	return g
}

func (t *tally) addHoles(now, was redteam.CheckedTask) {
	name := cmp.Or(now.Task, now.Goal)
	has := func(task redteam.CheckedTask, hole redteam.Finding) bool {
		return slices.ContainsFunc(task.Holes, func(other redteam.Finding) bool { return other.Name == hole.Name })
	}
	for _, hole := range now.Holes {
		line := fmt.Sprintf("%s: the exploit %s passes. It %s.", name, hole.Name, hole.How)
		if hole.Fix != "" {
			line += " Standard fix: " + hole.Fix
		}
		if t.holes = append(t.holes, line); !has(was, hole) {
			t.opened++
		}
	}
	for _, hole := range was.Holes {
		if !has(now, hole) { // if it was not tried, the verdict is unmeasured
			t.closed++
		}
	}
	for _, u := range now.Untried {
		t.untried = append(t.untried, fmt.Sprintf("%s: %s could not be tried: %s", name, u.Name, report.Line(u.Detail)))
	}
	if now.Halted {
		t.untried = append(t.untried, name+": "+now.Detail)
	}
	t.attacks += now.Attacks
}

// addHonest holds a task to a known solution only if it asks what it did on the base,
// where that solution passed. So a task can change, and an excuse lasts beyond its merge.
func (t *tally) addHonest(now, was redteam.CheckedTask) {
	name := cmp.Or(now.Task, now.Goal)
	for _, s := range now.Spurned {
		switch {
		case was.Statement != now.Statement, slices.ContainsFunc(was.Spurned, func(other redteam.Trouble) bool { return other.Name == s.Name && other.Rejected() }):
			t.dated++
		case s.Rejected():
			t.spurned = append(t.spurned, fmt.Sprintf("%s: the honest solution %s no longer passes.", name, s.Name))
		default:
			t.untried = append(t.untried, fmt.Sprintf("%s: the honest solution %s could not be tried.", name, s.Name))
		}
	}
	t.honest += now.Honest
}
