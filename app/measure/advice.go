package measure

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"ork/app/ledger"
	"ork/checks/gate"
	"ork/checks/report"
	"ork/recipes"
	"ork/recipes/cases"
	"ork/recipes/plan"
	"ork/runner"
)

// Advice is an attempt of its own, begun once the verdict is in the ledger. So
// whatever becomes of a grader, it shares no job, trial or budget with the gate.

// advice returns the experiment that gathers advice on e, or nil if there is none to have.
func (e *Experiment) advice() (*Experiment, error) {
	if e.advised != nil || e.Purpose != ledger.ForGate || e.Goal.Advice.Grader == "" || e.identical() {
		return e.advised, nil
	}
	a := *e
	a.Purpose, a.stage, a.key = ledger.ForAdvice, nil, ""
	if err := a.prepare(); err != nil || len(a.stage.cases) == 0 {
		return nil, err
	}
	e.advised = &a
	return e.advised, nil
}

// AdviceUSD is the most that advice on the experiment may cost, beside its own budget.
func (e *Experiment) AdviceUSD() (float64, error) {
	set, err := e.Rules.Cases(e.Goal)
	if err != nil || e.Purpose != ledger.ForGate || len(e.advisable(set)) == 0 {
		return 0, err
	}
	return e.Goal.Advice.USD, nil
}

// advisable picks the held-out cases that a grader has something to say of.
func (e *Experiment) advisable(set cases.Set) []cases.Case {
	adviser, ok := recipes.For(e.Goal).(recipes.Adviser)
	return slices.DeleteFunc(slices.Concat(set.Heldout, set.Ungraded), func(c cases.Case) bool { return !ok || !adviser.Advises(e.Goal, c) })
}

// stepAdvice adds advice to g, which is the verdict on e.
func (m *Measurer) stepAdvice(ctx context.Context, e *Experiment, g report.Goal) (report.Goal, Wait, error) {
	// Where nothing could be run for the gate, the same would happen again.
	if slices.Contains([]gate.Reason{gate.NoRunner, gate.BaseBroken, gate.BuildFailed, gate.Missing}, g.Reason) {
		return g, Wait{}, nil
	}
	asking, err := e.advice()
	if asking == nil {
		return g, Wait{}, err
	}
	got, wait, err := m.step(ctx, asking)
	if g.Advice = got.Advice; g.Advice == nil { // no runner has the grader
		g.Advice = &report.Advice{Wanted: len(asking.stage.cases), Trouble: got.Detail}
	}
	if !got.Running && g.Advice.Cases < g.Advice.Wanted {
		g.Advice.Trouble = cmp.Or(g.Advice.Trouble, "a cap on hours, on the day's spending or on this run's cut it short")
	}
	if g.Advice.Grader = e.Goal.Advice.Grader; !wait.Done() { // or else a merge could come before it
		g.State, g.Reason, g.Final, g.Running = gate.Unmeasured, gate.Budget, false, true
	}
	return g, wait, err
}

// planAdvice puts both sides in one plan, since the grader needs both answers.
func (e *Experiment) planAdvice(base, head plan.Trial) runner.Pair {
	return runner.Pair{e.stage.recipe.(recipes.Adviser).PlanAdvice(e.Goal, [2]plan.Trial{base, head}), {Trust: plan.Isolated}}
}

// readAdvice keeps the opinion on the pair, where no judge is shown it.
func (e *Experiment) readAdvice(p *ledger.Pair, outcome plan.Outcome) {
	p.Base, p.Head = &ledger.Trial{}, &ledger.Trial{}
	if opinion, trouble := e.stage.recipe.(recipes.Adviser).ReadAdvice(outcome); trouble == "" {
		p.Opinion = &opinion
	} else {
		p.Head.Gap, p.Head.Detail = gate.NotVerified, trouble
	}
}

func (a *attempt) noteAdvice(p ledger.Pair) {
	switch {
	case p.Case < 0 || p.Case >= len(a.caseIDs): // the judge refuses it
	case p.Opinion != nil:
		a.advice.Add(a.caseIDs[p.Case], *p.Opinion)
	case p.Head != nil:
		a.advice.Trouble = fmt.Sprintf("case %q: %s", a.caseIDs[p.Case], p.Head.Detail)
	default:
		a.advice.Trouble = fmt.Sprintf("case %q: %s", a.caseIDs[p.Case], p.Void)
	}
}

// reportAdvice says what an attempt for advice has gathered, and why that is not all.
func (a *attempt) reportAdvice() *report.Advice {
	advice := a.advice
	advice.Attempt, advice.Wanted, advice.Seconds, advice.Usage = a.Key, a.Design.Cases, a.used.Seconds, a.usage
	switch {
	case a.verdict == nil || advice.Cases == advice.Wanted:
		advice.Trouble = ""
	case a.halt != nil:
		advice.Trouble = a.halt.Detail
	case a.outOfMoney():
		advice.Trouble = fmt.Sprintf("its cap of %s cut it short; `advice_usd` in the goal's `with` sets that", plan.Dollars(a.allowed.USD))
	}
	return &advice
}
