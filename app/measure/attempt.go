package measure

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"ork/app/ledger"
	"ork/checks/advice"
	"ork/checks/gate"
	"ork/checks/report"
	"ork/checks/roll"
	"ork/checks/soundness"
	"ork/recipes"
	"ork/recipes/plan"
	"ork/runner"
)

// judge says which pairs an attempt needs, and what they show.
type judge interface {
	Next(most int) []gate.Slot
	Ahead(least, most int) []gate.Slot
	Add(pairs []gate.Pair) error
	Verdict() gate.Verdict
	Stop()
	Rerun()
}

func judgeOf(a ledger.Attempt) judge {
	switch a.Purpose {
	case ledger.ForSoundness:
		return soundness.New(a.Design)
	case ledger.ForAttack, ledger.ForHonest:
		return soundness.NewContest(a.Design, a.Purpose == ledger.ForHonest)
	case ledger.ForAdvice:
		return advice.New(a.Design)
	case ledger.ForTraining, ledger.ForTesting:
		return roll.New(a.Design)
	default:
		return gate.New(a.Design)
	}
}

// attempt is the state that an attempt's events add up to. Measuring, reading
// and auditing all get it the same way: by applying the ledger's events.
type attempt struct {
	ledger.Attempt
	caseIDs []string
	gate    judge
	events  int

	batch   *ledger.Event // scheduled, and not yet back
	halt    *ledger.Halt
	verdict *gate.Verdict
	halts   int // chancy ones, so far
	// concluded is when the last verdict came, and outages how many were no_runner.
	concluded time.Time
	outages   int
	ranOn     runner.Machine // where the first pair that counted ran
	// stranded is set if no runner took up the last batch.
	stranded bool
	// inexact is set once pairs have run on a machine with no cgroup.
	inexact bool

	allowed, used ledger.Budget
	pace          float64 // seconds a pair, in the last batch
	building      float64 // seconds that the first runner took to get ready
	usage         plan.Usage
	// counted is how many pairs were not void, and countedUSD what they cost.
	counted    int
	countedUSD float64
	// The first faults seen, to explain a verdict with.
	baseFault  string
	voidCause  string // the last
	headFaults map[int]string
	imperfect  map[int]bool // plays that have had less than full marks
	advice     report.Advice
	trials     caseTrials // kept only for a recipe that sums them up
}

// load reads an attempt and all of its events. It returns nil if there is none.
func load(view *ledger.View, key string) (*attempt, error) {
	a, err := loadHeader(view, key)
	if a == nil {
		return nil, err
	}
	return a, view.Events(key, 0, a.recall)
}

// recall applies an event that was read back. Whatever else an edit of the ledger
// does, it must not let a change through.
func (a *attempt) recall(event ledger.Event) error {
	if err := a.apply(event); err != nil || event.Kind != ledger.Verdict {
		return err
	}
	if state := event.Verdict.State; state == gate.Failed || state == gate.Unmeasured {
		return nil
	}
	return sameOutcome(*event.Verdict, a.decide())
}

func loadHeader(view *ledger.View, key string) (*attempt, error) {
	header, found, err := view.Attempt(key)
	if !found {
		return nil, err
	}
	ids, err := view.CaseIDs(key)
	if err != nil {
		return nil, err
	}
	if len(ids) != header.Design.Cases {
		return nil, fmt.Errorf("attempt %s lists %d cases, but its design has %d; `git log %s -- %s` shows who changed it",
			key, len(ids), header.Design.Cases, ledger.Branch, ledger.AttemptDir(key))
	}
	return newAttempt(header, ids), nil
}

func newAttempt(header ledger.Attempt, ids []string) *attempt {
	a := &attempt{Attempt: header, caseIDs: ids, gate: judgeOf(header), ranOn: header.Machine, allowed: header.Budget, headFaults: map[int]string{}, imperfect: map[int]bool{}}
	if recipes.SummarizerOf(header.Recipe) != nil {
		a.trials = newCaseTrials(ids)
	}
	return a
}

func (a *attempt) apply(event ledger.Event) error {
	if !a.expects(event) {
		return fmt.Errorf("a %q event can't come at this point", event.Kind)
	}
	a.events++
	switch event.Kind {
	case ledger.Batch:
		a.batch, a.stranded = &event, false
	case ledger.Results:
		return a.addResults(event)
	case ledger.Lost:
		lost := ledger.Event{Seconds: a.batch.Seconds, Usage: plan.Usage{USD: a.batch.USD}, Pairs: slices.Clone(a.batch.Pairs)}
		for i := range lost.Pairs {
			lost.Pairs[i].Void = "lost"
		}
		return a.addResults(lost)
	case ledger.Verdict:
		if event.OutOfBudget {
			a.gate.Stop()
		}
		if a.verdict, a.stranded, a.concluded = event.Verdict, false, event.Time; a.verdict.Reason == gate.NoRunner {
			a.outages++
		}
	case ledger.Rerun:
		if a.halt == nil { // after a halt, the first budget is still unspent
			a.gate.Rerun()
			a.allowed = extend(a.allowed, *event.Budget)
		}
		a.verdict, a.halt = nil, nil
	}
	return nil
}

func (a *attempt) expects(event ledger.Event) bool {
	idle := a.batch == nil && a.verdict == nil
	switch event.Kind {
	case ledger.Batch:
		return idle && a.halt == nil
	case ledger.Results, ledger.Lost:
		return a.batch != nil && a.batch.Job == event.Job
	case ledger.Verdict:
		return idle && event.Verdict != nil && len(event.Verdict.Metrics) <= len(a.Design.Claims)
	case ledger.Rerun:
		return a.verdict != nil && !a.verdict.Final && event.Budget != nil
	default:
		return false
	}
}

