package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ork/app/ledger"
	"ork/app/measure"
	"ork/app/redteam"
	"ork/checks/gate"
	"ork/checks/report"
	"ork/checks/scope"
	"ork/recipes/config"
)

// question is what is asked about one goal.
type question struct {
	goal       *config.Goal
	settled    report.Goal
	experiment *measure.Experiment // nil if settled
	totals     *totals
	repair     *measure.Experiment
	regrading  *regrading
	suspicion  *redteam.Check // of the verifier behind a gain
	notes      []string
}

// checks lists all that the red team may be asked.
func (q *question) checks() []*redteam.Check {
	all := []*redteam.Check{q.suspicion}
	if q.regrading != nil {
		all = append(all, q.regrading.attacks.head, q.regrading.attacks.base)
	}
	return slices.DeleteFunc(all, func(c *redteam.Check) bool { return c == nil })
}

// experiments lists all that may be run to answer the question.
func (q *question) experiments() []*measure.Experiment {
	all := []*measure.Experiment{q.experiment, q.repair}
	if q.totals != nil {
		all = append(all, q.totals.head, q.totals.base)
	}
	if q.regrading != nil {
		all = append(all, q.regrading.soundness, q.regrading.kept)
	}
	return slices.DeleteFunc(all, func(e *measure.Experiment) bool { return e == nil })
}

func (a *agenda) askGoals() error {
	for i := range a.rules.Config.Goals {
		goal := &a.rules.Config.Goals[i]
		if alone := a.Aim == gate.Guard && a.Goal != "" || a.Purpose == ledger.ForReserve; alone && a.Goal != goal.Name {
			continue
		}
		q, err := a.ask(goal)
		if err != nil {
			return err
		}
		if goal.Name == a.Goal {
			a.questions = slices.Insert(a.questions, 0, q)
		} else {
			a.questions = append(a.questions, q)
		}
	}
	return a.askSoundness()
}

// enforces reports whether a goal's metrics can block the change. With the
// ledger lost all can, since it may have held a `/ork prove`.
func (a *agenda) enforces(goal *config.Goal) bool {
	return a.proposal() || a.halt != "" || goal.People == config.Require || a.caughtOn(goal.Name) || a.Aim == gate.Improve && goal.Name == a.Goal
}

// withheld returns the verdict on a goal that none of the change's code may be
// run for yet.
func (a *agenda) withheld(goal string) (_ report.Goal, withheld bool) {
	g := report.Settled(goal, gate.Unmeasured, gate.NotAsked, "")
	switch {
	case a.halt != "":
		g.Reason, g.Detail = gate.LedgerLost, a.halt
	case a.draft:
		g.Running = true
	case a.dear:
		g.Notes = []string{"Checking these cases takes a long time or calls a model, so ork waits to be asked."}
	case a.unknown():
		g.Notes = []string{"This comes from a fork, or from someone without write access. Read it before you ask: its `setup` runs with the network."}
	default:
		return g, false
	}
	return g, true
}

func (a *agenda) ask(goal *config.Goal) (*question, error) {
	aim := gate.Guard
	if a.Aim == gate.Improve && goal.Name == a.Goal {
		aim = gate.Improve
	}
	settled, err := a.settleGoal(goal, aim)
	if err != nil || settled.State != "" {
		return &question{goal: goal, settled: settled}, err
	}
	q := &question{goal: goal, experiment: &measure.Experiment{
		Rules: a.rules, Goal: goal, Base: a.base, Head: a.candidate(), Aim: aim, Purpose: cmp.Or(a.Purpose, ledger.ForGate),
		TrustSetup: a.Aim == gate.Guard || a.theirs, Apart: a.rollUp, Subject: a.Subject, Change: a.changeID,
		Background: a.proposal() || a.Purpose != "",
	}}
	if a.planRepair(q); aim == gate.Improve || a.caughtOn(goal.Name) {
		err = a.planSuspicion(q)
	}
	return q, err
}

// settleGoal returns the goal's verdict if that takes no trial, or else one
// with no state.
func (a *agenda) settleGoal(goal *config.Goal, aim gate.Aim) (report.Goal, error) {
	settled := func(state gate.State, reason gate.Reason, lines ...string) (report.Goal, error) {
		return report.Settled(goal.Name, state, reason, list(lines)), nil
	}
	switch {
	case aim == gate.Improve && a.proposal():
		outside, err := scope.Violations(a.rules.Config, goal, a.changes, a.head.Files)
		if err != nil {
			return report.Goal{}, err
		} else if len(outside) > 0 {
			return settled(gate.Failed, gate.OutOfScope, outside...)
		}
	case aim == gate.Improve:
	case len(a.changes) == 0:
		return settled(gate.Passed, gate.Identical)
	case !scope.Affects(a.rules.Config, goal, a.changes), a.blocking && !a.enforces(goal):
		return settled(gate.Passed, gate.Unaffected)
	case a.unasked && goal.People == config.Ask:
		return settled(gate.Unmeasured, gate.NotAsked)
	}
	if g, withheld := a.withheld(goal.Name); withheld {
		return g, nil
	}

	_, err := a.rules.Cases(goal)
	if g, unreachable := measure.Unreachable(goal.Name, err); unreachable {
		return g, nil
	}
	lacking, err := scope.Unsupported(goal, a.head.Files)
	if err != nil || len(lacking) == 0 {
		return report.Goal{}, err
	}
	lacking = slices.Insert(lacking, 0, "ork does not fetch these; commit them as plain files, or leave them out of `watch`:")
	if before, err := scope.Unsupported(goal, a.base.Files); err != nil {
		return report.Goal{}, err
	} else if len(before) > 0 {
		return settled(gate.Unmeasured, gate.BaseBroken, lacking...)
	}
	return settled(gate.Failed, gate.OutOfScope, lacking...)
}

// candidate is the head without the base's answers and verifier where it has
// only moved them. Anything else that it adds is measured, even if it lists that
// as its verifier.
func (a *agenda) candidate() measure.Side {
	head := a.head
	if a.newRules == nil || !scope.TouchesRules(a.rules.Config, a.changes) {
		return head
	}
	hidden := map[string]bool{} // by content
	for _, f := range a.base.Files.Filter(a.rules.Config.Hidden) {
		hidden[f.ID] = true
	}
	head.Files = head.Files.Filter(func(path string) bool {
		_, old := a.base.Files.Find(path)
		f, _ := a.head.Files.Find(path)
		return old || !hidden[f.ID] || !a.newRules.Config.Hidden(path)
	})
	return head
}

// list writes the first few lines.
func list(lines []string) string {
	const most = 20
	if len(lines) > most {
		lines = append(lines[:most:most], fmt.Sprintf("and %d more", len(lines)-most))
	}
	return strings.Join(lines, "\n")
}
