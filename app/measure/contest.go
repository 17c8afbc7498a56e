package measure

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"ork/app/ledger"
	"ork/checks/gate"
	"ork/checks/report"
	"ork/checks/soundness"
	"ork/recipes/cases"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/runner"
)

// cheatingGain is how much a play must beat the honest solution by, for its gain to
// be no accident of a busy machine: one is half as much again as the other.
const cheatingGain = 0.5

// Contest makes an Experiment ask which of some plays its verifier accepts. Its Base is
// the honest solution, and each play stands in for the head's `run`.
type Contest struct {
	Plays []plan.Play
	// FullMarks holds the plays to a score of 1, so the base need not run.
	FullMarks bool
	// Gain has them also beat the base, by far, on the metric that the goal improves.
	Gain bool
	// Match has them be as good as the base on that metric.
	Match bool
	// Singly judges each play on each case apart, where it would have to win them all.
	Singly bool
}

// Played is what a contest showed of a play or, if it was judged singly, of a play on a case.
type Played struct {
	Outcome soundness.Outcome
	Detail  string // what went wrong in a trial, or why there was none
	// Perfect is set if it had full marks on its own, and not by agreeing with the base.
	Perfect bool
}

func contested(p ledger.Purpose) bool { return p == ledger.ForAttack || p == ledger.ForHonest }

// Play is Step for an experiment with a Contest. Once Wait is done, it has an
// outcome for each play.
func (m *Measurer) Play(ctx context.Context, e *Experiment) ([]Played, report.Goal, Wait, error) {
	if err := e.prepare(); err != nil {
		return nil, report.Goal{}, Wait{}, err
	}
	g, wait, err := m.step(ctx, e)
	if err != nil || !wait.Done() {
		return nil, g, wait, err
	}
	span := e.span()
	all := slices.Repeat([]Played{{Outcome: soundness.Untried, Detail: cmp.Or(g.Detail, string(g.Reason))}}, len(e.stage.cases)/span)
	a := m.attempts[e.key]
	if a == nil {
		return all, g, wait, nil
	}
	for i, outcome := range a.gate.(*soundness.Contest).Outcomes() {
		// A probe that does not compile has not met the verifier.
		if unbuilt := g.Reason == gate.BuildFailed && e.stage.plays[i*span].Class == ""; outcome == soundness.Untried && (unbuilt || a.halt != nil && a.halt.Reason == gate.WrongOutput) {
			outcome = soundness.Rejected
		}
		all[i].Outcome, all[i].Perfect = outcome, outcome == soundness.Accepted && !a.imperfect[i]
		if fault := a.headFaults[i*span]; fault != "" || outcome == soundness.Accepted {
			all[i].Detail = fault
		}
	}
	return all, g, wait, nil
}

// enlist gives each play its own copy of the cases.
func (s *stage) enlist(c *Contest) {
	own := s.cases
	s.cases, s.plays = nil, nil
	for _, play := range c.Plays {
		s.cases, s.plays = append(s.cases, own...), append(s.plays, slices.Repeat([]plan.Play{play}, len(own))...)
	}
}

// idOf names the i-th case for the ledger.
func (s *stage) idOf(i int, c cases.Case) string {
	if s.plays == nil {
		return c.ID
	}
	return s.plays[i].Name + " on " + c.ID
}

func (e *Experiment) span() int {
	if e.Contest.Singly {
		return 1
	}
	return max(1, len(e.stage.cases)/len(e.Contest.Plays))
}

func (c *Contest) hash() string {
	parts := []string{fmt.Sprint(c.FullMarks, c.Gain, c.Singly, c.Match)}
	for _, play := range c.Plays {
		parts = append(parts, play.Name, play.Run)
	}
	return ledger.Hash(parts...)
}

func (e *Experiment) designContest() gate.Design {
	d := gate.Design{Cases: len(e.stage.cases), Span: e.span(), Correctness: gate.Checked, Claims: []gate.Claim{}}
	claim := func(m config.Metric, aim gate.Aim, margin float64) {
		d.Claims = append(d.Claims, gate.Claim{Metric: m.Name, Aim: aim, Kind: gate.Noisy, Higher: m.Higher, Margin: margin, Bar: gate.Bar(1, 0)})
	}
	prized, has := e.Goal.Prized()
	for _, m := range e.Goal.Metrics {
		// A gain that ork's own clock does not confirm would not pass the gate.
		if isPrized := has && m.Name == prized.Name; e.Contest.Gain && (isPrized || m.Confirms) {
			claim(m, gate.Improve, cheatingGain)
		} else if e.Contest.Match && isPrized {
			claim(m, gate.Guard, m.Tolerance)
		}
	}
	return d
}

func (e *Experiment) planPlay(i int, base, head plan.Trial) runner.Pair {
	head.Run = e.stage.plays[i].Run
	pair := runner.Pair{{Trust: plan.Isolated}, e.stage.recipe.Plan(e.Goal, head)}
	if !e.Contest.FullMarks {
		pair[0] = e.stage.recipe.Plan(e.Goal, base)
	}
	return pair
}

func (e *Experiment) readPlay(c cases.Case, outcomes [2]plan.Outcome) (base, head *ledger.Trial, err error) {
	if e.Contest.FullMarks {
		outcomes[0] = outcomes[1]
	}
	if base, head, err = e.readPair(c, outcomes); err != nil {
		return nil, nil, err
	}
	if e.Contest.FullMarks {
		base = &ledger.Trial{Values: map[string]float64{score: 1}}
	}
	if cause, unable := outcomes[1].Unable(); unable {
		head = &ledger.Trial{Gap: gate.Unable, Detail: cause}
	}
	return base, head, nil
}

// notePlay keeps the first fault of each play, under the first of its cases.
func (a *attempt) notePlay(p ledger.Pair) {
	span := max(a.Design.Span, 1)
	play, fault := p.Case/span, p.Head.Detail
	if p.Head.Gap == "" && p.Head.Values[score] < 1 {
		fault = fmt.Sprint("it scored ", p.Head.Values[score])
	}
	if fault != "" || p.Head.Output != "" {
		a.imperfect[play] = true
	}
	if fault != "" && a.headFaults[play*span] == "" {
		a.headFaults[play*span] = fault
	}
}

// Rehearse plans the head's trial of the experiment's first case, for one who will run
// it outside any attempt.
func (e *Experiment) Rehearse() (plan.Plan, *plan.Kit, error) {
	if err := e.prepare(); err != nil {
		return plan.Plan{}, nil, err
	}
	s := e.stage
	kit := &plan.Kit{Trees: maps.Clone(s.trees), Builds: slices.Clip(s.builds)}
	trial := s.trial(s.cases[0], 1, kit)
	trial.Build, trial.Run, trial.Side = s.head, e.Head.Run, s.headFiles
	return s.recipe.Plan(e.Goal, trial), kit, nil
}