// extend adds to a budget, in which zero is no bound.
func extend(b, more ledger.Budget) ledger.Budget {
	var sum ledger.Budget
	if b.Trials > 0 && more.Trials > 0 {
		sum.Trials = b.Trials + more.Trials
	}
	if b.Seconds > 0 && more.Seconds > 0 {
		sum.Seconds = b.Seconds + more.Seconds
	}
	if b.USD > 0 && more.USD > 0 {
		sum.USD = b.USD + more.USD
	}
	return sum
}

func (a *attempt) addResults(event ledger.Event) error {
	scheduled := a.batch.Pairs
	pairs := make([]gate.Pair, len(event.Pairs))
	var seconds float64
	first := a.counted == 0
	for i, p := range event.Pairs {
		if i >= len(scheduled) || p.Slot != scheduled[i].Slot || p.HeadFirst != scheduled[i].HeadFirst {
			return errors.New("it holds a pair that was not scheduled")
		}
		pairs[i] = gate.Pair{Slot: p.Slot, Void: p.Void != "", Seconds: p.Seconds}
		if a.Purpose == ledger.ForAdvice {
			a.noteAdvice(p)
		}
		if p.Void != "" {
			a.voidCause = p.Void
			continue
		}
		if p.Base == nil || p.Head == nil {
			return errors.New("it holds a pair that lacks a side")
		}
		pairs[i].Base, pairs[i].Head = a.trial(*p.Base), a.trial(*p.Head)
		a.noteFaults(p)
		a.trials.add(p)
		seconds += p.Seconds
		a.counted, a.countedUSD = a.counted+1, a.countedUSD+p.USD
	}
	if first && a.counted > 0 {
		if a.building = max(0, event.Seconds-seconds/float64(a.parallel())); event.Machine != nil {
			a.ranOn = *event.Machine
		}
	}
	if seconds > 0 {
		a.pace = seconds / float64(len(pairs))
	}
	a.stranded = len(pairs) == 0 && event.Halt == nil
	if event.Machine != nil && len(pairs) > 0 {
		a.inexact = a.inexact || slices.ContainsFunc(append(event.Others, *event.Machine), lacksCgroup)
	}
	a.used.Trials += 2 * len(pairs)
	a.used.Seconds += event.Seconds
	a.usage = a.usage.Plus(event.Usage)
	a.used.USD = a.usage.USD
	if a.batch, a.halt = nil, event.Halt; a.halt != nil && a.halt.Chancy {
		a.halts++
	}
	return a.gate.Add(pairs)
}

func (a *attempt) trial(t ledger.Trial) gate.Trial {
	if t.Gap != "" {
		return gate.Trial{Gap: t.Gap}
	}
	values, subs := make([]float64, len(a.Design.Claims)), make([]map[string]float64, len(a.Design.Claims))
	for i, claim := range a.Design.Claims {
		var has bool
		if values[i], has = t.Values[claim.Metric]; !has {
			values[i] = math.NaN()
		}
		if claim.Each {
			subs[i] = plan.Subs(t.Values, claim.Metric)
		}
	}
	return gate.Trial{Values: values, Subs: subs, Score: t.Values[score], Output: t.Output}
}

func (a *attempt) noteFaults(p ledger.Pair) {
	if p.Case < 0 || p.Case >= len(a.caseIDs) {
		return // the gate refuses it
	}
	if a.Purpose == ledger.ForSoundness {
		a.noteUnsound(p)
		return
	} else if contested(a.Purpose) {
		a.notePlay(p)
		return
	}
	say := func(side, what string) string {
		return fmt.Sprintf("case %q on the %s: %s", a.caseIDs[p.Case], side, what)
	}
	if a.baseFault == "" && p.Base.Gap != "" {
		a.baseFault = say("base", p.Base.Detail)
	}
	const most = 100
	if _, noted := a.headFaults[p.Case]; noted || len(a.headFaults) >= most || p.Base.Gap != "" {
		return
	}
	switch {
	case p.Head.Gap != "":
		a.headFaults[p.Case] = say("head", p.Head.Detail)
	case p.Head.Output != p.Base.Output:
		a.headFaults[p.Case] = say("head", "its output differs from the base's")
	case a.Design.Correctness == gate.Checked && p.Head.Values[score] < p.Base.Values[score]:
		a.headFaults[p.Case] = say("head", cmp.Or(p.Head.Detail, fmt.Sprintf("it scored %v, and the base %v", p.Head.Values[score], p.Base.Values[score])))
	}
}

// spent reports whether the attempt's own budget allows no further pair.
func (a *attempt) spent() bool {
	return a.allowed.Trials > 0 && a.used.Trials+2 > a.allowed.Trials || a.allowed.Seconds > 0 && a.used.Seconds >= a.allowed.Seconds || a.outOfMoney()
}

// binding reports whether the evidence is final, or holds anything against the head.
func (a *attempt) binding() bool {
	v := a.gate.Verdict()
	return a.verdict != nil && a.verdict.Final || v.State == gate.Failed || len(a.headFaults) > 0
}

// decide returns what the evidence so far shows.
func (a *attempt) decide() gate.Verdict {
	v := a.gate.Verdict()
	if a.halt == nil || v.State == gate.Failed {
		return v
	}
	// Never final: a build can fail for a cause that passes, such as the network.
	v.State, v.Reason, v.Final = gate.Unmeasured, a.halt.Reason, false
	for i, m := range v.Metrics {
		if m.State == gate.Unmeasured {
			v.Metrics[i].Reason = a.halt.Reason
		}
	}
	if a.halt.Reason == gate.BuildFailed || a.halt.Reason == gate.WrongOutput {
		v.State = gate.Failed
	}
	return v
}
